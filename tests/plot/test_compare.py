"""The pictures of two samples and of two tables."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import jaxbound as jb


def test_a_pair_shows_both_shares_and_the_parts_of_its_statistic():
    result = jb.compare([8, 2], [5, 15], statistic="pearson")
    shares, parts = jb.plot.compare_summary(result).axes
    assert [bar.get_width() for bar in shares.patches] == [0.8, 0.2, 0.25, 0.75]
    assert sum(bar.get_width() for bar in parts.patches) == pytest.approx(result.statistic)
    assert parts.get_xlabel() == "part of χ²"
    with pytest.raises(ValueError, match="batch"):
        jb.plot.compare_summary(jb.compare([[8, 2], [1, 1]], [5, 15]))


def test_many_symbols_are_ranked_by_pooled_count():
    counts = np.arange(50)
    first = jb.plot.compare_summary(jb.compare(counts, counts)).axes[0].lines[0]
    assert first.get_ydata() == pytest.approx(counts[::-1] / counts.sum())


def test_tables_put_the_columns_that_alarm_first():
    found = jb.compare_tables(
        {"calm": [1] * 9, "x": [1] * 9}, {"calm": [1] * 9, "x": [2] * 8 + [1]}
    )
    figure = jb.plot.compare_summary(found)
    assert figure.get_suptitle().startswith("ALARM: p ≤ 0.05, so 'x' changed")
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["x", "calm"]


def test_a_tests_picture_names_its_statistic_and_keeps_an_alarm_withheld():
    result = jb.goodness_of_fit([70, 30], [1, 1], statistic="tv", min_tv=0.5)
    assert jb.plot.fit_summary(result).get_suptitle().startswith("No alarm: p ≤ 0.05, but")
    ax = jb.plot.contributions(result, Figure().subplots())
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(0.2)


def test_the_legend_names_the_samples_and_a_rare_symbols_change_shows():
    found = jb.compare({"ok": 9800, "crash": 200}, {"ok": 9600, "crash": 400})
    ax = jb.plot.compare_summary(found, names=("_may.csv", "$\\june$")).axes[0]
    texts = ax.get_legend().get_texts()
    assert [text.get_text() for text in texts] == ["A, _may.csv", "B, $\\june$"]
    assert not any(text.get_parse_math() for text in texts)
    assert ax.get_xscale() == "log"


def test_each_symbols_interval_is_drawn_in_its_own_row():
    found = jb.compare({"a": 900, "b": 70, "c": 30}, {"a": 850, "b": 140, "c": 10})
    parts, frame = jb.plot.compare_summary(found).axes[1], found.differences.to_frame()
    lines = parts.child_axes[0].collections[0].get_segments()
    for label, line in zip(parts.get_yticklabels(), lines, strict=True):
        row, height = frame.loc[label.get_text()], label.get_position()[1]
        assert line.tolist() == [[row.lower, height], [row.upper, height]]
    tables = [{"x": [1] * 40 + [2] * n, "ms": np.arange(40 + n) / 7} for n in (5, 50)]
    axes = jb.plot.compare_summary(jb.compare_tables(*tables)).axes
    assert [ax.get_xlabel() for ax in axes].count("B − A, proved") == 1
