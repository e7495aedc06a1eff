import io
import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from rich.console import Console

import jaxbound as jb
from jaxbound._core import progress as _progress
from jaxbound.cli import main

PMFS = {r"_$\frac$": [1, 1], "nine": "benford", "bad": [-1]}
N, DELTA = [1000, 10, 100], [0.1, 0.001]


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return jb.sweep(PMFS, N, DELTA, "agrawal", "sweep")


def test_a_curve_for_each_series_with_its_label_as_text(rows):
    figure = jb.plot.sweep_summary(rows)
    figure.savefig(io.BytesIO())
    xi, scaled = figure.axes
    labels = [text.get_text() for text in scaled.get_legend().get_texts()]
    assert labels == [f"{name}, δ = {delta}" for name in list(PMFS)[:2] for delta in DELTA]
    n, expected = sorted(N), jb.published.agrawal(9, sorted(N), 0.001)
    assert np.array_equal(xi.lines[3].get_data(), [n, expected])
    assert np.allclose(scaled.lines[3].get_ydata(), n * expected)
    assert "6 rows have no finite radius" in figure.get_suptitle()


def test_too_many_curves_are_pooled():
    rows = jb.sweep(["dirichlet:3:10", "dirichlet:12:10"], N, DELTA, "types")
    ax = jb.plot.curves(rows, Figure().add_subplot())
    assert (len(ax.lines), ax.get_title()) == (4, "median and range over pmf")
    assert np.array_equal(ax.lines[2].get_ydata(), jb.published.types(12, sorted(N), 0.1))
    assert len(jb.plot.curves(rows, Figure().add_subplot(), x="k").lines) == 6


@pytest.mark.parametrize("sizes", [21, 40])
def test_no_median_is_taken_across_alphabets(sizes):
    ks = np.arange(2, 2 + sizes)
    rows = jb.sweep([np.ones(k) for k in ks], N, 0.1, "types")
    drawn = [line.get_ydata() for line in jb.plot.sweep_summary(rows).axes[0].lines]
    assert np.array_equal(drawn, jb.published.types(ks[:, None], sorted(N), 0.1))


def test_a_heat_map_shows_the_largest_radius_of_each_cell(rows):
    ax = jb.plot.heat_map(rows, Figure().add_subplot(), "n", "delta")
    expected = jb.published.agrawal(9, [10, 100, 1000], [[0.001], [0.1]])
    assert np.array_equal(ax.images[0].get_array(), expected)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["0.001", "0.1"]


def as_methods(rows, *names):
    """Copy the rows for each method, with ξ times 1, 10, 100 and so on."""
    copies = [rows.assign(asked=name, xi=rows["xi"] * 10**i) for i, name in enumerate(names)]
    return pd.concat(copies)


def test_methods_are_never_pooled_though_they_have_the_most_values():
    names = ["agrawal", "types", "sanov", "cover"]
    rows = jb.sweep(["uniform:9", "benford"], N, DELTA, "agrawal")
    many, expected = as_methods(rows, *names), jb.published.agrawal(9, sorted(N), 0.001)
    ax = jb.plot.curves(many, Figure().add_subplot())
    assert ax.get_title() == "median and range over pmf"
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert labels == [f"δ = {delta}, {name}" for name in names for delta in DELTA]
    assert len({line.get_color() for line in ax.lines}) == len(names)

    figure = jb.plot.sweep_summary(many)
    assert [ax.get_title() for ax in figure.axes] == names * 2
    assert len({ax.get_ylim() for ax in figure.axes[:4]}) == 1
    assert len(figure.legends[0].get_texts()) == 4
    for power, ax in enumerate(figure.axes[:4]):
        assert np.allclose(ax.lines[3].get_ydata(), expected * 10**power)


def test_a_radius_of_zero_is_drawn_and_leaves_the_axis_logarithmic(rows):
    rows.loc[rows["pmf"] != "nine", "xi"] *= 0
    ax = jb.plot.curves(rows, Figure().add_subplot())
    heights = ax.transData.transform([[10, xi] for xi in (0, 0.1, 1, 10)])[:, 1]
    assert heights[3] - heights[2] == pytest.approx(heights[2] - heights[1])
    assert ax.bbox.y0 < heights[0] < heights[1]


def test_a_heat_map_has_a_block_and_a_least_value_for_each_method(rows):
    ax = jb.plot.heat_map(as_methods(rows, "agrawal", "types"), Figure().subplots(), "n", "delta")
    table = ax.images[0].get_array()
    assert np.allclose(table[:, 4:], 10 * table[:, :3])
    assert table.mask[:, 3].all()
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[2, 1]], [[6, 1]]]
    assert [text.get_text() for text in ax.texts] == [
        "agrawal\n★ least: 0.01570",
        "types\n★ least: 0.1570",
    ]


def test_a_flat_valley_uses_the_colours_and_has_round_ticks(rows):
    rho, varpi = np.meshgrid(np.linspace(0.03, 0.97, 21), np.geomspace(2e-6, 0.7, 17))
    xi = 0.05 + 0.001 * (rho - 0.5) ** 2 + 1e-4 * np.log(varpi / varpi[7, 0]) ** 2 + varpi**2
    grid = rows.iloc[[0] * xi.size].assign(rho=rho.ravel(), varpi=varpi.ravel(), xi=xi.ravel())
    ax = jb.plot.heat_map(grid, Figure().subplots(), "rho", "varpi")
    shades = ax.images[0].norm(np.quantile(xi, [0.25, 0.5, 0.75]))
    assert shades.tolist() == pytest.approx([0.25, 0.5, 0.75], abs=0.1)
    assert ax.lines[0].get_xydata().tolist() == [[10, 7]]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0.2", "0.4", "0.6", "0.8"]
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels == ["1e-5", "0.0001", "0.001", "0.01", "0.1"]
    places = np.interp(np.log([*map(float, labels)]), np.log(varpi[:, 0]), range(17))
    assert ax.get_yticks() == pytest.approx(places)


@pytest.mark.parametrize("xi", [0.0, 0.5])
def test_a_heat_map_of_one_value(rows, xi):
    ax = jb.plot.heat_map(rows.assign(xi=xi), Figure().subplots(), "n", "delta")
    ax.figure.savefig(io.BytesIO())
    assert len(ax.lines[0].get_xdata()) == 6


def as_statistics(rows, *names):
    """Copy the rows for each statistic, with ξ times 1, 10, 100 and so on."""
    copies = [rows.assign(statistic=name, xi=rows["xi"] * 10**i) for i, name in enumerate(names)]
    return pd.concat(copies, ignore_index=True)


def test_each_statistic_has_its_own_panels_and_titles(rows):
    both = as_statistics(rows, "hellinger", "tv")
    figure, n = jb.plot.sweep_summary(both), np.sort(N)
    assert [part.get_suptitle() for part in figure.subfigs] == ["hellinger", "tv"]
    titles = ["ξ, for H²(ŵ, w)", "N·ξ, for H²(ŵ, w)", "ξ, for TV(ŵ, w)", "√N·ξ, for TV(ŵ, w)"]
    assert [ax.get_ylabel() for ax in figure.axes] == titles
    for ax, scale in zip(figure.axes, [1, n, 10, 10 * n**0.5], strict=True):
        assert np.allclose(ax.lines[3].get_ydata(), scale * jb.published.agrawal(9, n, 0.001))
    maps = jb.plot.sweep_summary(both, "n", "delta")
    assert [ax.images[0].colorbar.ax.get_ylabel() for ax in maps.axes if ax.images] == titles
    one = both.query("pmf == 'nine' and delta == 0.1")
    with pytest.raises(ValueError, match="one statistic"):
        jb.plot.heat_map(both, Figure().subplots(), "n", "delta")
    with pytest.raises(ValueError, match="one value of statistic"):
        jb.plot.methods(one, Figure().subplots())
    ax = jb.plot.methods(one.query("statistic == 'tv'"), Figure().subplots())
    assert ax.get_ylabel() == titles[3]


def test_statistics_are_never_pooled_though_they_have_the_most_values(rows):
    names = [f"renyi:{order}" for order in range(1, 31)]
    ax = jb.plot.sweep_summary(as_statistics(rows.query("pmf == 'nine'"), *names)).axes[0]
    assert (len(ax.lines), ax.get_title()) == (30, "median and range over δ")
    assert ax.get_ylabel() == "ξ, each in its own divergence"


def test_an_infinite_radius_is_the_largest_of_its_pool(rows):
    rows = rows.assign(statistic="reverse_kl")
    rows.loc[(rows["pmf"] == "nine") & (rows["n"] == 10), "xi"] = np.inf
    table = jb.plot.heat_map(rows, Figure().subplots(), "n", "delta").images[0].get_array()
    assert table.mask.tolist() == [[True, False, False]] * 2
    figure = jb.plot.sweep_summary(rows)
    figure.savefig(io.BytesIO())
    assert "8 rows have no finite radius" in figure.get_suptitle()


def test_rows_from_before_there_were_statistics_are_of_kl(rows):
    ax = jb.plot.curves(rows.drop(columns="statistic"), Figure().subplots())
    assert ax.get_ylabel() == "ξ (nats)"


def test_the_command(rows, capsys, tmp_path):
    assert (
        main(["plot", "sweep", "--out", "p.svg", "--y", "pmf", "--where", "delta=1/10", "--json"])
        == 0
    )
    assert json.loads(capsys.readouterr().out) == {"out": "p.svg", "rows": 9}
    assert "<svg" in (tmp_path / "p.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("nowhere --out p.png", "holds no sweep"),
        ("sweep --out sweep/results.csv", "ending in .png"),
        ("sweep --out p.png --x colour", "no axis"),
        ("sweep --out p.png --y rho", "not an axis"),
        ("sweep --out p.png --x n --y n", "different axes"),
        ("sweep --out p.png --where n=7", "no row has"),
        ("sweep --out p.png --where pmf=bad", "finite radius"),
    ],
)
def test_refusals(rows, capsys, line, cause):
    assert main(["plot", *line.split()]) == 2
    assert cause in capsys.readouterr().err


def test_the_bar_shows_the_rate_of_new_rows_only(monkeypatch):
    clock, screen = [0.0], io.StringIO()
    console = Console(file=screen, force_terminal=True, width=120, get_time=lambda: clock[0])
    monkeypatch.setattr("rich.console.Console", lambda **_: console)
    with _progress.rate_bar(True) as report:
        report(5000, 9000)
        clock[0] = 2.0
        report(8000, 9000)
    assert "8,000 of 9,000, 1,500 rows/s" in screen.getvalue()
