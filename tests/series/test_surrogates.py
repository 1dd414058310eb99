import numpy as np
import pytest
from scipy.signal import lfilter

import ergodica as eg
from ergodica.series.autoregression import Whitening
from ergodica.series.latent import latent_noise, normal_scores


def autocorrelation(x, lags=range(1, 20)):
    return np.array([np.corrcoef(x[:-lag], x[lag:])[0, 1] for lag in lags])


def test_values_and_spectrum_are_kept_and_determinism_is_lost():
    x = eg.generate("henon", 4000, rng=0)[:, 0]
    fake = eg.surrogate(x, rng=1)
    assert np.array_equal(np.sort(fake), np.sort(x))
    np.testing.assert_allclose(autocorrelation(fake), autocorrelation(x), atol=0.01)
    assert np.std(1 - 1.4 * fake[1:-1] ** 2 + 0.3 * fake[:-2] - fake[2:]) > 0.5


def test_records_stay_apart():
    x = np.concatenate([np.arange(50.0), [np.nan], 100 + np.arange(30.0)])
    fake = eg.surrogate(x, rng=0)
    assert np.isnan(fake[50])
    assert fake[:50].max() < 100 <= fake[51:].min()


NOISE = np.random.default_rng(4).normal(size=3000)
RINGING = lfilter([1], [1, -1.8, 0.95], NOISE)


@pytest.mark.parametrize("kind", ["linear", "shuffle", "cycle"])
def test_gaps_and_whole_numbers_are_kept(kind):
    x = np.rint(3 * RINGING)
    x[[0, 1000, 1002]] = np.nan
    fake = eg.surrogate(x, kind=kind, rng=0)
    assert np.array_equal(np.isnan(fake), np.isnan(x))
    np.testing.assert_allclose(fake, np.rint(fake), atol=1e-9)
    assert np.nanstd(fake) == pytest.approx(np.nanstd(x), rel=0.1)
    assert np.mean(fake == x) < 0.2


@pytest.mark.parametrize("kind", ["linear", "iaaft", "shuffle"])
@pytest.mark.parametrize(
    "x", [[], [1], [1, 2], [2, 2, 2], [0, 1] * 200, range(300), [0] * 99 + [1]]
)
def test_degenerate_series_have_surrogates(kind, x):
    assert np.isfinite(eg.surrogate(list(x), kind=kind, rng=0)).sum() == len(x)


def test_linear_surrogates_keep_the_autocorrelation_behind_a_skew():
    fake = eg.surrogate(np.exp(RINGING / 20), kind="linear", rng=0)
    np.testing.assert_allclose(autocorrelation(np.log(fake)), autocorrelation(RINGING), atol=0.03)


def test_the_latent_noise_is_closer_to_the_truth_than_normal_scores():
    x = np.exp(RINGING / 20)
    steps = (np.diff(each, 2) for each in (latent_noise(x)[0], normal_scores(x)))
    fitted, scored = (1 - np.corrcoef(each, np.diff(RINGING, 2))[0, 1] for each in steps)
    assert fitted < scored / 5


def test_whitening_finds_the_innovations_and_is_undone():
    x = RINGING.copy()
    x[[2000, 2002]] = np.nan
    whitening = Whitening.fit(x)
    innovations = whitening.innovations(x)
    assert np.corrcoef(innovations[50:2000], NOISE[50:2000])[0, 1] > 0.99
    np.testing.assert_allclose(whitening.values(innovations, x), x, atol=1e-9)


def test_cycle_surrogates_keep_each_turn_and_forget_their_order():
    x = eg.generate("rossler", 6000, rng=0)[:, 0]
    own, moved = eg.peaks(x), eg.peaks(eg.surrogate(x, kind="cycle", rng=0))
    np.testing.assert_allclose(
        np.quantile(moved, [0.1, 0.5, 0.9]), np.quantile(own, [0.1, 0.5, 0.9]), rtol=0.03
    )
    errors = [eg.prediction_error(peaks, dim=1, k=3, theiler=0).value for peaks in (own, moved)]
    assert errors[1] > 3 * errors[0]
