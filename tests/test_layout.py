"""What import-linter cannot say of the package's layout, since it does not read Cython."""

import re
from collections import Counter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "fasttag"
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8")
    for pattern in ("*.py", "*.pyx", "*.pxd")
    for path in PACKAGE.rglob(pattern)
}


def test_nothing_imports_back_from_the_top_level():
    backwards = re.compile(r"^\s*(import fasttag$|from fasttag import )", re.MULTILINE)
    assert [name for name, text in SOURCES.items() if backwards.search(text)] == ["__init__.py"]


def test_no_two_classes_share_a_name():
    """But for the integrations, whose names follow their hosts."""
    defined = re.compile(r"^(?:cdef )?class ([A-Z]\w+)", re.MULTILINE)
    own = (text for name, text in SOURCES.items() if not re.search("integrations|pxd$", name))
    counts = Counter(name for text in own for name in defined.findall(text))
    # A sentence of a corpus file, and the public one of a tagged text.
    assert [name for name, count in counts.items() if count > 1] == ["Sentence"]
