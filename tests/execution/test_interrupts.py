"""Ctrl-C stops a long job and the threads that work for it.

The jobs would take hours, so the patience here is no measure of speed.
"""

import os
import signal
import subprocess
import sys
import threading

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pandas as pd
import pytest

import jaxbound as jb
from jaxbound._core.descent import Course, Stepped
from jaxbound._execution import legs, runner
from jaxbound._execution.hardware import Hardware
from jaxbound._radius.tuning.cover.size import row_size
from jaxbound._sweep import chunking, solver

PATIENCE = 60
with_signals = pytest.mark.skipif(os.name != "posix", reason="it sends SIGINT")


def roots(row, steps, rounds):
    """Each step of this course takes so many square roots."""

    def step(index, state):
        x = jax.lax.fori_loop(0, rounds, lambda _, x: jnp.sqrt(x + index.astype(float)), state[0])
        return x, state[1].at[index].set(x.sum())

    def advance(state, first, end):
        return jax.lax.fori_loop(jnp.asarray(first, int), jnp.asarray(end, int), step, state)

    return Course((row, jnp.zeros(steps)), advance, lambda state: state)


ROOTS = Stepped(lambda row, *_: row, roots, lambda steps, _: steps)


def run(kernel, settings, rows=2):
    given = np.arange(3.0 * rows).reshape(rows, 3)
    return runner.run(kernel, settings, given, Hardware.for_one_call(100).exact, row_size(3))


def press():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@pytest.fixture
def leaves_no_thread():
    before, handler = (
        threading.enumerate(),
        signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    yield
    signal.signal(signal.SIGINT, handler)
    for thread in set(threading.enumerate()) - set(before):
        thread.join(PATIENCE)
        assert not thread.is_alive()


@pytest.fixture
def press_in_the_third_leg(monkeypatch, leaves_no_thread):
    calls, check = iter(range(10**9)), legs.stop_if_given_up
    monkeypatch.setattr(legs, "stop_if_given_up", lambda: press() if next(calls) == 2 else check())


@pytest.mark.parametrize("rows", [1, 2])
def test_legs_give_what_one_call_does(monkeypatch, rows):
    whole = run(ROOTS, (100, 1), rows)
    monkeypatch.setattr(legs, "_LONGEST_CALL", 0)
    for seconds in (0, 1):
        monkeypatch.setattr(legs, "_LEG_SECONDS", seconds)
        jax.tree.map(np.testing.assert_array_equal, run(ROOTS, (100, 1), rows), whole)


def test_only_long_descents_take_legs():
    assert not legs.is_long(121, row_size(2048).step, "cpu")
    assert not legs.is_long(49, row_size(2**20).step, "gpu")
    assert legs.is_long(51, row_size(10**5).step, "cpu")
    assert legs.is_long(51, row_size(1000, 128).step, "cpu")
    assert legs.is_long(10**6, row_size(2, 1).step, "gpu")


@with_signals
def test_a_long_descent_stops(press_in_the_third_leg):
    with pytest.raises(KeyboardInterrupt):
        run(ROOTS, (10**6, 10**6))


@with_signals
def test_tracing_is_given_up_and_can_begin_again(leaves_no_thread, compilations):
    heard, pressed = threading.Event(), []

    def kernel(row):
        if not pressed:
            pressed.append(threading.current_thread())
            press()
            assert heard.wait(PATIENCE)
        return 2 * row

    with pytest.raises(KeyboardInterrupt):
        run(kernel, ())
    heard.set()
    pressed[0].join()
    assert not compilations
    assert run(kernel, ()).sum() == 30


@with_signals
def test_tune_stops_the_stage_beside_it(press_in_the_third_leg, monkeypatch):
    for stage in ("cells", "cover"):
        monkeypatch.setattr(
            f"jaxbound._radius.tuning.stages.{stage}", lambda *_: run(ROOTS, (10**6,) * 2)
        )
    with pytest.raises(KeyboardInterrupt):
        jb.tune([1, 1], 10, 0.1, stages="cells")


def test_a_quick_program_needs_no_thread(monkeypatch):
    monkeypatch.setattr("jaxbound._execution.waiting._QUICK_SECONDS", PATIENCE)
    first = run(ROOTS, (100, 1))
    monkeypatch.delattr(threading, "Thread")
    assert np.array_equal(run(ROOTS, (100, 1))[1], first[1])


@with_signals
def test_a_sweep_stops_within_a_chunk_and_resumes(tmp_path, monkeypatch, leaves_no_thread):
    sweep, solve = ([3, 2, 1], np.arange(5, 17), 0.1, "radius"), solver.Solver.solve
    stored = threading.Event()

    def for_ever_after_the_first(self, span):
        if span.start:
            stored.wait()
        if span.start == 4:
            press()
        while span.start:
            solve(self, span)
        return solve(self, span)

    monkeypatch.setattr(chunking, "_BRACKET_ROWS", 4)
    with monkeypatch.context() as patch:
        patch.setattr(solver.Solver, "solve", for_ever_after_the_first)
        with pytest.raises(KeyboardInterrupt):
            jb.sweep(*sweep, out=tmp_path, progress=lambda done, _: done and stored.set())
    assert not [*tmp_path.rglob("*.part"), *tmp_path.glob("results.*")]
    assert len(jb.io.load_sweep(tmp_path)) == 4
    pd.testing.assert_frame_equal(jb.sweep(*sweep, out=tmp_path), jb.sweep(*sweep))


@with_signals
@pytest.mark.parametrize("reaction", ["raise", "raise ImportError", "time.sleep(9999)"])
def test_the_command_ends_whatever_a_library_makes_of_it(reaction):
    script = f"""
import signal, sys, time
from jaxbound.cli import _main
def parse(arguments):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        {reaction}
_main._parser.parse = parse
signal.signal(signal.SIGINT, signal.default_int_handler)
_main.console()
"""
    line = [sys.executable, "-c", script]
    done = subprocess.run(line, capture_output=True, timeout=PATIENCE, check=False)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.slow
def test_legs_run_on_several_devices():
    script = """
import numpy as np, jaxbound as jb
from jaxbound._execution import legs
whole = jb.sweep("dirichlet:5:40", 100, 0.01, batch_rows=8).xi
legs._LONGEST_CALL = 0
np.testing.assert_allclose(jb.sweep("dirichlet:5:40", 100, 0.01, batch_rows=8).xi, whole, rtol=1e-3)
"""
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": "2", "JAX_PLATFORMS": "cpu"}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 0


@pytest.mark.slow
@with_signals
def test_a_million_steps_stop(press_in_the_third_leg):
    with pytest.raises(KeyboardInterrupt):
        jb.tune(np.arange(1, 301), 1e4, 0.01, stages="cover", steps=10**6)


RADII = {
    "batch": lambda: [s.xi for s in jb.tune([5, 3, 2], [40, 1000], 0.01).stages.values()],
    "history": lambda: jb.tune([5, 3, 2], 1000, 0.01, stages="cover").history[[0, 1, -1]],
    "optimiser": lambda: (
        jb.tune([5, 3, 2], 99, 0.1, stages="cover", optimizer=optax.lbfgs(), steps=9).xi
    ),
    "float32": lambda: jb.sweep("dirichlet:5:40", 100, 0.01, precision="float32", batch_rows=16).xi,
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.exhaustive] * (name != "batch")) for name in RADII],
)
def test_the_stages_agree_in_legs(monkeypatch, name):
    radii = RADII[name]
    whole = radii()
    monkeypatch.setattr(legs, "_LONGEST_CALL", 0)
    # XLA fuses the two programs differently, and a descent magnifies their roundings.
    np.testing.assert_allclose(radii(), whole, rtol=1e-3)
