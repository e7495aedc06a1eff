"""The lock on a sweep's folder, with flock and on a file system that has none."""

import errno
from unittest import mock

import pytest

import jaxbound as jb

fcntl = pytest.importorskip("fcntl")

SWEEP = ("benford", [10, 100], 0.01, "sanov")


def refuse_flock(monkeypatch, code):
    monkeypatch.setattr(fcntl, "flock", mock.Mock(side_effect=OSError(code, "refused")))


@pytest.mark.filterwarnings("ignore:flock")
@pytest.mark.parametrize("has_flock", [True, False])
def test_a_second_run_is_kept_out_until_the_first_ends(tmp_path, monkeypatch, has_flock):
    if not has_flock:
        refuse_flock(monkeypatch, errno.ENOSYS)
    with pytest.raises(ValueError, match=r"another run.*delete .jaxbound.lock"):
        jb.sweep(*SWEEP, out=tmp_path, progress=lambda *_: jb.sweep(*SWEEP, out=tmp_path))
    assert jb.sweep(*SWEEP, out=tmp_path).equals(jb.io.load_sweep(tmp_path))


def test_any_other_failure_to_lock_is_an_error(tmp_path, monkeypatch):
    refuse_flock(monkeypatch, errno.EIO)
    with pytest.raises(ValueError, match=r"cannot use .*: refused"):
        jb.sweep(*SWEEP, out=tmp_path)
