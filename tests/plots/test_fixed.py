"""The report's figures: no word is cut off or overprinted, and the ticks are Matplotlib's own."""

import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import ergodica as eg
from ergodica.plots.chart import Chart
from ergodica.plots.dispatch import analysis_charts
from ergodica.plots.fixed import fixed_figure


@pytest.fixture
def words_of(monkeypatch):
    """Draw a figure, and return each word that it shows with its box, leaving out slanted ones."""
    drawn, draw = [], Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text() and text.get_rotation() in (0, 90):
            drawn.append((text.get_text(), text.get_window_extent(renderer).frozen()))
        draw(text, renderer)

    def words(figure):
        drawn.clear()
        FigureCanvasAgg(figure).draw()
        return list(drawn)

    monkeypatch.setattr(Text, "draw", record)
    return words


def long_name_and_dates():
    days = pd.date_range("2020", periods=600)
    x = 1e5 * eg.generate("lorenz", 600, rng=0)[:, 0] / 3
    return pd.Series(x, days, name="a rather long name, of some quantity (counts)")


def tiny_states():
    return 1e-6 * eg.generate("henon", 600, rng=0)


@pytest.mark.parametrize("data", [long_name_and_dates, tiny_states])
def test_no_word_is_cut_off_or_overprinted(data, words_of):
    for name, chart in analysis_charts(eg.analyze(data(), workers=1)).items():
        figure = fixed_figure(chart)
        words = words_of(figure)
        assert len(words) > 10
        for word, box in words:
            assert (box.min >= 0).all(), (name, word)
            assert (box.max <= figure.bbox.max).all(), (name, word)
        for (one, box), (other, beside) in itertools.combinations(words, 2):
            assert not box.padded(-1).overlaps(beside), (name, one, other)


def test_each_number_stands_at_its_value(words_of):
    def panel(ax):
        ax.plot([-3, 40], [2e-3, 5e2])
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter("{x:g}")

    figure = fixed_figure(Chart({"panel": panel}))
    ax, words = figure.axes[0], words_of(figure)
    across = {word: box for word, box in words if box.y1 < ax.bbox.y0}
    up = {word: box for word, box in words if box.x1 < ax.bbox.x0}
    assert list(across) == ["0", "10", "20", "30", "40"]
    assert list(up) == ["0.01", "0.1", "1", "10", "100"]
    for axis, labels in enumerate((across, up)):
        for word, box in labels.items():
            place = ax.transData.transform(np.full(2, float(word) or 1e-9))[axis]
            assert box.get_points()[:, axis].mean() == pytest.approx(place, abs=3)
