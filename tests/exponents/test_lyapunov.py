import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ergodica as eg
from benchmarks import chaotic_maps, impostors
from ergodica.cli.main import main
from ergodica.exponents.reconciliation import reconciled
from ergodica.exponents.verdict import _DOUBTS

HENON = eg.generate("henon", 2000, rng=0)
LORENZ = eg.generate("lorenz", 4000, rng=0)


def noisy(x, noise):
    return x + noise * x.std(axis=0) * np.random.default_rng(0).normal(size=x.shape)


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("name", ["logistic", "henon", "ikeda", "lorenz", "mackey-glass"])
def test_known_systems_have_their_exponents(name, noise):
    system, x = eg.SYSTEMS[name], eg.generate(name, 5000, rng=1)[:, 0]
    exponent = eg.lyapunov(noisy(x, noise), sample_interval=system.step or 1)
    assert exponent.verdict == "chaotic"
    assert exponent.value_per_time == pytest.approx(system.exponent, rel=0.2)
    assert exponent.interval_per_time[0] < system.exponent < exponent.interval_per_time[1]


@pytest.mark.parametrize(
    ("data", "contraction", "dimension"),
    [
        (HENON[:, 0], np.log(0.3), 1.258),
        (HENON, np.log(0.3), 1.258),
        (LORENZ * [1, 1e-3, 1e5], -0.05 * 41 / 3, 2.062),
    ],
)
def test_an_exact_spectrum_sums_to_the_contraction_of_volume(data, contraction, dimension):
    exponent = eg.lyapunov(data)
    assert exponent.spectrum.sum() == pytest.approx(contraction, rel=0.02)
    assert exponent.kaplan_yorke == pytest.approx(dimension, abs=0.015)


def test_noise_hides_a_flows_contraction_but_not_its_zero():
    exponent = eg.lyapunov(noisy(LORENZ, 0.02))
    assert exponent.spectrum == pytest.approx([0.0453, 0], abs=0.005)
    assert exponent.kaplan_yorke is None


def test_an_oversampled_flow_has_the_same_exponent_in_time():
    x = eg.generate("lorenz", 30_000, step=0.005, rng=0)[:, 0]
    exponent = eg.lyapunov(x, sample_interval=0.005)
    assert exponent.settings["samples_averaged"] > 1
    assert exponent.value_per_time == pytest.approx(0.906, rel=0.1)
    assert exponent.divergence.slope / 0.005 == pytest.approx(0.906, rel=0.2)


@pytest.mark.parametrize("name", impostors.IMPOSTORS)
def test_impostors_are_not_chaos(name):
    rng = np.random.default_rng(7)
    for length in (500, 2500):
        assert eg.lyapunov(impostors.IMPOSTORS[name](length, rng)).verdict != "chaotic"


@pytest.mark.parametrize(
    "x",
    [
        np.ones(50),
        np.tile([0.2, 0.9, 0.5], 100),
        np.sin(0.1 * np.arange(500)),
        noisy(np.exp(np.sin(0.31 * np.arange(3000))), 0.1),
        noisy(np.sin(0.3 * np.arange(4000)) + np.sin(0.3 * 0.618034 * np.arange(4000)), 0.02),
    ],
)
def test_fixed_points_cycles_and_tori_are_regular(x):
    exponent = eg.lyapunov(x)
    assert (exponent.verdict, exponent.value) == ("regular", 0)
    assert exponent.interval[1] < 0.01


@pytest.mark.parametrize(
    ("law", "arguments"),
    [
        ("normal", ()),
        ("standard_cauchy", ()),
        ("lognormal", (0, 2)),
        ("poisson", (0.3,)),
        ("binomial", (1, 0.005)),
    ],
)
def test_independent_values_are_noise_and_get_no_number(law, arguments):
    exponent = eg.lyapunov(getattr(np.random.default_rng(0), law)(*arguments, size=1500))
    assert (exponent.verdict, exponent.value, exponent.interval) == ("noise", None, None)
    assert exponent.spectrum.size == 0


def test_a_steep_map_is_chaos_and_never_noise():
    x = eg.generate("logistic", 2400, rng=0)[::3, 0]
    assert eg.lyapunov(x).value == pytest.approx(3 * np.log(2), rel=0.02)
    assert eg.lyapunov(noisy(x, 0.05)).verdict in ("chaotic", "undetermined")


def test_a_kink_in_a_map_of_two_values_keeps_its_slopes():
    x = chaotic_maps.orbit(chaotic_maps.TUNING["Lozi"], 3000, np.random.default_rng(0))[:, 0]
    truth = chaotic_maps.exponent(chaotic_maps.TUNING["Lozi"])
    assert eg.lyapunov(noisy(x, 0.02)).value == pytest.approx(truth, rel=0.08)


def test_noise_is_not_said_of_steady_sines_or_of_too_few_values():
    rng = np.random.default_rng(0)
    sines = np.sin(np.outer(np.arange(2000), rng.uniform(0.2, 1, 7))).sum(axis=1)
    assert eg.lyapunov(noisy(sines, 0.1)).reason_code == "spectral-lines"
    assert eg.lyapunov(rng.normal(size=120)).reason_code == "too-short-for-noise"


def test_the_report_explains_findings_that_seem_to_differ():
    analysis = eg.analyze(np.random.default_rng(0).normal(size=400))
    assert analysis.exponent.verdict == "noise"
    assert "flow" not in str(analysis) + json.dumps(analysis.exponent.to_dict())

    def text(p_value, exponent):
        measures = replace(analysis.measures, p_value=p_value)
        return " ".join(str(replace(analysis, measures=measures, exponent=exponent)).split())

    assert "looks like its surrogates" in text(0.5, eg.lyapunov(np.ones(50)))
    assert "can miss what these see" in text(0.5, eg.lyapunov(HENON[:500, 0]))


def test_units_layout_and_workers_do_not_matter():
    x = noisy(LORENZ[:2000, 0], 0.02)
    expected = eg.lyapunov(x, workers=1)
    assert eg.lyapunov(np.c_[x, x][:, 0], workers=2).to_dict() == expected.to_dict()
    for changed in (x * 1e300, x * 1e-300, x + 1e4):
        assert eg.lyapunov(changed).value == pytest.approx(expected.value, rel=1e-3)


def test_gaps_and_separate_records_are_not_joined():
    rng, x = np.random.default_rng(0), LORENZ[:, 0]
    records = np.c_[rng.permutation(x.reshape(-1, 250)), np.full(16, np.nan)].ravel()
    for broken in (records, np.where(rng.random(len(x)) < 0.02, np.nan, x)):
        assert eg.lyapunov(broken).value == pytest.approx(0.0453, rel=0.15)


def test_the_embedding_and_the_fitted_range_can_be_stated():
    exponent = eg.lyapunov(LORENZ[:, 0], dim=6, delay=3, theiler=40, fit_range=(10, 50))
    assert [exponent.settings[name] for name in ("dim", "delay", "theiler")] == [6, 3, 40]
    curve = exponent.divergence
    fitted = (curve.lags >= 10) & (curve.lags <= 50)
    assert curve.slope == pytest.approx(np.polyfit(curve.lags[fitted], curve.values[fitted], 1)[0])
    assert eg.lyapunov(LORENZ[:, 0], fit_range=(300, 400)).verdict == "undetermined"


@pytest.mark.parametrize(
    "x", [[], HENON[:60, 0], np.where(np.arange(2000) % 4, HENON[:, 0], np.nan)[:130]]
)
def test_too_little_data_is_undetermined(x):
    assert eg.lyapunov(x).verdict == "undetermined"


def test_every_door_gives_the_same_exponent(tmp_path, capsys):
    x = HENON[:800, 0]
    np.savetxt(path := tmp_path / "x.txt", x)
    files = ["--plot", str(tmp_path / "x.png"), "--output", str(tmp_path / "x.npz")]
    assert main(["lyapunov", str(path), "--json", *files]) == 0
    analysis, (row,) = eg.analyze(x), eg.run_batch(x, exponent=True, dimension=False)
    assert {
        json.loads(capsys.readouterr().out)["value"],
        eg.load(tmp_path / "x.npz").value,
        analysis.exponent.value,
        analysis.dynamics.exponents[0]["sample"].value,
        eg.lyapunov_exponents(analysis.density)[0],
        row["lyapunov"],
    } == {eg.lyapunov(x).value}
    assert "verdict: chaotic" in " ".join(str(analysis).split())


def test_a_verdict_that_the_dimension_contradicts_is_withdrawn():
    chaos, fractal = eg.lyapunov(HENON[:, 0]), eg.correlation_dimension(HENON[:, 0])
    assert reconciled(chaos, fractal) is chaos
    noise, cycle = eg.lyapunov(np.random.default_rng(0).normal(size=500)), eg.lyapunov(np.ones(50))
    for exponent, dimension in (
        (noise, fractal),
        (cycle, fractal),
        (chaos, replace(fractal, entropy=2.0)),
        (chaos, eg.correlation_dimension(np.tile([0.2, 0.9, 0.5], 100))),
    ):
        withdrawn = reconciled(exponent, dimension)
        assert (withdrawn.verdict, withdrawn.value) == ("undetermined", None)
        assert withdrawn.reason_code == "contradicted-by-dimension"


def test_the_manual_lists_every_doubt():
    manual = (Path(__file__).parents[2] / "docs" / "chaos.md").read_text(encoding="utf-8")
    assert [code for code in _DOUBTS if f"`{code}`" not in manual] == []
