"""The inner loops of a mixture of experts. `Experts` describes the arrays."""

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.compute.kernels import inner_kernel, kernel, lean_kernel

_NOISE_PRIOR = 2.5  # points' worth of belief in the common noise level
_GATE_PRIOR = 1.0  # points' worth of belief in a round gate of the usual size
_COEFFICIENT_VARIANCE = 10.0
_FAST = {"reassoc", "contract"}


@inner_kernel
def _whiten(moments: FloatArray, ridge: float, ridged: int, out: FloatArray) -> None:
    """Fill `out` with the inverse Cholesky factor, by Gram–Schmidt, with a ridge on some rows."""
    for i in range(len(out)):
        pivot = moments[i, i] + (ridge if i < ridged else 0.0)
        for j in range(i):
            out[i, j] = 0.0
        for earlier in range(i):
            overlap = 0.0
            for j in range(earlier + 1):
                overlap += out[earlier, j] * moments[i, j]
            pivot -= overlap * overlap
            for j in range(earlier + 1):
                out[i, j] -= overlap * out[earlier, j]
        out[i, i] = 1 / np.sqrt(max(pivot, 1e-12))
        for j in range(i):
            out[i, j] *= out[i, i]


@lean_kernel
def maximise(
    moments: FloatArray,
    sizes: FloatArray,
    noise: float,
    floor: float,
    gates: FloatArray,
    fits: FloatArray,
) -> float:
    """Fill the whitening matrices, and return the common noise variance."""
    last, gated = fits.shape[1] - 1, gates.shape[1]
    total = log_noise = spread = 0.0
    for k in range(len(sizes)):
        _whiten(moments[k], noise / _COEFFICIENT_VARIANCE, last, fits[k])
        freedom = max(sizes[k] - last - 1, 1e-9)
        total += freedom
        log_noise += freedom * np.log(fits[k, last, last] ** -2.0 / freedom + floor * floor)
        for i in range(gated):
            spread += freedom * np.sqrt(abs(moments[k, i, i]) / sizes[k]) / gated
    noise = np.exp(log_noise / total)
    gate_ridge = _GATE_PRIOR * (spread / total) ** 2 / max(gated * gated, 1)
    for k in range(len(sizes)):
        squares = fits[k, last, last] ** -2.0
        freedom = max(sizes[k] - last - 1, 0.0)
        variance = (squares + _NOISE_PRIOR * noise) / (freedom + _NOISE_PRIOR)
        for j in range(last + 1):
            fits[k, last, j] *= np.sqrt(squares / max(variance, floor * floor))
        _whiten(moments[k], gate_ridge + sizes[k] * floor * floor, gated, gates[k])
        for i in range(gated):
            for j in range(i + 1):
                gates[k, i, j] *= np.sqrt(sizes[k] + _GATE_PRIOR)
    return float(noise)


@kernel(fastmath=_FAST, _nrt=False, no_cpython_wrapper=True)
def _project(
    columns: FloatArray, centre: FloatArray, row: FloatArray, used: int, out: FloatArray
) -> None:
    """out = Σ row[j] (columns[j] - centre[j]), over the first `used` columns."""
    offset = 0.0
    for j in range(used):
        offset -= row[j] * centre[j]
    for n in range(len(out)):
        out[n] = offset
    for j in range(used):
        factor = row[j]
        for n in range(len(out)):
            out[n] += factor * columns[j, n]


@kernel(fastmath=_FAST)
def log_gates(
    columns: FloatArray, sizes: FloatArray, centres: FloatArray, gates: FloatArray, out: FloatArray
) -> None:
    """Fill `out` with the log of each expert's size times its gate's density."""
    whitened = np.empty(out.shape[1])
    for k in range(len(sizes)):
        height = np.log(sizes[k])
        for i in range(gates.shape[1]):
            height += np.log(gates[k, i, i])
        for n in range(len(whitened)):
            out[k, n] = height
        for i in range(gates.shape[1]):
            _project(columns, centres[k], gates[k, i], i + 1, whitened)
            for n in range(len(whitened)):
                out[k, n] -= 0.5 * whitened[n] * whitened[n]


@kernel(fastmath=_FAST)
def softmax(logs: FloatArray) -> None:
    """Turn each column of logs into shares that sum to 1, in place."""
    top, total = np.empty(logs.shape[1]), np.empty(logs.shape[1])
    for n in range(len(top)):
        top[n], total[n] = logs[0, n], 0.0
    for k in range(len(logs)):
        for n in range(len(top)):
            top[n] = logs[k, n] if logs[k, n] > top[n] else top[n]
    for k in range(len(logs)):
        for n in range(len(top)):
            # exp(t) as (1 + s + s²/2)^256 with s = t/256, which vectorises and is good to 1e-4.
            small = (logs[k, n] - top[n]) / 256
            small = small if small > -0.2 else -0.2
            power = 1 + small * (1 + 0.5 * small)
            for _ in range(8):
                power *= power
            logs[k, n] = power
            total[n] += power
    for n in range(len(top)):
        total[n] = 1 / total[n]
    for k in range(len(logs)):
        for n in range(len(top)):
            logs[k, n] *= total[n]


@kernel(fastmath=_FAST)
def predict(
    features: FloatArray,
    sizes: FloatArray,
    centres: FloatArray,
    fits: FloatArray,
    means: FloatArray,
    scales: FloatArray,
) -> None:
    """Fill the predictive laws, whose variance grows with the leverage of the past."""
    last, whitened = len(features), np.empty(features.shape[1])
    for k in range(len(sizes)):
        noise, centre = 1 / fits[k, last, last], centres[k, last]
        _project(features, centres[k], fits[k, last], last, whitened)
        for n in range(len(whitened)):
            means[k, n], scales[k, n] = centre - noise * whitened[n], 1 + 1 / sizes[k]
        for i in range(last):
            _project(features, centres[k], fits[k, i], i + 1, whitened)
            for n in range(len(whitened)):
                scales[k, n] += whitened[n] * whitened[n]
        for n in range(len(whitened)):
            scales[k, n] = noise * np.sqrt(scales[k, n])
