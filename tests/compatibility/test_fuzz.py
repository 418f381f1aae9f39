import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on memory")
def test_a_short_run_finds_nothing():
    script = Path(__file__).with_name("fuzz.py")
    output = subprocess.check_output([sys.executable, script, "600", "--first=0", "--cases=450"])
    counts = json.loads(output)
    assert len(counts) == 4 and min(counts.values()) > 20  # of each kind, some pass and some do not
