"""Delay embedding, with no vector across a gap."""

from ergodica.arrays import FloatArray
from ergodica.checks import MAX_COORDINATES, MAX_VALUES, whole_number
from ergodica.errors import InputError, TooShortError
from ergodica.series.series import Data, Series
from ergodica.series.values import delay_vectors, vector_times


def embed(data: Data, dim: int, delay: int = 1) -> FloatArray:
    """Return the delay vectors `(x[t], x[t + delay], ..., x[t + (dim - 1) * delay])` as rows.

    Vectors that would span a gap (NaN) are left out. State vectors with k columns give
    `dim * k` coordinates, oldest state first.

    Args:
        data: A series, or (N, k) state vectors, with NaN for gaps.
        dim: The embedding dimension: the number of samples in a vector.
        delay: The embedding delay: the samples from one coordinate to the next.

    Returns:
        An array with a row for each vector, in order of time.

    Raises:
        TooShortError: If no stretch without a gap holds a whole vector.
        InputError: If the sampling is uneven, or an option cannot be used.

    Example:
        >>> import ergodica as eg
        >>> eg.embed([0, 1, 2, 3, 4], dim=2, delay=3).tolist()
        [[0.0, 3.0], [1.0, 4.0]]
    """
    series = Series.of(data).require_even().warn().values
    dim = whole_number("dim", dim, most=MAX_COORDINATES // series.shape[1])
    delay = whole_number("delay", delay)
    times = vector_times(series, dim, delay)
    if len(times) == 0:
        needed = (dim - 1) * delay + 1
        raise TooShortError(f"dim={dim} with delay={delay} needs {needed:,} values without a gap")
    size = len(times) * dim * series.shape[1]
    if size > MAX_VALUES:
        raise InputError(f"the embedding would hold {size:,} values; the limit is {MAX_VALUES:,}")
    return delay_vectors(series, dim, delay, times)
