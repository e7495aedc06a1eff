"""The kernels lower for the accelerators, which needs none of them."""

import jax
import numpy as np
import pytest

from jaxbound._core.spectra.moments import coefficients
from jaxbound._core.spectra.sizes import Sizes
from jaxbound._execution.rows import Rows
from jaxbound._radius.tuning import stages
from jaxbound._radius.tuning.cover import float32
from jaxbound._testing.fourier import batch

pytestmark = pytest.mark.slow

ROWS = Rows.of(np.ones((4096, 10)), n=np.array(1000.0), delta=np.array(0.01))[1]
KERNELS = {
    "cover": (lambda row: stages._cover(row, 8, 16, None), "stablehlo.while"),
    "sharp": (
        lambda row: stages._sharp((row, 1.0), Sizes.of(10, "gpu")._replace(narrows=True), "kl"),
        "stablehlo.fft",
    ),
    "tests": (
        lambda row: batch.kernel(
            (row.w, row.w, row.n, row.delta), 1, "kl", batch._sizes(10, "gpu")
        ),
        "stablehlo.fft",
    ),
}


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_lowers_with_no_call_to_the_host(name, platform):
    kernel, operation = KERNELS[name]
    exported = jax.export.export(jax.jit(jax.vmap(kernel)), platforms=[platform])(ROWS)
    assert exported.platforms == (platform,)
    assert operation in exported.mlir_module()
    assert "callback" not in exported.mlir_module()


def test_the_search_that_a_tpu_runs_has_no_float64():
    narrow = jax.eval_shape(jax.vmap(stages._describe), ROWS)[1]
    with jax.enable_x64(False):
        explore = jax.jit(jax.vmap(lambda row: float32.explore(row, 8, 16)))
        module = jax.export.export(explore, platforms=["tpu"])(narrow).mlir_module()
    assert "xf32" in module
    assert "xf64" not in module


def test_nor_have_its_ffts():
    table = (np.zeros((4, 10, 128), kind) for kind in (np.float32, np.int32))
    counts = np.ones((2, 4), np.int32)
    with jax.enable_x64(False):
        transform = jax.jit(jax.vmap(lambda *row: coefficients(Sizes.of(10, "tpu"), *row)))
        module = jax.export.export(transform, platforms=["tpu"])(*table, *counts).mlir_module()
    assert "complex<f32>" in module
    assert "f64" not in module
