"""Measure in new processes, so that no cache is warm and peak memory is one job's own."""

import gc
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

Key = TypeVar("Key")
Figures = dict[str, float]
Job = Callable[[], Figures]

# A slow job averages out the noise by itself, so it is not repeated past this.
SECONDS_FOR_A_JOB = 15


def race(jobs: Mapping[Key, Job], rounds: int) -> dict[Key, Figures]:
    """Each job's median figures. The jobs take turns, so that a slow spell falls on all alike."""
    runs: dict[Key, list[Figures]] = {key: [] for key in jobs}
    spent = dict.fromkeys(jobs, 0.0)
    for _ in range(rounds):
        for key, job in jobs.items():
            if spent[key] < SECONDS_FOR_A_JOB:
                start = time.perf_counter()
                runs[key].append(job())
                spent[key] += time.perf_counter() - start
    return {
        key: {name: median(run[name] for run in its_runs) for name in its_runs[0]}
        for key, its_runs in runs.items()
    }


def fresh(function: Callable[..., Any], *args: Any) -> Any:
    """`function(*args)`, in a new interpreter."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def python(code: str, *args: object, stdin: Iterable[bytes] = ()) -> Figures:
    """The seconds and peak memory of `python -c`, from start to exit. Its output is dropped."""
    status = (
        "import atexit, sys\n"
        "atexit.register(lambda: sys.stderr.write(open('/proc/self/status').read()))\n"
    )
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-c", status + code, *map(str, args)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as process:
        process.stdin.writelines(stdin)
        errors = process.communicate()[1].decode()
    if process.returncode:
        raise RuntimeError(f"{code} {args} failed:\n{errors}")
    return {"seconds": time.perf_counter() - start, "memory": _peak_in(errors)}


def command(*args: object, stdin: Iterable[bytes] = ()) -> Figures:
    """The same for the `fasttag` command."""
    return python("from fasttag.__main__ import main; main()", *args, stdin=stdin)


def timed(function: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    """The result, and the seconds that it took. The garbage collector stays on, as for a user."""
    gc.collect()
    start = time.perf_counter()
    result = function(*args)
    return result, time.perf_counter() - start


def peak_memory(pid: int | str = "self") -> float:
    """In MB. Not from getrusage, whose peak a process inherits from its parent."""
    return _peak_in(Path(f"/proc/{pid}/status").read_text())


def descendants(pid: int) -> Iterator[int]:
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, path.read_text().split()):
            yield child
            yield from descendants(child)


def _peak_in(status: str) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[-1]) * 1024 / 1e6
