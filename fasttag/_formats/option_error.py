"""An error in a call's options, which the command shows with its own flags."""

from __future__ import annotations

import re

_KEYWORD = re.compile(r"`(\w+)=\w*`")


class OptionError(ValueError):
    """Its message names each option as Python does, in backticks: `max_iter=` or `raw=True`."""

    def with_flags(self) -> str:
        """Return the message as the command shows it, with --max-iter or --raw."""
        message = str(self).replace("`lexicons=`", "--lexicon")
        return _KEYWORD.sub(lambda match: "--" + match[1].replace("_", "-"), message)


def require_options(condition: object, problem: str) -> None:
    if not condition:
        raise OptionError(problem)
