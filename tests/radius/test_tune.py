"""`jaxbound.tune` as a Python caller sees it."""

import pickle
import threading

import jax
import jax.numpy as jnp
import mpmath as mp
import numpy as np
import optax
import pandas as pd
import pytest

import jaxbound as jb
from jaxbound._execution import hardware
from jaxbound._radius.tuning import stages
from tests import oracles

W = [0.5, 0.3, 0.2]


def cover(w=W, n=200, delta=0.05, **options):
    return jb.tune(w, n, delta, stages="cover", **options)


def test_needs_no_jax_set_up_and_returns_numpy():
    with jax.enable_x64(False):
        result = jb.tune(W, 200, 0.05)
        assert jnp.zeros(1).dtype == jnp.float32
    assert (type(result.xi), result.status, result.k, result.n) == (np.float64, "ok", 3, 200)
    assert list(result.stages) == ["paper", "paper_tuned", "cells", "cover", "sharp"]
    assert list(result.baselines) == ["sanov", "types", "agrawal", "guo_richardson", "poisson"]
    assert result.history.shape == (121,)
    assert result.history[-1] < result.history[0]
    assert pickle.loads(pickle.dumps(result)).certificate == result.certificate


def test_the_cover_alone_is_the_same_cover():
    assert list(cover().stages) == ["cover"]
    assert cover().xi == jb.tune(W, 200, 0.05).stages["cover"].xi


def test_the_answer_is_the_tightest_stages():
    w, n, delta = [W, W, [0, 1, 0]], [200, 3, 5], [0.05, 0.9, 0.5]
    for chosen in (("cells", "sharp"), "cells"):
        result = jb.tune(w, n, delta, stages=chosen)
        assert result.xi.tolist() == np.min([s.xi for s in result.stages.values()], axis=0).tolist()
        for row, name in enumerate(result.tightest):
            assert result.certificate[row] == result.stages[name].certificate[row]
            assert result.certificate[row].xi == result.xi[row]
            assert result.status[row] == result.stages[name].status[row]
        assert result.tightest[0] == result.best[0] == ("cover" if chosen == "cells" else "sharp")


def test_each_stage_is_reported_before_the_next_ends(monkeypatch):
    heard, told, cells = [], threading.Event(), stages.cells

    def after_the_first_report(*given):
        assert told.wait(60)
        return cells(*given)

    monkeypatch.setattr(stages, "cells", after_the_first_report)
    result = jb.tune(W, 200, 0.05, on_stage=lambda *report: (heard.append(report), told.set()))
    assert heard == list(result.stages.items())


@pytest.mark.parametrize(
    "w",
    [
        (5, 3, 2),
        [50.0, 30.0, 20.0],
        np.float32(W),
        np.array([5, 3, 2]) * 10**12,
        {"a": 5, "b": 3, "c": 2},
        pd.Series(W, index=["a", "b", "c"]),
    ],
)
def test_forms_of_one_pmf_agree(w):
    result = cover(w)
    assert result.xi == pytest.approx(cover().xi, rel=1e-3)
    assert result.symbols == (("a", "b", "c") if hasattr(w, "items") else None)


def test_a_sum_near_1_is_renormalised_with_a_note(caplog):
    assert cover([0.333] * 3).xi == pytest.approx(cover([1, 1, 1]).xi, rel=1e-3)
    assert [record.message for record in caplog.records] == [
        "the pmf sums to 0.999 and is renormalised"
    ]


def test_normalize_accepts_any_sum():
    assert cover([0.25, 0.15, 0.1], normalize=True).xi == cover().xi


def test_impossible_symbols_cost_nothing_and_keep_their_place():
    padded, plain = jb.tune([0, 0.5, 0.3, 0, 0.2], 200, 0.05), jb.tune(W, 200, 0.05)
    for name, stage in padded.stages.items():
        assert stage.xi == pytest.approx(plain.stages[name].xi, rel=1e-3)
    assert padded.baselines == plain.baselines
    assert padded.stages["cover"].hi[[0, 3]].tolist() == [0, 0]
    assert padded.stages["cells"].num_cells[[0, 3]].tolist() == [1, 1]


def test_one_live_symbol_has_radius_zero():
    result = jb.tune([0, 7, 0], 1, 0.05)
    assert [(stage.xi, stage.status) for stage in result.stages.values()] == [(0, "ok")] * 5
    assert set(result.baselines.values()) == {0}


def test_the_paper_needs_two_draws():
    found = jb.tune(W, 1, 0.05).stages
    for name in ("paper", "paper_tuned"):
        assert (found[name].xi, found[name].status) == (np.inf, "outside_domain")


def test_a_paper_radius_below_the_published_one_is_raised_to_it():
    fields = {"xi": np.array([1.0, 3.0]), "status": np.full(2, "ok", object)}
    backed = stages.backed_by(np.array([2.0, 2.0]), fields, np.array([3, 3]))
    assert backed["xi"].tolist() == [2, 3]
    assert backed["status"].tolist() == ["unproved", "ok"]


@pytest.mark.slow
def test_rows_broadcast_across_chunks_and_numbers_of_cells():
    w, delta = np.array([[W], [[0.7, 0.3, 0]]]), [0.05, 1e-30, 1e-3]
    calls = []
    batch = jb.tune(w, 2000, delta, progress=lambda *call: calls.append(call))
    assert batch.xi.shape == batch.status.shape == batch.certificate.shape == (2, 3)
    assert batch.stages["cover"].anchors.shape == (2, 3, 3, 20)
    assert calls[-1] == (30, 30)
    for i, j in np.ndindex(2, 3):
        single = jb.tune(w[i, 0], 2000, delta[j])
        assert batch.certificate[i, j] == single.certificate
        cells = batch.stages["cells"].num_cells[i, j]
        assert np.array_equal(cells, single.stages["cells"].num_cells)


def test_an_interrupt_stops_every_stage(monkeypatch):
    monkeypatch.setattr(hardware, "_FEW_IN_A_CALL", 3000)
    calls = []

    def interrupt(name, stage):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        jb.tune(
            W, np.arange(100, 3100), 0.05, progress=lambda *c: calls.append(c), on_stage=interrupt
        )
    assert max(calls) < (3 * 3000, 5 * 3000)


def test_new_values_do_not_recompile(compilations):
    jb.tune(W, 200, 0.05)
    before = len(compilations)
    jb.tune([1, 10, 100], 1e9, 1e-4, rho=0.3, varpi=0.01, tune_boundaries=False)
    jb.tune([1, 2, 3, 4, 5, 6, 7], 30, 0.5)
    assert len(compilations) == before


@pytest.mark.parametrize(
    "optimizer",
    [optax.adamw(0.03), pytest.param(optax.lbfgs(), marks=pytest.mark.slow)],
    ids=["adamw", "lbfgs"],
)
@pytest.mark.slow
def test_own_optimiser_steps_and_cells(optimizer):
    result = cover(optimizer=optimizer, steps=30, num_cells=5)
    assert result.history.shape == (31,)
    assert result.certificate.cover.anchors.shape == (3, 5)
    assert oracles.certified_xi(result.certificate) <= result.xi < result.history[0]


def test_one_cell_and_no_steps():
    result = cover(steps=0, num_cells=1)
    assert result.status == "ok"
    assert oracles.certified_xi(result.certificate) <= result.xi < np.log(5)


def least_extent(first, last):
    first, last = mp.mpf(int(first)), mp.mpf(int(last))
    if first == last:
        return 0
    gain = last * mp.log(last) - (first * mp.log(first) if first else 0)
    return oracles.phi(last, mp.exp(gain / (last - first) - 1))


@pytest.mark.parametrize("varpi", [None, 0.002, 0.02])
def test_cells_follow_the_documented_formulas(varpi):
    n, delta = 5000, 0.01
    stage = jb.tune(W, n, delta, stages="cells", varpi=varpi).stages["cells"]
    lo, hi = stage.boundaries[:, 0], stage.boundaries[:, -1] - 1
    wanted = 12 * stage.varpi * np.log(6 / ((1 - stage.rho) * delta))
    counts = [
        round(float(mp.sqrt(least_extent(a, b) / wanted))) for a, b in zip(lo, hi, strict=True)
    ]
    assert stage.num_cells.tolist() == counts

    risk = oracles.box_risk(W, n, lo, hi)
    assert risk <= (1 - stage.rho) * delta
    exact = -mp.log(delta - risk)
    for row in map(np.unique, stage.boundaries):
        exact += mp.log(row.size - 1) + max(map(least_extent, row[:-1], row[1:] - 1))
    assert exact <= n * stage.xi <= 1.01 * exact


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"w": [0.5, np.nan]}, "value 2 of the pmf is NaN"),
        ({"w": {"a": 2, "b": -1}}, "symbol 'b' of the pmf is negative"),
        ({"w": [1, np.inf]}, "infinite"),
        ({"w": [0.2, 0.3, 0.4]}, "sums to 0.9,"),
        ({"w": [W, [0.2, 0.3, 0.4]]}, "row 1: the pmf sums"),
        ({"w": []}, "empty"),
        ({"w": np.zeros((0, 3))}, "empty"),
        ({"w": [0, 0]}, "zero"),
        ({"w": [1e308, 1e308]}, "sums to inf"),
        ({"w": 0.5}, "one number"),
        ({"w": "benford"}, "real numbers"),
        ({"w": [[1, 2], [3]]}, "real numbers"),
        ({"w": np.ones(100_001)}, "at most 100000"),
        ({"n": 0}, "positive whole number"),
        ({"n": [10, 10.5]}, "row 1: N must be a positive whole number"),
        ({"n": np.nan}, "positive whole number"),
        ({"n": True}, "real numbers"),
        ({"n": 10**15 + 1}, "at most 1e"),
        ({"delta": 0}, r"\(0, 1\]"),
        ({"delta": 1.5}, r"\(0, 1\]"),
        ({"delta": 1e-310}, "at least 1e-300"),
        ({"n": [1, 2], "delta": [0.1] * 3}, "differ"),
        ({"stages": "covers"}, "no stage 'covers'"),
        ({"num_cells": 0}, "number of cells"),
        ({"steps": 2.5}, "steps"),
        ({"rho": 1}, "rho must"),
        ({"optimizer": optax.adam}, "optax optimiser"),
    ],
)
def test_bad_input_is_named_in_one_line(change, message):
    with pytest.raises(ValueError, match=message) as error:
        jb.tune(**{"w": W, "n": 200, "delta": 0.05} | change)
    assert "\n" not in str(error.value)
