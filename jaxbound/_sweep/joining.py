"""Start `jax.distributed` for the command, and mend what it leaves out."""

import importlib.util
import ipaddress
import os
from typing import Any

import jax
import jax.extend.backend

from jaxbound._core.errors import InputError
from jaxbound._sweep.cluster import Cluster

_BY_HAND = "give --coordinator HOST:PORT, --processes and --process-id"


def join(coordinator: str | None, processes: int | None, process_id: int | None) -> Cluster:
    """What is None comes from the launcher. Nothing may have been computed yet."""
    coordinator = coordinator or os.environ.get("JAX_COORDINATOR_ADDRESS")
    options: dict[str, Any] = {"num_processes": processes, "process_id": process_id}
    if processes is not None:
        options["cluster_detection_method"] = "deactivate"
    elif "OMPI_COMM_WORLD_SIZE" in os.environ and "OMPI_MCA_orte_hnp_uri" not in os.environ:
        options |= _from_open_mpi_5(coordinator)
    if loopback := _loopback_host(coordinator or ""):
        # JAX would listen on every interface.
        options["coordinator_bind_address"] = coordinator
    # That service would swallow SIGTERM. A sweep can be stopped at any moment anyway.
    jax.config.update("jax_enable_preemption_service", False)
    try:
        jax.distributed.initialize(coordinator, **options)
    except (ValueError, RuntimeError) as error:
        cause = str(error)
        if "be defined" in cause:
            cause = f"no launcher was found; start it with srun or mpirun, or {_BY_HAND}"
        raise InputError(f"cannot join the cluster: {cause}") from None
    if loopback:
        _exchange_on_loopback(loopback)
    return Cluster()


def _from_open_mpi_5(coordinator: str | None) -> dict[str, Any]:
    """jax 0.10 does not detect it, and later ones need mpi4py even when given the coordinator."""
    if coordinator is None:
        if not importlib.util.find_spec("mpi4py"):
            remedy = "add --coordinator HOST:PORT, or pip install mpi4py"
            raise InputError(f"Open MPI 5 does not say where process 0 is; {remedy}")
        return {"cluster_detection_method": "mpi4py"}
    names = {"num_processes": "SIZE", "process_id": "RANK"}
    if not os.environ.get("JAX_LOCAL_DEVICE_IDS"):
        names["local_device_ids"] = "LOCAL_RANK"
    try:
        found = {key: int(os.environ[f"OMPI_COMM_WORLD_{name}"]) for key, name in names.items()}
    except (KeyError, ValueError) as error:
        raise InputError(f"cannot read Open MPI's variables ({error}); {_BY_HAND}") from None
    return found | {"cluster_detection_method": "deactivate"}


def _loopback_host(address: str) -> str | None:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return host if host == "localhost" or ipaddress.ip_address(host).is_loopback else None
    except ValueError:
        return None


def _exchange_on_loopback(host: str) -> None:
    """Gloo would listen on the hostname's address, and JAX has no public setting for that."""
    from jax._src import distributed, xla_bridge
    from jax._src.lib import _jax

    def cpu_client() -> Any:
        client: Any = distributed.global_state.client
        return xla_bridge.make_cpu_client(_jax.make_gloo_tcp_collectives(client, hostname=host))

    jax.extend.backend.register_backend_factory("cpu", cpu_client, fail_quietly=False)
    # These processes are on one host, and NCCL refuses two that share a GPU.
    if "cpu" in (jax.config.values["jax_platforms"] or "cpu").split(","):
        Cluster.platform = "cpu"
