"""Run the command line in this process."""

import contextlib
import io
import json
from typing import NamedTuple

import pytest

from jaxbound.cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


def run(*parts):
    """Text is split at its spaces, and a list is taken word for word. Notes go to `caplog`."""
    words = [word for p in parts for word in (p if isinstance(p, list) else str(p).split())]
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n") for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main(words)
    return Done(status, *(each.detach().getvalue().decode() for each in (out, err)))
