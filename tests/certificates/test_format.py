"""A certificate's JSON, and how its format can grow."""

import json
from pathlib import Path

import numpy as np
import pytest

import jaxbound as jb

STORED = (Path(__file__).parents[1] / "stored" / "certificate-1.json").read_text()


@pytest.mark.parametrize(("n", "kind"), [(10**15, "cover"), (1, "trivial")])
def test_a_certificate_survives_a_round_trip_bit_for_bit(n, kind):
    w = np.float32([0.6, 0.4, 1e-4])
    result = jb.tune(w, n, 1e-5, stages="cover")
    text = result.certificate.to_json()
    fields, read = json.loads(text), jb.Certificate.from_json(text)
    claim = {"version": 1, "kind": kind, "xi": result.xi, "n": n, "delta": 1e-5}
    assert fields.items() >= claim.items()
    assert read.w.tobytes() == w.astype(np.float64).tobytes()
    for stored, made in zip(read.cover or (), result.certificate.cover or (), strict=True):
        assert np.asarray(stored).tobytes() == np.asarray(made).tobytes()
    assert read.to_json() == text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "format version 2"),
        ('"lam"', '"lambda"', "has no 'lam'"),
        ('"n": 1000000', '"n": 200.5', "n must be"),
        ('"w": [', '"w": [0.1, ', "do not fit"),
        ("}}", "", "cannot read"),
    ],
)
def test_a_damaged_certificate_is_refused(old, new, message):
    with pytest.raises(ValueError, match=message):
        jb.Certificate.from_json(STORED.replace(old, new))


def test_a_later_version_is_refused():
    first = json.loads(STORED)
    with pytest.raises(ValueError, match="version 4, and this jaxbound reads 1"):
        jb.Certificate.from_json(json.dumps(first | {"version": 4}))


@pytest.mark.parametrize("version", [0, -1, True, 1.0, "1", None])
def test_a_version_is_a_whole_number_from_1(version):
    with pytest.raises(ValueError, match="version"):
        jb.Certificate.from_json(json.dumps(json.loads(STORED) | {"version": version}))
