"""Sweeps in processes of their own: on several devices, on several hosts, and killed."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest

import jaxbound as jb
from jaxbound._sweep import chunking
from jaxbound.cli import main
from tests import oracles

PATIENCE = 240
COVER = ["--pmf", "dirichlet:5:100:0.5", "-n", "5,12,25", "--delta", "0.05,1e-4", "--steps", "12"]
JOIN_AND_SWEEP = """
import sys, jax, jaxbound as jb
address, index = sys.argv[1], int(sys.argv[2])
jax.distributed.initialize(
    address, 2, index, cluster_detection_method="deactivate", coordinator_bind_address=address
)
for out in (None, "shared"):
    print(jb.sweep("dirichlet:3:17", [5, 9], 0.1, "radius", out).xi.tolist())
for arguments in (("benford", 10 + index, 0.1, "sanov"), ("benford", 10, 0.1, "sanov", "shared")):
    try:
        jb.sweep(*arguments)
    except ValueError as error:
        print(repr(str(error)))
"""


FOURIER_ON_THE_LAST_DEVICE = """
import jax, jaxbound as jb
from jaxbound._bracket.fourier import convolution
used, write = set(), convolution._write_leaves
def watched(buffer, *more):
    used.update(device.id for device in buffer.devices())
    return write(buffer, *more)
convolution._write_leaves = watched
rows = jb.sweep("uniform:6", 200, 0.1, ["fourier", "radius"], devices=jax.devices()[2:])
print(used, set(rows.method))
"""
KILLED_AFTER_A_CHUNK = """
import os, signal, sys
from jaxbound._sweep import chunking, tally
from jaxbound.cli import main
chunking._BATCHES_PER_CHUNK = 1
tally.Tally.add = lambda *_: os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
main(sys.argv[1:])
"""
needs_gloo = pytest.mark.skipif(sys.platform == "win32", reason="JAX has no Gloo for Windows")


@pytest.fixture
def start(tmp_path):
    children = []

    def start(*arguments, devices=1, **variables):
        environment = os.environ | variables
        environment |= {"JAX_NUM_CPU_DEVICES": str(devices), "JAX_PLATFORMS": "cpu"}
        environment["JAX_COMPILATION_CACHE_DIR"] = jax.config.jax_compilation_cache_dir
        line = [sys.executable, *arguments]
        children.append(
            subprocess.Popen(line, cwd=tmp_path, env=environment, stdout=subprocess.PIPE)
        )
        return children[-1]

    yield start
    for child in children:
        child.kill()
        child.wait()


def command(*more, method="cover"):
    return "-m", "jaxbound", "sweep", *COVER, "--method", method, "--json", *more


def output(child):
    out = child.communicate(timeout=PATIENCE)[0].decode()
    assert child.returncode == 0
    return out


def free_address(host="127.0.0.1"):
    with socket.socket() as probe:
        probe.bind((host, 0))
        return f"{host}:{probe.getsockname()[1]}"


def wait_for(look, child):
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert child.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def listening_hosts(child):
    """Read from Linux's tables the IPv4 address of each socket that it listens on."""
    process, hosts = Path(f"/proc/{child.pid}"), []
    # A file may be closed between the listing and the reading, which `realpath` allows.
    sockets = {Path(os.path.realpath(link)).name for link in (process / "fd").iterdir()}
    for table in process.glob("net/tcp*"):
        for fields in map(str.split, table.read_text().splitlines()):
            if fields[3] == "0A" and f"socket:[{fields[9]}]" in sockets:
                last_word = int(fields[1].partition(":")[0][-8:], 16)
                hosts.append(socket.inet_ntoa(last_word.to_bytes(4, sys.byteorder)))
    return hosts


@pytest.fixture(scope="module")
def batch():
    with jax.default_device("cpu"):
        return jb.sweep("dirichlet:5:100:0.5", [5, 12, 25], [0.05, 1e-4], "cover", steps=12)


def assert_agrees_and_is_valid(folder, batch):
    rows = pd.read_csv(folder / "results.csv")
    assert rows[["pmf", "n", "delta"]].equals(batch[["pmf", "n", "delta"]])
    assert np.allclose(rows.xi, batch.xi, rtol=1e-3, atol=0)
    for row in rows[::11].itertuples():
        w = list(jb.io.load_pmf(row.pmf).values())
        assert oracles.exact_tail(w, row.n, row.xi) <= row.delta


@pytest.mark.slow
def test_four_devices(start, tmp_path, batch):
    summary = json.loads(output(start(*command("--out", "o"), devices=4)))
    assert summary["devices"] == "4 x cpu"
    assert_agrees_and_is_valid(tmp_path / "o", batch)


@pytest.mark.exhaustive
def test_sharp_runs_on_four_devices_and_resumes(start, tmp_path):
    line = command("--out", "o", "--batch-rows", "8", method="sharp")
    assert json.loads(output(start(*line, devices=4)))["devices"] == "4 x cpu"
    first = jb.io.load_sweep(tmp_path / "o")
    min((tmp_path / "o" / "chunks").iterdir()).unlink()
    assert 0 < json.loads(output(start(*line, devices=4)))["resumed"] < len(first)
    assert jb.io.load_sweep(tmp_path / "o").equals(first)
    for row in first[::47].itertuples():
        truth = oracles.truth(list(jb.io.load_pmf(row.pmf).values()), row.n, row.delta)
        assert truth <= row.xi <= 1.05 * truth + 1e-3


def test_fourier_rows_keep_to_the_devices_given(start):
    assert output(start("-c", FOURIER_ON_THE_LAST_DEVICE, devices=3)).strip() == "{2} {'fourier'}"


@pytest.mark.slow
def test_two_processes_need_no_shared_folder(start, tmp_path, batch):
    cluster = "--coordinator", free_address(), "--processes", "2", "--process-id"
    children = [start(*command("--out", f"o{i}", *cluster, str(i))) for i in range(2)]
    first, second = map(output, children)
    assert (json.loads(first)["processes"], second) == (2, "")
    assert not (tmp_path / "o1").exists()
    assert_agrees_and_is_valid(tmp_path / "o0", batch)


def test_two_unequal_processes_fill_the_gaps_of_a_folder_and_write_parquet(start, tmp_path):
    pytest.importorskip("pyarrow")
    whole = jb.sweep("dirichlet:3:100", "10:1e6:1000", 0.1, "sanov", tmp_path / "o0")
    for lost in sorted(tmp_path.glob("o0/chunks/*"))[1:4]:
        lost.unlink()
    line = "-m jaxbound sweep --pmf dirichlet:3:100 -n 10:1e6:1000 --delta 0.1 --method sanov"
    line += f" --json --format parquet --coordinator {free_address()} --processes 2"
    children = [
        start(*f"{line} --process-id {i} --out o{i}".split(), devices=1 + 2 * i) for i in range(2)
    ]
    first, _ = map(output, children)
    summary = json.loads(first)
    assert summary["devices"] == "1 x cpu or 3 x cpu"
    assert (summary["resumed"], summary["statuses"]) == (100_000 - 3 * 2**14, {"ok": 100_000})
    assert pd.read_parquet(tmp_path / "o0/results.parquet").xi.equals(whole.xi)
    pd.testing.assert_frame_equal(jb.io.load_sweep(tmp_path / "o0"), whole)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc, and a second loopback address")
@pytest.mark.slow
def test_open_mpi_s_processes_listen_on_loopback_alone_and_miss_one_that_dies(start, tmp_path):
    # No hostname has this address.
    line = "-m jaxbound sweep --pmf dirichlet:3:1e8 -n 10 --delta 0.1 --method sanov --out o"
    line += f" --distributed --coordinator {free_address('127.0.0.77')}"
    ranks = ({"SIZE": "2", "RANK": rank, "LOCAL_RANK": rank} for rank in "01")
    variables = ({f"OMPI_COMM_WORLD_{name}": each[name] for name in each} for each in ranks)
    first = start(*line.split(), **next(variables))
    assert wait_for(lambda: listening_hosts(first), first) == ["127.0.0.77"]
    second = start(*line.split(), **next(variables))
    wait_for(lambda: list(tmp_path.glob("o/chunks/*.npz")), first)
    assert listening_hosts(first) == listening_hosts(second) == []
    second.kill()
    assert first.wait(PATIENCE) == 4


@needs_gloo
@pytest.mark.slow
def test_in_python_every_process_gets_the_rows_or_the_error(start):
    address = free_address()
    children = [start("-c", JOIN_AND_SWEEP, address, str(i), devices=2 - i) for i in range(2)]
    alone = str(jb.sweep("dirichlet:3:17", [5, 9], 0.1, "radius").xi.tolist())
    for text in map(output, children):
        kept, stored, differing, refused = text.splitlines()[-4:]
        assert kept == stored == alone
        assert "was given another sweep" in differing
        assert "holds another sweep" in refused


def test_a_killed_run_resumes_with_the_same_rows(start, tmp_path, batch, monkeypatch, capsys):
    line = command("--out", str(tmp_path / "o"))[2:]
    assert start("-c", KILLED_AFTER_A_CHUNK, *line).wait(PATIENCE) != 0
    assert not (tmp_path / "o/results.csv").exists()
    stored = {path: path.read_bytes() for path in tmp_path.glob("o/chunks/*.npz")}
    (tmp_path / "o/chunks/.jaxbound-1.part").write_bytes(b"half a chunk")

    monkeypatch.setattr(chunking, "_BATCHES_PER_CHUNK", 1)
    with jax.default_device("cpu"):
        assert main(line) == 0
    summary = json.loads(capsys.readouterr().out)
    assert 0 < summary["resumed"] < summary["rows"]
    assert stored == {path: path.read_bytes() for path in stored}
    assert not list(tmp_path.glob("o/**/*.part"))
    pd.testing.assert_frame_equal(jb.io.load_sweep(tmp_path / "o"), batch, check_exact=True)
    assert len(pd.read_csv(tmp_path / "o/results.csv")) == len(batch)
