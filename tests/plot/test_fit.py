"""The picture of a test: what lies outside its band, its verdict, and its text."""

import io
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import jaxbound as jb


def marks(ax):
    return {line.get_label(): line.get_xydata().tolist() for line in ax.lines[1:]}


def test_the_band_is_drawn_at_the_quantiles_and_counts_beyond_it_are_marked():
    lo, hi = stats.binom.interval(1 - 0.01 / 4, 400, 0.25)
    counts = [hi, lo, hi + 1, 399 - 2 * hi - lo]
    result = jb.goodness_of_fit(counts, [1, 1, 1, 1])
    ax = Figure().subplots()
    assert jb.plot.fit(result, ax, delta=0.01) is ax
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {lo - 0.5, hi + 0.5}
    assert marks(ax)["observed, outside the band"] == [[3, hi + 1], [4, counts[3]]]
    gaps = marks(jb.plot.fit(result, Figure().subplots(), 0.01, relative=True))
    assert all(abs(gap) < 1 for _, gap in gaps["observed"])
    assert [np.trunc(gap) for _, gap in gaps["observed, outside the band"]] == [1, -1]


def test_many_symbols_are_ranked_by_expected_count():
    counts = 20 + np.arange(50)
    result = jb.goodness_of_fit(counts, counts)
    heights = [count for _, count in marks(jb.plot.fit(result, Figure().subplots()))["observed"]]
    assert heights == counts[::-1].tolist()


def test_the_summary_keeps_symbols_as_text_and_names_an_impossible_one():
    counts = {"$a_$": 90, "_b": 0, r"$\oops$": 1, "\x1b[31m" + "long " * 30: 3}
    figure, picture = jb.plot.fit_summary(jb.goodness_of_fit(counts, [9, 1, 0, 1])), io.BytesIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture, format="svg")
    drawn = " ".join(ElementTree.fromstring(picture.getvalue()).itertext())
    for text in ("$a_$", "_b", r"rules out “$\oops$”", r"\x1b[31m", "p = 0", "not by the band"):
        assert text in drawn
    assert marks(figure.axes[0])["observed, but impossible"] == [[3, 1]]
    for ax in figure.axes:
        if legend := ax.get_legend():
            assert legend.get_window_extent().y0 >= ax.bbox.y1


@pytest.mark.parametrize(("delta", "verdict"), [(0.05, "ALARM: p ≤ 0.05"), (0.01, "No alarm: p >")])
def test_the_verdict_is_the_tests(delta, verdict):
    result = jb.goodness_of_fit([62, 38], [1, 1], delta)
    assert jb.plot.fit_summary(result, delta).get_suptitle().startswith(verdict)
    assert result.alarm == ("ALARM" in verdict)


@pytest.mark.parametrize(
    ("counts", "delta", "message"),
    [([[1, 2], [2, 1]], 0.05, "a batch"), ([1, 2], 0, "delta"), ([1, 2], [0.1, 0.2], "one delta")],
)
def test_refusals(counts, delta, message):
    with pytest.raises(ValueError, match=message):
        jb.plot.fit(jb.goodness_of_fit(counts, [1, 1]), Figure().subplots(), delta)


def test_a_count_of_0_is_not_impossible_and_its_infinite_bar_leaves_room_for_the_others():
    result = jb.goodness_of_fit([30, 12, 18, 0], [4, 3, 2, 1], statistic="reverse_kl")
    found = marks(jb.plot.fit(result, Figure().subplots()))
    assert found["observed, outside the band"] == [[4, 0]]
    assert "observed, but impossible" not in found
    bars = jb.plot.contributions(result, Figure().subplots()).patches
    *_, finite, infinite = sorted(bar.get_width() for bar in bars)
    assert finite < infinite < 2 * finite
