"""Run one function over blocks of work, on threads, an executor or a Dask cluster alike."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from tqdm import tqdm

from ergodica.checks import whole_number
from ergodica.errors import InputError

Shared = TypeVar("Shared")
Block = TypeVar("Block")
Answer = TypeVar("Answer")

_QUEUED_PER_THREAD = 8
# A scheduler spends milliseconds on each task, so beyond this many, blocks travel in bundles.
_MOST_TASKS = 2048


@dataclass(frozen=True)
class Run:
    """Where work runs: the `workers=`, `executor=` and `progress=` of a public call."""

    workers: int | None = None
    executor: Any = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.workers is not None:
            whole_number("workers", self.workers, most=4096)
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise InputError("executor must be a concurrent.futures executor or a Dask client")

    @property
    def threads(self) -> int:
        """The number of local threads: `workers`, or every core that this process may use."""
        if self.workers is not None:
            return int(self.workers)
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1

    def map(
        self,
        function: Callable[[Shared, Block], Answer],
        shared: Shared,
        blocks: Sequence[Block],
        label: str = "",
    ) -> Iterator[Answer]:
        """Yield `function(shared, block)` for each block, in order.

        How the work is cut into blocks must not depend on the number of workers; results then do
        not either. Ctrl-C waits for running blocks only, so each should take well under a second.
        For a cluster, `function` is at module level and `shared` is sent once; it may arrive
        read-only.
        """
        answers = self._answers(function, shared, blocks)
        if not self.progress:
            return answers
        # disable=None draws the bar on a terminal only.
        return iter(tqdm(answers, label, len(blocks), leave=False, disable=None, delay=0.5))

    def _answers(
        self, function: Callable[[Shared, Block], Answer], shared: Shared, blocks: Sequence[Block]
    ) -> Iterator[Answer]:
        if self.executor is None and (self.threads == 1 or len(blocks) <= 1):
            yield from (function(shared, block) for block in blocks)
            return
        with ExitStack() as stack:
            if self.executor is None:
                pool = ThreadPoolExecutor(self.threads)
                # Not waiting for running blocks lets Ctrl-C through at once.
                stack.callback(pool.shutdown, wait=False)
                submit, most_queued = _submitter(pool, shared), _QUEUED_PER_THREAD * self.threads
                size = 1
            else:
                submit, most_queued = _submitter(self.executor, shared), _MOST_TASKS
                size = len(blocks) // _MOST_TASKS + 1
            queued: deque[Any] = deque()
            stack.callback(_cancel, queued)
            for start in range(0, len(blocks), size):
                queued.append(submit(function, blocks[start : start + size]))
                if len(queued) >= most_queued:
                    yield from queued.popleft().result()
            while queued:
                yield from queued.popleft().result()


SERIAL = Run(workers=1)
"""For work inside a block, which already has its core."""


@contextmanager
def beside(
    threads: int, work: Callable[..., Answer], *arguments: Any
) -> Iterator[Callable[[], Answer]]:
    """Start some work beside the block, if a thread is to spare. Yield a call for its answer."""
    if threads == 1:
        yield partial(work, *arguments)
        return
    pool = ThreadPoolExecutor(1)
    try:
        yield pool.submit(work, *arguments).result
    finally:
        pool.shutdown(wait=False)


def _each(
    function: Callable[[Shared, Block], Answer], shared: Shared, bundle: Sequence[Block]
) -> list[Answer]:
    return [function(shared, block) for block in bundle]


def _submitter(executor: Any, shared: Any) -> Callable[[Any, Any], Any]:
    if not hasattr(executor, "scatter"):
        return lambda function, bundle: executor.submit(_each, function, shared, bundle)
    # Scattered data dies with its worker. As a task, the scheduler keeps it and can resend it.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        parcel = executor.submit(_Parcel.sent, _Parcel(shared), pure=False)
    return lambda function, bundle: executor.submit(
        _Parcel.apply, parcel, _Parcel((function, bundle)), pure=False
    )


class _Parcel:
    """Hide a value from Dask, which would take its tuples, lists and strings for tasks."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents

    def sent(self) -> "_Parcel":
        return self

    def apply(self, task: "_Parcel") -> Any:
        function, bundle = task.contents
        return _each(function, self.contents, bundle)


def _cancel(futures: deque[Any]) -> None:
    for future in futures:
        future.cancel()
