"""The pictures that take axes: they return them, label them, and draw the numbers given."""

import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import jaxbound as jb


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.add_subplot()
    figure.savefig(io.BytesIO(), format="png", dpi=20)


def test_the_simplex_puts_certain_symbols_at_its_corners(ax):
    x, y = jb.plot.simplex_xy(2 * np.eye(3))
    np.testing.assert_allclose(np.hypot(x - np.roll(x, 1), y - np.roll(y, 1)), 1)
    assert jb.plot.simplex([*np.eye(3), [1, 1, 1]], [1, 2, 3, np.nan], ax, "$a_$") is ax
    assert ax.collections[0].get_array().tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="3 symbols"):
        jb.plot.simplex_xy([1, 1])


def test_methods_are_drawn_as_n_times_xi_in_the_order_of_their_curves(ax):
    rows = jb.sweep([1, 1], [100, 10], 0.05, ["radius", "sanov", "agrawal"])
    assert jb.plot.methods(rows, ax) is ax
    assert [line.get_label() for line in ax.lines] == ["sanov", "agrawal", "the truth (radius)"]
    np.testing.assert_allclose(ax.lines[0].get_ydata(), 2 * np.log([11, 101]) + np.log(20))
    with pytest.raises(ValueError, match="one value of delta"):
        jb.plot.methods(pd.concat([rows, rows.assign(delta=0.1)]), ax)


def test_a_landscape_spans_its_values_and_ends_its_path_with_a_star(ax):
    row = jb.sweep([1, 1], 10, 0.05, "sanov")
    grid = [row.assign(rho=r, varpi=v, xi=r + v) for r in (0.2, 0.8) for v in (0.01, 0.1)]
    assert jb.plot.landscape(pd.concat(grid), ax, [[0.7, 0.09], [0.3, 0.02]]) is ax
    assert ax.collections[0].levels[[0, -1]] == pytest.approx([2.1, 9])
    assert ax.lines[-1].get_xydata().tolist() == [[0.3, 0.02]]
    with pytest.raises(ValueError, match="both rho and varpi"):
        jb.plot.landscape(row, ax)


def test_contributions_keep_symbols_as_text_with_the_largest_on_top(ax):
    result = jb.goodness_of_fit({"$a_$": 9, "b": 0, "c": 1}, [1, 1, 0])
    assert jb.plot.contributions(result, ax) is ax
    assert [label.get_text() for label in ax.get_yticklabels()] == ["$a_$", "b", "c"]
    assert sorted(bar.get_width() for bar in ax.patches)[1] == pytest.approx(5)


def test_the_style_gives_a_users_lines_the_palette_and_then_ends():
    with jb.plot.style():
        (inside,) = Figure().add_subplot().plot([1])
    (outside,) = Figure().add_subplot().plot([1])
    assert inside.get_color() == jb.plot.PALETTE[0] != outside.get_color()


def test_the_legend_of_a_descent_lies_between_its_curve_and_its_title(ax):
    stage = SimpleNamespace(xi=0.01, history=np.array([0.03, 0.01, 0.03]))
    jb.plot.descent(SimpleNamespace(xi=0.01, n=100, stages={"cover": stage}), "cover", ax)
    ax.figure.draw_without_rendering()
    legend = ax.get_legend().get_window_extent()
    assert ax.bbox.y1 <= legend.y0 < legend.y1 <= ax.title.get_window_extent().y0
