"""Ctrl-C ends the command, even while a library holds it or swallows the KeyboardInterrupt."""

import contextlib
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator

INTERRUPTED, TERMINATED = 130, 143
# The time that the command has to tidy up and leave by itself.
_GRACE_SECONDS = 1.5
_SHOW_CURSOR = b"\x1b[?25h\n"

was_pressed = False


def watch_for_ctrl_c() -> None:
    # A shell's background job is meant to ignore it.
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return
    signal.signal(signal.SIGINT, _interrupt)
    # A handler waits for the main thread to run Python, but this socket hears at once.
    heard, told = socket.socketpair()
    told.setblocking(False)
    signal.set_wakeup_fd(told.detach())
    threading.Thread(target=_end_after_grace, args=(heard,), daemon=True).start()


class Terminated(KeyboardInterrupt):
    """SIGTERM came to a command that has something to save."""


def terminate(*_: object) -> None:
    raise Terminated


@contextlib.contextmanager
def handling(number: int, handler: Callable[..., object]) -> Iterator[None]:
    # Only the main thread gets signals.
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)


@contextlib.contextmanager
def held_back() -> Iterator[None]:
    """Let Ctrl-C and SIGTERM wait for the end of a step that must not be left half done."""
    came: list[int] = []

    def note(number: int, _: object) -> None:
        came.append(number)

    with handling(signal.SIGINT, note), handling(signal.SIGTERM, note):
        yield
    for number in came:
        signal.raise_signal(number)


def _interrupt(*_: object) -> None:
    global was_pressed
    # Pressing it again must not cut the tidying short.
    if not was_pressed:
        was_pressed = True
        raise KeyboardInterrupt


def _end_after_grace(heard: socket.socket) -> None:
    while (number := heard.recv(1)) != bytes([signal.SIGINT]):
        if not number:
            return
    time.sleep(_GRACE_SECONDS)
    with contextlib.suppress(OSError):
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)
    os._exit(INTERRUPTED)
