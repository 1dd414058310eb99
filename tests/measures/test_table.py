"""What holds for every measure in the list."""

import functools
import json

import numpy as np
import pytest

import ergodica as eg
from ergodica.cli.main import main
from ergodica.measures.catalogue import MEASURES
from ergodica.measures.table import overview
from ergodica.series.series import Series

HENON = eg.generate("henon", 600, rng=2, measurement_noise=0.05)[:, 0]
every_measure = pytest.mark.parametrize("name", MEASURES)


def roughness(x):
    return np.nanmean(np.abs(np.diff(x)))


@pytest.mark.parametrize("x", [HENON, np.rint(20 * HENON)], ids=["continuous", "rounded"])
@pytest.mark.parametrize(("scale", "offset"), [(0.37, 1000.1), (1e290, 0), (1e-290, 0)])
def test_units_change_no_value_and_no_test(x, scale, offset):
    plain, moved = (eg.measure(each, surrogates=3) for each in (x, scale * x + offset))
    assert moved.values == pytest.approx(plain.values, rel=1e-8)
    assert moved.z_scores == pytest.approx(plain.z_scores, rel=1e-3)


@every_measure
def test_the_table_holds_what_the_function_and_its_test_give(name):
    table = eg.measure(HENON, name, surrogates=4, workers=1)
    test = eg.surrogate_test(HENON, statistic=name, n=4, workers=2)
    assert table.values[name] == getattr(eg, name)(HENON).value == test.statistic
    assert (table.z_scores[name], table.p_values[name]) == (test.z_score, test.p_value)


@every_measure
@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (np.ones(500), "constant"),
        (np.full(500, np.nan), "no-values"),
        ([], "no-values"),
        ([1.0, 2.0], "too-short"),
        (np.where(np.arange(600) % 2, HENON, np.nan), "too-short"),
        (eg.Recording(values=HENON, names=("x",), units=("",), times=np.arange(600.0)), "uneven"),
    ],
)
def test_an_undefined_measure_says_why(name, x, cause):
    found = getattr(eg, name)(x)
    assert found.value is None and found.reason_code == cause and found.reason
    table = eg.measure(x, name, surrogates=2)
    assert (table.reasons[name], table.reason_codes[name]) == (found.reason, cause)


def test_particular_reasons():
    assert eg.effective_dimension(HENON > 0).reason_code == "coarse-rounding"
    assert eg.dfa(np.arange(500), order=2).reason_code == "only-trend"
    scaled = eg.sample_entropy(HENON, scales=[1, 200])
    assert (scaled.reason_code, "200" in scaled.reason) == ("too-short", True)
    apart = eg.recurrence(HENON, radius=1e-9)
    assert (apart.determinism, apart.reason_code) == (None, "no-matches")
    assert eg.recurrence(HENON, min_line=500).reason_code == "no-lines"
    assert eg.measure(HENON, {"f": lambda x: np.inf}).reason_codes == {"f": "not-finite"}
    assert eg.measure(HENON).reason_codes == {}


def test_the_overview_of_a_long_record_covers_it_and_says_so():
    noise = np.random.default_rng(0).normal(size=40_000)
    series = Series.of(np.append(np.sin(0.3 * np.arange(10_000)), noise))
    table = overview(series, 0, workers=1)
    assert table.values["permutation_entropy"] > 0.9  # the cycle alone gives 0.55
    assert "10,000 of the 50,000" in table.notes[0]


def test_values_that_iaaft_leaves_out_are_named():
    lengths = []

    def count(x):
        lengths.append(np.isfinite(x).sum())
        return x[np.isfinite(x)][1]

    test = eg.surrogate_test(HENON, statistic=count, kind="iaaft", n=1, workers=1)
    assert f"{len(HENON) - lengths[0]} of the {len(HENON)}" in test.notes[-1]
    assert eg.measure(HENON, "dfa", surrogates=1, kind="iaaft").notes[-1] == test.notes[-1]
    assert not eg.measure(HENON, "dfa", surrogates=1).notes


@every_measure
def test_a_missing_value_code_is_a_gap(name):
    coded, gapped = HENON.copy(), HENON.copy()
    coded[300], gapped[300] = -999, np.nan
    found = getattr(eg, name)(coded)
    assert found.value == getattr(eg, name)(gapped).value
    assert "-999" in " ".join(found.notes)


def test_functions_join_the_names():
    wide = functools.partial(eg.sample_entropy, tolerance=0.5)
    table = eg.measure(HENON, ["dfa", roughness, wide, eg.dfa], surrogates=2)
    assert table.values == {
        "dfa": eg.dfa(HENON).value,
        "roughness": roughness(HENON),
        "sample_entropy": wide(HENON).value,
    }
    assert list(table.to_frame().columns) == ["measure", "value", "z_score", "p_value", "reason"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: eg.measure(HENON, "entropy"), "one of all, sample_entropy"),
        (lambda: eg.measure(HENON, [lambda x: 1, lambda x: 2]), "in a dict"),
        (lambda: eg.measure(HENON, []), "no measure"),
        (lambda: eg.sample_entropy(HENON, tolerance=0), "tolerance"),
        (lambda: eg.sample_entropy(HENON, scales=2.5), "scales"),
        (lambda: eg.permutation_entropy(HENON, dim=20), "dim"),
        (lambda: eg.dfa(HENON, windows=[8, 8]), "two different"),
        (lambda: eg.effective_dimension(HENON, radii=(1, 0.5)), "smaller"),
        (lambda: eg.recurrence(np.zeros(1_000_001)), "limit"),
    ],
)
def test_bad_options_are_refused(call, words):
    with pytest.raises(eg.InputError, match=words):
        call()


def test_the_command(tmp_path, capsys):
    np.savetxt(path := tmp_path / "x.txt", HENON)
    assert main(["measures", str(path), "--measures", "dfa,sample-entropy", "--json"]) == 0
    values = json.loads(capsys.readouterr().out)["values"]
    assert values == {"dfa": eg.dfa(HENON).value, "sample_entropy": eg.sample_entropy(HENON).value}
    assert main(["measures", str(path), "--surrogates", "19", "--plot", f"{path}.svg"]) == 0
    assert "does not show chaos" in " ".join(capsys.readouterr().out.split())


def test_a_report_without_a_dimension_goes_on_to_the_measures():
    analysis = eg.analyze(np.random.default_rng(0).normal(size=300))
    assert analysis.dimension.verdict != "ok"
    assert "Linear noise could give" in eg.summary(analysis)
    page = eg.html_report(analysis)
    assert f"{analysis.measures.values['sample_entropy']:.3f}" in page and "Richman, J. S." in page
