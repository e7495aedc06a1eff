"""The checker of the kind "sharp", on a stored certificate and on ones that are written here."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import jaxbound as jb
from tests.oracles.enumeration import ExactLaw

pytest.importorskip("flint")

STORED = Path(__file__).parents[1] / "stored" / "certificate-1-sharp.json"
FIELDS = json.loads(STORED.read_text())


def changed(fields=FIELDS, **changes):
    claim = {name: changes.pop(name) for name in ("xi", "delta", "n", "w") if name in changes}
    return fields | claim | {"sharp": fields["sharp"] | changes}


def test_the_stored_certificate_is_proved_with_no_jax():
    script = f"import sys, jaxbound as jb; assert jb.verify({str(STORED)!r})\n"
    subprocess.run([sys.executable, "-c", script + "assert 'jax' not in sys.modules"], check=True)
    assert jb.Certificate.from_json(STORED.read_text()).to_json() == STORED.read_text()


@pytest.mark.parametrize("name", ["certificate-1.json", STORED.name])
def test_progress_runs_to_its_total(name):
    heard = []
    assert jb.verify(STORED.with_name(name), progress=lambda *now: heard.append(now))
    assert len(heard) > 1
    assert heard[-1][0] == heard[-1][1]


@pytest.mark.parametrize(
    ("changes", "check"),
    [
        ({"xi": FIELDS["xi"] * 0.999}, "radius"),
        ({"threshold": FIELDS["sharp"]["threshold"] * 0.99}, "tail"),
        ({"delta": FIELDS["delta"] * 0.95}, "tail"),
        ({"delta": FIELDS["delta"] * 1e-4}, "risk"),
        ({"computed": 2}, "tail"),
        ({"lam": 1.1}, "lambda"),
        ({"lam": -0.4}, "plan"),
        ({"stretch": -2.0}, "plan"),
        ({"period": 0.0}, "plan"),
        ({"threshold": -1.0}, "plan"),
        ({"computed": 0}, "plan"),
        ({"length": 4}, "plan"),
        ({"length": -128}, "plan"),
        ({"length": 0}, "lump"),
        ({"lumped": [0, 0, 0, 0, 0, 0], "length": 2, "computed": 1}, "lump"),
        ({"lo": [1, *FIELDS["sharp"]["lo"][1:]]}, "lump"),
        ({"lump": [0, 5]}, "box"),
    ],
)
def test_a_broken_premise_is_named(changes, check):
    assert jb.verify(changed(**changes)).reason.startswith(f"{check}:")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"frequencies": 10**6}, "past the limits"),
        ({"length": 2**40}, "past the limits"),
        ({"length": 0, "lumped": [1, 0, 0, 0, 0, 0]}, "outcomes"),
        ({"lumped": [2, 1, 1, 1, 0, 0]}, "only 0 and 1"),
        ({"lump": [1]}, "do not fit"),
        ({"length": 128.0}, "whole"),
    ],
)
def test_a_malformed_plan_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        jb.verify(changed(**changes))


@pytest.mark.parametrize(
    ("plan", "enough"),
    [({}, 1.000001), ({"step": 0.004}, 1.004), ({"length": 16, "computed": 200}, 1.06)],
    ids=["listed", "lattice", "series"],
)
def test_each_way_proves_a_little_above_the_truth_and_nothing_below(plan, enough):
    w, n, delta = [4, 3, 2, 1], 14, 0.02
    box = {"lo": [0] * 4, "hi": [n] * 4, "lump": [0, n], "lumped": [1, 0, 0, 0]}
    box |= {"length": 0, "frequencies": 200, "period": 14.0, "lam": 0.5, "beta": 0.0}
    truth = ExactLaw(w, n).truth(delta)

    def is_proved(xi):
        claim = {"w": w, "n": n, "delta": delta, "xi": xi, "threshold": n * xi * (1 - 1e-12)}
        return jb.verify(changed(**claim, **box | plan)).valid

    assert is_proved(enough * truth)
    assert not any(is_proved(part * truth) for part in (1 - 1e-9, *np.linspace(0, 0.99, 8)))


SLOW = json.loads((Path(__file__).parent / "slow.json").read_text())
NARROW = {"lo": [1750] * 32, "hi": [2250] * 32, "lump": [1700, 2200]}
FEW = NARROW | {"computed": 8}


@pytest.mark.parametrize(
    "changes",
    [{}, {"computed": 1}, {"delta": 1e-300}, NARROW, FEW | {"lam": 1e4}, FEW | {"beta": -50.0}],
)
def test_a_series_that_would_take_hours_is_refused_before_it_starts(changes):
    def stop(done, total):
        raise AssertionError("the series was begun")

    with pytest.raises(ValueError, match="times the work limit"):
        jb.verify(changed(SLOW, **changes), progress=stop)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("k", "n", "delta"), [(2000, 4 * 10**6, 0.003), (16, 31_755, 0.99), (16, 6049, 1e-255)]
)
def test_the_tuners_heaviest_plans_are_within_the_work_limit(k, n, delta):
    def stop(done, total):
        raise StopIteration

    w = np.random.default_rng(0).gamma(30, size=k)
    certificate = jb.tune(w / w.sum(), n, delta, stages="sharp").certificate
    assert certificate.sharp.length
    with pytest.raises(StopIteration):
        jb.verify(certificate, progress=stop)
