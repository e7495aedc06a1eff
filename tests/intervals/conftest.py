"""Set-up for the tests of the intervals."""

import pytest

from jaxbound._intervals.sums import largest


@pytest.fixture
def one_problem_at_a_time(monkeypatch):
    """A tile of many problems takes seconds to compile. The prover is the same without one."""
    monkeypatch.setattr(largest, "_MOST_ALONE", 10**6)
