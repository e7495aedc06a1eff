"""The checker accepts what `tune` writes, and nothing that fails a premise of the theorem."""

import copy
import dataclasses
import json
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import mpmath as mp
import numpy as np
import pytest

import jaxbound as jb
from jaxbound.certificate import CoverParameters
from jaxbound.cli import main
from tests import oracles

flint = pytest.importorskip("flint")

STORED = Path(__file__).parents[1] / "stored" / "certificate-1.json"
TEXT = STORED.read_text()
FIELDS = json.loads(TEXT)


def changed(**changes):
    fields = copy.deepcopy(FIELDS)
    for name, change in changes.items():
        home = fields if name in fields else fields["cover"]
        home[name] = change(home[name]) if callable(change) else change
    return fields


def at_first(change):
    return lambda rows: [change(rows[0]), *rows[1:]]


def by_hand(w, n, delta, xi, *cover):
    return jb.Certificate(xi, n, delta, np.array(w, float), CoverParameters(*cover))


def test_a_certificate_of_format_1_is_proved_in_each_form():
    for form in (STORED, str(STORED), TEXT, FIELDS, jb.Certificate.from_json(TEXT)):
        assert jb.verify(form) == jb.results.Verdict(True, "", FIELDS["xi"], 3, 10**6, 0.01)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"xi": lambda xi: xi * 0.999}, "radius"),
        ({"delta": 0.0099}, "radius"),
        ({"delta": 1e-4}, "risk"),
        ({"w": [5, 3, 0, 2.001]}, "radius"),
        ({"w": [5, 3, 1e-7, 2]}, "risk"),
        ({"n": 10**6 + 2000}, "risk"),
        ({"beta": lambda beta: beta + 0.001}, "radius"),
        ({"shares": at_first(lambda row: [1.001 * x for x in row])}, "shares: their sum"),
        ({"shares": at_first(lambda row: [0.5, 0.5, 5e-324, 0])}, "shares: their sum"),
        ({"shares": at_first(lambda row: [1.5, -0.5, 0, 0])}, "shares: one is negative"),
        ({"shares": at_first(lambda row: [0] * 4)}, "cells"),
        ({"anchors": at_first(lambda row: [-row[0], *row[1:]])}, "anchors"),
        ({"anchors": at_first(lambda row: [1e300] * 4)}, "cells: L is too near 0"),
        ({"lam": 0}, "lambda"),
        ({"lam": lambda lam: -lam}, "lambda"),
        ({"lo": at_first(lambda lo: -1)}, "box: it is not within"),
        ({"hi": at_first(lambda hi: 10**6 + 1)}, "box: it is not within"),
        ({"hi": at_first(lambda hi: 499_998)}, "box: it is on the wrong side"),
        ({"lo": at_first(lambda lo: 500_002)}, "box: it is on the wrong side"),
        ({"xi": -1}, "claim"),
        ({"delta": 0}, "claim"),
        ({"n": 0}, "claim"),
        ({"w": [5, 3, -1, 3]}, "claim"),
        ({"w": [0] * 4}, "claim"),
        ({"kind": "trivial"}, "trivial"),
    ],
)
def test_a_changed_certificate_names_the_check_that_fails(changes, reason):
    verdict = jb.verify(changed(**changes))
    assert not verdict
    assert verdict.reason.startswith(reason)


def test_a_box_on_the_wrong_side_of_its_mean_cannot_prove_a_radius_of_0():
    """With each side charged only its halfspace bound, this cover "proves" t = −80."""
    cover = [0, 0], [25, 25], [[50]] * 2, [[1]] * 2, 1, 2
    assert "wrong side" in jb.verify(by_hand([1, 1], 100, 0.05, 0.0, *cover)).reason


def assert_proved_to_a_hair(certificate):
    exact = float(oracles.certified_xi(certificate))
    assert jb.verify(dataclasses.replace(certificate, xi=exact * (1 + 1e-9)))
    assert not jb.verify(dataclasses.replace(certificate, xi=exact * (1 - 1e-13)))


def test_an_anchor_at_zero_covers_only_the_count_zero():
    """Lent to the counts beyond 0, its share would hide the hole between it and the next."""
    w, n, delta = [1, 59], 60, 0.05
    anchors, shares = [[0, 30], [59, 59]], [[0.999, 0.001], [0.5, 0.5]]
    assert_proved_to_a_hair(by_hand(w, n, delta, 0, [0, 0], [n, n], anchors, shares, 0.01, 0))

    # Anchors at 0 alone make L(0) = e^μ, which looks like plenty until the count is 1.
    only = by_hand(w, n, delta, 1e-3, [0, 0], [n, n], [[0], [59]], [[1], [1]], 0.01, 0)
    assert jb.verify(only).reason.startswith("cells")


def test_the_maximum_is_that_over_every_count():
    rng = np.random.default_rng(0)
    for _ in range(12):
        k, n = rng.integers(2, 4), int(rng.integers(1, 300))
        anchors = rng.uniform(0, n, (k, 3)) * [rng.integers(2), 1, 1]
        shares = 0.999 * rng.dirichlet(np.ones(3), k)
        cover = [0] * k, [n] * k, anchors, shares, rng.uniform(0.01, 2), rng.normal() / 10
        assert_proved_to_a_hair(by_hand(rng.random(k), n, rng.random(), 0, *cover))


def test_a_spike_among_many_counts_is_found():
    """Two far anchors leave a peak a few counts wide, in a box of 1e9."""
    n, anchors = 10**9, [2e8, 9.5e8]

    def argument(x):
        terms = (mp.exp(-oracles.phi(x, c)) / 2 for c in anchors)
        return (mp.mpf(0.5) - 1) * oracles.phi(x, n / 2) - mp.log(sum(terms))

    crossing = int((anchors[1] - anchors[0]) / math.log(anchors[1] / anchors[0]))
    exact = (
        float(2 * max(map(argument, range(crossing - 20, crossing + 20))) + mp.log(20)) / 0.5 / n
    )
    cover = [n // 4] * 2, [3 * n // 4] * 2, [anchors] * 2, [[0.5, 0.5]] * 2, 0.5, 0
    assert jb.verify(by_hand([1, 1], n, 0.05, exact * (1 + 1e-12), *cover))
    assert not jb.verify(by_hand([1, 1], n, 0.05, exact * (1 - 1e-12), *cover))


def test_the_risk_of_a_box_is_just_above_its_binomial_tails():
    rng = np.random.default_rng(1)
    for _ in range(40):
        n, p = round(10 ** rng.uniform(1, 15)), 10 ** rng.uniform(-13, -0.3)
        reach = rng.uniform(2.5, 7, 2) * math.sqrt(n * p)
        lo, hi = max(math.floor(n * p - reach[0]), 0), min(math.ceil(n * p + reach[1]), n - 1)
        box = [lo, n - hi], [hi, n - lo]
        exact = float(oracles.box_risk([p, 1 - p], n, *box))
        cover = *box, [[n * p], [n - n * p]], [[1], [1]], 1, 0
        assert jb.verify(by_hand([p, 1 - p], n, min(1.25 * exact, 1), 1e3, *cover))
        below = jb.verify(by_hand([p, 1 - p], n, exact * (1 - 1e-9), 1e3, *cover))
        assert below.reason.startswith("risk")


def test_the_trivial_kind_is_judged_to_the_last_bit():
    def proved(xi, w, delta=0.5):
        return bool(jb.verify(jb.Certificate(xi, 10, delta, np.array(w), None)))

    assert math.log(2) < mp.log(2)
    assert not proved(math.log(2), [1, 0, 1])
    assert proved(math.nextafter(math.log(2), 1), [1, 0, 1])
    assert proved(0, [0, 3])
    assert proved(0, [1, 1], delta=1)
    assert not proved(700, [1, 5e-324])


def test_a_thread_that_flushes_subnormals_is_refused():
    """XLA's callbacks run in one, where 2e-308 is 0 and this unproved claim would pass."""
    text, outcomes = jb.Certificate(0, 1000, 0.01, np.array([1, 2e-308]), None).to_json(), []

    def callback():
        try:
            outcomes.append(bool(jb.verify(text)))
        except RuntimeError:
            outcomes.append(False)

    jax.jit(lambda: jax.debug.callback(callback))()
    jax.effects_barrier()
    assert outcomes == [False]


def test_threads_do_not_lower_each_others_precision():
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(jb.verify, [TEXT] * 24))
    assert flint.ctx.prec == 53


@pytest.fixture
def run(capsys, tmp_path):
    def run(text, *flags):
        (tmp_path / "c.json").write_bytes(text if isinstance(text, bytes) else text.encode())
        return main(["verify", str(tmp_path / "c.json"), *flags]), *capsys.readouterr()

    return run


def test_the_command_says_what_is_proved_or_which_check_failed(run):
    status, out, _ = run("\ufeff" + json.dumps(FIELDS, indent=2).replace("\n", "\r\n"), "--json")
    assert (status, json.loads(out)["valid"], json.loads(out)["xi"]) == (0, True, FIELDS["xi"])
    status, out, _ = run(json.dumps(changed(xi=1e-6)))
    assert status == 1
    assert "NOT proved" in out
    assert jb.verify(changed(xi=float(out.split()[-1].rstrip("."))))


MALFORMED = {
    "empty": ("", "cut short"),
    "truncated": (TEXT[: len(TEXT) // 2], "cut short"),
    "binary": (b"\x89PNG\xff", "not JSON"),
    "a list": ("[1, 2]", "its format is not"),
    "newer": (json.dumps(changed(version=2, cover=None)), "format version 2"),
    "true for 1": (json.dumps(changed(version=True)), "version must be"),
    "repeated key": (TEXT.replace('"xi"', '"xi": 1e-9, "xi"'), "'xi' twice"),
    "NaN": (json.dumps(changed(xi=math.nan)), "NaN is not"),
    "underflow": (TEXT.replace("0.0, 2.0]", "1e-400, 2.0]"), "below float64's least"),
    "subnormals": (json.dumps(changed(w=[3e-323, 2e-323, 0, 0])), "largest weight"),
    "many lists": ("[" + "{}," * 2**18 + "{}]", "lists and objects"),
    "overflow": (json.dumps(changed(lam=10**400)), "lam must be"),
    "text": (json.dumps(changed(w=["5", 3, 0, 2])), "w must be"),
    "fraction of a count": (json.dumps(changed(lo=at_first(lambda lo: lo + 0.5))), "lo must be"),
    "ragged": (json.dumps(changed(anchors=at_first(lambda row: row[1:]))), "equally long"),
    "no cells": (json.dumps(changed(anchors=[[]] * 4, shares=[[]] * 4)), "anchors must be"),
    "no cover": (json.dumps(changed(cover=None)), "cover must be"),
    "huge N": (json.dumps(changed(n=10**16)), "past the limits"),
    "many symbols": (json.dumps(changed(w=[1] * 100_001)), "100000 symbols"),
    "many cells": (
        json.dumps(changed(anchors=[[1] * 129] * 4, shares=[[0] * 129] * 4)),
        "128 cells",
    ),
    "many values": ("[" + "0," * 2**23 + "0]", "8388608 values"),
    "deep": ('{"a": "]]\\"]", "b": ' + "[" * 10**5, "16 levels"),
}


@pytest.mark.parametrize("name", MALFORMED)
def test_a_malformed_file_is_refused_in_one_line(run, name):
    text, cause = MALFORMED[name]
    status, out, err = run(text, "--json")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_huge_or_missing_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(2**28 + 1)
    for name, cause in (("huge.json", "256 MiB"), ("none.json", "No such file")):
        with pytest.raises(ValueError, match=cause):
            jb.verify(tmp_path / name)


def test_the_command_loads_neither_jax_nor_the_tuner():
    line = [sys.executable, "-X", "importtime", "-m", "jaxbound", "verify", "-"]
    done = subprocess.run(line, input=TEXT, capture_output=True, text=True, check=True)
    loaded = {entry.rpartition("|")[2].strip() for entry in done.stderr.splitlines()}
    assert "jaxbound._certificates.checking" in loaded
    assert not loaded & {
        "jax",
        "optax",
        "jaxbound.cover",
        "jaxbound._radius.tuning.box",
        "jaxbound._radius.tuning.tune",
    }
