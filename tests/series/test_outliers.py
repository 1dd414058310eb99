import numpy as np
import pytest

import ergodica as eg
from ergodica.series.channel import Channel
from ergodica.series.outliers import with_lone_gaps_filled


def scores(name, n=4000):
    return Channel(eg.generate(name, n, rng=0)[:, 0]).scores


@pytest.mark.parametrize("name", ["lorenz", "henon"])
@pytest.mark.parametrize("unit", [1, 1e300, 1e-300])
def test_outliers_are_found_alone_or_side_by_side(name, unit):
    x, times = scores(name), [100, 700, 1500, 1501, 2200, 3100, 3900]
    x[times] = [6, -6, 7, -7, 6, 7, -6]
    assert Channel(unit * x).outliers.tolist() == times


def test_real_spikes_are_no_outliers():
    rng = np.random.default_rng(0)
    for x in (
        eg.generate("rossler", 4000, rng=0)[::3, 2],
        rng.binomial(1, 0.005, 2000) + 0.001 * rng.normal(size=2000),
        rng.poisson(0.3, 2000) * 1.0,
        rng.lognormal(0, 2, 1500),
        np.ones(500),
        np.array([0.0, 9.0, 1.0]),
    ):
        assert len(Channel(x).outliers) == 0


@pytest.mark.parametrize("name", ["lorenz", "henon"])
def test_only_lone_gaps_are_filled(name):
    x, lone, wide = scores(name), [50, 900, 3000], [2000, 2001]
    holed = x.copy()
    holed[lone + wide] = np.nan
    filled = with_lone_gaps_filled(holed)
    assert np.flatnonzero(np.isnan(filled)).tolist() == wide
    assert filled[lone] == pytest.approx(x[lone], abs=0.1)
