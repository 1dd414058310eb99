"""Score ergodica on forty chaotic flows.

python -m benchmarks.chaos_suite dimension exponent forecast

The equations are those of the dysts package (Gilpin 2021). Its listed exponents are rough, so they
are computed here from the equations. Each test sees 10,000 samples of one coordinate, at 30 samples
a period.
"""

import functools
import pickle
import sys
import tempfile
from pathlib import Path

import numba
import numpy as np

NAMES = """
Aizawa Blasius BurkeShaw ChenLee CoevolvingPredatorPrey Dadras GenesioTesi GuckenheimerHolmes
Halvorsen HindmarshRose HyperCai HyperLorenz HyperQi HyperWang HyperYan ItikBanksTumor Laser
Lorenz84 LorenzStenflo LuChenCheng NewtonLiepnik Qi RabinovichFabrikant RikitakeDynamo Rucklidge
SaltonSea ShimizuMorioka SprottC SprottE SprottG SprottI SprottJerk SprottL SprottN SprottP
SprottR SprottTorus ThomasLabyrinth WindmiReduced YuWang2
""".split()  # noqa: SIM905
LENGTH = 10_000
HORIZON = 600


@numba.njit
def _advance(field, x, interval, k):
    dt = interval / 25
    for _ in range(25):
        field(x, k[0])
        for stage, share in ((1, 0.5), (2, 0.5), (3, 1.0)):
            for i in range(len(x)):
                k[4, i] = x[i] + share * dt * k[stage - 1, i]
            field(k[4], k[stage])
        for i in range(len(x)):
            x[i] += dt / 6 * (k[0, i] + 2 * k[1, i] + 2 * k[2, i] + k[3, i])


@numba.njit
def _orbit(field, x, interval, count, directions):
    """States, and exponents per sample from nudged copies that are kept orthogonal."""
    nudge = 1e-7 * np.sqrt((x**2).sum())
    k, states, frame, growth = (
        np.empty((5, len(x))),
        np.empty((count, len(x))),
        np.eye(len(x)),
        np.zeros(directions),
    )
    for t in range(count):
        for j in range(directions):
            frame[j] = x + nudge * frame[j]
            _advance(field, frame[j], interval, k)
        _advance(field, x, interval, k)
        for j in range(directions):
            frame[j] = (frame[j] - x) / nudge
            for i in range(j):
                frame[j] -= (frame[j] * frame[i]).sum() * frame[i]
            length = np.sqrt((frame[j] ** 2).sum()) + 1e-300
            frame[j] /= length
            growth[j] += np.log(length)
        states[t] = x
    return states, growth / count


def _kept(compute):
    @functools.wraps(compute)
    def recall(name):
        path = Path(tempfile.gettempdir()) / f"chaos-suite-{compute.__name__}-{name}.pickle"
        if not path.exists():
            path.write_bytes(pickle.dumps(compute(name)))
        return pickle.loads(path.read_bytes())

    return recall


@functools.cache
def _system(name):
    """The compiled right-hand side, a state on the attractor, and the sampling interval."""
    from dysts import flows

    system = getattr(flows, name)()
    size = len(system.ic)
    arguments = (
        [f"x[{i}]" for i in range(size)] + ["0.0"] + [repr(float(p)) for p in system.param_list]
    )
    lines = [f"rates = rhs({', '.join(arguments)})"] + [
        f"out[{i}] = rates[{i}]" for i in range(size)
    ]
    scope = {"rhs": system._rhs}
    exec("def field(x, out): " + "; ".join(lines), scope)
    field = numba.cfunc("void(float64[::1], float64[::1])")(scope["field"])
    interval = system.period / 30
    return field, _orbit(field, np.array(system.ic, float), interval, 30_000, 0)[0][-1], interval


@_kept
def flow(name):
    """30,000 states, and the Lyapunov exponents per sample, largest first."""
    field, start, interval = _system(name)
    states, exponents = _orbit(field, start.copy(), interval, 60_000, len(start))
    return states[:30_000], np.sort(exponents)[::-1]


@_kept
def deep_slope(name):
    """The plain slope of C(r) from 1e-7 to 1e-5 on a million standardised states.

    It is what far more data shows, to about 0.05.
    """
    import ergodica as eg

    field, start, interval = _system(name)
    states = _orbit(field, start.copy(), interval, 1_000_000, 0)[0]
    curve = eg.correlation_sum(
        states / states.std(0), radii=np.geomspace(1e-7, 0.1, 80), theiler=300
    )
    seen = curve.values > 0
    low, high = np.interp(
        np.log([1e-7, 1e-5]), np.log(curve.values[seen]), np.log(curve.radii[seen])
    )
    return np.log(100) / (high - low)


def measured(name, column, noise):
    """A standardised coordinate, without and with measurement noise."""
    x = flow(name)[0][:, column]
    x = (x - x.mean()) / x.std()
    return x, x + noise * np.random.default_rng(0).standard_normal(len(x))


def dimension(names=NAMES, column=0):
    """For a series, a noisy one and the raw states: the share that is "ok".

    Of those, the share that covers the deep slope, the mean error, and the intervals' median width.
    """
    import ergodica as eg

    rows, errors, widths = [], [], []
    for name in names:
        estimates = [
            eg.correlation_dimension(data[:LENGTH])
            for data in (*measured(name, column, 0.02), flow(name)[0])
        ]
        deep = deep_slope(name)
        rows.append(
            [
                e.interval[0] - 0.05 <= deep <= e.interval[1] + 0.05
                if e.verdict == "ok"
                else np.nan
                for e in estimates
            ]
        )
        errors.append([abs(e.value - deep) if e.verdict == "ok" else np.nan for e in estimates])
        widths.append([np.ptp(e.interval) if e.verdict == "ok" else np.nan for e in estimates])
        print(
            f"{name:24} {deep:.2f}",
            *(np.round(e.interval, 2) if e.verdict == "ok" else e.verdict for e in estimates),
        )
    given, covering = np.isfinite(rows).mean(0), np.nanmean(rows, 0)
    print("clean, 2% noise, states: ok", given.round(2), "covering", covering.round(2))
    error, width = np.nanmean(errors, 0), np.nanmedian(widths, 0)
    print("mean error", error.round(2), "median width", width.round(2))
    return given, covering, error, width


def _largest_exponent(x):
    import ergodica as eg

    return eg.lyapunov(x).value


def exponent(names=NAMES, column=0, estimator=_largest_exponent):
    """Clean and with 2% noise: the shares within 20% of the exponent, and off by a factor of 2."""
    ratios = []
    for name in names:
        values = [estimator(x[:LENGTH]) for x in measured(name, column, 0.02)]
        ratios.append(np.array(values, float) / flow(name)[1][0])
        print(f"{name:24}", ratios[-1].round(2), flush=True)
    ratios = np.array(ratios)
    close, wrong = (np.abs(ratios - 1) < 0.2).mean(0), ((ratios < 0.5) | (ratios > 2)).mean(0)
    print("clean, 2% noise: within 20%", close.round(2), "off by a factor of 2", wrong.round(2))
    return close, wrong


def _medians(training, histories):
    import ergodica as eg

    model = eg.fit(training)
    return [eg.forecast(model, history, steps=HORIZON).median for history in histories]


def forecast(names=NAMES, column=0, forecaster=_medians):
    """With 1% noise: the Lyapunov times until the median is half a standard deviation off.

    It returns their geometric mean over the flows.
    """
    starts = np.linspace(11_000, 29_000, 16).astype(int)
    times = []
    for name in names:
        x, noisy = measured(name, column, 0.01)
        paths = np.array(forecaster(noisy[:LENGTH], [noisy[:start] for start in starts]))
        off = ~(np.abs(paths - [x[start : start + HORIZON] for start in starts]) <= 0.5)
        times.append(np.where(off.any(1), off.argmax(1) + 1, HORIZON).mean() * flow(name)[1][0])
        print(f"{name:24} {times[-1]:.2f}", flush=True)
    mean = np.exp(np.log(times).mean())
    print(f"valid for {mean:.2f} Lyapunov times")
    return mean


if __name__ == "__main__":
    for test in sys.argv[1:]:
        {"dimension": dimension, "exponent": exponent, "forecast": forecast}[test]()
