"""The same items before and after: the test, and how rows are paired. The data is invented."""

import collections

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import jaxbound as jb


def items(**moves):
    """Return both sides, from counts such as ab=3 for three items that go from a to b."""
    pairs = [move for move, times in moves.items() for _ in range(times)]
    return [[pair[side] for pair in pairs] for side in (0, 1)]


BEFORE, AFTER = items(pp=800, pf=25, fp=3, ff=172)
MCNEMAR = stats.binomtest(3, 28).pvalue


def is_mcnemar(found):
    return found.p_lower <= MCNEMAR <= found.p_value <= 1.05 * MCNEMAR


def test_two_symbols_get_mcnemars_test_and_the_change_in_each_share():
    found = jb.compare(BEFORE, AFTER, paired=True)
    assert is_mcnemar(found)
    assert (found.alarm, found.symbols, found.a.tolist()) == (True, ("f", "p"), [175, 825])
    assert found.tv == pytest.approx(0.022)
    assert 0.008 < found.differences.lower[0] < 0.022 < found.differences.upper[0] < 0.041
    assert np.array_equal(found.differences.lower, -found.differences.upper[::-1])
    assert found.contributions.sum() == pytest.approx(found.statistic)
    assert [*found.moves[0].values()][:4] == ["p", "f", 25, 3]
    assert "McNemar" in found.summary()
    assert found.to_frame()["tv_lower"][0] == found.to_dict()["tv_lower"] > 0.008
    assert not jb.compare(BEFORE, AFTER).alarm


@pytest.mark.parametrize(
    ("options", "alarm", "within"),
    [
        ({"min_tv": 0.005}, True, None),
        ({"min_tv": 0.02}, False, None),
        ({"max_tv": 0.005}, True, False),
        ({"max_tv": 0.03}, True, None),
        ({"max_tv": 0.045}, True, True),
    ],
)
def test_the_size_of_the_change_decides(options, alarm, within):
    found = jb.compare(BEFORE, AFTER, paired=True, **options)
    assert (found.alarm, found.within) == (alarm, within)


def test_a_circle_breaks_symmetry_and_changes_no_share():
    sides = items(ab=9, bc=9, ca=9, aa=50, ba=1, cb=1, ac=1)
    found = jb.compare(*sides, paired=True)
    assert (found.alarm, found.tv, found.tv_lower) == (True, 0, 0)
    assert {move["before"] + move["after"] for move in found.moves} == {"ab", "bc", "ca"}
    assert "The null is symmetry" in found.summary(top=1)
    assert "shares changed" not in found.summary()
    assert not jb.compare(*sides, paired=True, min_tv=0).alarm


def test_moves_that_are_each_made_once_are_seen_together():
    before, after = [f"c{i}" for i in range(40)], ["error"] * 12 + [f"c{i}" for i in range(12, 40)]
    found = jb.compare(before, after, paired=True)
    assert (found.alarm, found.largest[0]) == (True, "error")
    assert found.p_lower <= 2 * 2**-11 <= found.p_value < 2.1 * 2**-11
    assert "each symbol against the rest" in found.summary()
    assert jb.compare(before, after, statistic="kl", paired=True).p_value == 1


def test_a_pool_merges_the_moves_too():
    sides = items(pp=800, pf=20, pg=5, gp=3, fg=172)
    assert is_mcnemar(jb.compare(*sides, paired=True, pool="bad=f,g"))


def test_items_that_never_move_raise_no_alarm():
    found = jb.compare(BEFORE, BEFORE, paired=True, max_tv=0.01)
    assert (found.p_value, found.moves, found.within) == (1, [], True)
    assert "0 of 1,000 items moved" in found.summary()


@pytest.mark.parametrize(
    ("first", "second"),
    [((1, 0), (1.0, 0.0)), (("True", "False"), ("true", "false")), ((True, False), ("1", "0"))],
)
def test_one_value_in_two_spellings_is_no_move(first, second):
    before, after = [first[x == "f"] for x in BEFORE], [second[x == "f"] for x in AFTER]
    assert is_mcnemar(jb.compare(np.array(before), pd.Series(after), paired=True))


def test_an_alarm_that_rests_on_spelling_is_asked_about():
    with pytest.raises(ValueError, match="only in spelling"):
        jb.compare(BEFORE, [x.upper() for x in BEFORE], paired=True)
    assert is_mcnemar(jb.compare(BEFORE, [x.upper() for x in AFTER], paired=True))


def test_a_missing_value_is_a_symbol_or_drops_its_item():
    before, after = {"x": [*BEFORE, *"p" * 40, None]}, {"x": [*AFTER, *[None] * 40, "f"]}
    kept = jb.compare_tables(before, after, paired=True).columns["x"]
    assert [*kept.moves[0].values()][:4] == ["p", "<NA>", 40, 0]
    dropped = jb.compare_tables(before, after, paired=True, missing="drop").columns["x"]
    assert is_mcnemar(dropped)
    assert dropped.n_a == dropped.b.sum() == 1000


def test_many_numbers_are_binned_and_a_small_shift_is_seen():
    before = np.random.default_rng(0).normal(size=400)
    found = jb.compare(before, before + 0.05, paired=True)
    assert (found.alarm, found.binned, found.differences) == (True, True, None)
    assert found.tv_lower <= found.tv <= found.tv_upper
    assert all(move["back"] == 0 for move in found.moves)


def test_rows_are_paired_by_an_id_in_two_tables_or_in_one():
    old = pd.DataFrame({"id": [f"t{i}" for i in range(1000)], "x": BEFORE, "y": BEFORE})
    new = old.assign(x=AFTER).sample(frac=1, random_state=0)
    long = pd.concat([old.assign(run=1), new.assign(run=2)])
    for tables, options in [((old, new), {}), ((long,), {"by": "run"})]:
        found = jb.compare_tables(*tables, paired=True, unit="id", max_tv=0.05, **options)
        assert (found.alarms, found.within) == (["x"], True)
        assert is_mcnemar(found.columns["x"])
    with pytest.raises(ValueError, match=r"1 and 0 rows have an id.*missing drop"):
        jb.compare_tables(old, new[1:], paired=True, unit="id")
    fewer = jb.compare_tables(old, new[new.id != "t0"], paired=True, unit="id", missing="drop")
    assert is_mcnemar(fewer.columns["x"])
    assert "999 pairs" in fewer.passed_over["id"]
    with pytest.raises(ValueError, match="'t0' is in several rows"):
        jb.compare_tables(pd.concat([old, old[:1]]), new, paired=True, unit="id")
    with pytest.raises(ValueError, match="row labels differ"):
        jb.compare(old, new, paired=True)
    with pytest.raises(ValueError, match="--unit"):
        jb.compare_tables(long, by="run", paired=True)


def test_one_pair_of_each_unit_is_tested():
    before, after = ({"user": np.arange(1000) // 5, "x": side} for side in (BEFORE, AFTER))
    found = jb.compare_tables(before, after, paired=True, unit="user").columns["x"]
    assert (found.n_a, found.alarm) == (200, False)


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        (BEFORE, AFTER[1:], {}, "999 and 1,000 rows"),
        (pd.Series(BEFORE), pd.Series(AFTER)[::-1], {}, "row labels differ"),
        (collections.Counter(BEFORE), collections.Counter(AFTER), {}, "raw ones"),
        ([8, 2], [2, 8], {"samples": False}, "raw ones"),
        ([], [], {}, "empty"),
        (BEFORE, AFTER, {"statistic": "tv"}, "kl, pearson, probability"),
        (BEFORE, AFTER, {"pool_rare": 5}, "--pool "),
    ],
)
def test_what_cannot_be_paired_is_refused(a, b, options, message):
    with pytest.raises(ValueError, match=message):
        jb.compare(a, b, paired=True, **options)
