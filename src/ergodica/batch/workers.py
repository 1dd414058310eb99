"""Extra processes for a batch of short rows, whose Python code threads would take turns at.

They are loky's, which do not run the caller's script again. This process works on the rows while
they load, so a batch never waits for them.
"""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

_HEAD_START = 0.25  # seconds; a batch that ends sooner starts no process
_CALLS_PER_WORKER = 4  # fewer would be done before it had loaded


class Workers:
    """Calls a function for several threads, in an idle worker if there is one and otherwise here.

    Args:
        function: What to call. It must give the same answer anywhere.
        calls: How many calls there will be.
        most: The most processes to start.
    """

    def __init__(self, function: Callable[..., Any], calls: int, most: int) -> None:
        self._function, self._count = function, min(most, calls // _CALLS_PER_WORKER)
        self._pool: Any = None
        self._idle = threading.Semaphore(0)
        self._timer = threading.Timer(_HEAD_START, self._start)

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self._timer.join()
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)

    def call(self, *arguments: Any) -> Any:
        """Return `function(*arguments)`. If a worker fails in any way, the call is made here."""
        if self._idle.acquire(blocking=False):
            with suppress(Exception):  # any error of the function's own recurs below
                answer = self._pool.submit(self._function, *arguments).result()
                self._idle.release()
                return answer
        return self._function(*arguments)

    def _start(self) -> None:
        if not self._count:
            return
        import loky

        with suppress(Exception):  # where processes cannot be had, the threads do it all
            self._pool = loky.ProcessPoolExecutor(
                self._count, initializer=_follow, initargs=(os.getpid(),)
            )
            for _ in range(self._count):
                # Unpickling the function imports what it needs.
                loaded = self._pool.submit(id, self._function)
                loaded.add_done_callback(lambda _: self._idle.release())


def _follow(parent: int) -> None:
    """Leave Ctrl-C and the terminal to the parent, and end when it does, even by a kill."""
    import psutil

    def end_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    threading.Thread(target=end_with_parent, daemon=True).start()
