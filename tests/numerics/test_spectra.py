"""The moments' error bound against direct convolution, and the checks on a device."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxbound._core.numerics import margins
from jaxbound._core.numerics.rotation import rotation
from jaxbound._core.spectra import accuracy
from jaxbound._core.spectra.moments import Request, moments
from jaxbound._core.spectra.sizes import Sizes
from jaxbound._execution import hardware, placing

LENGTH, MOST, FREQUENCIES = 64, 7, 512
SIZES = Sizes((LENGTH,), 16, 3, 2**13, narrows=True)
CPU = jax.local_devices(backend="cpu")[0]


def leaf(given, number, places):
    logs, turns = given
    return logs[number], turns[number], jnp.ones(1)


@functools.cache
def kernel(sizes):
    def one(given, leaves, is_narrow):
        request = Request(leaves, jnp.asarray(FREQUENCIES), jnp.asarray(LENGTH), is_narrow)
        return moments(leaf, given, request, MOST, 1, sizes)

    return jax.jit(jax.vmap(one, (0, 0, None)))


def bells():
    rng, places = np.random.default_rng(0), (np.arange(LENGTH) + 32) % LENGTH - 32
    logs = -((places / 10 ** rng.uniform(-0.5, 1.3, (MOST, MOST, 1))) ** 2)
    return logs, rng.uniform(-5, 5, logs.shape)


def convolved(logs, turns):
    """Sum over the places directly, with no FFT."""
    shifts = (np.arange(LENGTH)[:, None] - np.arange(LENGTH)) % LENGTH
    total = np.eye(1, LENGTH).repeat(FREQUENCIES, axis=0)
    for log, turn in zip(logs, turns, strict=True):
        # The first 32 bits of a turn have exact multiples.
        head, j = np.round(turn * 2**32) / 2**32, np.arange(FREQUENCIES)[:, None]
        entries = np.exp(log + 2j * np.pi * (j * head % 1 + j * (turn - head)))
        total = np.einsum("jab,jb->ja", total[:, shifts], entries)
    return total[:, 0]


@pytest.mark.parametrize(("is_narrow", "most"), [(False, 1e-12), (True, 1e-4)])
def test_each_moment_is_within_its_error_which_is_small(is_narrow, most):
    (logs, turns), leaves = bells(), np.arange(1, MOST + 1)
    found = kernel(SIZES)((logs, turns), leaves, is_narrow)
    assert found.sums[:, 0].tolist() == leaves.tolist()
    for row, count in enumerate(leaves):
        exact = convolved(logs[row, :count], turns[row, :count]) / np.exp(found.log_scale[row])
        # The caller answers for the rounding of j·turns in float64.
        by_phase = 4 * FREQUENCIES * count * margins.ROUNDOFF * abs(exact[0])
        assert np.abs(np.asarray(found.values[row]) - exact).max() <= found.error[row] + by_phase
        assert found.error[row] < most


def test_another_device_gives_the_same_moments():
    elsewhere = SIZES._replace(elsewhere=placing._on_device(CPU, SIZES))
    given = bells(), np.arange(1, MOST + 1), True
    here, there = kernel(SIZES)(*given), kernel(elsewhere)(*given)
    assert np.all(np.abs(np.asarray(here.values - there.values)).max(axis=1) <= 2 * here.error)
    assert "callback" in kernel(elsewhere).lower(*given).as_text()


def test_a_narrow_rotation_is_within_its_margin():
    turns = np.random.default_rng(0).uniform(-0.5, 0.5, 10**6).astype(np.float32)
    error = np.abs(np.asarray(rotation(turns)) - np.exp(2j * np.pi * turns.astype(float)))
    assert error.max() < margins.NARROW_ROTATION_ERROR / 3


@pytest.mark.parametrize("is_narrow", [False, True])
def test_this_device_has_accurate_ffts_and_a_worse_one_is_found_out(is_narrow, monkeypatch, caplog):
    check, device = accuracy.has_accurate_ffts.__wrapped__, jax.devices()[0]
    assert check(device, (64, 2048), is_narrow)
    on, error = accuracy._on, 1e-5 if is_narrow else 1e-13
    monkeypatch.setattr(accuracy, "_on", lambda *given: [(1 + error) * a for a in on(*given)])
    assert not check(device, (64, 2048), is_narrow)
    assert "too inexact" in caplog.text


def test_and_so_are_its_functions(monkeypatch):
    check, on = accuracy.has_accurate_functions.__wrapped__, accuracy._on
    assert check(jax.devices()[0])
    monkeypatch.setattr(accuracy, "_on", lambda *given: [(1 + 1e-11) * a for a in on(*given)])
    assert not check(jax.devices()[0])


def test_an_inexact_device_is_not_used(monkeypatch):
    batch, sizes_on = hardware.Hardware.of([CPU], None, 1000), functools.partial(Sizes.of, 10)
    monkeypatch.setattr(placing, "has_accurate_ffts", lambda *given: True)
    assert placing.placed(batch, sizes_on).narrows
    monkeypatch.setattr(placing, "has_accurate_ffts", lambda *given: False)
    assert not placing.placed(batch, sizes_on).narrows
    monkeypatch.setattr(hardware, "has_accurate_functions", lambda device: False)
    assert hardware._trusted([type("Card", (), {"platform": "gpu"})()])[0] == CPU
