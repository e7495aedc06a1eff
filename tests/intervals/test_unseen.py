"""A tally cannot list what was not seen. An interval from one holds for any alphabet, or asks."""

import collections

import numpy as np
import pandas as pd
import pytest

import jaxbound as jb
from jaxbound.cli import main
from tests.oracles.enumeration import outcomes

DRAWS = ["b"] * 5 + ["a"] * 3
TALLIES = {
    "Counter": jb.tally(DRAWS),
    "value_counts": pd.Series(DRAWS).value_counts(),
    "sorted": pd.Series(DRAWS).value_counts().sort_index(),
    "frame": pd.Series(DRAWS, name="x").value_counts().reset_index(),
    "batch": [jb.tally(DRAWS), jb.tally(DRAWS[2:])],
}
ASKING = {
    "entropy": lambda seen, **more: jb.entropy_interval(seen, 0.05, **more).upper,
    "kl": lambda seen, **more: jb.divergence_interval(seen, {"a": 1, "b": 1}, 0.05, **more).upper,
    "radius": lambda seen, **more: jb.confidence_radius(seen, 0.05, **more).xi,
    "mean": lambda seen, **more: jb.mean_interval(seen, {"a": 0, "b": 1}, 0.05, **more).lower,
}


@pytest.mark.parametrize("form", TALLIES)
@pytest.mark.parametrize("question", ASKING)
def test_a_tally_is_asked_for_unseen(question, form):
    with pytest.raises(ValueError, match="unseen="):
        ASKING[question](TALLIES[form])
    told = np.ravel(ASKING[question](TALLIES[form], unseen=0))[0]
    assert told == pytest.approx(ASKING[question]({"b": 5, "a": 3}), rel=1e-9)


@pytest.mark.parametrize("interval", [jb.information_interval, jb.capacity_interval])
def test_so_is_a_tally_of_pairs(interval):
    pairs = jb.tally(zip("aabb" * 9, "xyyy" * 9, strict=True))
    with pytest.raises(ValueError, match="unseen="):
        interval(pairs, 0.05)
    assert interval(pairs, 0.05, unseen=0).upper == interval([[9, 9], [0, 18]], 0.05).upper


def test_values_that_name_more_than_was_seen_list_the_alphabet():
    values = {"a": 0, "b": 1, "c": 9}
    assert jb.mean_interval(jb.tally(DRAWS), values, 0.05).upper > 2
    with pytest.raises(ValueError, match="anything"):
        jb.mean_interval(jb.tally(DRAWS), values, 0.05, unseen=1)


@pytest.mark.parametrize("delta", [1, 0.3, 0.01])
@pytest.mark.parametrize(
    ("w", "n"),
    [([0.97, 0.03], 30), ([1, 1], 1), ([1] * 9, 4), ([9, 5, 3, 1, 0.2], 14), ([3, 2], 150)],
)
def test_each_share_of_a_tally_fails_with_at_most_its_own_part_of_delta(w, n, delta):
    shares, (counts, _, chances) = np.array(w) / sum(w), outcomes(w, n)
    rows = [collections.Counter(dict(enumerate(row))) for row in counts.tolist()]
    found = jb.proportion_intervals(rows, delta)
    risks = chances @ ((found.lower > shares) | (found.upper < shares))
    assert np.all(risks <= delta * shares)
    assert n < 150 or np.all(risks > delta * shares / 2)


def test_a_symbols_interval_needs_only_its_own_count():
    alone = jb.proportion_intervals(jb.tally(["ok"] * 30), 0.05)
    assert 0.85 < alone.lower[0] < 0.9 < alone.upper[0] == 1
    one, other = (
        jb.proportion_intervals(jb.tally(x), 0.05) for x in (["a", "a", "a", "b", "b"], [*"aaabc"])
    )
    assert (one.lower[0], one.upper[0]) == (other.lower[0], other.upper[0])


def test_the_command_asks_or_holds_for_any_alphabet(tmp_path, capsys):
    (log := tmp_path / "seen.log").write_text("status\n" + "ok\n" * 30)
    line = ["interval", str(log), "--samples", "--header", "--of"]
    assert main([*line, "entropy"]) == main([*line, "tv", "--against", "1"]) == 2
    assert capsys.readouterr().err.count("--unseen") == 2
    assert main([*line, "entropy", "--unseen", "3"]) == main([*line, "proportions"]) == 0
    assert "whatever other symbols" in capsys.readouterr().out


def test_the_entropy_of_a_hundred_draws_from_a_thousand_symbols_is_held():
    w = 1 / np.arange(1, 1001) / np.sum(1 / np.arange(1, 1001))
    seen = jb.tally(np.random.default_rng(0).choice(1000, 100, p=w))
    with pytest.raises(ValueError, match="unseen"):
        jb.entropy_interval(seen, 0.05)
    found = jb.entropy_interval(seen, 0.05, unseen=1000 - len(seen))
    assert found.lower <= -w @ np.log(w) <= found.upper
