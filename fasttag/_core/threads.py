"""Threads: running compiled work on several, stopping them, and building shared things once."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor

Item = TypeVar("Item")
Result = TypeVar("Result")

first_use = threading.RLock()
"""Held while something is imported or built on first use. A fork waits for it, since the child
would inherit half of the work and locks that no thread will release."""

if hasattr(os, "register_at_fork"):
    release = first_use.release
    os.register_at_fork(before=first_use.acquire, after_in_parent=release, after_in_child=release)

_worker = threading.local()


class built_once(Generic[Result]):
    """Like `cached_property`, but every thread gets the same value, and a fork cannot hang."""

    def __init__(self, build: Callable[[Any], Result]) -> None:
        self.build, self.name, self.__doc__ = build, build.__name__, build.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Result:
        if instance is None:
            return self  # type: ignore[return-value]
        with first_use:
            if self.name not in vars(instance):
                vars(instance)[self.name] = self.build(instance)
            return vars(instance)[self.name]


def usable_cores() -> int:
    """Count the cores that this process may use, which a scheduler or container may limit."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], n_threads: int
) -> Iterator[Result]:
    """Map in threads and yield in order, reading only a few items ahead to bound memory.

    The caller's thread is one of them. If it only fed the others, it would take a core from one.
    """
    if n_threads == 1:
        yield from map(function, items)
        return

    with first_use:
        from concurrent.futures import ThreadPoolExecutor

    pending: deque[_Job[Result]] = deque()
    abandoned, process = threading.Event(), os.getpid()
    pool = ThreadPoolExecutor(
        n_threads - 1, initializer=lambda: vars(_worker).update(stop=abandoned)
    )

    def next_result() -> Result:
        for job in pending:
            if pending[0].future.done():
                break
            job.run_unless_started()
        return pending.popleft().future.result()

    def require_same_process() -> None:
        if os.getpid() != process:
            raise RuntimeError("this work began on threads, which a fork lacks: begin it again")

    try:
        for call in _calls(function, items):
            pending.append(_Job(call, pool))
            if len(pending) > 2 * n_threads:
                yield next_result()
                require_same_process()
        while pending:
            require_same_process()
            yield next_result()
    finally:
        if os.getpid() == process:
            abandoned.set()
            pool.shutdown(cancel_futures=True)


class _Job(Generic[Result]):
    """A call that a pool makes, unless the caller's thread comes to it first."""

    def __init__(self, call: Callable[[], Result], pool: Executor) -> None:
        self.call, self.future = call, pool.submit(call)

    def run_unless_started(self) -> None:
        if self.future.cancel():
            self.future = type(self.future)()
            try:
                self.future.set_result(self.call())
            except Exception as error:  # which must wait for the results before it
                self.future.set_exception(error)


def _calls(
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Callable[[], Result]]:
    """Yield a call for each item. If reading them fails, the last call raises the error."""

    def fail(error: Exception) -> Result:
        raise error

    try:
        for item in items:
            yield partial(function, item)
    except Exception as error:
        yield partial(fail, error)


class Turn:
    """One of several jobs that run at once, but must use what they share in their order."""

    def __init__(self, before: Turn | None) -> None:
        self._shared: dict[str, Any] = {} if before is None else before._shared
        self._start = None if before is None else before._end
        self._end: threading.Event = threading.Event()

    def take(self, key: str, new: Result) -> Result:
        """Wait for the job before, and return what is shared under this key: at first, `new`."""
        while self._start is not None and not self._start.wait(0.1):
            stop_if_abandoned()
        return self._shared.setdefault(key, new)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        self._end.set()


def stop_if_abandoned() -> None:
    """Raise KeyboardInterrupt in a worker whose caller has left: workers never get Ctrl-C."""
    if hasattr(_worker, "stop") and _worker.stop.is_set():
        raise KeyboardInterrupt
