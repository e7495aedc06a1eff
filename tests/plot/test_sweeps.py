import io
import json

import numpy as np
import pytest
from matplotlib.figure import Figure
from rich.console import Console

import jaxbound as jb
from jaxbound import _progress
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
    rows = jb.sweep([np.ones(k) for k in range(2, 23)], N, DELTA, "types")
    ax = jb.plot.curves(rows, Figure().add_subplot())
    assert (len(ax.lines), ax.get_title()) == (2, "median and range over pmf")
    assert np.array_equal(ax.lines[0].get_ydata(), jb.published.types(12, sorted(N), 0.1))
    assert len(jb.plot.curves(rows, Figure().add_subplot(), x="k").lines) == 6


def test_a_heat_map_shows_the_largest_radius_of_each_cell(rows):
    ax = jb.plot.heat_map(rows, Figure().add_subplot(), "n", "delta")
    expected = jb.published.agrawal(9, [10, 100, 1000], [[0.001], [0.1]])
    assert np.array_equal(ax.images[0].get_array(), expected)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["0.001", "0.1"]


def test_the_command(rows, capsys, tmp_path):
    assert (
        main(["plot", "sweep", "--out", "p.svg", "--y", "pmf", "--where", "delta=1/10", "--json"])
        == 0
    )
    assert json.loads(capsys.readouterr().out) == {"out": "p.svg", "rows": 9}
    assert "<svg" in (tmp_path / "p.svg").read_text()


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
    monkeypatch.setattr(_progress, "Console", lambda stderr: console)
    with _progress.rate_bar(True) as report:
        report(5000, 9000)
        clock[0] = 2.0
        report(8000, 9000)
    assert "8,000 of 9,000, 1,500 rows/s" in screen.getvalue()
