"""Set-up for the tests and for the examples in docstrings and docs."""

import gc
import os
from pathlib import Path

import jax
import pytest

from jaxbound._core.programs.program import Program

# Its examples are those of the docstrings, which run already.
collect_ignore = ["docs/reference/python.md"]

# The tests' processes share any GPU.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
# The workers have a core each, so more threads would only wait for one another.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
jax.config.update("jax_numpy_rank_promotion", "raise")
jax.config.update("jax_numpy_dtype_promotion", "strict")
# Tracing makes millions of objects, and the collector would go over them again and again.
gc.set_threshold(100_000)

# Compiling is most of the tests' time, and these flags halve it for a test's own `jit`.
# Each has XLA's default, which jaxbound's own programs keep, and then its quick value.
QUICK_COMPILING = {
    "xla_backend_optimization_level": (3, 0),
    "xla_llvm_disable_expensive_passes": (False, True),
    "xla_cpu_use_fusion_emitters": (True, False),
    "xla_cpu_parallel_codegen_split_count": (32, 1),
}
QUICK_FLAGS = " ".join(f"--{name}={quick}".lower() for name, (_, quick) in QUICK_COMPILING.items())
# With XLA_FLAGS set, even to nothing, all is compiled as a user's program is. So it is on later
# versions of JAX, which refuse some of these flags.
if jax.__version_info__ < (0, 11):
    os.environ.setdefault("XLA_FLAGS", QUICK_FLAGS)


def pytest_collection_modifyitems(items):
    """A docstring cannot carry a mark, and these compile a stage once more."""
    for item in items:
        if item.name.endswith((".traceable.sharp_xi", ".traceable.tuned_xi")):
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


@pytest.fixture(scope="session", autouse=True)
def xla_defaults():
    """Give the compiler options that undo the quick flags.

    jaxbound's own programs get them, and the processes that tests start have no such flags.
    """
    if os.environ.get("XLA_FLAGS") != QUICK_FLAGS:
        yield {}
        return
    # XLA reads the variable once, when it first compiles.
    jax.numpy.zeros(1)
    defaults = {name: default for name, (default, _) in QUICK_COMPILING.items()}
    compile_with = Program._compile

    def as_for_a_user(program, arrays, options, name):
        return compile_with(program, arrays, defaults | options, name)

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("XLA_FLAGS")
        patch.setattr(Program, "_compile", as_for_a_user)
        yield defaults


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
