"""An error in a call's options, which the command shows as a usage error with its own flags."""

from __future__ import annotations


class OptionError(ValueError):
    """A bad option. The message names options in backticks, as `max_iter=` or `raw=True`."""


def require_options(condition: object, problem: str) -> None:
    if not condition:
        raise OptionError(problem)
