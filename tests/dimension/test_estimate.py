import dataclasses
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ergodica as eg
from benchmarks import known_dimensions as known
from ergodica.dimension.judgement import REFUSALS
from ergodica.dimension.method import Fit
from ergodica.series.series import Series

TIMES = np.arange(6000)


def draw(source, n):
    return source(n, np.random.default_rng(7))


@pytest.fixture(scope="module")
def henon():
    return eg.generate("henon", 4000, rng=7)[:, 0]


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        ("pyramid", 0.03),
        ("logistic", 0.05),  # its local slopes are near 0.9
        ("normal3", 0.03),
        ("weighted Cantor", 0.015),  # its information dimension is 0.08 higher
        ("Cantor, ratio 0.48", 0.01),  # 0.944, which must not be drawn to 1
        ("square", 0.02),
    ],
)
def test_points_of_known_dimension(name, tolerance):
    source, truth = (known.PAPER_SETS | known.SELF_SIMILAR | known.SURFACES)[name]
    estimate = eg.correlation_dimension(draw(source, 6000), dim=1)
    assert estimate.value == pytest.approx(truth, abs=tolerance)
    assert estimate.interval[0] < truth < estimate.interval[1]
    assert estimate.noise is None


@pytest.mark.parametrize(
    ("make", "truth"),
    [
        (lambda rng: np.sort(eg.generate("cantor", 3000, rng=rng)[:, 0]), 0.631),
        (lambda rng: rng.choice(rng.random(3000), 3000), 1),
        (lambda rng: np.linspace(0, 1, 3000), 1),
        (lambda rng: rng.normal(size=(5000, 2)) * [1, 0.01], 2),
        (lambda rng: rng.standard_cauchy((3000, 2)), 2),
        (lambda rng: np.outer(rng.normal(size=3000), [1, 2, 0]), 1),
    ],
    ids=["sorted", "duplicates", "grid", "slab", "heavy tails", "line in space"],
)
def test_awkward_points(make, truth):
    estimate = eg.correlation_dimension(make(np.random.default_rng(7)), dim=1)
    assert estimate.value == pytest.approx(truth, rel=0.04)


@pytest.mark.parametrize(
    ("source", "n", "truth", "tolerance"),
    [
        (known.built_in("henon", 0), 10_000, 1.21, 0.04),
        (known.built_in("ikeda", 0), 10_000, 1.69, 0.08),
        (known.built_in("lorenz", 0), 20_000, 2.06, 0.06),
        (known.built_in("lorenz", 0, step=0.005), 20_000, 2.06, 0.12),
        (known.limit_cycle, 5000, 1, 0.05),
        (known.two_torus, 10_000, 2, 0.1),
        (lambda n, _: np.sin(2 * np.pi * np.arange(n) / 100.3), 5000, 1, 0.05),
    ],
    ids=["henon", "ikeda", "lorenz", "oversampled", "cycle", "torus", "long exact period"],
)
def test_series_of_known_dimension(source, n, truth, tolerance):
    estimate = eg.correlation_dimension(draw(source, n))
    assert estimate.value == pytest.approx(truth, abs=tolerance)
    assert truth < estimate.saturation_dim <= 2 * truth + 2


@pytest.mark.parametrize("name", known.NOISES)
def test_noise_is_not_ok(name):
    assert eg.correlation_dimension(draw(known.NOISES[name], 1500)).value is None


@pytest.mark.parametrize("share", [0.01, 0.05])
def test_measurement_noise_is_measured_and_corrected(share):
    x = 40 * eg.generate("henon", 10_000, rng=7, measurement_noise=share)[:, 0]
    estimate = eg.correlation_dimension(x)
    assert estimate.value == pytest.approx(1.21, abs=0.06)
    assert estimate.noise == pytest.approx(share * x.std(), rel=0.15)
    assert any("Measurement noise" in note for note in estimate.notes)


def test_entropy_is_that_of_the_map():
    tent = eg.correlation_dimension(eg.generate("tent", 5000, rng=7))
    assert tent.entropy == pytest.approx(np.log(2), abs=0.07)
    assert eg.correlation_dimension(np.sin(0.1 * TIMES)).entropy < 0.005


def test_entropy_follows_pairs_until_the_rate_settles():
    logistic = eg.correlation_dimension(eg.generate("logistic", 10_000, rng=7))
    assert logistic.entropy == pytest.approx(np.log(2), abs=0.05)
    # The Lorenz flow's largest exponent is 0.906.
    lorenz = eg.correlation_dimension(eg.generate("lorenz", 20_000, rng=7, step=0.05)[:, 0])
    assert lorenz.entropy / 0.05 == pytest.approx(0.906, abs=0.22)


def test_the_interval_allows_for_a_flows_slow_convergence():
    estimate = eg.correlation_dimension(eg.generate("rossler", 10_000, rng=7))
    assert estimate.interval[0] < eg.SYSTEMS["rossler"].dimension < estimate.interval[1]


def test_a_set_of_points_taken_for_a_series_is_pointed_to_dim_1():
    estimate = eg.correlation_dimension(eg.generate("cantor", 2000, rng=7))
    assert estimate.verdict == "no-saturation"
    assert "dim=1" in estimate.reason
    series = draw(known.NOISES["autoregressive, 0.95"], 2000)
    assert "dim=1" not in eg.correlation_dimension(series).reason


def test_other_verdicts_name_their_cause(henon):
    rng = np.random.default_rng(7)
    gappy = np.where(np.arange(len(henon)) % 4, henon, np.nan)
    noisy_cycle = np.tile(rng.normal(size=20), 100) + 0.01 * rng.normal(size=2000)
    for data, verdict, code in (
        (rng.integers(0, 2, 1000), "no-scaling", "coarse-rounding"),
        (noisy_cycle, "periodic", "noisy-period"),
        (np.tile(henon[:400], 5), "periodic", "exact-period"),
        (np.r_[henon[:100], np.ones(500)], "periodic", "fixed-point"),
        (rng.normal(size=(1000, 12)), "too-short", "few-points"),
        (gappy, "too-short", "few-values"),
    ):
        estimate = eg.correlation_dimension(data)
        assert (estimate.verdict, estimate.reason_code, estimate.value) == (verdict, code, None)


def test_the_manual_lists_every_refusal_with_its_verdict():
    manual = (Path(__file__).parents[2] / "docs" / "dimension.md").read_text(encoding="utf-8")
    for code, (verdict, _) in REFUSALS.items():
        assert f"| `{code}` | `{verdict}` |" in manual


@pytest.mark.parametrize(
    ("length", "uneven", "code"),
    [(1000, False, "saturation"), (50, False, "few-values"), (1000, True, "uneven")],
)
def test_every_outcome_carries_the_notes_of_its_series(henon, length, uneven, code):
    series = dataclasses.replace(
        Series.of(np.r_[henon[:length], -9999, henon[length : 2 * length]]),
        source_notes=("A row was skipped.",),
        times=np.arange(2 * length + 1.0) ** 2 if uneven else None,
    )
    estimate = eg.correlation_dimension(series)
    assert estimate.reason_code == code
    assert {"A row was skipped.", *series.omissions} <= set(estimate.notes)
    assert series.omissions


def test_seizure_eeg_does_not_level_off(recordings):
    # The slopes of the later channels flatten, but keep rising with the embedding dimension.
    for channel in (1, 4, 13, 42):
        x = eg.read(recordings / "eeg-seizure.mat", column=channel).values
        assert eg.correlation_dimension(x).verdict == "no-saturation"


@pytest.mark.parametrize("method", ["auto", "lrf", "gmm", "takens", "gaussian-kernel"])
def test_every_method_gives_the_lasers_dimension(recordings, method):
    laser = np.loadtxt(recordings / "laser.csv")
    estimate = eg.correlation_dimension(laser, method=method, dim=5, delay=2, theiler=50)
    assert estimate.value == pytest.approx(2.05, abs=0.15)


def test_the_gaussian_kernel_fit_finds_the_noise():
    x = eg.generate("henon", 10_000, rng=7, measurement_noise=0.05)[:, 0]
    estimate = eg.correlation_dimension(x, method=eg.GaussianKernel())
    assert estimate.value == pytest.approx(1.21, abs=0.08)
    assert estimate.noise == pytest.approx(0.05 * x.std(), rel=0.15)


def test_a_stated_region_gives_the_line_through_the_exact_counts(henon):
    options = {"dim": 3, "delay": 1, "theiler": 5}
    radii = np.geomspace(0.02, 0.6, 200)
    exact = eg.correlation_sum(henon, radii, **options).values
    estimate = eg.correlation_dimension(henon, region=(0.02, 0.6), **options)
    assert estimate.value == pytest.approx(np.polyfit(np.log(radii), np.log(exact), 1)[0], abs=3e-3)
    assert estimate.region == pytest.approx((0.02, 0.6))
    takens = eg.correlation_dimension(henon, region=(0.02, 0.6), method="takens", **options)
    by_formula = (exact[-1] - exact[0]) / np.trapezoid(exact, np.log(radii))
    assert takens.value == pytest.approx(by_formula, abs=5e-3)


def test_a_stated_region_neither_passes_noise_nor_goes_below_the_rounding(henon):
    noise = np.random.default_rng(7).normal(size=2000)
    assert eg.correlation_dimension(noise, region=(0.3, 1)).verdict == "no-saturation"
    rounded = np.round(100 * henon)
    assert eg.correlation_dimension(rounded, dim=3, region=(0.01, 30)).region[0] >= 1 - 1e-9
    assert eg.correlation_dimension(rounded, dim=3, region=(0.01, 0.5)).verdict == "no-scaling"


def test_choices_are_reported_and_can_be_overridden(henon):
    chosen = eg.correlation_dimension(henon)
    assert (chosen.delay, chosen.dims.tolist()) == (1, list(range(1, 11)))
    assert "delay_rule" in chosen.settings
    stated = eg.correlation_dimension(henon, dim=range(3, 7), delay=2, theiler=9)
    assert (stated.delay, stated.theiler, stated.dims.tolist()) == (2, 9, [3, 4, 5, 6])
    exact = eg.correlation_sum(henon, stated.curve.radii, dim=range(3, 7), delay=2, theiler=9)
    assert stated.curve.counts == pytest.approx(exact.counts, rel=0.04)


def test_a_new_estimator_needs_only_a_name_and_a_fit(henon):
    @dataclasses.dataclass(frozen=True)
    class Constant:
        answer: float
        name = "constant"

        def fit(self, cloud):
            return Fit(self.answer, 0.01, (0.1, 0.2))

    estimate = eg.correlation_dimension(henon, method=Constant(1.5))
    assert (estimate.value, estimate.settings["answer"]) == (pytest.approx(1.5), 1.5)
    assert estimate.region == pytest.approx((0.1 * henon.std(), 0.2 * henon.std()))


def test_workers_and_executors_change_nothing(henon):
    expected = eg.correlation_dimension(henon, workers=1).to_dict()
    assert eg.correlation_dimension(henon, workers=3).to_dict() == expected
    with ThreadPoolExecutor(2) as pool:
        assert eg.correlation_dimension(henon, executor=pool).to_dict() == expected


@pytest.mark.parametrize("length", [50, 1000])
def test_results_are_saved_and_strict_json(henon, tmp_path, length):
    estimate = eg.correlation_dimension(henon[:length])
    eg.save(estimate, tmp_path / "estimate.npz")
    again = eg.load(tmp_path / "estimate.npz")
    assert json.dumps(again.to_dict(), allow_nan=False) == json.dumps(estimate.to_dict())
    with pytest.raises(ValueError, match="embedding dimensions"):
        dataclasses.replace(estimate, estimates=np.zeros(3)).validate()


@pytest.mark.parametrize(
    "options",
    [
        {"method": "best"},
        {"method": eg.Takens},
        {"dim": 0},
        {"dim": 2.5},
        {"dim": [2, 3]},
        {"dim": range(1, 10**12)},
        {"delay": 0},
        {"theiler": -1},
        {"region": 0.5},
        {"region": (0, 1)},
        {"region": (2, 1)},
    ],
    ids=str,
)
def test_bad_options_are_refused_by_name(henon, options):
    with pytest.raises(eg.InputError, match=next(iter(options))):
        eg.correlation_dimension(henon, **options)
