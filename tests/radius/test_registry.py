"""One function and one registration give a published bound to every question."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import jaxbound as jb
from jaxbound._radius import methods
from jaxbound.cli import main

W, N, DELTA = [5, 3, 2], 1000, 0.01


@pytest.fixture
def xi(monkeypatch):
    """Register a stand-in that beats every other, so that it shows wherever it is used."""

    def newest(k, n, delta):
        return 0.9 * jb.published.guo_richardson(k, n, delta)

    monkeypatch.setattr(jb.published, "newest", newest, raising=False)
    methods.METHODS.append(methods.uniform("newest"))
    yield newest(3, N, DELTA)
    methods.METHODS.pop()


def test_radii_have_it(xi):
    assert jb.radius(W, N, DELTA, method="newest").xi == xi
    least = jb.uniform_radius(3, N, DELTA)
    assert (least.xi, least.method) == (xi, "newest")
    assert jb.radius([1e6, 1, 1], N, DELTA, method="coupling").method == "newest"


def test_intervals_have_it(xi):
    assert jb.mean_interval([500, 300, 200], [0, 1, 2], DELTA).xi == xi


def test_the_table_of_tune_has_it(xi, capsys):
    assert jb.tune(W, N, DELTA, stages="cover").baselines["newest"] == xi
    assert main(["tune", "5,3,2", "--cover-only", "--no-bracket"]) == 0
    assert "\nnewest " in capsys.readouterr().out


def test_sweeps_and_their_plots_have_it(xi):
    rows = jb.sweep(W, [10, N], DELTA, ["newest", "sanov"])
    assert (rows.xi[2], rows.method[2], rows.status[2]) == (xi, "newest", "ok")
    lines = jb.plot.methods(rows, Figure().subplots()).lines
    assert [line.get_label() for line in lines] == ["sanov", "newest"]
    assert np.isclose(lines[1].get_ydata()[-1], N * xi)


def test_the_lists_that_the_audit_reads_have_it_where_it_applies(xi):
    questions = ("radius", "uniform_radius", "sweep", "tail", "tune")
    listed = ["newest" in jb.list_methods(question) for question in questions]
    assert listed == [True, True, True, False, False]
    with pytest.raises(ValueError, match="not 'newest'"):
        jb.tail(W, N, 0.1, method="newest")


@pytest.mark.parametrize("question", ["radii", None, ["radius"]])
def test_an_unknown_question_is_refused(question):
    with pytest.raises(ValueError, match="must be one of radius"):
        jb.list_methods(question)
