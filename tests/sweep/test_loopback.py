"""Exchanges on one host, with a thread for each process."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from jaxbound._core.errors import LostProcessError
from jaxbound._sweep import loopback
from jaxbound._sweep.loopback import Loopback

HOST = "127.0.0.1"


@pytest.fixture
def port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def test_all_get_the_bytes_of_each_until_one_is_lost(port):
    given = [b"first", b"", bytes(range(256)) * 40_000]
    with ThreadPoolExecutor(3) as pool:
        third, second, first = pool.map(lambda index: Loopback(HOST, port, 3, index), [2, 1, 0])
        assert [*pool.map(Loopback.gather, [first, second, third], given)] == [given] * 3
    second._peers[0].close()
    with pytest.raises(LostProcessError, match="run the sweep again"):
        first.gather(b"")


def test_a_process_of_another_cluster_is_refused(port):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(Loopback, HOST, port, 3, 1)
        with pytest.raises(ValueError, match="process 1 of 3"):
            Loopback(HOST, port, 2, 0)


@pytest.mark.parametrize("index", [0, 1])
def test_no_process_waits_for_ever_to_be_joined(port, monkeypatch, index):
    monkeypatch.setattr(loopback, "_JOINING_SECONDS", 0.01)
    with pytest.raises((TimeoutError, ConnectionRefusedError)):
        Loopback(HOST, port, 2, index)
