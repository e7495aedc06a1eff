"""Every result has one shape, and Python can have whatever a command prints."""

import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import jaxbound as jb
from jaxbound.cli import main

W = [0.5, 0.3, 0.2]
# Each takes a number of draws, of any shape, and names a column.
CALLS = {
    "xi": lambda n: jb.radius(W, n, 0.1),
    "lower": lambda n: jb.uniform_radius(2, n, 0.1),
    "log_upper": lambda n: jb.tail(W, n, 0.1),
    "p_value": lambda n: jb.goodness_of_fit(np.multiply.outer(n, [2, 1, 1]), W),
    "mean": lambda n: jb.mean_interval(np.multiply.outer(n, [2, 1, 1]), [0, 1, 2], 0.1),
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


def test_a_tuned_result_and_its_stages_have_frames():
    result = jb.tune(W, 200, 0.05)
    (row,) = result.to_frame().to_dict("records")
    assert row == {"k": 3, "n": 200, "delta": 0.05, "xi": result.xi, "status": "ok"} | {
        "best": "sharp",
        **result.radii,
    }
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


def printed(capsys, line):
    main([*line.split(), "--json"])
    return json.loads(capsys.readouterr().out)


def test_tune_has_what_its_command_prints(capsys):
    shown, result = (
        printed(capsys, "tune 5,3,2 -n 20 --cover-only"),
        jb.tune([5, 3, 2], 20, 0.01, stages="cover"),
    )
    assert (shown["best"], shown["bracket"]) == (result.best, dataclasses.asdict(result.bracket))
    assert result.bracket.xi == jb.radius([5, 3, 2], 20, 0.01).xi < result.xi


def test_the_best_bound_and_the_bracket_of_each_row():
    one = jb.tune(W, 200, 0.05, stages="cover")
    cover = dataclasses.replace(one.stages["cover"], xi=np.array([one.xi, 9.0]))
    two = jb.results.TuneResult(
        np.array([W, W]), None, np.array([200, 20]), np.full(2, 0.05), {"cover": cover}
    )
    assert two.best.tolist() == ["cover", "guo_richardson"]
    assert two.bracket.xi.tolist() == jb.radius(W, [200, 20], 0.05).xi.tolist()


def test_a_sample_size_has_what_its_command_prints(capsys):
    shown = printed(capsys, "sample-size 3,7 --xi 0.2 --delta 0.05")
    assert dataclasses.asdict(jb.sample_size_bracket([3, 7], 0.2, 0.05)).items() <= shown.items()


def test_a_fit_has_what_its_command_prints(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "seen.txt").write_text("b\na\nz\na\n")
    (tmp_path / "w.csv").write_text("symbol,weight\na,0.25\nb,0.25\nc,0.5\n")
    shown, w = printed(capsys, "test seen.txt --samples --against w.csv"), jb.io.load_pmf("w.csv")
    fit = jb.goodness_of_fit(jb.io.load_samples("seen.txt", known=w), w)
    assert (shown["impossible"], shown["k"], shown["n"]) == (["z"], 3, 4)
    assert (fit.impossible, fit.k, fit.n) == (("z",), 3, 4)


@pytest.mark.parametrize("known", [["xy"], "xy", {"xy": 1}, pd.Series({"xy": 0.5, "A": 0.5})])
def test_known_symbols_tell_an_observation_from_a_header(tmp_path, known):
    (tmp_path / "seen.txt").write_text("xy\nA\nB\nA\n")
    assert jb.io.load_samples(tmp_path / "seen.txt", known=known) == {"xy": 1, "A": 2, "B": 1}
    with pytest.raises(ValueError, match="may be a header"):
        jb.io.load_samples(tmp_path / "seen.txt", known="xyz")
