import json
import subprocess
import sys
from pathlib import Path


def test_a_short_run_finds_nothing():
    script = Path(__file__).with_name("fuzz.py")
    output = subprocess.check_output([sys.executable, script, "600", "--first=0", "--cases=300"])
    counts = json.loads(output)
    assert len(counts) == 4 and min(counts.values()) > 15  # of each kind, some pass and some do not
