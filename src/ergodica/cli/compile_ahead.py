"""Compile the kernels of an analysis on two cores, on its first run.

Numba compiles one kernel at a time in a process, and that is most of a first run. So a second
process runs the analysis's last parts on a short series, and leaves their kernels in the disk
cache. If it fails or falls behind, this process compiles them itself, as usual.
"""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import numpy as np
from numba.core import event

import ergodica as eg


class _Starter(event.Listener):  # type: ignore[misc]
    """Start the second process once a kernel is found missing from the cache."""

    process: "subprocess.Popen[bytes] | None" = None

    def on_start(self, compile_event: Any) -> None:
        if self.process is None:
            with suppress(OSError):
                self.process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                )

    def on_end(self, compile_event: Any) -> None:
        """Nothing to do."""


@contextmanager
def compiling_ahead(threads: int) -> Iterator[None]:
    """Within the block, let a second core help with any compiling, if one may be used."""
    starter = _Starter()
    try:
        with event.install_listener("numba:compile", starter) if threads > 1 else nullcontext():
            yield
    finally:
        if starter.process is not None:
            starter.process.kill()
            starter.process.wait()


def rehearse() -> None:
    """Run the last parts of an analysis on a noisy, rounded oscillation, as instruments give."""
    times = np.arange(1000)
    x = np.round(100 * np.sin(times) ** 3 + np.random.default_rng(0).normal(size=len(times)))
    eg.forecast(eg.fit(x, workers=1), x)
    eg.surrogate(x, kind="linear")
    eg.invariant_density(x, workers=1)
    eg.lyapunov(x, workers=1)


if __name__ == "__main__":
    gc.disable()  # it is short-lived, and compiling makes many lasting objects
    rehearse()
