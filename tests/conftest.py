import os
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings

DATA = Path(os.environ.get("FASTTAG_DATA", Path(__file__).parents[2] / "shared"))

pytest_plugins = ["toy_corpora", "toy_treebanks"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Finds public data that is not in the repository, or skips the test."""

    def find(name):
        if (DATA / name).exists():
            return DATA / name
        if "FASTTAG_NEEDS_DATA" in os.environ:
            pytest.fail(f"{name} is not in {DATA}")
        pytest.skip(f"public data is not in {DATA}: set FASTTAG_DATA to a folder that has it")

    return find


def pytest_terminal_summary(terminalreporter):
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", ()))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count} skipped: {reason.removeprefix('Skipped: ')}")
