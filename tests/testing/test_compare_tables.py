"""Two whole tables: Holm's family, bins on the pooled values, and the columns passed over."""

import collections
import datetime
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import jaxbound as jb
from jaxbound._testing.holm import holm
from jaxbound._testing.p_values import PValues

QUICK = {"bins": 3}
# A bracket is refined only while the threshold may be inside it, which leaves the verdict as it is.
VERDICT_ONLY = {"tolerance": 1}


def log_of(seed, n, drift=0.0):
    """Three columns that depend on one another."""
    rng = np.random.default_rng(seed)
    load = rng.normal(drift, 1, n)
    return {
        "ms": np.round(np.exp(load), 3).tolist(),
        "status": np.where(load + rng.normal(0, 0.3, n) > 0.5, 500, 200).tolist(),
        "speed": np.where(load > 0, "slow", "fast").tolist(),
    }


def counts_of(column):
    return {s: (a, b) for s, a, b in zip(column.symbols, column.a, column.b, strict=True)}


def one_column(a, b, **options):
    return jb.compare_tables({"x": a}, {"x": b}, **QUICK | options).columns["x"]


def test_holm_encloses_the_formula_in_fractions():
    rng = np.random.default_rng(0)
    for _ in range(100):
        p = rng.choice(rng.random(5) ** 6, rng.integers(1, 8))
        m, exact = p.size + int(rng.integers(3)), [Fraction(each) for each in p]
        upper, lower = (holm(p, np.log(p), m, upwards) for upwards in (True, False))
        for i, own in enumerate(exact):
            wanted = min(max(q * (m - sum(r < q for r in exact)) for q in exact if q <= own), 1)
            assert lower.p[i] <= wanted <= upper.p[i] <= lower.p[i] * (1 + 1e-14)
            assert np.allclose([upper.log_p[i], lower.log_p[i]], np.log(float(wanted)), atol=1e-9)


def test_the_adjusted_logarithm_holds_past_underflow():
    a, b = ({"x": collections.Counter({side: 5000, "w": 1}), "y": [1]} for side in "uv")
    found = jb.compare_tables(a, b)
    assert 0 < found.p_value < 1e-300
    assert 0 <= found.log_p_value - found.columns["x"].log_p_value - np.log(2) < 1e-6


def test_with_no_drift_the_family_alarms_at_most_delta_of_the_time():
    delta, tries = 0.3, 80
    found = [
        jb.compare_tables(log_of(2 * i, 24), log_of(2 * i + 1, 18), delta, **QUICK | VERDICT_ONLY)
        for i in range(tries)
    ]
    assert all(each.columns["ms"].binned for each in found)
    assert 0 < np.mean([each.alarm for each in found]) <= delta
    assert np.mean([each.to_frame().tv_lower.max() > 0 for each in found]) < delta / 4


def test_a_column_is_tested_as_its_counts_are_with_its_share_of_the_risk():
    a, b = log_of(0, 60) | {"id": range(60)}, log_of(1, 50, 1.5) | {"id": range(50)}
    found = jb.compare_tables(a, b, statistic="pearson", **QUICK)
    alone = jb.compare(a["speed"], b["speed"], 0.05 / 8, "pearson")
    speed, frame = found.columns["speed"], found.to_frame()
    assert found.m == 4
    assert (speed.p_value, speed.tv_lower) == pytest.approx((alone.p_value, alone.tv_lower))
    assert found.p_value == pytest.approx(4 * frame.p_value.min())
    assert list(frame.index) == ["ms", "status", "speed"]
    assert frame.alarm.all()
    large = jb.compare_tables(a, b, min_tv=0.9, **QUICK)
    assert large.p_value < 0.05
    assert not large.alarm
    assert not large.to_frame().alarm.any()


def test_a_columns_alarm_is_the_familys_verdict():
    a, b = {"x": ["u"] * 8 + ["v"] * 2}, {"x": ["u"] * 2 + ["v"] * 8}
    calm, loud = [1] * 10, [1] + [2] * 9
    assert not jb.compare_tables(a | {"y": calm, "z": calm}, b | {"y": calm, "z": calm}).alarm
    stepped = jb.compare_tables(a | {"y": calm, "z": calm}, b | {"y": loud, "z": loud})
    assert stepped.alarms == ["y", "z", "x"]


COLUMNS = {
    "score": [1, 2, 3, 4] * 15,
    "latency": [i / 7 for i in range(60)],
    "user_id": [f"u{i}" for i in range(60)],
    "day": [f"2024-05-{1 + i % 28:02}" for i in range(60)],
    "month": ["May"] * 60,
    "text": [f"note {i}" for i in range(60)],
}


@pytest.mark.parametrize("title", COLUMNS)
def test_a_column_that_turns_empty_or_is_lost_alarms(title):
    plan, values = {"plan": ["a", "b"] * 30}, COLUMNS[title]
    whole = plan | {title: values}
    for other in (plan, plan | {title: [None] * 60}, plan | {title: values[:30] + [""] * 30}):
        assert jb.compare_tables(whole, other).alarms == [title]
        assert title in other or not jb.compare_tables(whole, other, missing="drop").alarm
    assert jb.compare_tables(plan | {title: [None] * 60}, whole).alarms == [title]
    assert not jb.compare_tables(plan, whole).alarm
    gappy = plan | {title: [None, *values[1:]]}
    assert not jb.compare_tables(whole, gappy).alarm


@pytest.mark.parametrize("can_refine", [True, False])
def test_a_bracket_that_holds_its_threshold_is_refined_or_undecided(monkeypatch, can_refine):
    fields = PValues.fields

    def blurred(batch):
        found = fields(batch)
        if batch._delta[0] < 0.05 or not can_refine:
            found["p_value"], found["log_p_value"] = (
                found["p_value"] * 3,
                found["log_p_value"] + 1.1,
            )
        return found

    monkeypatch.setattr(PValues, "fields", blurred)
    a = {"x": ["u"] * 8 + ["v"] * 2, "y": [1] * 10}
    found = jb.compare_tables(a, {"x": ["u"] * 2 + ["v"] * 8, "y": [1] + [2] * 9})
    assert found.columns["x"].alarm == can_refine
    assert found.columns["x"].status == ("ok" if can_refine else "undecided")


@pytest.mark.parametrize(
    "held",
    [
        pd.DataFrame,
        pl.DataFrame,
        pa.table,
        lambda table: jb.tally(pd.DataFrame(table)),
        lambda table: pd.DataFrame(table).sample(frac=1, random_state=0).iloc[:, ::-1],
        lambda table: pd.DataFrame(table).astype({"ms": "float32", "status": float}),
        lambda table: pd.DataFrame(table).astype({"speed": "category", "status": "Int64"}),
        lambda table: {title.upper(): map(str, column) for title, column in table.items()},
    ],
)
def test_containers_order_and_sides_change_nothing(held):
    a, b = log_of(0, 40), log_of(1, 30, 1)
    a["ms"][3] = None if held in (pl.DataFrame, pa.table) else np.nan
    wanted, swapped = jb.compare_tables(a, b, **QUICK), jb.compare_tables(b, held(a), **QUICK)
    assert swapped.p_value == pytest.approx(wanted.p_value)
    for title, column in wanted.columns.items():
        assert counts_of(swapped.columns[title]) == {
            s: n[::-1] for s, n in counts_of(column).items()
        }


def test_bins_depend_only_on_the_pooled_values():
    values = np.random.default_rng(0).permutation([*range(0, 120, 2), *[None] * 3, "timeout"])
    for cut in (5, 40):
        column = one_column(values[:cut], values[cut:])
        assert column.symbols == ("<NA>", "timeout", "≤ 38", "(38, 78]", "> 78")
        assert (column.a + column.b).tolist() == [3, 1, 20, 20, 20]
        assert "'timeout'" in column.note
    assert one_column(values[:30], values[30:], missing="drop").symbols[0] == "timeout"
    assert one_column(values[:30], values[30:], bins=0, columns="x").k == 62


@pytest.mark.parametrize("heavy", [0, 30, 99])
def test_a_value_that_fills_a_bin_has_it_to_itself(heavy):
    column = one_column([heavy] * 200, np.arange(1, 80, 2) + 0.5, columns="x")
    assert sorted(zip(column.a, column.b, strict=True))[-1] == (200, 0)


def test_values_match_across_types():
    found = one_column([1, 2, 2, None], ["1.0", "2", "NA", "", np.nan], missing="keep")
    assert counts_of(found) == {"<NA>": (1, 3), "1": (1, 1), "2": (2, 1)}
    assert one_column([True, False], ["TRUE", "false"]).k == 2
    assert one_column(["2.1", "2.10"], ["2.1"]).k == 2
    assert one_column(["01", "001"], ["001"]).k == 2
    assert one_column(["0x3", "0x0"], ["011", "000"]).k == 2
    assert one_column([2**60, 2**60 + 1], [2**60]).k == 2
    assert "'GET' and 'get'" in one_column(["GET"], ["get"]).note


DAYS = [datetime.date(2024, 3, 1 + i % 3) for i in range(40)]


def with_a_calm_column(a, b, title="x", **options):
    sides = ({title: side, "y": ["u", "v"] * (len(side) // 2)} for side in (a, b))
    return jb.compare_tables(*sides, **VERDICT_ONLY, **options)


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        (DAYS, DAYS, "dates"),
        (pd.to_datetime(DAYS), ["10/Oct/2000:13:55:36 -0700"] * 40, "dates"),
        (["3 mai 2024"] * 40, ["Jun 3, 2024"] * 40, "dates"),
        (range(40), range(5000, 5040), "numbers the rows"),
        (range(0, 400, 7), range(400, 800, 7), "rises from row to row"),
        ([f"a{i}" for i in range(40)], [f"b{i}" for i in range(40)], "distinct"),
        (np.arange(40) + 2**60, np.arange(40, 80) + 2**60, "distinct"),
        (collections.Counter({f"a{i}": 3 for i in range(100_001)}), ["a"], "so many"),
        ([None, None], [None, ""], "empty"),
    ],
)
def test_a_column_that_is_passed_over_still_counts_in_the_family(a, b, reason):
    found = jb.compare_tables({"x": a, "y": [1] * 5}, {"x": b, "y": [1] + [2] * 4})
    assert reason in found.passed_over["x"]
    assert found.p_value == pytest.approx(2 * found.columns["y"].p_value)
    with pytest.raises(ValueError, match=f"every shared column was passed over.*{reason}"):
        jb.compare_tables({"x": a}, {"x": b})


@pytest.mark.parametrize("title", ["x", "user_id", "created_at", "month"])
@pytest.mark.parametrize(
    ("a", "b"),
    [
        (["May-24"] * 40, ["Jun-24"] * 40),
        (["r-20391"] * 40, ["r-20458"] * 40),
        ([20240501, 20240502] * 20, [20240601] * 40),
        (range(0, 280, 7), range(2000, 2280, 7)),
        ([f"{i * 37 % 400} ms" for i in range(40)], [f"{900 + i * 3} ms" for i in range(60)]),
        ([f"a{i // 3}" for i in range(60)], [f"b{i // 3}" for i in range(60)]),
    ],
)
def test_sides_that_share_no_value_are_asked_about_whatever_the_title(title, a, b):
    with pytest.raises(ValueError, match=f"'{title}' is in doubt.*--ignore.*--column"):
        with_a_calm_column(a, b, title)
    assert with_a_calm_column(a, b, title, columns=title).alarm
    ignored = with_a_calm_column(a, b, title, ignore=title)
    assert (ignored.alarm, ignored.m, ignored.passed_over) == (False, 1, {})


def test_a_label_of_each_table_leaves_the_other_alarms_standing():
    a, b = {"run": ["a"] * 40, "y": [1, 2] * 20}, {"run": ["b"] * 40, "y": [1] * 40}
    found = jb.compare_tables(a, b)
    assert (found.alarms, found.m) == (["y"], 2)
    assert "one table or the other" in found.passed_over["run"]


@pytest.mark.parametrize(
    ("values", "part"),
    [
        (list(range(1, 801)), 0.5),
        (list(range(1, 801)), 0.04),
        ([f"note {i}" for i in range(800)], 0.15),
        ([f"note {i}" for i in range(800)], 0.04),
        ([f"2024-05-{1 + i // 30:02}" for i in range(800)], 0.1),
    ],
)
def test_part_of_an_id_or_a_text_that_turns_to_one_value_alarms(values, part):
    a, b, lost = values[:400], values[400:], round(400 * part)
    assert not with_a_calm_column(a, b).alarm
    filler = 0 if isinstance(values[0], int) else "unknown"
    found = with_a_calm_column(a, [filler] * lost + b[lost:])
    assert found.alarms == ["x"]
    assert found.columns["x"].largest[0] == str(filler)
    assert found.columns["x"].tv_lower <= part


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("rows", "part"), [(20_000, 0.05), (20_000, 0.003), (1000, 0.05)])
def test_a_change_in_a_tail_alone_alarms(sign, rows, part):
    a, b = np.random.default_rng(0).lognormal(size=(2, rows))
    assert not with_a_calm_column(sign * a, sign * b).alarm
    slower = np.where(b > np.quantile(b, 1 - part), 100 * b, b)
    assert with_a_calm_column(sign * a, sign * slower).alarms == ["x"]
    assert with_a_calm_column(a, b, bins=4).columns["x"].k == 4


def test_a_level_that_turns_into_blanks_alarms_and_two_spellings_are_asked_about():
    rest = ["Mild"] * 20 + ["Severe"] * 10
    found = one_column(["None"] * 30 + rest, ["None"] * 2 + [None] * 28 + rest)
    assert found.p_value == pytest.approx(2.31e-14, rel=0.005)
    with pytest.raises(ValueError, match=r"'NA' on one side and an empty cell.*missing keep"):
        one_column(["NA"] * 30 + rest, [None] * 30 + rest)
    assert one_column(["NA"] * 30 + rest, [None] * 30 + rest, missing="keep").p_value == 1
    assert one_column(["NA"] * 3 + rest, [None] * 90 + rest).alarm


def visits(seed, names, users=150, drift=0.0, shared=0.0):
    """About five rows a user, which are alike. Each user is in one table, or by chance in both."""
    rng, tables = np.random.default_rng(seed), []
    home, is_shared = rng.integers(2, size=2 * users), rng.random(2 * users) < shared
    taste, sizes = rng.random(2 * users), rng.poisson(4, (2, 2 * users)) + 1
    for side in (0, 1):
        user = np.repeat(np.arange(2 * users), sizes[side] * ((home == side) | is_shared))
        user = rng.permutation(user)
        plan = np.where(taste[user] < 0.5 + side * drift, "basic", "pro")
        tables.append({"who": [names(each) for each in user], "plan": plan})
    return tables


def verdict_on(tables, **options):
    try:
        return bool(jb.compare_tables(*tables, **VERDICT_ONLY, **options).alarm)
    except ValueError as error:
        return "asked" if "'who' is in doubt" in str(error) else error


# Each pair of settings occurs once.
@pytest.mark.parametrize(
    ("names", "options", "shared"),
    [
        (int, {}, 0),
        (int, {"columns": "plan"}, 0.3),
        ("u{}".format, {}, 0.3),
        ("u{}".format, {"columns": "plan"}, 0),
    ],
)
@pytest.mark.slow
def test_an_id_that_repeats_raises_no_false_alarms(names, options, shared):
    calm = [visits(seed, names, shared=shared) for seed in range(20)]
    verdicts = [verdict_on(each, **options) for each in calm]
    assert verdicts.count(True) <= 2
    assert verdicts.count("asked") >= 2
    assert [verdict_on(each, unit="who", **options) for each in calm].count(False) >= 18
    changed = visits(0, names, drift=0.4, shared=shared)
    for unit in (None, "who"):
        assert jb.compare_tables(*changed, unit=unit, **VERDICT_ONLY, **options).alarms == ["plan"]


def test_without_that_care_those_alarms_are_common():
    assert sum(verdict_on(visits(seed, int), ignore="who") for seed in range(20)) >= 5


@pytest.mark.parametrize("held", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_unit_has_one_row_in_one_table(held):
    a, b = visits(0, "u{}".format, shared=0.5)
    a["who"][:3] = [None] * 3
    found = jb.compare_tables(held(a), held(b), unit="who")
    plan = found.columns["plan"]
    assert plan.n_a + plan.n_b == len({*a["who"], *b["who"]} - {None}) + 3
    assert counts_of(found.columns["who"])["<NA>"] == (3, 0)
    assert f"leaves {plan.n_a} and {plan.n_b} rows" in found.passed_over["who"]


def test_a_unit_keeps_independent_rows_calm_in_tables_of_unlike_size():
    rng = np.random.default_rng(1)
    activity = rng.lognormal(0, 1.2, 5000)
    users = (rng.choice(5000, n, p=activity / activity.sum()) for n in (20_000, 5000))
    tables = [{"who": who, "is_pro": activity[who] > 2} for who in users]
    assert jb.compare_tables(*tables, unit="who").p_value > 0.05


def table_of(seed, users, rows):
    who = np.repeat(users, rows)
    is_mac = np.random.default_rng(seed).random(3000)[who] < 0.5
    return {"who": [f"u{each}" for each in who], "os": is_mac, "visit": np.arange(who.size) // 2}


@pytest.mark.parametrize("options", [{"ignore": "visit"}, {"unit": "visit"}])
def test_few_users_or_returning_ones_raise_no_false_alarms(options):
    rng, verdicts = np.random.default_rng(0), []
    for seed in range(3):
        returning = [(range(300), 2 * rng.geometric(0.2, 300)) for _ in "ab"]
        lopsided = (range(600), 6), (range(600, 630), 6)
        for one, other in (lopsided, [(range(6), 30), (range(6, 12), 30)], returning):
            a, b = table_of(seed, *one), table_of(seed, *other)
            b["visit"] += 10**6
            verdicts.append(verdict_on((a, b), effort=0.05, **options))
    assert verdicts.count(True) <= 1


def test_a_unit_that_leaves_too_few_rows_is_refused():
    a, b = {"run": ["a"] * 40, "y": [1, 2] * 20}, {"run": ["b"] * 40, "y": [1] * 40}
    with pytest.raises(ValueError, match="leaves 1 and 1 rows, too few"):
        jb.compare_tables(a, b, unit="run")


def test_rounding_and_a_null_change_no_value():
    k = np.random.default_rng(0).geometric(0.15, 5000)
    assert one_column(k * 0.1, k / 10, bins=None).p_value == 1
    ids = [10**17 + 7919 * i for i in range(5)] * 200
    found = jb.compare_tables(pl.DataFrame({"x": [*ids, None]}), pl.DataFrame({"x": ids}))
    assert (found.columns["x"].k, found.alarm) == (6, False)


def test_a_clock_that_overlaps_a_little_is_asked_about():
    rng = np.random.default_rng(0)
    seconds = 1.7e9 + np.arange(2000) * 30 + rng.integers(-60, 60, 2000)
    with pytest.raises(ValueError, match="in doubt"):
        with_a_calm_column(seconds[:1000], seconds[1000:])


AMOUNTS = np.random.default_rng(0).lognormal(5, 1, (2, 1000))
HOURS = [f"2024-{1 + i // 600:02}-{1 + i // 24 % 25:02} {i % 24:02}:00:00" for i in range(1000)]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([f"{x:.6f} ms" for x in AMOUNTS[0]], [f"{x / 1000:.9f} s" for x in AMOUNTS[1]]),
        (AMOUNTS[0], [f"note {i}" for i in range(1000)]),
        (HOURS, [f"id{i}" for i in range(1000)]),
        (HOURS, ["1970-01-01 00:00:00"] * 1000),
        (AMOUNTS[0], ["05", *map(str, 2 * AMOUNTS[1, 1:])]),
        ([f"{x:08.0f}" for x in 100 * AMOUNTS[0]], [f"{x:08.0f}" for x in 200 * AMOUNTS[1]]),
        (AMOUNTS[0], np.where(np.arange(1000) % 40, AMOUNTS[1], 150.0)),
        (["None", 1, 2, 3] * 100, ["None", 1, 2, 3] * 2 + [None, 1, 2, 3] * 98),
    ],
)
def test_a_change_of_kind_or_a_new_default_alarms(a, b):
    assert with_a_calm_column(a, b).alarms == ["x"]


def test_tallies_have_no_units():
    a, b = (jb.tally(pd.DataFrame(table)) for table in visits(0, "u{}".format))
    with pytest.raises(ValueError, match="needs raw rows"):
        jb.compare_tables(a, b, unit="who")
    with pytest.raises(ValueError, match="'who' is in doubt"):
        jb.compare_tables(a, b)


@pytest.mark.parametrize("spread", [3, 10, 100])
def test_a_shift_or_a_lost_tail_is_not_taken_for_an_id(spread):
    rng = np.random.default_rng(spread)
    a, b = np.rint(rng.normal([[0], [3 * spread]], spread, (2, 2000)))
    assert with_a_calm_column(a, b).alarms == ["x"]
    a, b = (rng.zipf(1.3, 2000) for _ in "ab")
    words = [[f"w{x}" for x in side] for side in (a, np.minimum(b, spread))]
    assert with_a_calm_column(*words).alarms == ["x"]


def test_two_marks_for_a_missing_word_get_a_note():
    assert "'<NA>' and '-'" in one_column(["u", None], ["u", "-"]).note


def test_another_programs_way_to_save_a_value_is_no_change():
    found = one_column(
        [0.1 + 0.2, *[np.nan] * 4], ["0.3", "-", ".", "#DIV/0!", "(null)"], missing="keep"
    )
    assert counts_of(found) == {"<NA>": (4, 4), "0.3": (1, 1)}
    assert one_column(["+", "-"], ["-"], missing="drop").symbols == ("+", "-")


def test_a_pool_that_hides_or_misses_values_gets_a_note(caplog):
    for pools in ({"pool": "4:"}, {"pool_rare": 5}):
        assert "one pool" in one_column([200, 404], [200], **pools).note
    one_column([1, 4, 4.5], [1], pool="4:")
    assert "whole numbers only, not '4.5'" in caplog.text


def test_compare_doubts_raw_numbers_and_notes_two_spellings_of_missing(caplog):
    codes = [200, 200, 404] * 12
    for held in (
        pd.Series,
        pl.Series,
        pd.DataFrame,
        lambda x: pl.DataFrame({"i": range(36), "x": x}),
    ):
        with pytest.raises(ValueError, match="samples=True"):
            jb.compare(held(codes), held(codes))
    assert jb.compare(pd.Series(codes), pd.Series(codes), samples=False).k == 36
    assert jb.compare(*[pd.Series(codes, name="count")] * 2).k == 36
    assert not caplog.text
    jb.compare(codes, codes)
    assert "samples=True" in caplog.text
    jb.compare({"u": 1, "NA": 2}, {"u": 1, "null": 2})
    assert "'NA' and 'null'" in caplog.text


def test_naming_a_column_tests_it_and_a_lost_one_is_reported(caplog):
    a, b = {"day": DAYS, "store_id": [1, 2], "old": [1]}, {"day": DAYS, "store_id": [2], "new": [1]}
    assert jb.compare_tables(a, b, columns="day").columns["day"].k == 3
    found = jb.compare_tables(a, b)
    assert (found.m, list(found.columns)) == (3, ["store_id", "old"])
    assert found.columns["old"].note == "the second table has lost it"
    assert "only the second table has 'new'" in caplog.text


def test_a_pool_goes_to_the_columns_that_have_its_symbols():
    table = {"status": [200, 500, 503], "method": ["GET", "PUT", "HEAD"]}
    found = jb.compare_tables(table, table, pool=["500:", "other=PUT,HEAD"])
    assert [each.symbols for each in found.columns.values()] == [("200", "500+"), ("GET", "other")]


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        ({"y": [1]}, {}, "share no column"),
        ({"y": [1]}, {"columns": ["y"]}, "second table has no column 'y'"),
        ({"x": {0: 5, 1: 7}}, {}, "is a dict"),
        ({"x": 5}, {}, "jaxbound.compare on counts"),
        ({"x": collections.Counter(u=-1)}, {}, "negative"),
        ([1, 2], {}, "a data frame"),
        ({"x": [1]}, {"ignore": "z"}, "no column 'z'"),
        ({"x": [1]}, {"ignore": "x"}, "no column is left"),
        ({"x": [1]}, {"unit": "z"}, "first table has no column 'z'"),
        ({"x": [1]}, {"bins": 1}, "2 or more"),
        ({"x": [1]}, {"delta": [0.1, 0.2]}, "one delta"),
        ({"x": [1]}, {"pool": "7:"}, "no column without bins"),
        ({"x": [1]}, {"pool": {"other": "*"}}, "cannot be"),
    ],
)
def test_refusals(a, options, message):
    with pytest.raises(ValueError, match=message):
        jb.compare_tables(a, {"x": [1]}, **options)


def test_compare_hands_tables_over():
    a, b = (pd.DataFrame(log_of(seed, 12)) for seed in (0, 1))
    wanted = jb.compare_tables(a, b).p_value
    assert jb.compare(jb.tally(a), jb.tally(b)).p_value == wanted
    assert jb.compare(a, b, samples=True).p_value == wanted
    assert list(jb.compare(a[["speed"]], b[["speed"]]).columns) == ["speed"]
    for titles in (["ms", "status", "speed"], ["speed", "status"]):
        with pytest.raises(ValueError, match="samples=True"):
            jb.compare(a[titles], b[titles])


@pytest.mark.parametrize(
    "seen",
    [
        ["E", "E", "A"],
        ["200", "200", "timeout"],
        [np.nan, "u", "u"],
        np.array([True, True, False]),
        pd.Series([None, "u", "u"], dtype="string"),
        pa.array(["u", "u", "v"]),
    ],
)
def test_compare_tallies_words_and_booleans(seen):
    assert sorted(jb.compare(seen, seen).a) == [1, 2]


@pytest.mark.parametrize("counts", [["12", "1e5"], ["1,200", "NA"]])
def test_compare_takes_no_numerals_for_words_and_reads_no_iterator(counts):
    for given in (counts, lazy := iter(["u", "v"])):
        with pytest.raises(ValueError, match="real numbers"):
            jb.compare(given, [1, 2])
    assert list(lazy) == ["u", "v"]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([(200, "x"), (500, "y")] * 50, [(200.0, "x"), (np.float32(500), "y")] * 50),
        ([True, 1, 0] * 30 + ["x"], [1, True, 0] * 30),
    ],
)
def test_a_symbol_does_not_depend_on_how_its_table_spells_it(a, b):
    assert jb.compare_tables({"p": a}, {"p": b}).p_value > 0.5
