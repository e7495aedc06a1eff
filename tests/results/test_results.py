"""Every result has one shape, and Python can have whatever a command prints."""

import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import jaxbound as jb
from tests.command import run

W = [0.5, 0.3, 0.2]
# Each takes a number of draws, of any shape, and names a column.
CALLS = {
    "xi": lambda n: jb.radius(W, n, 0.1),
    "lower": lambda n: jb.uniform_radius(2, n, 0.1),
    "log_upper": lambda n: jb.tail(W, n, 0.1),
    "p_value": lambda n: jb.goodness_of_fit(np.multiply.outer(n, [2, 1, 1]), W),
    "mean": lambda n: jb.mean_interval(np.multiply.outer(n, [2, 1, 1]), [0, 1, 2], 0.1),
    "tv": lambda n: jb.compare(np.multiply.outer(n, [2, 1, 1]), [3, 3, 3], max_tv=0.9),
    "log_e_value": lambda n: jb.sequential_test(np.multiply.outer(n, [2, 1, 1]), W),
    "upper": lambda n: jb.power([1, 1], [1, 9], n),
    "kl": lambda n: jb.region_bound(W, n, [1, 0, 0], 0.8),
    "too_few": lambda n: jb.sample_size_bracket([1, 1], 1 / np.array(n), 0.1),
}


@pytest.mark.parametrize("n", [9, [9, 5, 7], [[9, 5, 7], [4, 6, 8]]], ids=["one", "list", "table"])
@pytest.mark.parametrize("column", CALLS)
def test_a_frame_has_a_row_for_each_problem(column, n):
    result = CALLS[column](n)
    frame = result.to_frame()
    assert frame[column].tolist() == np.ravel(getattr(result, column)).tolist()
    assert frame.index.nlevels == max(np.ndim(n), 1)
    assert not {"symbols", "observed", "w_star"} & set(frame)
    assert np.shape(result.status) == np.shape(n)
    assert {type(status) for status in np.ravel(np.array(result.status, object))} == {str}
    assert set(frame.status) == {jb.results.Status.OK} == {"ok"}
    assert pickle.loads(pickle.dumps(result)).to_frame().equals(frame)
    entries = result.to_dict()
    assert json.loads(json.dumps(entries, allow_nan=False)) == entries
    assert entries[column] == np.array(getattr(result, column)).tolist()
    if np.ndim(n):
        assert str(frame[column].iloc[-1]) in result.summary()


def test_a_tuned_result_and_its_stages_have_frames():
    result = jb.tune([5, 3, 2], 200, 0.05)
    (row,) = result.to_frame().to_dict("records")
    assert row == {"k": 3, "n": 200, "delta": 0.05, "xi": result.xi, "status": "ok"} | {
        "best": "sharp",
        **result.radii,
    }
    assert result.summary(title="5,3,2") + "\n" == run("tune 5,3,2 -n 200 --delta 0.05").out
    assert list(result.stages["cover"].to_frame()) == [
        "xi",
        "status",
        "rho",
        "trivial",
        "lam",
        "beta",
    ]


def test_a_verdict_has_a_status_and_a_frame():
    pytest.importorskip("flint")
    verdicts = [jb.verify(jb.Certificate(xi, 5, 0.01, [1, 1], None)) for xi in (0.7, 0.6)]
    assert [each.to_frame().status[0] for each in verdicts] == ["ok", "unproved"]
    assert verdicts[1].to_frame().reason[0].startswith("trivial")


TABLE = [[90, 10], [20, 80]]
COMMANDS = {
    "radius 5,3,2 -n 20 --delta 0.1": lambda: jb.radius([5, 3, 2], 20, 0.1),
    "radius --symbols 3 -n 20 --delta 0.1 --anytime": lambda: jb.uniform_radius(
        3, 20, 0.1, anytime=True
    ),
    "tail 5,3,2 -n 20 --xi inf": lambda: jb.tail([5, 3, 2], 20, np.inf),
    "sample-size 3,7 --xi 0.2 --delta 0.05": lambda: jb.sample_size_bracket([3, 7], 0.2, 0.05),
    "test 62,38 --against 1,1": lambda: jb.goodness_of_fit([62, 38], [1, 1]),
    "test 62,38 --against 1,1 --anytime": lambda: jb.sequential_test([62, 38], [1, 1]),
    "compare 8,2 2,8 --max-tv 0.5": lambda: jb.compare([8, 2], [2, 8], max_tv=0.5),
    "power 1,1 --alternative 3,7 -n 50": lambda: jb.power([1, 1], [3, 7], 50),
    "interval 5,3 --of proportions": lambda: jb.proportion_intervals([5, 3], 0.05),
    "interval 90,10;20,80 --of capacity": lambda: jb.capacity_interval(TABLE, 0.05),
    "tune a=5,b=3,c=2 -n 20 --cover-only": lambda: jb.tune(
        {"a": 5, "b": 3, "c": 2}, 20, 0.01, stages="cover"
    ),
}


@pytest.mark.parametrize("line", COMMANDS)
def test_a_result_has_what_its_command_prints(line):
    result = COMMANDS[line]()
    assert run(line, "--json").json() == result.to_dict()
    _, _, untitled = run(line).out.partition(": ")
    assert untitled == result.summary() + "\n"
    assert result.summary(ascii_only=True).isascii()


def test_a_tuned_results_bracket_is_that_of_radius():
    result = jb.tune([5, 3, 2], 20, 0.01, stages="cover")
    assert list(result.to_dict()["bracket"]) == ["xi", "lower", "method", "status"]
    assert result.bracket.xi == jb.radius([5, 3, 2], 20, 0.01).xi < result.xi


def test_a_batch_has_a_list_for_each_symbol():
    found = jb.goodness_of_fit([[600, 400], [100, 900], [3, 2]], {"a": 3, "b": 2}, max_tv=0.2)
    assert found.to_dict()["observed"] == {"a": [600, 100, 3], "b": [400, 900, 2]}
    assert found.to_dict()["within"] == [True, False, None]


def test_a_columns_summary_gives_the_familys_verdict():
    calm = {"y": [1] * 10, "z": [1] * 10}
    found = jb.compare_tables({"x": [*"uuuuuuuuvv"]} | calm, {"x": [*"uuvvvvvvvv"]} | calm)
    assert found.columns["x"].p_value < 0.05
    assert "after Holm's correction: 0.069" in found.columns["x"].summary()
    assert found.columns["x"].summary().endswith("No alarm: p > 0.05.")
    assert found.to_dict()["columns"]["x"] == found.columns["x"].to_dict()


def test_the_best_bound_and_the_bracket_of_each_row():
    one = jb.tune(W, 200, 0.05, stages="cover")
    cover = dataclasses.replace(one.stages["cover"], xi=np.array([one.xi, 9.0]))
    two = jb.results.TuneResult(
        np.array([W, W]), None, np.array([200, 20]), np.full(2, 0.05), {"cover": cover}
    )
    assert two.best.tolist() == ["cover", "guo_richardson"]
    assert two.bracket.xi.tolist() == jb.radius(W, [200, 20], 0.05).xi.tolist()


def test_a_fit_has_what_its_command_prints(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "seen.txt").write_text("b\na\nz\na\n")
    (tmp_path / "w.csv").write_text("symbol,weight\na,0.25\nb,0.25\nc,0.5\n")
    shown, w = run("test seen.txt --samples --against w.csv --json").json(), jb.io.load_pmf("w.csv")
    fit = jb.goodness_of_fit(jb.io.load_samples("seen.txt", known=w), w)
    assert (shown["impossible"], shown["k"], shown["n"]) == (["z"], 3, 4)
    assert (fit.impossible, fit.k, fit.n) == (("z",), 3, 4)


@pytest.mark.parametrize("known", [["xy"], "xy", {"xy": 1}, pd.Series({"xy": 0.5, "A": 0.5})])
def test_known_symbols_tell_an_observation_from_a_header(tmp_path, known):
    (tmp_path / "seen.txt").write_text("xy\nA\nB\nA\n")
    assert jb.io.load_samples(tmp_path / "seen.txt", known=known) == {"xy": 1, "A": 2, "B": 1}
    with pytest.raises(ValueError, match="may be a header"):
        jb.io.load_samples(tmp_path / "seen.txt", known="xyz")


def test_a_symbol_starts_no_line_of_a_batchs_summary():
    found = jb.proportion_intervals({"a\u2028Proved: x": 3, "c": 2}, [0.05, 0.1])
    assert not any(line.startswith("Proved: x") for line in found.summary().splitlines())
