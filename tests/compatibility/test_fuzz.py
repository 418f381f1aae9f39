import json
import os
import subprocess
import sys
from pathlib import Path


def test_a_short_run_finds_nothing():
    script = Path(__file__).with_name("fuzz.py")
    command = [sys.executable, script, "600", "--first=0", "--cases=400"]
    paths = os.pathsep.join([str(script.parents[1]), *sys.path])
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths})
    counts = json.loads(output)
    assert len(counts) == 6 and min(counts.values()) > 15  # of each kind, some pass and some do not
