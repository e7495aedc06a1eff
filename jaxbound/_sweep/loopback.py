"""Exchanges between the processes of one host, through process 0.

JAX's own exchanges would listen on the hostname's address, which others can reach.
"""

import socket
import struct
import time

from jaxbound._core.errors import LostProcessError

_JOINING_SECONDS, _RETRY_SECONDS = 300, 0.05
# A process first says how many there are and which it is. Then each message follows its length.
_GREETING, _LENGTH = struct.Struct("!II"), struct.Struct("!Q")


class Loopback:
    """Process 0 listens at the address until the others have connected, and no longer."""

    def __init__(self, host: str, port: int, size: int, index: int) -> None:
        self.size, self.index = size, index
        if index == 0:
            self._peers = _accepted(host, port, size)
        else:
            self._peers = [_connected(host, port)]
            self._peers[0].sendall(_GREETING.pack(size, index))

    def gather(self, data: bytes) -> list[bytes]:
        """Give every process the bytes of each."""
        try:
            if self.index > 0:
                _send(self._peers[0], [data])
                return [_receive(self._peers[0]) for _ in range(self.size)]
            everyone = [data, *map(_receive, self._peers)]
            for peer in self._peers:
                _send(peer, everyone)
            return everyone
        except OSError as error:
            message = f"lost another process, so run the sweep again: {error}"
            raise LostProcessError(message) from None


def _accepted(host: str, port: int, size: int) -> list[socket.socket]:
    family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    peers: dict[int, socket.socket] = {}
    with socket.create_server(address, family=family) as server:
        server.settimeout(_JOINING_SECONDS)
        while len(peers) < size - 1:
            peer, _ = server.accept()
            peer.settimeout(_JOINING_SECONDS)
            its_size, index = _GREETING.unpack(_read(peer, _GREETING.size))
            if its_size != size or index in peers or not 0 < index < size:
                raise ValueError(f"process {index} of {its_size} is not one that is awaited")
            peer.settimeout(None)
            peers[index] = peer
    return [peers[index] for index in sorted(peers)]


def _connected(host: str, port: int) -> socket.socket:
    deadline = time.monotonic() + _JOINING_SECONDS
    while True:
        try:
            peer = socket.create_connection((host, port))
            # Until process 0 listens, the system may lend its port to this very socket.
            if peer.getsockname() != peer.getpeername():
                return peer
            peer.close()
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(_RETRY_SECONDS)


def _send(peer: socket.socket, messages: list[bytes]) -> None:
    peer.sendall(b"".join(_LENGTH.pack(len(message)) + message for message in messages))


def _receive(peer: socket.socket) -> bytes:
    (length,) = _LENGTH.unpack(_read(peer, _LENGTH.size))
    return _read(peer, length)


def _read(peer: socket.socket, length: int) -> bytes:
    data = bytearray()
    while len(data) < length:
        if not (more := peer.recv(length - len(data))):
            raise ConnectionError("it has closed its connection")
        data += more
    return bytes(data)
