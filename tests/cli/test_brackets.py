"""`jaxbound radius` and `jaxbound tail`."""

import subprocess
import sys
from decimal import Decimal

import mpmath as mp
import pytest

import jaxbound as jb
from tests.command import run


def report(line):
    done = run(line, "--json")
    assert done.status == 0
    return done.json()


def table(line):
    return {row.split()[0]: row.split()[1:] for row in run(line)[1].splitlines() if row}


def test_radius_json():
    found = report("radius -n 1e2 5,3,0,2 --delta 1/20 --method fourier --tolerance 0.1")
    expected = jb.radius([5, 3, 2], 100, 0.05, method="fourier", tolerance=0.1)
    for key in ("xi", "lower", "method", "status", "width"):
        assert found[key] == getattr(expected, key)
    assert (found["k"], found["n"], found["delta"]) == (3, 100, 0.05)


def test_the_radius_table_rounds_its_ends_apart():
    rows = table("radius 1,1 -n 10 --delta 0.05")
    assert rows["upper"] == ["0.192745", "1.92745", "enumeration"]
    assert rows["lower"] == ["0.192744", "1.92744"]


def test_radius_for_unknown_w():
    line = "radius --symbols 10 -n 1000 --delta 0.01"
    assert report(line)["xi"] == jb.uniform_radius(10, 1000, 0.01).xi
    assert report(f"{line} --method two_halfspaces")["xi"] == "inf"
    assert "whatever w is" in run(line)[1]


def test_a_wide_bracket_is_said_to_be(caplog):
    line = "radius uniform:10 -n 1e4 --delta 0.01 --method coupling"
    assert table(line)["upper"][2:] == ["coupling,", "wide"]
    assert report(line)["status"] == "wide"
    assert "out of reach" in caplog.text


def test_tail_json():
    found = report("tail 1,1 -n 10 --xi 0.1")
    assert 0.1093749 < found["lower"] <= 0.109375 <= found["upper"] < 0.1093751
    assert (found["log_upper"], found["method"]) == (pytest.approx(-2.212973), "enumeration")
    found = report("tail 1,1 -n 10 --xi inf")
    assert (found["upper"], found["log_upper"], found["xi"]) == (0, "-inf", "inf")


@pytest.mark.parametrize(("n", "xi"), [(10, 0.1), (9, 0), (10**9, 1e-3), (10, 5)])
def test_the_tail_table_rounds_its_ends_apart_however_small(n, xi):
    rows, found = table(f"tail 1,1 -n {n} --xi {xi}"), jb.tail([1, 1], n, xi)
    upper, lower = mp.exp(found.log_upper), mp.exp(found.log_lower)
    assert upper <= mp.mpf(rows["upper"][0]) <= upper * 1.00002
    assert lower / 1.00002 <= mp.mpf(rows["lower"][0]) <= lower
    assert Decimal(rows["lower"][1]) <= Decimal(found.log_lower)
    assert Decimal(rows["upper"][1]) >= Decimal(found.log_upper)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("radius -n 10 --delta 0.1", "PMF --symbols is required"),
        ("radius 1,1 --symbols 2 -n 10 --delta 0.1", "not allowed"),
        ("radius 1,1 --delta 0.1", "-n"),
        ("radius 0.2,0.3,0.4 -n 10 --delta 0.1", "sums to 0.9"),
        ("radius 1,1 -n 10 --delta 0.1 --method guess", "one of auto"),
        ("radius 1,1 -n 10 --delta 0.1 --tolerance -1", "tolerance must be"),
        ("radius --symbols 2.5 -n 10 --delta 0.1", "number of symbols"),
        ("radius --symbols nan -n 10 --delta 0.1", "number of symbols"),
        ("radius --symbols 3 -n 10 --delta 0.1 --method fourier", "one of auto"),
        ("radius --symbols 3 -n 10 --delta 0.1 --effort 2", "need a PMF"),
        ("tail 1,1 -n 10", "--xi"),
        ("tail 1,1 -n 10 --xi -0.1", "xi must be 0 or more"),
        ("tail 1,1 -n 10 --xi 0.1 --effort much", "not a number"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(line, cause):
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_enumeration_and_coupling_do_not_load_jax():
    program = (
        "import sys; from jaxbound.cli import main\n"
        "for n in ('10', '1e12'): main(['radius', '5,3,2', '-n', n, '--delta', '0.1'])\n"
        "sys.exit('jax' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert b"enumeration" in done.stdout
    assert b"coupling" in done.stdout
