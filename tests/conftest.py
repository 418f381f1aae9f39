import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Finds public data that is not in the repository, or skips the test."""
    root = Path(os.environ.get("FASTTAG_DATA", Path(__file__).parents[2] / "shared"))

    def find(name):
        if not (root / name).exists():
            pytest.skip(f"{name} is not in {root}: set FASTTAG_DATA to a folder that has it")
        return root / name

    return find
