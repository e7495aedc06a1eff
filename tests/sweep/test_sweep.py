"""`jb.sweep` in one process. Most covers here have 5 symbols and 12 steps, to share a shape."""

import jax
import numpy as np
import pandas as pd
import pytest

import jaxbound as jb
from jaxbound._core.numerics import precision
from jaxbound._core.programs.program import SWEEP, compiler_options
from jaxbound._execution import hardware, runner
from jaxbound._execution.rows import Rows
from jaxbound._radius.tuning import stages
from jaxbound._radius.tuning.cover import float32
from jaxbound._radius.tuning.cover.size import row_size
from jaxbound._sweep import chunking
from tests import oracles
from tests.oracles import enumeration
from tests.oracles.poisson_limit import poisson_limit, survey_problems

STEPS = 12
W = [5, 4, 3, 2, 1]


@pytest.fixture(scope="module")
def small():
    w, n, delta = enumeration.small_problems(seed=4, count=75)
    return w, n, np.maximum(delta, 1e-5)


def assert_valid(xi, w, n, delta):
    tails = [oracles.exact_tail(*row) for row in zip(w, n, xi, strict=True)]
    assert np.all(np.isfinite(xi))
    assert np.all(tails <= delta)


def test_a_batch_is_valid_and_agrees_with_single_calls(small):
    rows = jb.sweep(*small, "cover", paired=True, steps=STEPS)
    single = [jb.tune(*row, stages="cover", steps=STEPS).xi for row in zip(*small, strict=True)]
    assert set(rows.status) == {"ok"}
    assert rows.xi.tolist() == pytest.approx(single, rel=1e-3)
    assert_valid(rows.xi, *small)


@pytest.mark.slow
def test_the_defaults_are_within_two_percent_of_the_poisson_limit():
    rng = np.random.default_rng(8)
    w, n = rng.dirichlet(np.ones(10), 200), np.round(10 ** rng.uniform(2, 6, 200))
    rows = jb.sweep(w, n, 0.01, "cover", paired=True)
    ratios = rows.xi * n / [poisson_limit(*row, 0.01) for row in zip(w, n, strict=True)]
    assert 0.97 < ratios.min() <= ratios.max() < 1.02


@pytest.mark.slow
def test_a_float32_search_is_valid_and_as_tight_at_any_n(small):
    assert_valid(
        jb.sweep(*small, "cover", paired=True, steps=STEPS, precision="float32").xi, *small
    )
    w, n, delta = survey_problems(5, 120, seed=1)
    n[::3] = np.geomspace(1e9, 1e15, 40).round()
    w[::7, 0], w[1::7, 1] = 1e-200, 5e-324
    problems = w, n, np.maximum(delta, 1e-5)
    options = {"method": "cover", "paired": True, "steps": STEPS, "normalize": True}
    narrow, wide = (jb.sweep(*problems, precision=p, **options) for p in ("float32", "float64"))
    assert set(narrow.status) == {"ok"}
    gaps = np.abs(narrow.xi / wide.xi - 1)
    assert 0 < gaps.median() < 1e-4
    assert gaps[::3].max() < 1e-3
    assert gaps.max() < 1e-2


def test_rows_past_the_range_of_float32_are_searched_in_float64():
    w = np.array([[1, 1e-40], [1, 1e-40], [1, 1e-20], [1, 1]])
    rho, delta = np.array([np.nan, np.nan, 0.5, 1 - 1e-9]), np.array([0.01, 1e-30, 1e-30, 0.01])
    assert float32.suits(w, np.full(4, 100.0), delta, rho).tolist() == [True, False, True, False]


@pytest.mark.slow
def test_a_device_without_float64_only_searches(monkeypatch, small):
    cpu = jax.local_devices(backend="cpu")[0]
    tpu = type("Tpu", (), {"platform": "tpu", "process_index": 0, "memory_stats": lambda _: None})()
    calls = []

    def on_the_cpu(kernel, settings, rows, group, *more, x64=True, **options):
        types = {leaf.dtype.name for leaf in jax.tree.leaves(rows)}
        calls.append((group.devices[0] is tpu, x64, "float64" in types))
        group = hardware.DeviceGroup((cpu,))
        return runner.run(kernel, settings, rows, group, *more, x64=x64, **options)

    monkeypatch.setattr(stages, "run", on_the_cpu)
    rows = jb.sweep(*small, "cover", paired=True, steps=STEPS, devices=[tpu])
    assert set(calls) == {(False, True, True), (True, False, False)}
    assert_valid(rows.xi, *small)


def test_the_traceable_layer_refuses_a_device_without_float64(monkeypatch):
    monkeypatch.setattr("jaxbound._core.numerics.precision.has_float64", lambda device: False)
    with pytest.raises(RuntimeError, match="real float64"):
        jb.kl([1, 2], [1, 1])


def test_other_calls_move_to_the_host_of_such_a_device(monkeypatch):
    with precision.real_float64():
        assert jax.default_device.value is None
    monkeypatch.setattr(precision, "has_float64", lambda device: False)
    with precision.real_float64():
        assert (jax.default_device.value, jax.enable_x64.value) == ("cpu", True)


def test_rows_follow_the_arguments_and_sizes_share_a_shape():
    pmfs = {"five": W, "three": {"a": 0.5, "b": 0.3, "c": 0.2}, "named": "uniform:4"}
    rows = jb.sweep(pmfs, [30, 10], [0.1, 0.01], ["cover", "agrawal"], steps=STEPS)
    assert rows.pmf.tolist() == [name for name in pmfs for _ in range(8)]
    assert rows.k.tolist() == [5] * 8 + [3] * 8 + [4] * 8
    assert rows.n.tolist() == ([30] * 4 + [10] * 4) * 3
    assert rows.delta.tolist() == [0.1, 0.1, 0.01, 0.01] * 6
    assert rows.method.tolist() == ["cover", "agrawal"] * 12
    padded = np.repeat([W, [5, 3, 2, 0, 0], [1, 1, 1, 1, 0]], 4, axis=0)
    cover, agrawal = rows[::2], rows[1::2]
    single = [
        jb.tune(*row, stages="cover", steps=STEPS).xi
        for row in zip(padded, cover.n, cover.delta, strict=True)
    ]
    assert cover.xi.tolist() == pytest.approx(single, rel=1e-3)
    assert np.array_equal(agrawal.xi, jb.published.agrawal(agrawal.k, agrawal.n, agrawal.delta))


def test_every_method_and_held_value_is_that_of_a_single_call():
    w, stages = [5, 3, 2], ["paper", "paper_tuned", "cells"]
    rows = jb.sweep(w, 200, 0.05, stages, rho=[None, 0.2], varpi=[None, 0.05])
    for row in rows.itertuples():
        held = {name: getattr(row, name) for name in ("rho", "varpi")}
        held = {name: value for name, value in held.items() if not np.isnan(value)}
        assert row.xi == pytest.approx(jb.tune(w, 200, 0.05, **held).stages[row.method].xi, 1e-3)
    assert rows.xi.nunique() == 9

    others = ["radius", "coupling", "sanov", "types", "guo_richardson", "two_halfspaces"]
    for row in jb.sweep(w, 200, 0.05, others).itertuples():
        single = jb.radius(w, 200, 0.05, method=row.asked.replace("radius", "auto"))
        assert (row.xi, row.lower, row.method, row.status) == tuple(single.to_frame().iloc[0])


def test_rho_and_cells_are_axes_of_the_cover():
    rows = jb.sweep(W, 30, 0.01, rho=[0.05, None], num_cells=[1, 8], steps=STEPS)
    held = jb.tune(W, 30, 0.01, stages="cover", rho=0.05, steps=STEPS).xi
    assert rows.xi[1] == pytest.approx(held, rel=1e-3)
    assert rows.xi[2] > 1.2 * rows.xi[3]
    assert rows.xi[1] > 1.05 * rows.xi[3]
    assert_valid(rows.xi, [W] * 4, rows.n, rows.delta)


def test_the_default_is_sharp_unless_something_of_the_cover_is_fixed():
    table = pd.DataFrame({"pmf": [W, W], "method": ["", "agrawal"]})
    assert jb.sweep(table, 30, 0.01).asked.tolist() == ["sharp", "agrawal"]
    assert jb.sweep(W, 30, 0.01, num_cells=8, steps=STEPS).asked.tolist() == ["cover"]
    (xi,) = jb.sweep(W, 30, 0.01).xi
    assert 1 <= xi / oracles.truth(W, 30, 0.01) < 1.05


def test_a_bad_row_spoils_no_other(caplog):
    pmfs = [W, [0.5, -0.1, 0.6], [np.nan, 1], [], [0.2, 0.2], "nonsense", [1, "x"], [0.499, 0.5]]
    rows = jb.sweep(pmfs, [20, 0, 2.5, None], [0.05, 7], "cover", steps=STEPS)
    good = rows[rows.status == "ok"]
    assert good.index.tolist() == [0, 56]
    assert good.xi[0] == pytest.approx(jb.sweep(W, 20, 0.05, "cover", steps=STEPS).xi[0], 1e-3)
    assert good.note.tolist() == ["", "the pmf sums to 0.999 and is renormalised"]
    bad = rows.drop(good.index)
    assert set(bad.status) == {"bad_input"}
    assert bad.xi.isna().all()
    causes = {1: "delta must", 2: "not 0", 4: "not 2.5", 6: "missing", 8: "negative", 16: "NaN"}
    causes |= {24: "empty", 32: "sums to 0.4", 40: "not a file", 48: "real numbers"}
    assert all(cause in bad.note[row] for row, cause in causes.items())
    assert "62 of 64 rows have bad input" in caplog.text


def test_too_many_cells_for_one_alphabet_spoil_only_its_rows():
    table = pd.DataFrame({"pmf": [W, "uniform:100000"], "num_cells": 64, "method": "sanov"})
    assert jb.sweep(table, 10, 0.1).status.tolist() == ["ok", "bad_input"]


def test_nothing_recompiles_between_chunks(monkeypatch, compilations):
    monkeypatch.setattr(chunking, "_chunk_rows", lambda *_: 500)
    jb.sweep(W, "10:100:40", 0.01, "cover", steps=STEPS)
    before, reports = len(compilations), []
    pmfs = ["dirichlet:5:700", "dirichlet:4:3"]
    jb.sweep(
        pmfs, [10, 1e4, 1e9], 0.02, "cover", steps=STEPS, progress=lambda *r: reports.append(r)
    )
    assert len(reports) > 3
    assert (reports[0], reports[-1]) == ((0, 2109), (2109, 2109))
    assert len(compilations) == before


def test_many_alphabet_sizes_take_few_widths():
    sizes = np.arange(2, 1001)
    assert chunking.padded_widths(sizes[:30], np.ones(30)).tolist() == [31]
    for rows in (1, 1000):
        widths = chunking.padded_widths(sizes, np.full(sizes.size, rows))
        assert len(widths) < 20
        assert widths[np.searchsorted(widths, sizes)].sum() < 1.5 * sizes.sum()
    assert chunking.padded_widths(np.array([10, 19]), np.array([10**6, 1])).tolist() == [10, 19]
    assert chunking.padded_widths(np.array([2, 10**5]), np.ones(2)).tolist() == [2, 10**5]


@pytest.mark.slow
def test_batches_fit_the_memory_of_a_device():
    def card(gigabytes, **more):
        stats = {"bytes_limit": gigabytes * 2**30}
        device = type("Card", (), {"memory_stats": lambda _: stats, "platform": "gpu"})()
        return hardware.DeviceGroup((device,), **more)

    ten = row_size(10)
    assert card(64).batch_rows(1, ten) == 16 * card(4).batch_rows(1, ten) > 1000
    assert card(64, most_rows=40).batch_rows(1, ten) == 64
    assert card(64, adaptive=True).batch_rows(3000, ten) == 4096
    group = hardware.DeviceGroup(tuple(jax.local_devices(backend="cpu")[:1]))
    size = group.batch_rows(1, row_size(5))
    _, rows = Rows.of(np.ones((size, 5)), n=np.ones(size), delta=np.ones(size))
    with jax.default_device(group.devices[0]):
        batch = jax.jit(jax.vmap(lambda row: stages._cover(row, 8, STEPS, None)["xi"]))
        compiled = batch.lower(rows).compile(compiler_options(SWEEP, "cpu"))
    needed = compiled.memory_analysis().temp_size_in_bytes
    assert needed < size * row_size(5).memory < 4 * needed


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (([], 10, 0.1), {}, "no pmfs"),
        ((W, [], 0.1), {}, "one or more"),
        ((W, 10), {}, "needs delta"),
        ((W, [[10]], 0.1), {}, "flat list"),
        ((W, 10, 0.1, "best"), {}, "method must be"),
        ((W, 10, 0.1), {"varpi": 0.1}, "affects only"),
        ((W, 10, 0.1), {"precision": "float16"}, "precision"),
        ((W, 10, 0.1), {"steps": -1}, "steps"),
        ((W, 10, 0.1), {"batch_rows": 0}, "batch"),
        ((W, 10, 0.1), {"devices": ["gpu"]}, "devices"),
        (([W, W], [1, 2, 3], 0.1), {"paired": True}, "3 values"),
        ((pd.DataFrame({"pmf": ["benford"], "N": 5}), 10, 0.1), {}, "twice"),
        ((pd.DataFrame({"symbol": [1, 2], "a": [5, 3]}), 10, 0.1), {}, "look like a symbol"),
        ((pd.DataFrame({"seen": [5, 3]}), 10, 0.1), {}, "one column"),
        (({"a": W, "b": W}, pd.Series({"b": 1, "a": 2}), 0.1), {"paired": True}, "another order"),
        ((W, {10: 1000}, 0.1), {}, "not a dict"),
        ((W, range(10**30), 0.1), {}, "limit"),
        (("dirichlet:10:1e8", [1, 2], 0.1), {}, "limit is 100,000,000"),
    ],
)
def test_a_malformed_sweep_is_refused(arguments, options, cause):
    with pytest.raises(ValueError, match=cause):
        jb.sweep(*arguments, **options)
