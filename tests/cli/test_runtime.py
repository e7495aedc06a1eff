"""What a command does about a GPU's memory."""

import os
from unittest import mock

import pytest
from jaxlib import xla_client

import jaxbound as jb
from jaxbound.cli import main

LINE = ["tail", "1,1", "-n", "10", "--xi", "0.1"]


@pytest.mark.parametrize(
    ("given", "preallocates"),
    [
        ({}, False),
        ({"XLA_PYTHON_CLIENT_PREALLOCATE": "true"}, True),
        ({"XLA_CLIENT_MEM_FRACTION": ".3"}, None),
        ({"XLA_PYTHON_CLIENT_MEM_FRACTION": ".3"}, None),
    ],
)
def test_only_a_command_turns_preallocation_off_and_only_by_default(given, preallocates):
    others = {name: value for name, value in os.environ.items() if "CLIENT_" not in name}
    with mock.patch.dict(os.environ, others | given, clear=True):
        jb.tail([1, 1], 10, 0.1)
        assert os.environ == others | given
        assert main(LINE) == 0
        assert xla_client.generate_pjrt_gpu_plugin_options().get("preallocate") is preallocates
