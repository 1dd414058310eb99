"""The figure and the methods paragraph must say what the estimate did."""

import numpy as np
import pytest

import ergodica as eg
from ergodica.report.dimension_methods import dimension_sentences
from ergodica.report.methods import REFERENCES
from tests.results import SAVED


@pytest.fixture(scope="module")
def estimate():
    x = eg.generate("henon", 5000, rng=0, measurement_noise=0.03)[:, 0]
    return eg.correlation_dimension(x)


def test_the_figure_shows_the_plateau_that_the_verdict_rests_on(estimate):
    axes = eg.plot(estimate).axes
    (panel,) = (ax for ax in axes if ax.get_title("left") == "Noise-corrected slope")
    radii, slopes = panel.lines[estimate.saturation_dim - 1].get_data()
    inside = (radii >= estimate.plateau[0]) & (radii <= estimate.plateau[1])
    assert slopes[inside] == pytest.approx(1.21, abs=0.2)
    assert np.ptp(np.log(estimate.plateau)) > np.ptp(np.log(panel.get_xlim())) / 3
    assert not any(ax.get_legend() for ax in axes)


def test_an_estimate_saved_without_slopes_is_drawn_from_its_sums():
    saved = eg.load(SAVED / "format-1" / "DimensionEstimate.npz")
    assert saved.slopes is None
    assert len(eg.plot(saved).axes[1].lines) > len(saved.dims)


def test_the_methods_name_each_step_with_its_source(estimate):
    text = " ".join(dimension_sentences(estimate, 1))
    assert f"noise of standard deviation {estimate.noise:.2g}" in text
    assert f"from embedding dimension {estimate.saturation_dim} on" in text
    # Not Fraser and Swinney: a map's delay is 1 by another rule.
    cited = {"Diks 1996", "Grassberger and Procaccia 1983", "Hoeting et al. 1999", "Theiler 1986"}
    assert {key for key in REFERENCES if key in text} == cited


def test_the_methods_give_the_reason_for_a_refusal():
    x = eg.generate("henon", 4000, rng=0)[:, 0] + np.linspace(0, 0.3, 4000)
    text = " ".join(dimension_sentences(eg.correlation_dimension(x), 1))
    assert "drifts" in text
    assert "interval" not in text
