"""Set-up for the tests and for the examples in docstrings and docs."""

import gc
import os
from pathlib import Path

import jax
import pytest

# Its examples are those of the docstrings, which run already.
collect_ignore = ["docs/reference/python.md"]

# The tests' processes share any GPU.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax.config.update("jax_numpy_rank_promotion", "raise")
jax.config.update("jax_numpy_dtype_promotion", "strict")
# Tracing makes millions of objects, and the collector would go over them again and again.
gc.set_threshold(100_000)


def pytest_collection_modifyitems(items):
    """A docstring cannot carry a mark, and this one compiles `sharp` once more."""
    for item in items:
        if item.name.endswith(".traceable.sharp_xi"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def _float64(request):
    """The manual's examples run with JAX's defaults, as a reader has them."""
    is_test = request.path.suffix != ".md"
    with jax.enable_x64(is_test), jax.numpy_dtype_promotion("strict" if is_test else "standard"):
        yield


@pytest.fixture(scope="session", autouse=True)
def _compile_once_for_all_workers(tmp_path_factory, worker_id):
    """Compiling is most of the tests' time. The folder is new for each run, unless JAX has one."""
    folder = tmp_path_factory.getbasetemp()
    shared = jax.config.jax_compilation_cache_dir or str(
        (folder if worker_id == "master" else folder.parent) / "compiled"
    )
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    jax.config.update("jax_compilation_cache_dir", shared)
    # jaxbound's own programs go there too, and none to the home folder.
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("JAX_COMPILATION_CACHE_DIR", raising=False)
        patch.setenv("XDG_CACHE_HOME", shared)
        yield


@pytest.fixture
def compilations():
    """A list that grows whenever a program is compiled, or is loaded from the cache."""
    events = []

    def listen(event, seconds, **details):
        if event.endswith("backend_compile_duration"):
            events.append(details)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield events
    jax.monitoring.unregister_event_duration_listener(listen)


@pytest.fixture(scope="session")
def data():
    """Other people's count tables, which the project does not ship."""
    folder = Path(__file__).parent.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real count tables are not here")
    return folder
