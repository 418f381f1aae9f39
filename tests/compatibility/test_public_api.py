"""Names, parameters and flags may be added. None in public-api.txt may go or change."""

import inspect
from importlib import import_module
from itertools import groupby

import public_api
import pytest

COMMAND_LINES = {line for line in public_api.pinned() if line.startswith("$")}
NAME_LINES = sorted(set(public_api.pinned()) - COMMAND_LINES)
BY_MODULE = {name: list(lines) for name, lines in groupby(NAME_LINES, lambda s: s.split(":")[0])}


def parse(parameters):
    return inspect.signature(eval(f"lambda {parameters}: None"))


def takes_every_call(new, old):
    """Whether each call that `old` took is taken by `new`, with the same meaning."""
    for position, was in enumerate(old.parameters.values()):
        now = new.parameters.get(was.name)
        if now is None or (now.default is now.empty and was.default is not was.empty):
            return False
        if now.kind not in (was.kind, now.POSITIONAL_OR_KEYWORD):
            return False
        if was.kind <= was.VAR_POSITIONAL and list(new.parameters).index(was.name) != position:
            return False
    added = [p for name, p in new.parameters.items() if name not in old.parameters]
    return all(
        p.default is not p.empty or p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in added
    )


@pytest.mark.parametrize(
    ("new", "is_allowed"),
    [
        ("a, b=2, *, c=2", True),
        ("a=0, b=1, d=0, *, e=0, c=1", True),
        ("a, b=1", False),
        ("x, b=1, *, c=1", False),
        ("a, b, *, c=1", False),
        ("a, *, b=1, c=1", False),
        ("a, /, b=1, *, c=1", False),
        ("a, d=0, b=1, *, c=1", False),
        ("a, b=1, *, c=1, d", False),
    ],
)
def test_what_counts_as_a_change(new, is_allowed):
    assert takes_every_call(parse(new), parse("a, b=1, *, c=1")) == is_allowed


@pytest.mark.parametrize("module_name", BY_MODULE)
def test_names_and_signatures(module_name):
    if module_name != "fasttag":
        # Each integration is named after its library.
        library = module_name.split(".")[2]
        pytest.importorskip({"arrow": "pyarrow", "spark": "pyspark"}.get(library, library))
        if library == "pandas":
            pytest.importorskip("pyarrow")
    module = import_module(module_name)
    for line in BY_MODULE[module_name]:
        path, has_signature, parameters = line.split(":")[1].partition("(")
        name, _, member = path.partition(".")
        assert name in module.__all__, line
        value = getattr(module, name)
        if member and member not in getattr(value, "__dataclass_fields__", ()):
            value = getattr(value, member)
        if has_signature:
            assert takes_every_call(inspect.signature(value), parse(parameters[:-1])), line


def test_the_commands_flags():
    now = set(public_api.describe_command())
    optional = {line.removesuffix(" (required)") for line in now}
    optional |= {line.removesuffix("...") for line in optional}  # what takes many takes one
    assert {line.removesuffix(" (required)") for line in COMMAND_LINES} <= optional
    commands = {line.split()[2] for line in COMMAND_LINES}
    required = {line for line in now - optional if line.split()[2] in commands}
    assert required <= COMMAND_LINES, "a new parameter must be optional"
