"""A forked worker answers, or refuses at once. Each parent here is a process of its own."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forking is safe on Linux only")

PRELUDE = """
import json, os, signal, sys, warnings
warnings.simplefilter("ignore")

def outcome(work):
    try:
        work()
    except RuntimeError as error:
        return "refuses" if "'forkserver'" in str(error) else repr(error)
    return "works"

def in_a_child(work):
    if not (child := os.fork()):
        signal.alarm(120)
        print(json.dumps(work()), flush=True)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0

def compute():
    import jaxbound as jb
    return outcome(lambda: jb.radius([1, 1], 100, 0.1, method="paper"))

def start_jax():
    import jaxbound as jb
    jb.sweep([1, 1], 10, 0.1, "sanov")
"""
EVERY_EXAMPLE = """
import contextlib, doctest, inspect, io, jaxbound as jb
from scripts import reference

def example(name, function):
    print(name, file=sys.stderr)  # If one hangs, it is the last.
    source = "".join(each.source for each in doctest.DocTestParser().get_examples(function.__doc__))
    with contextlib.redirect_stdout(io.StringIO()):
        return outcome(lambda: exec(source, {}))

def examples():
    return {name: example(name, value) for name, value in functions} | {
        "fourier": outcome(lambda: jb.tail([1] * 9, 999, 0.01, method="fourier")),
        "batched sweep": outcome(lambda: jb.sweep([1, 1], 10, 0.1)),
        "grandchild": os.waitpid(os.fork() or os._exit(compute() != "refuses"), 0)[1],
    }

functions = [(name, value) for name, value in reference.public_names() if inspect.isfunction(value)]
in_a_child(compute)
start_jax()
in_a_child(examples)
"""


def printed(script):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "JAX_PLATFORMS": "cpu"}
    line = [sys.executable, "-c", PRELUDE + script]
    done = subprocess.run(line, env=environment, stdout=subprocess.PIPE, check=True)
    return [json.loads(each) for each in done.stdout.splitlines()]


@pytest.mark.slow
def test_every_public_function_works_or_refuses():
    pytest.importorskip("flint")
    after_imports, found = printed(EVERY_EXAMPLE)
    assert after_imports == "works"
    assert found.pop("grandchild") == 0
    assert set(found.values()) == {"works", "refuses"}
    for name in ("radius", "goodness_of_fit", "mean_interval", "verify", "sweep", "store_sweep"):
        assert found[f"jaxbound.{name}"] == "works"
    for name in ("jaxbound.tune", "jaxbound.sharp_xi", "jaxbound.kl", "fourier", "batched sweep"):
        assert found[name] == "refuses"


def test_jax_warns_of_a_fork_after_a_start_that_jaxbound_cannot_see():
    script = """
import jax
jax.devices()
with warnings.catch_warnings(record=True, action="always") as heard:
    in_a_child(lambda: None)
print(json.dumps(any("JAX is multithreaded" in str(each.message) for each in heard)))
"""
    assert printed(script) == [None, True]


def test_a_fork_during_a_check_does_not_keep_its_lock():
    pytest.importorskip("flint")
    script = """
import jaxbound as jb
from jaxbound._certificates import checking
claim = jb.Certificate(xi=0.7, n=5, delta=0.01, w=[1, 1], cover=None)
jb.verify(claim)
with checking._LOCK_OF_PROCESS[os.getpid()]:
    in_a_child(lambda: jb.verify(claim).valid)
"""
    assert printed(script) == [True]


@pytest.mark.slow
def test_a_pool_reports_the_refusal_and_its_remedy_works():
    script = """
import multiprocessing, concurrent.futures, jaxbound as jb
mine = jb.radius([1] * 9, 999, 0.01, method="fourier").xi
for method in ("fork", "spawn", "forkserver"):
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        theirs = pool.submit(jb.radius, [1] * 9, 999, 0.01, method="fourier")
        print(json.dumps(outcome(theirs.result)))
        assert method == "fork" or theirs.result().xi == mine
"""
    assert printed(script) == ["refuses", "works", "works"]
