"""A small result of every type.

`python -m tests.results` saves those that are not saved yet, and the models of `saved_laws`. With
`--anew` it first empties the present format's folder, which is right only before its release.
"""

import functools
import shutil
import sys
from pathlib import Path

import numpy as np

import ergodica as eg
from ergodica.io.storage import FORMAT_VERSION
from ergodica.results import Result
from tests.saved_laws import save_laws, thinned

SAVED = Path(__file__).parent / "saved"
RESULT_TYPES = sorted(
    name
    for name in eg.__all__
    if isinstance(getattr(eg, name), type) and issubclass(getattr(eg, name), Result)
)


@functools.cache
def small_results():
    noisy = eg.generate("noisy-map", 150, rng=0)[:, 0]
    henon = eg.generate("henon", 1500, rng=0)[:, 0]
    density = eg.invariant_density(noisy, order=1, bins=12)
    check, dynamics = eg.check_model(density), eg.summarise_dynamics(density, sample_interval=0.5)
    results = [
        eg.Recording(values=noisy[:20], names=("x",), units=("V",), sample_interval=0.5),
        eg.check_data(np.round(noisy, 1)),
        eg.choose_delay(henon),
        eg.correlation_sum([0, 1, 3], [0.5, 1, 1.5]),
        eg.nearest_neighbours(henon[:20], k=2),
        eg.false_neighbours(henon, max_dim=4),
        eg.correlation_dimension(henon, dim=range(1, 6)),
        eg.surrogate_test(henon[:300], n=19),
        eg.lyapunov(henon, sample_interval=0.5),
        eg.divergence_curve(henon, dim=2, steps=20),
        eg.sample_entropy(henon[:300], scales=3),
        eg.permutation_entropy(henon),
        eg.dfa(henon),
        eg.effective_dimension(henon),
        eg.prediction_error(henon),
        eg.recurrence(henon[:40]),
        eg.measure(henon[:300], surrogates=3),
        eg.dimension_spectrum(eg.generate("sierpinski", 3000, rng=0), q=[1, 2]),
        density,
        eg.fit(noisy[:60]),
        eg.backtest(noisy[:60], 2),
        eg.forecast(density, noisy[-5:], 3, paths=50),
        eg.spectrum(density),
        dynamics,
        dynamics.mutual_information,
        check,
        check.histogram,
        check.calibration,
        eg.analyze(np.round(noisy)),
    ]
    return {type(result).__name__: result for result in results}


if __name__ == "__main__":
    folder = SAVED / f"format-{FORMAT_VERSION}"
    if "--anew" in sys.argv:
        shutil.rmtree(folder, ignore_errors=True)
    save_laws(folder / "laws")
    for name, result in small_results().items():
        if not (folder / f"{name}.npz").exists():
            eg.save(thinned(result), folder / f"{name}.npz")
