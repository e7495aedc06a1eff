"""Join the command's processes: by `jax.distributed`, or on one host by a loopback address."""

import importlib.util
import ipaddress
import os
from typing import Any

import jax

from jaxbound._core.errors import InputError
from jaxbound._sweep.cluster import Cluster
from jaxbound._sweep.loopback import Loopback

_BY_HAND = "give --coordinator HOST:PORT, --processes and --process-id"
_NO_LAUNCHER = f"no launcher was found; start it with srun or mpirun, or {_BY_HAND}"
# Where a launcher puts the number of processes, this one's id, and its id on its own host.
_OPEN_MPI = ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK")
_SLURM = ("SLURM_NTASKS", "SLURM_PROCID", "SLURM_LOCALID")


def join(coordinator: str | None, processes: int | None, process_id: int | None) -> Cluster:
    """What is None comes from the launcher. Nothing may have been computed yet."""
    coordinator = coordinator or os.environ.get("JAX_COORDINATOR_ADDRESS")
    options: dict[str, Any] = {"num_processes": processes, "process_id": process_id}
    try:
        if coordinator and _is_loopback(coordinator):
            _join_on_loopback(coordinator, _from_launcher() if processes is None else options)
        else:
            _join_by_jax(coordinator, options)
    except (ValueError, RuntimeError, OSError) as error:
        cause = _NO_LAUNCHER if "be defined" in str(error) else error
        raise InputError(f"cannot join the cluster: {cause}") from None
    return Cluster()


def _join_by_jax(coordinator: str | None, options: dict[str, Any]) -> None:
    # jax 0.10 does not detect it, and later ones need mpi4py even when given the coordinator.
    is_open_mpi_5 = _OPEN_MPI[0] in os.environ and "OMPI_MCA_orte_hnp_uri" not in os.environ
    if options["num_processes"] is not None:
        options["cluster_detection_method"] = "deactivate"
    elif is_open_mpi_5 and coordinator:
        options = _from_launcher() | {"cluster_detection_method": "deactivate"}
    elif is_open_mpi_5:
        if not importlib.util.find_spec("mpi4py"):
            remedy = "add --coordinator HOST:PORT, or pip install mpi4py"
            raise ValueError(f"Open MPI 5 does not say where process 0 is; {remedy}")
        options["cluster_detection_method"] = "mpi4py"
    # That service would swallow SIGTERM. A sweep can be stopped at any moment anyway.
    jax.config.update("jax_enable_preemption_service", False)
    jax.distributed.initialize(coordinator, **options)


def _join_on_loopback(coordinator: str, options: dict[str, Any]) -> None:
    # Choose this process's GPUs, as `jax.distributed` would.
    if gpus := os.environ.get("JAX_LOCAL_DEVICE_IDS") or str(options.get("local_device_ids", "")):
        jax.config.update("jax_cuda_visible_devices", gpus)
        jax.config.update("jax_rocm_visible_devices", gpus)
    host, _, port = coordinator.rpartition(":")
    place = options["num_processes"], options["process_id"]
    Cluster.loopback = Loopback(host.strip("[]"), int(port), *place)


def _from_launcher() -> dict[str, Any]:
    """Read this process's place, as arguments of `jax.distributed.initialize`."""
    names = next((names for names in (_OPEN_MPI, _SLURM) if names[0] in os.environ), None)
    if names is None:
        raise ValueError(_NO_LAUNCHER)
    try:
        found = {"num_processes": int(os.environ[names[0]])}
        found["process_id"] = int(os.environ[names[1]])
        if not os.environ.get("JAX_LOCAL_DEVICE_IDS"):
            found["local_device_ids"] = int(os.environ[names[2]])
    except (KeyError, ValueError) as error:
        raise ValueError(f"cannot read the launcher's variables ({error}); {_BY_HAND}") from None
    return found


def _is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
