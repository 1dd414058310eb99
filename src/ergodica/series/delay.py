"""The embedding delay of any data."""

from dataclasses import replace

from ergodica.series.series import Data, Series
from ergodica.series.time_scales import Delay


def choose_delay(data: Data) -> Delay:
    """Choose an embedding delay: the first minimum of mutual information (Fraser and Swinney 1986).

    The information comes from a blurred histogram, and the delay is the middle of its first
    valley, so noise makes no false minimum. It is at most half a period of the fastest oscillation.
    A map gets 1: it decorrelates in one sample, or each value is a nonlinear function of the last.
    Without a minimum, the lag at which the autocorrelation falls to 1/e stands in, up to 2% of the
    series, and a note says so. The cost does not grow beyond 20,000 sampled times.

    Args:
        data: A series, or state vectors, of which the first column that varies is used.

    Returns:
        The delay in samples, with the rule that gave it.

    Raises:
        TooShortError: If there are fewer than 10 values.

    Example:
        >>> import numpy as np
        >>> import ergodica as eg
        >>> eg.choose_delay(np.sin(2 * np.pi * np.arange(2000) / 40.3)).value
        10
    """
    series = Series.of(data).require_even()
    return replace(series.delay, notes=(*series.omissions, *series.delay.notes))
