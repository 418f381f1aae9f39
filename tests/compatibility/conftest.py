import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# The scripts here are also imported: by the tests, and by the processes that those spawn.
sys.path.append(str(HERE))


@pytest.fixture(params=sorted(HERE.glob("format-1/*.model")), ids=lambda path: path.stem)
def saved(request):
    """The file of each type of model."""
    return request.param
