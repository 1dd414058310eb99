"""A second process helps to compile, only when something compiles, and ends with the analysis."""

import numba
import psutil
import pytest

from ergodica.cli.compile_ahead import compiling_ahead, rehearse


def helpers():
    running = [each for each in psutil.Process().children() if each.status() != "zombie"]
    return [each for each in running if "ergodica.cli.compile_ahead" in each.cmdline()]


@pytest.mark.parametrize(("threads", "expected"), [(1, 0), (2, 1)])
def test_one_process_starts_at_the_first_compilation(threads, expected):
    with compiling_ahead(threads):
        assert not helpers()
        assert [numba.njit(lambda x: x + 1)(1) for _ in range(2)] == [2, 2]
        assert len(helpers()) == expected
    assert not helpers()


def test_the_rehearsal_runs():
    """Its process is silent, so a call that had been renamed would go unnoticed."""
    rehearse()
