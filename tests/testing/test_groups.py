"""The groups of one long table. The data is invented."""

import numpy as np
import pandas as pd
import pytest

import jaxbound as jb


def log(arms, rows=600, seed=0):
    """The last arm fails more often, and no other column depends on the arm."""
    rng = np.random.default_rng(seed)
    arm = rng.choice(arms, rows)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "arm": arm,
            "status": np.where(rng.random(rows) < np.where(arm == arms[-1], 0.45, 0.1), 500, 200),
            "method": rng.choice(["get", "put"], rows),
        }
    )


THREE = log(["a", "b", "c"])


def differing(column):
    return {pair.first + pair.second for pair in column.pairs if pair.alarm}


@pytest.mark.parametrize("options", [{}, {"unit": "user", "min_tv": 0.01}])
def test_two_groups_are_two_tables_in_the_order_of_their_labels(options):
    table = log([10, 9], 200).assign(user=np.arange(200) % 150, ms=np.sqrt(np.arange(200)))
    found = jb.compare_tables(table, by="arm", bins=3, **options)
    split = (table[table.arm == arm].drop(columns="arm") for arm in (9, 10))
    entries = found.to_dict()
    for each in (entries, *entries["columns"].values()):
        assert (each.pop("by"), [*each.pop("groups")]) == ("arm", ["9", "10"])
    assert entries == jb.compare_tables(*split, bins=3, **options).to_dict()
    assert "A is '9'" in found.summary()


@pytest.mark.parametrize("statistic", [None, "pearson"])
def test_each_column_gets_the_test_of_its_table_and_holms_correction(statistic):
    found = jb.compare_tables(THREE, by="arm", statistic=statistic)
    assert (found.alarms, found.m, [*found.passed_over]) == (["status"], 3, ["id"])
    for title, column in found.columns.items():
        table = pd.crosstab(THREE.arm, THREE[title])
        alone = jb.independence(table, statistic=statistic or "kl")
        assert np.array_equal(column.observed, table)
        assert column.p_value == pytest.approx(alone.p_value, rel=0.05)
    status = found.columns["status"]
    assert found.p_value == pytest.approx(3 * status.p_value)
    assert (differing(status), differing(found.columns["method"])) == ({"ac", "bc"}, set())
    assert 0.1 < status.tv_lower < 0.35 < status.tv_upper < 0.6
    assert found.to_frame()["alarm"].tolist() == [True, False]


def test_the_size_is_that_of_the_two_groups_furthest_apart():
    asked = {"min_tv": 0.1}, {"min_tv": 0.4}, {"max_tv": 0.1}, {"max_tv": 0.35}, {"max_tv": 0.6}
    found = [jb.compare_tables(THREE, by="arm", columns="status", **each) for each in asked]
    assert [each.alarm for each in found[:2]] == [True, False]
    assert [each.within for each in found[2:]] == [False, None, True]
    pairs = found[0].to_dict()["columns"]["status"]["pairs"]
    assert [pair["tv_lower"] > 0 for pair in pairs] == [True, True, False]


def test_bins_pools_and_missing_values_come_from_all_groups():
    ms = np.arange(600.0) + 200 * (THREE.arm == "b")
    table = THREE.assign(ms=ms.where(THREE.id % 50 > 0), kind=np.resize([*"xxxxxxxxxy"], 600))
    table.loc[:5, "kind"] = [*"uuuvvv"]

    def column(title, **options):
        return jb.compare_tables(table, by="arm", columns=title, **options).columns[title]

    binned = column("ms", bins=2, missing="drop")
    assert binned.observed.sum(axis=0).tolist() == [295, 293]
    assert differing(binned) == {"ab", "bc"}
    assert column("ms", bins=2).observed[:, 0].sum() == 12
    assert column("kind", pool="other=u,v,y").observed.sum(axis=0).tolist() == [66, 534]
    assert column("kind", pool_rare=2).symbols == ("x", "y", "(rare)")


@pytest.mark.slow
def test_a_sparse_column_keeps_its_ladder():
    """One group repeats a few of the many rare values."""
    rng, arm = np.random.default_rng(0), np.repeat([*"abc"], 60)
    words = np.where(
        (arm == "c") & (rng.random(180) < 0.5), rng.integers(8, size=180), 99 + THREE.id[:180]
    )
    found = jb.compare_tables(
        {"arm": arm, "w": [f"w{x}" for x in words]}, by="arm", columns="w", tolerance=0.9
    )
    assert (found.alarm, differing(found.columns["w"])) == (True, {"ac", "bc"})
    assert "against the rest, by the ladder" in found.summary()


@pytest.mark.parametrize("arms", ["ab", "abcd"])
def test_the_rows_of_one_user_are_noticed(arms):
    user = np.repeat(np.arange(120), 200)
    clicks = np.random.default_rng(1).random(120)[user] < 0.5
    table = {"arm": np.resize([*arms], 120)[user], "user": [f"u{x}" for x in user], "x": clicks}
    with pytest.raises(ValueError, match=r"'user' is in doubt.*--unit"):
        jb.compare_tables(table, by="arm", columns="x")
    found = jb.compare_tables(table, by="arm", unit="user")
    assert (found.alarm, [*found.columns]) == (False, ["x"])


def test_what_only_labels_a_group_or_a_time_raises_no_alarm():
    table = pd.concat([THREE[THREE.arm == arm][:25] for arm in "bca"], ignore_index=True)
    table = table.assign(
        id=3 * table.index, name=table.arm + "!", day=pd.date_range("2020-01-01", periods=75)
    )
    found = jb.compare_tables(table, by="arm", delta=0.2)
    assert (found.alarms, {*found.passed_over}) == (["status"], {"id", "name", "day"})


@pytest.mark.parametrize(
    ("usual", "other", "message"),
    [("get", "GET", "only in spelling"), (None, "NA", "missing keep")],
)
def test_another_spelling_in_some_groups_is_asked_about(usual, other, message):
    arm = np.repeat([*"abcd"], 40)
    cells = [cell for odd in (0, 0, 0, 1) for cell in ["put", (usual, other)[odd]] * 20]
    cells[:40] = cells[-40:] if usual else cells[:40]
    with pytest.raises(ValueError, match=message):
        jb.compare_tables({"arm": arm, "x": cells}, by="arm")


def test_a_row_with_no_label_is_asked_about(caplog):
    table = THREE.assign(arm=THREE.arm.where(THREE.arm != "b"))
    with pytest.raises(ValueError, match=r"no group in \d+ of its rows.*missing drop"):
        jb.compare_tables(table, by="arm")
    for missing, groups in [("drop", ["a", "c"]), ("keep", ["<NA>", "a", "c"])]:
        found = jb.compare_tables(table, by="arm", columns="status", missing=missing)
        assert [*found.to_dict()["groups"]] == groups
    assert "are left out" in caplog.text


def test_a_slip_in_a_label_is_pointed_out(caplog):
    jb.compare_tables({"arm": [*"aaaabbbbB"], "x": [*"uvuvuvuvu"]}, by="arm")
    assert "'B' and 'b' are taken for two groups" in caplog.text
    assert "only one row has it" in caplog.text


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (THREE, {"by": "id"}, "600 values in 600 rows"),
        (THREE[:10], {"by": "id"}, "10 values in 10 rows"),
        (THREE[THREE.arm == "a"], {}, "only the group 'a'"),
        (THREE[:0], {}, "no group"),
        (THREE[["arm"]], {}, "only its groups' labels"),
        (THREE, {"by": "group"}, "no column 'group'"),
        (THREE, {"by": None}, "two tables, or one"),
        (THREE, {"b": THREE}, "two tables, or one"),
        (THREE, {"columns": ["arm", "status"]}, "labels the groups"),
        (THREE, {"statistic": "hellinger"}, "kl, pearson, probability, ladder"),
        (THREE, {"paired": True, "unit": "id"}, "two sides"),
        (jb.tally(THREE), {}, "raw rows"),
        ({"arm": [*"abab"], "x": [1, 2, 3]}, {}, "3 rows, and 'arm' has 4"),
        ({"arm": THREE.arm, "x": THREE.status[::-1]}, {}, "row labels differ"),
    ],
)
def test_bad_groups_are_refused(table, options, message):
    with pytest.raises(ValueError, match=message):
        jb.compare_tables(table, **{"by": "arm"} | options)
