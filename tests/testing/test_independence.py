"""What `jb.independence` adds to its engine: labels, pairs, directions and the report."""

import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import jaxbound as jb
from jaxbound._testing.independence import pairs

ARMS = pd.DataFrame([[9, 3], [2, 10], [8, 5], [1, 12]], [*"dbca"], ["won", "lost"])


def holm(p):
    scaled = np.sort(p) * np.arange(len(p), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)


@pytest.mark.parametrize("statistic", ["kl", "pearson", "probability"])
def test_two_rows_give_the_answer_of_compare(statistic):
    a, b = [7, 0, 2, 5], [1, 0, 8, 4]
    ours = jb.independence([a, [0] * 4, b], statistic=statistic)
    theirs = jb.compare(a, b, statistic=statistic)
    assert ours.p_value == pytest.approx(theirs.p_value, rel=0.04)
    assert ours.statistic == pytest.approx(theirs.statistic)
    assert [(p.first, p.second, p.adjusted_p) for p in ours.pairs] == [("1", "3", ours.p_value)]
    assert "Empty rows, which play no part: '2'" in ours.summary()


def test_cells_keep_the_users_order():
    found = jb.independence(ARMS, statistic="pearson")
    expected = stats.contingency.expected_freq(ARMS.to_numpy())
    assert (found.rows, found.columns) == (tuple("dbca"), ("won", "lost"))
    np.testing.assert_allclose(found.expected, expected)
    np.testing.assert_allclose(found.contributions, (ARMS.to_numpy() - expected) ** 2 / expected)


def test_the_engine_never_sees_an_order_that_the_data_chose(monkeypatch):
    seen, engine = [], pairs.table_test
    monkeypatch.setattr(pairs, "table_test", lambda x, *more: seen.append(x) or engine(x, *more))
    for table in (ARMS, ARMS.iloc[::-1, ::-1]):
        jb.independence(table)
    np.testing.assert_array_equal(*seen)
    # Codes may number the symbols as they first appear.
    jb.independence([range(1, 41), range(40, 0, -1)])
    assert abs(np.corrcoef(seen[-1][0, 0], range(40))[0, 1]) < 0.4


def test_pairs_are_fishers_tests_with_holms_correction():
    found = jb.independence(ARMS, statistic="probability")
    exact = [stats.fisher_exact(ARMS.loc[[p.first, p.second]]).pvalue for p in found.pairs]
    assert len({frozenset(pair[:2]) for pair in found.pairs}) == 6
    for pair, own, adjusted in zip(found.pairs, exact, holm(exact), strict=True):
        assert pair.p_lower <= own * (1 + 1e-12) <= pair.p_value * (1 + 2e-12)
        assert adjusted * (1 - 1e-12) <= pair.adjusted_p <= 1.01 * adjusted
        assert pair.alarm == (adjusted <= 0.05)
    assert 0 < sum(pair.alarm for pair in found.pairs) < 6


def test_no_pair_is_named_unless_the_table_alarms():
    table = [[12, 0], [0, 12], *[[6, 6]] * 14]
    loose = jb.independence(table)
    between = math.sqrt(loose.p_lower * loose.pairs[0].adjusted_p)
    found = jb.independence(table, between)
    assert found.pairs[0].adjusted_p <= between
    assert not found.alarm
    assert not any(pair.alarm for pair in found.pairs)


def test_many_rows_test_few_pairs_but_pay_for_all():
    table = np.tile([30, 30], (60, 1))
    table[41] = 60, 0
    found = jb.independence(table)
    assert "pairs" not in vars(found)
    assert len(found.pairs) == math.comb(20, 2)
    assert [pair.alarm for pair in found.pairs] == ["42" in pair[:2] for pair in found.pairs]
    assert found.pairs[0].adjusted_p == pytest.approx(found.pairs[0].p_value * math.comb(60, 2))
    assert "Only 190 were tested" in found.summary()


def test_pairs_are_tested_within_the_strata():
    # The first two rows are alike in each stratum, and far apart if the strata are pooled.
    table = np.array([[[18, 2], [4, 0], [0, 9]], [[0, 4], [2, 18], [9, 0]]])
    assert jb.compare(*table.sum(axis=0)[:2]).alarm
    named = {pair[:2] for pair in jb.independence(table).pairs if pair.alarm}
    assert named == {("1", "3"), ("2", "3")}


def test_a_trend_follows_the_order_and_says_so():
    log = [("new", "good")] * 5 + [("old", "poor")] * 4 + [("old", "fair"), ("new", "fair")]
    ranks = [[2] * 5 + [1], [0] * 4 + [1]]
    every = stats.PermutationMethod(n_resamples=np.inf)
    for rows, alternative in itertools.product((log, log[::-1]), ("greater", "less")):
        found = jb.independence(rows, 0.05, "trend", alternative, order=["poor", "fair", "good"])
        exact = stats.mannwhitneyu(*ranks, alternative=alternative, method=every).pvalue
        assert found.p_value == pytest.approx(exact, rel=0.04)
        assert found.direction == "greater"
    assert "'poor' < 'fair' < 'good'\nThe first row is 'new'" in found.summary()


def test_a_one_sided_trend_warns_if_sorting_changed_the_first_row(caplog):
    listed = [("new", 1, 30), ("new", 2, 90), ("old", 1, 99), ("old", 2, 20)]
    jb.independence(listed, 0.05, "trend", "greater")
    assert "sorted" not in caplog.text
    assert jb.independence(listed[::-1], 0.05, "trend", "greater").alarm
    assert "the first is 'new', though 'old' was given first" in caplog.text


def test_an_id_for_a_variable_gets_a_warning(caplog):
    jb.independence([(f"u{i}", "ab"[i % 2]) for i in range(40)])
    assert "most rows have one draw" in caplog.text


def test_the_direction_is_that_within_the_strata():
    table = np.array([[[19, 1], [72, 8]], [[34, 46], [7, 13]]])
    assert jb.independence(table, statistic="trend").direction == "less"
    assert jb.independence(table.sum(axis=0), statistic="trend").direction == "greater"


def test_a_result_is_plain_json_and_one_row():
    found = jb.independence(ARMS)
    entries = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert entries["observed"] == ARMS.to_numpy().tolist()
    assert entries["pairs"][0] == found.pairs[0]._asdict()
    assert found.to_frame()["p_value"].tolist() == [found.p_value]


def test_one_row_says_that_nothing_can_be_seen(caplog):
    found = jb.independence([[3, 4], [0, 0]])
    assert (found.p_value, found.pairs) == (1, ())
    assert "nothing can be seen" in caplog.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"statistic": "tv"}, "statistic must be one of"),
        ({"alternative": "greater"}, "for a trend"),
        ({"order": ["won", "lost"]}, "for a trend"),
        ({"statistic": "trend", "alternative": "up"}, "alternative must be one of"),
        ({"statistic": "trend"}, "two rows with draws, not 4"),
        ({"delta": [0.1, 0.2]}, "one delta"),
        ({"missing": "zero"}, "keep, drop"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        jb.independence(ARMS, **options)
