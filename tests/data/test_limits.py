"""Input past a limit is refused before anything large is allocated."""

import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

import jaxbound as jb
from jaxbound.cli import main

HUGE = np.broadcast_to(1.0, 10**11)
TALL, WIDE = np.broadcast_to(10.0, (10**5, 1)), np.broadcast_to(0.1, 10**5)


@pytest.mark.parametrize("call", [jb.tune, jb.radius, jb.tail], ids=lambda call: call.__name__)
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((HUGE, 10, 0.1), "more than the limit"),
        ((range(10**20), 10, 0.1), "more than the limit"),
        ((HUGE[:100_001], 10, 0.1), "at most 100000"),
        (([1, 1], HUGE, 0.1), "more than the limit"),
        (([1, 1], TALL, WIDE), "jaxbound.sweep takes more"),
        (([1, 1], 10**15 + 1, 0.1), "at most 1e"),
        (([1, Fraction(1, 10**400)], 10, 0.1), "below float64's least"),
        (([1e300, 1e300], 10, 0.1), "outside"),
    ],
)
def test_python(call, arguments, cause):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=cause):
            call(*arguments)
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


def test_the_other_entries():
    for call in (jb.published.agrawal, jb.uniform_radius):
        with pytest.raises(ValueError, match="sweep takes more"):
            call(5, TALL, WIDE)
    with pytest.raises(ValueError, match="at most 100000"):
        jb.tuned_xi(np.ones(100_001), 10, 0.1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tune uniform:1e12", "at most 100000"),
        ("tune binomial:1e12:0.5", "at most 100000"),
        ("tune dirichlet:1e12:1", "at most 100000"),
        ("tune -n 1e16", "at most 1e+15"),
        ("tune --delta 1e-301", "at least 1e-300"),
        ("tune 1,1e-400", "below float64's least"),
        ("tune uniform:100000 --num-cells 33", "from 1 to 32"),
        ("radius --symbols 1e12 -n 10 --delta 0.1", "at most 100000"),
    ],
)
def test_the_command_line(capsys, line, cause):
    assert main(line.split()) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.skipif(np.finfo(np.longdouble).minexp > -1500, reason="no type is wider than float64")
def test_a_npy_weight_below_float64s_least_is_not_read_as_0(tmp_path):
    np.save(tmp_path / "w.npy", np.array([1, np.longdouble("1e-400")]))
    with pytest.raises(ValueError, match="below float64's least"):
        jb.io.load_pmf(tmp_path / "w.npy")
