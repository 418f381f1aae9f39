"""Get a treebank's files from a server or a folder, and check each against its git blob id."""

from __future__ import annotations

import hashlib
import os
import re
import time
from pathlib import Path

from fasttag._languages.catalogue import Treebank
from fasttag._taggers.course import Reporter

DEFAULT_SOURCE = "https://raw.githubusercontent.com/UniversalDependencies"

PATIENCE = 20  # seconds without a byte
PAUSES = (1, 2, 4)  # seconds before each further try
MOST_PAUSE = 30
MOST_BYTES = 1 << 30
_BLOCK = 1 << 18
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)

_ADVICE = (
    "Behind a proxy, set HTTPS_PROXY. With no way out, set FASTTAG_TREEBANKS to a folder that "
    "holds UD_{0.name} at commit {0.commit}"
)


class _TryAgain(Exception):
    def __init__(self, problem: str, pause: float = 0) -> None:
        self.problem, self.pause = problem, pause


def fetch(treebank: Treebank, name: str, scratch: Path, reporter: Reporter) -> Path:
    source = os.environ.get("FASTTAG_TREEBANKS") or DEFAULT_SOURCE
    if not source.lower().startswith(("http://", "https://")):
        path = Path(source, f"UD_{treebank.name}", name).expanduser()
        if problem := _mismatch(path, treebank):
            raise ValueError(f"{path} {problem}")
        return path
    address = f"{source.rstrip('/')}/UD_{treebank.name}/{treebank.commit}/{name}"
    shown = re.sub(r"//[^/]*@", "//", address)  # without a password
    reporter.begin(f"Fetching {name}")
    for pause in (*PAUSES, None):
        try:
            problem = _download(address, scratch / name, treebank, reporter)
            break
        except _TryAgain as failure:
            problem = failure.problem
            if pause is not None:
                reporter.say(f"{name} {problem}: trying again")
                time.sleep(min(max(pause, failure.pause), MOST_PAUSE))
    if problem:
        raise OSError(f"{shown} {problem}. {_ADVICE.format(treebank)}")
    return scratch / name


def _download(address: str, path: Path, treebank: Treebank, reporter: Reporter) -> str | None:
    """Returns a problem that another try would not mend."""
    import requests

    try:
        with requests.get(address, stream=True, timeout=PATIENCE) as response:
            status = f"gave the status {response.status_code} ({response.reason})"
            if response.status_code in _PASSING_STATUSES:
                wait = response.headers.get("Retry-After", "")
                raise _TryAgain(status, int(wait) if wait.isdecimal() else 0)
            if not response.ok:
                return status
            size = response.headers.get("Content-Length", "")
            with path.open("wb") as file:
                for block in response.iter_content(_BLOCK):
                    file.write(block)
                    reporter.advanced(response.raw.tell(), int(size) if size.isdecimal() else None)
                    if file.tell() > MOST_BYTES:
                        return "is larger than any treebank's file"
    except requests.RequestException as error:
        cause: BaseException = error
        while earlier := cause.__cause__ or cause.__context__:
            cause = earlier
        raise _TryAgain(f"could not be fetched ({cause})") from error
    problem = _mismatch(path, treebank)
    if problem and not size and not _is_web_page(path):  # it may have been cut short
        raise _TryAgain(problem)
    return problem


def _mismatch(path: Path, treebank: Treebank) -> str | None:
    digest = hashlib.sha1(b"blob %d\0" % path.stat().st_size, usedforsecurity=False)
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            digest.update(block)
    if digest.hexdigest() == (expected := treebank.blobs[path.name]):
        return None
    if _is_web_page(path):
        return "is a web page, perhaps a proxy's, and not a treebank"
    return (
        f"is not the file of commit {treebank.commit}: "
        f"its git blob id is {digest.hexdigest()}, not {expected}"
    )


def _is_web_page(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(64).lstrip().startswith(b"<")
