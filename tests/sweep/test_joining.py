"""What the command asks of `jax.distributed` under each launcher. Nothing is really joined."""

import importlib.machinery
import os
import sys
import types
from unittest import mock

import jax
import pytest

from jaxbound._sweep import joining
from jaxbound._sweep.cluster import Cluster
from jaxbound.cli import main

OPEN_MPI_5 = {
    f"OMPI_COMM_WORLD_{k}": v for k, v in (("SIZE", "8"), ("RANK", "5"), ("LOCAL_RANK", "1"))
}
OPEN_MPI_4 = OPEN_MPI_5 | {"OMPI_MCA_orte_hnp_uri": "1531576320.0;tcp://127.0.0.1:34911"}
SLURM = {"SLURM_NTASKS": "8", "SLURM_PROCID": "5", "SLURM_LOCALID": "1"}
FROM_JAX = {"num_processes": None, "process_id": None}
BY_RANK = {"num_processes": 8, "process_id": 5, "cluster_detection_method": "deactivate"}


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    def run(flags, environment=()):
        line = f"sweep --pmf benford -n 10 --delta 0.1 --method sanov {flags} --out".split()
        with mock.patch.dict(os.environ, environment):
            return main([*line, str(tmp_path / "o")]), capsys.readouterr().err

    for name in [*OPEN_MPI_4, *SLURM, "JAX_COORDINATOR_ADDRESS", "JAX_LOCAL_DEVICE_IDS"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    monkeypatch.setattr(Cluster, "loopback", None)
    monkeypatch.setattr(
        jax.distributed, "initialize", mock.create_autospec(jax.distributed.initialize)
    )
    monkeypatch.setattr(joining, "Loopback", mock.Mock(return_value=None))
    return run


@pytest.mark.parametrize(
    ("flags", "environment", "address", "options"),
    [
        ("", {}, None, FROM_JAX),
        ("", OPEN_MPI_4, None, FROM_JAX),
        ("--coordinator a:1", {}, "a:1", FROM_JAX),
        ("--coordinator a:1", OPEN_MPI_5, "a:1", BY_RANK | {"local_device_ids": 1}),
        ("--coordinator a:1", OPEN_MPI_5 | {"JAX_LOCAL_DEVICE_IDS": "0"}, "a:1", BY_RANK),
        (
            "",
            OPEN_MPI_5 | {"JAX_COORDINATOR_ADDRESS": "a:1"},
            "a:1",
            BY_RANK | {"local_device_ids": 1},
        ),
        ("--coordinator a:1 --processes 8 --process-id 5", OPEN_MPI_5, "a:1", BY_RANK),
    ],
)
def test_each_launcher(run, flags, environment, address, options):
    assert run(f"--distributed {flags}", environment)[0] == 0
    jax.distributed.initialize.assert_called_once_with(address, **options)
    joining.Loopback.assert_not_called()


def test_open_mpi_5_finds_the_coordinator_through_mpi4py(run, monkeypatch):
    spec = importlib.machinery.ModuleSpec("mpi4py", None)
    monkeypatch.setitem(sys.modules, "mpi4py", types.SimpleNamespace(__spec__=spec))
    assert run("--distributed", OPEN_MPI_5)[0] == 0
    options = FROM_JAX | {"cluster_detection_method": "mpi4py"}
    jax.distributed.initialize.assert_called_once_with(None, **options)


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "127.0.1.1", "[::1]"])
@pytest.mark.parametrize(
    ("flags", "environment", "gpus"),
    [
        ("--processes 8 --process-id 5", {}, None),
        ("--processes 8 --process-id 5", {"JAX_LOCAL_DEVICE_IDS": "2,3"}, "2,3"),
        ("--distributed", OPEN_MPI_4, "1"),
        ("--distributed", OPEN_MPI_5 | {"JAX_LOCAL_DEVICE_IDS": "0"}, "0"),
        ("--distributed", SLURM | {"SLURM_LOCALID": "0"}, "0"),
    ],
)
def test_one_host_uses_its_loopback_address_alone(run, monkeypatch, host, flags, environment, gpus):
    settings = {}
    monkeypatch.setattr(jax.config, "update", settings.__setitem__)
    assert run(f"--coordinator {host}:1 {flags}", environment)[0] == 0
    joining.Loopback.assert_called_once_with(host.strip("[]"), 1, 8, 5)
    jax.distributed.initialize.assert_not_called()
    assert settings.get("jax_cuda_visible_devices") == gpus


@pytest.mark.parametrize(
    ("flags", "environment", "cause"),
    [
        ("--distributed", OPEN_MPI_5, "add --coordinator HOST:PORT, or pip install mpi4py"),
        ("--distributed --coordinator a:1", {"OMPI_COMM_WORLD_SIZE": "2"}, "OMPI_COMM_WORLD_RANK"),
        ("--distributed --coordinator a", {}, "HOST:PORT"),
        ("--distributed --coordinator a:1 --processes 2", {}, "go together"),
        ("--coordinator a:1", {}, "go together"),
        ("--coordinator a:1 --processes 2 --process-id 2", {}, "from 0"),
        ("--distributed", {}, "no launcher was found"),
        ("--distributed --coordinator localhost:1", {}, "no launcher was found"),
    ],
)
def test_a_refusal_names_its_remedy(run, flags, environment, cause):
    jax.distributed.initialize.side_effect = ValueError("coordinator_address should be defined.")
    status, error = run(flags, environment)
    assert (status, error.count("\n")) == (2, 1)
    assert cause in error


def test_a_failed_exchange_is_a_lost_process(run, monkeypatch):
    devices = jax.local_devices()
    monkeypatch.setattr(jax, "process_count", lambda: 2)
    monkeypatch.setattr(Cluster, "_mesh", jax.sharding.Mesh(devices[:1], ("processes",)))
    failure = mock.Mock(side_effect=jax.errors.JaxRuntimeError("Connection closed by peer"))
    monkeypatch.setattr(jax, "make_array_from_process_local_data", failure)
    status, error = run("--coordinator a:1 --processes 2 --process-id 0")
    assert (status, "lost another process" in error) == (4, True)
