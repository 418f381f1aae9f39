"""Every public name has a docstring in numpydoc's form that fits its signature and runs."""

import doctest
import inspect
import pkgutil
import re
from functools import cached_property
from importlib import import_module

import pytest

import fasttag.integrations

docscrape = pytest.importorskip("numpydoc.docscrape")

# Users receive these and do not make them, so their constructors' parameters are not public.
RESULTS = {"ActiveFeatures", "Corpus", "Doc", "Evaluation", "Mistake", "Sentence", "Span", "Token"}
ADDED_BY_SKLEARN = {"set_fit_request"}


def public_names():
    found = pkgutil.walk_packages(fasttag.integrations.__path__, "fasttag.integrations.")
    for module in ["fasttag", *(info.name for info in found if "._" not in info.name)]:
        try:
            yield from (f"{module}.{name}" for name in import_module(module).__all__)
        except ModuleNotFoundError as error:
            yield pytest.param(module, marks=pytest.mark.skip(reason=f"needs {error.name}"))


def is_ours(value):
    return getattr(value, "__module__", "").startswith("fasttag")


def is_property(value):
    return isinstance(value, property | cached_property) or inspect.isgetsetdescriptor(value)


def documented_objects(path):
    """Return the class or function of this name and the class's public members, by their names."""
    value = pkgutil.resolve_name(path)
    if not (callable(value) and is_ours(value)):
        return {}
    objects = {path: value}
    for base in filter(is_ours, getattr(value, "__mro__", ())):
        for name in sorted(vars(base).keys() - ADDED_BY_SKLEARN):
            member = None if name.startswith("_") else getattr(value, name)
            if inspect.isroutine(member) or is_property(member):
                objects[f"{path}.{name}"] = member
    return objects


def parameters_of(value):
    """Return the signature's parameters as numpydoc spells them, or None if none are public."""
    if is_property(value) or value.__name__ in RESULTS:
        return None
    if inspect.isclass(value) and issubclass(value, Exception):
        return None
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    parameters = inspect.signature(value).parameters.values()
    return [stars.get(p.kind, "") + p.name for p in parameters if p.name != "self"]


def fault_of(value):
    """Return what is wrong with an object's docstring, or None."""
    # A class may not borrow its base's docstring, as an overriding method may.
    text = (
        inspect.cleandoc(value.__doc__ or "") if inspect.isclass(value) else inspect.getdoc(value)
    )
    if not text:
        return "it has no docstring"
    entries = docscrape.NumpyDocString(text)["Parameters"]
    listed = [name.strip() for entry in entries for name in entry.name.split(",")]
    if (expected := parameters_of(value)) not in (None, listed):
        return f"it lists the parameters {listed}, and takes {expected}"
    if blank := [entry.name for entry in entries if not entry.desc]:
        return f"it does not describe {blank}"
    return None


def test_type_checkers_see_every_public_name():
    imports = re.findall(r"(\w+) as \1\b", inspect.getsource(fasttag))
    assert sorted(set(imports) - {"__version__"}) == fasttag.__all__


every_name = pytest.mark.parametrize("path", list(public_names()))


@every_name
def test_docstrings_fit_signatures(path):
    faults = {name: fault_of(value) for name, value in documented_objects(path).items()}
    assert {name: fault for name, fault in faults.items() if fault} == {}


@every_name
def test_examples_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parser, report = doctest.DocTestParser(), []
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    for name, value in documented_objects(path).items():
        test = parser.get_doctest(value.__doc__ or "", {"fasttag": fasttag}, name, None, 0)
        runner.run(test, out=report.append)
    assert not runner.failures, "".join(report)


@pytest.mark.parametrize(
    ("parameters", "fault"),
    [
        ("a : int\n    One.\n**more\n    Others.", None),
        ("a : int\n    One.", "it lists"),
        ("a, b : int\n    Two.\n**more\n    Others.", "it lists"),
        ("a : int\n**more\n    Others.", "it does not describe"),
    ],
)
def test_what_counts_as_a_fault(parameters, fault):
    def function(a, **more):
        pass

    assert fault_of(function) == "it has no docstring"
    function.__doc__ = f"Do it.\n\nParameters\n----------\n{parameters}"
    found = fault_of(function)
    assert found.startswith(fault) if fault else found is None
