"""The rooms: how many there are, and that imports point down, in Cython as in Python."""

import re
from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

# From the bottom. `doc` is the pipeline's results, under the name that pickles hold.
ROOMS = [
    *("_core", "_text", "_chain", "_pipeline", "doc", "_io", "_training", "_models", "_search"),
    *("integrations", "_cli"),
]
PACKAGE = Path(__file__).parents[1] / "fasttag"
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8")
    for pattern in ("*.py", "*.pyx", "*.pxd")
    for path in PACKAGE.rglob(pattern)
}

IMPORT = re.compile(r"^ *from fasttag\.([\w.]+) c?import (\([^)]*\)|.*)", re.MULTILINE)
FOR_TYPE_CHECKERS = re.compile(r"^if TYPE_CHECKING:\n(?:    .*\n|\n)*", re.MULTILINE)
# A module that is imported late by its name: "_models.taggers:CRFTagger".
BY_NAME = re.compile(r'"(?:fasttag\.)?(_[\w.]+):\w+"')


def module_of(path):
    return path.rpartition(".")[0].replace("/", ".").removesuffix(".__init__")


def imports(sources):
    """Return the modules that each module imports, at its top or later."""
    modules, found = set(map(module_of, SOURCES)), defaultdict(set)
    for path, text in sources.items():
        for module, names in IMPORT.findall(text):
            for name in re.findall(r"\w+", names):
                inner = f"{module}.{name}"
                found[module_of(path)].add(inner if inner in modules else module)
        found[module_of(path)] |= set(BY_NAME.findall(text)) - {module_of(path)}
    return found


def upward_imports(sources):
    level = {room: i for i, room in enumerate(ROOMS)}
    return [
        (module, other)
        for module, others in imports(sources).items()
        for other in others
        if level.get(other.split(".")[0], 0) > level.get(module.split(".")[0], len(ROOMS))
    ]


def circle(sources):
    running = {path: FOR_TYPE_CHECKERS.sub("", text) for path, text in sources.items()}
    try:
        TopologicalSorter(imports(running)).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_every_folder_is_a_room():
    assert {path.split("/")[0] for path in SOURCES if "/" in path} == set(ROOMS) - {"doc"}


def test_there_are_at_most_35_compiled_modules():
    assert sum(path.endswith(".pyx") for path in SOURCES) + len(["_runtime"]) <= 35


def test_imports_point_down():
    assert upward_imports(SOURCES) == []


def test_imports_go_in_no_circle():
    assert circle(SOURCES) is None


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("_core/arena.pxd", "from fasttag._text.vocab cimport Vocab"),
        ("_io/late.py", "    from fasttag._models import (\n    catalogue,\n)"),
        ("_pipeline/kinds.py", 'KINDS = {"crf": "_models.taggers:CRFTagger"}'),
    ],
)
def test_an_upward_import_is_found(path, line):
    assert len(upward_imports({path: line})) == 1


def test_a_late_import_can_close_a_circle():
    sources = {
        "_io/a.py": "from fasttag._io.b import x",
        "_io/b.pyx": "  from fasttag._io.a import y",
    }
    assert set(circle(sources)) == {"_io.a", "_io.b"}


def test_nothing_imports_back_from_the_top_level():
    backwards = re.compile(r"^\s*(import fasttag$|from fasttag import )", re.MULTILINE)
    assert [name for name, text in SOURCES.items() if backwards.search(text)] == ["__init__.py"]


def test_no_two_classes_or_structs_share_a_name():
    """The integrations are left out, as their names follow their hosts."""
    defined = re.compile(r"^(?:(?:cdef )?class|(?:    )?cdef struct) ([A-Z]\w+)", re.MULTILINE)
    own = {(name, module_of(path)) for path in SOURCES for name in defined.findall(SOURCES[path])}
    counts = Counter(name for name, module in own if not module.startswith("integrations"))
    assert [name for name, count in counts.items() if count > 1] == []
