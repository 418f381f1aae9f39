"""Describe the public names, one a line. Run this to add new ones to public-api.txt."""

import inspect
import pkgutil
from dataclasses import fields, is_dataclass
from importlib import import_module
from inspect import Parameter, Signature
from pathlib import Path

import fasttag.integrations
from fasttag._cli.group import fasttag as command

PINNED = Path(__file__).with_name("public-api.txt")


class _Optional:
    """Default values may improve, so only that there is one is pinned."""

    def __repr__(self):
        return "..."


def pinned():
    return PINNED.read_text().splitlines()


def describe_command():
    for name in command.list_commands(None):
        for parameter in command.get_command(None, name).params:
            is_argument = parameter.param_type_name == "argument"
            many = "..." * (parameter.nargs == -1 or parameter.multiple)
            values = getattr(parameter.type, "choices", [f"VALUE{many}"])
            for flag in [""] if is_argument else parameter.opts:
                for value in [""] if getattr(parameter, "is_flag", False) else values:
                    words = ["$ fasttag", name, flag, value, "(required)" * parameter.required]
                    yield " ".join(filter(None, words))


def describe_modules():
    found = pkgutil.walk_packages(fasttag.integrations.__path__, "fasttag.integrations.")
    for module_name in ["fasttag", *(info.name for info in found if "._" not in info.name)]:
        module = import_module(module_name)
        for name in module.__all__:
            yield from _describe(f"{module_name}:{name}", getattr(module, name))


def _describe(name, value):
    is_ours = getattr(value, "__module__", None) and value.__module__.startswith("fasttag")
    if not (callable(value) and is_ours) or name.endswith(_NOT_CONSTRUCTED):
        yield name
    else:
        parameters = inspect.signature(value).parameters.values()
        yield f"{name}{Signature(list(map(_bare, parameters)))}"
    if inspect.isclass(value):
        own = [vars(base) for base in value.__mro__ if base.__module__.startswith("fasttag")]
        members = {member for namespace in own for member in namespace if member[0] != "_"}
        members -= {"set_fit_request"}  # scikit-learn adds it
        members |= {field.name for field in fields(value)} if is_dataclass(value) else set()
        for member in sorted(members):
            yield from _describe(f"{name}.{member}", getattr(value, member, None))


# Users receive these and do not make them.
_NOT_CONSTRUCTED = (
    *(":ActiveFeatures", ":Corpus", ":Evaluation", ":Mistake", ":Sentence", ":Span", ":Token"),
    *("Error", "Warning"),
)


def _bare(parameter):
    default = Parameter.empty if parameter.default is Parameter.empty else _Optional()
    return parameter.replace(annotation=Parameter.empty, default=default)


if __name__ == "__main__":
    lines = pinned()
    known = {line.partition("(")[0] for line in lines}
    lines += [
        line
        for line in (*describe_modules(), *describe_command())
        if line.partition("(")[0] not in known
    ]
    PINNED.write_text("".join(f"{line}\n" for line in sorted(lines)))
