"""Data in Python keeps its names, whatever holds it, and symbols match by value."""

import collections
import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import jaxbound as jb
from jaxbound.io import load_pmf

W = {"GET": 0.5, "POST": 0.3, "PUT": 0.2}
SEEN = {"PUT": 52, "POST": 30, "GET": 18}
LOG = list(collections.Counter(SEEN).elements())
WIDE = {symbol: [count] for symbol, count in SEEN.items()}
LONG = {"method": list(SEEN), "hits": list(SEEN.values())}


def pairs(counts, w, delta=0.05):
    """Each symbol's count with its share of the pmf, in a fixed order."""
    found = jb.goodness_of_fit(counts, w, delta, exact_reference=True)
    shares = (found.expected.ravel() / found.n.sum()).round(9)
    return sorted(zip(found.observed.ravel().tolist(), shares.tolist(), strict=True))


@pytest.mark.parametrize(
    "counts",
    [
        *(
            frame(columns)
            for frame in (pd.DataFrame, pl.DataFrame, pa.table)
            for columns in (WIDE, LONG)
        ),
        pa.record_batch(WIDE),
        LONG,
        collections.namedtuple("Seen", SEEN)(**SEEN),
        pd.Series(LOG).value_counts().to_frame("n"),
        [SEEN],
        {"monday": SEEN},
        [pd.Series(SEEN)],
        pd.DataFrame(LONG).to_dict("records"),
        pd.DataFrame(LONG).to_records(index=False),
        pd.DataFrame(WIDE).to_records(index=False),
        pd.Series(LOG).value_counts().to_frame(),
        pd.Series(LOG).value_counts().reset_index(),
        pd.DataFrame({"method": LOG}).value_counts(),
        pl.Series("method", LOG).value_counts(),
        pl.DataFrame({"method": LOG}).group_by("method").len(),
        pl.DataFrame({"method": LOG}).select(pl.col("method").value_counts()).to_series(),
        pa.array(LOG).value_counts(),
        pa.table({"method": LOG}).group_by("method").aggregate([([], "count_all")]),
        np.unique_counts(np.array(LOG)),
    ],
    ids=lambda counts: type(counts).__name__,
)
def test_every_container_keeps_its_names(counts):
    assert jb.goodness_of_fit(counts, W).p_value == pytest.approx(3.392e-14, rel=1e-3)
    assert pairs(W | {"GET": 5, "POST": 3, "PUT": 2}, counts) == [(2, 0.52), (3, 0.3), (5, 0.18)]


@pytest.mark.parametrize("hold", [pl.Series, pa.array, lambda x: pa.chunked_array([x]), pd.Index])
def test_a_series_without_labels_goes_by_position(hold):
    assert pairs(hold([1, 9]), hold([1, 3])) == [(1, 0.25), (9, 0.75)]


def test_labels_are_not_read_as_counts():
    counts = pl.Series("face", [1, 2] * 50).value_counts()
    assert jb.goodness_of_fit(counts, [0.5, 0.5]).p_value == 1
    assert jb.goodness_of_fit(counts.to_pandas(), [0.5, 0.5]).p_value == 1


def test_a_tally_in_a_frame_is_one_pmf():
    counts = pd.Series(LOG).value_counts()
    numbered = pl.Series([0] * 52 + [1] * 30 + [2] * 18).value_counts()
    for w in (counts.to_frame(), counts.reset_index(), numbered):
        assert jb.radius(w, 100, 0.05).xi == pytest.approx(0.030204, rel=1e-4)
        assert jb.sweep(w, 100, 0.05, "types").k.tolist() == [3]
    for column in (counts.to_frame("hits"), counts.to_numpy()[:, None]):
        with pytest.raises(ValueError, match="only one symbol"):
            jb.radius(column, 100, 0.05)


def test_a_sweep_takes_any_frame():
    table = {"pmf": ["benford", "1,2"], "n": [10, 20], "delta": [0.1, 0.2]}
    for frame in (pl.DataFrame, pa.table):
        assert jb.sweep(frame(table), method="types").k.tolist() == [9, 2]
        assert jb.sweep(frame({"a": [1, 0], "b": [1, 1]}), 9, 0.1, "types").k.tolist() == [2, 1]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["cafe\u0301", "tea"], ["caf\u00e9", "tea"]),
        ([True, False], [1, 0]),
        ([np.True_, np.False_], ["TRUE", "FALSE"]),
        (["1", "0"], ["true", "false"]),
        ([np.int8(3), np.float64(4)], ["3.0", "04"]),
        ([np.float32(0.1), float(np.float32(0.7))], [0.1, 0.7]),
        ([1e-5, 0.5], ["0.00001", ".5"]),
        ([(np.str_("a"), np.int64(1)), ("a", 2.0)], [("a", 1), ("a", 2)]),
        ([("a",), ("b",)], ["a", "b"]),
        ([("a", np.nan), ("a", 2)], [("a", None), ("a", 2)]),
        ([pd.NA, "a"], [np.nan, "a"]),
        ([None, "None "], ["NA", "None "]),
        ([0.1 + 0.2, 1], [0.3, 1]),
        ([b"a", b"b"], ["a", "b"]),
        ([pd.Timestamp("2024-01-02"), pd.NaT], [datetime.date(2024, 1, 2), None]),
        (["0x3", "0x0"], ["11", "00"]),
        (["1 1", "0 1"], ["11", "01"]),
        (["011", "000"], [3, 0]),
    ],
)
def test_symbols_match_by_value(ours, theirs):
    for one, other in ((ours, theirs), (theirs, ours)):
        counts, w = {one[1]: 1, one[0]: 9}, {other[0]: 3, other[1]: 1}
        assert pairs(counts, w) == [(1, 0.25), (9, 0.75)]


def test_words_stay_words():
    assert jb.goodness_of_fit({"true": 1, "a": 1}, {"1": 1, "a": 1}).impossible == ("true",)
    assert jb.goodness_of_fit({"NA": 1, "a": 1}, {"null": 1, "a": 1}).impossible == ("NA",)
    assert jb.goodness_of_fit({np.nan: 1, "None": 1}, {"None": 1}).impossible == ("nan",)
    assert jb.goodness_of_fit({"00": 1, "10": 1}, dict.fromkeys(range(9), 1)).impossible == ("10",)


def test_two_spellings_on_one_side_are_one_symbol():
    both = collections.Counter(["e\u0301", "\u00e9", "a", *np.array([np.nan, np.nan]), None])
    assert pairs(both, {"\u00e9": 2, "a": 1, None: 2}) == [(1, 0.2), (2, 0.4), (3, 0.4)]
    assert pairs({"a": 1, "\u00e9": 3}, {"e\u0301": 1, "\u00e9": 2, "a": 1}) == [
        (1, 0.25),
        (3, 0.75),
    ]
    with pytest.raises(ValueError, match="repeated"):
        jb.mean_interval({"\u00e9": 3}, {"e\u0301": 1, "\u00e9": 2}, 0.1)


def binned(**options):
    values = [0.5] * 20 + [1.5] * 30 + [2.5] * 50
    return pd.Series(pd.cut(values, [0, 1, 2, 3], **options)).value_counts()


@pytest.mark.parametrize(
    "counts",
    [
        binned(),
        binned(labels=["low", "mid", "high"]),
        pl.Series(["(-inf, 1]"] * 20 + ["(1, 2]"] * 30 + ["(2, inf]"] * 50).value_counts(sort=True),
        pd.Series([7] * 20 + [8] * 30 + [9] * 50).value_counts(),
        {"0x2": 50, "0x0": 20, "0x1": 30},
        {"1 0": 50, "0 0": 20, "0 1": 30},
    ],
    ids=lambda counts: type(counts).__name__,
)
def test_symbols_with_an_order_of_their_own_meet_a_list_in_it(counts):
    assert jb.goodness_of_fit(counts, [0.5, 0.3, 0.2]).p_value == pytest.approx(1.635e-12, rel=1e-3)


def test_an_order_that_the_user_wrote_is_kept(caplog):
    counts = pd.Series(LOG).value_counts().reindex(["POST", "PUT", "GET"])
    assert pairs(counts, [0.3, 0.2, 0.5], 1e-300) == [(18, 0.5), (30, 0.3), (52, 0.2)]
    assert "by position, in the order 'POST', 'PUT', 'GET'" in caplog.text
    digits = pd.Series([30, 18, 12, 10, 8, 7, 6, 5, 4])
    assert jb.goodness_of_fit(digits, load_pmf("benford")).matched == "position"
    assert pairs(pd.Series([2, 8], name="hits"), {1: 3, 2: 1}) == [(2, 0.75), (8, 0.25)]


def test_values_beside_a_tally_may_be_in_its_order():
    stars = pd.Series([3] * 6 + [1] * 3 + [2]).value_counts()
    counter = collections.Counter(stars.to_dict())
    for counts, values in ((stars, stars.index), (counter, list(counter)), (counter, [1, 2, 3])):
        assert jb.mean_interval(counts, values, 0.1, unseen=0).mean == pytest.approx(2.3)
    right = jb.region_bound([3, 1, 6], 10, [1, 2, 3], 2.8).upper
    assert jb.region_bound(stars, 10, stars.index, 2.8).upper == pytest.approx(right)
    with pytest.raises(ValueError, match="the data chose"):
        jb.mean_interval(stars, stars.index**2, 0.1)


@pytest.mark.parametrize("titles", [["yes", "n"], ["like", "share"], ["yes_count", "no"]])
def test_a_batch_of_two_symbols_is_no_list(titles):
    rows = [[90, 10], [80, 20]]
    right = jb.goodness_of_fit(rows, [1, 1]).p_value.tolist()
    assert jb.goodness_of_fit(pd.DataFrame(rows, columns=titles), [1, 1]).p_value.tolist() == right
    rising = pd.DataFrame(rows[::-1], columns=titles)
    assert jb.goodness_of_fit(rising, dict.fromkeys(titles, 1)).p_value.tolist() == right[::-1]


def test_a_grid_of_pmfs_or_a_pair_of_samples_is_no_list():
    p = np.linspace(0.1, 0.9, 9)
    right = jb.radius(np.transpose([p, 1 - p]), 9, 0.1).xi.tolist()
    for grid in (
        pd.DataFrame({"p": p, "q": 1 - p}),
        list(zip(p.tolist(), (1 - p).tolist(), strict=True)),
    ):
        assert jb.radius(grid, 9, 0.1).xi.tolist() == right
    assert jb.goodness_of_fit((np.array([10, 20]), np.array([7, 5])), [1, 1]).n.tolist() == [30, 12]
    assert jb.goodness_of_fit(pd.DataFrame({"y": [10, 20], "n": [7, 5]}), [1, 1]).n.tolist() == [
        17,
        25,
    ]


def test_states_that_were_not_seen_count_as_0():
    for counts in ({"11": 6, "00": 4}, {"0x3": 6, "0x0": 4}, jb.tally(["1 1"] * 6 + ["0 0"] * 4)):
        assert pairs(counts, [1, 2, 3, 4]) == [(0, 0.2), (0, 0.3), (4, 0.1), (6, 0.4)]
    assert pairs({"10": 3, "01": 1}, load_pmf("uniform:12"))[-1][0] == 3
    assert jb.goodness_of_fit({"10": 3, "01": 1}, load_pmf("zipf:12")).symbols[:2] == ("10", "1")


ZERO_UP = pd.Series(collections.Counter({0: 5, 1: 3, 2: 2}), pd.RangeIndex(3))


@pytest.mark.parametrize(
    ("counts", "w", "message"),
    [
        (pd.Series(LOG).value_counts(), [5, 3, 2], "the data chose"),
        (pd.Series(LOG).value_counts(ascending=True), [5, 3, 2], "the data chose"),
        (pl.Series(LOG).value_counts(), [5, 3, 2], "the data chose"),
        ([5, 3, 2], pd.Series(LOG).value_counts(normalize=True), "the data chose"),
        ({0.5: 1, 0.1: 2}, [1, 2], "out of order"),
        ({"(1, 2]": 1, "(0, 1]": 2}, [1, 2], "out of order"),
        ({1: 5, 2: 3, 3: 2}, ZERO_UP, "may be symbols or only places"),
        (ZERO_UP, {1: 5, 2: 3, 3: 2}, "may be symbols or only places"),
        ({True: 2, False: 6}, ZERO_UP[:2], "may be symbols or only places"),
        ({0.30000001: 1, 1: 1}, {0.3: 1, 1: 1}, "spell them alike"),
        ({"2.1": 1, "2.10": 1}, {"2.1": 1, "3": 1}, "spell them alike"),
        (collections.Counter(["0 1 1 0", "1 1 0 0", "0 0 1 0"]), [1, 1], "bit strings"),
        ({"a": [1, 2], "b": [3, 4]}, [1, 2], "rows or columns"),
        (pl.DataFrame({"m": ["a", "b"], "x": [1, 2], "y": [3, 4]}), [1, 2], "each row or in each"),
        (pl.DataFrame({"x": [1, 2], "y": [3, 4]}).group_by("x", "y").len(), [1, 1, 1], "each row"),
        (pd.DataFrame({"face": [1, 2], "N": [50, 50]}), [1, 1], "each row"),
        (np.unique([1, 1, 2], return_counts=True), [1, 1], "each row"),
        (collections.Counter([1, 1, 1, 2]).most_common(), [1, 1], "each row"),
        ({1: 5, 2: 3, 3: 2}, ZERO_UP.rename("p"), "may be symbols or only places"),
        (pd.DataFrame({"g": [1], "m": [2]}).groupby("g").m, [1, 1], "real numbers"),
        ([{"a": 1, "b": 2}, [1, 2]], [1, 2], "only some rows"),
        (pl.LazyFrame(WIDE), W, "collect"),
        (pl.Series([1, None]), [1, 1], "NaN"),
        (pd.Series(LOG), W, "jaxbound.tally"),
    ],
)
def test_what_could_be_misread_is_refused(counts, w, message):
    with pytest.raises(ValueError, match=message):
        jb.goodness_of_fit(counts, w, exact_reference=True)


def test_constraints_and_values_match_by_value_too():
    w, right = {True: 0.25, False: 0.75}, jb.region_bound([0.25, 0.75], 10, [1, 0], 0.8).upper
    assert jb.region_bound(w, 10, pl.DataFrame({"0": [0], "1": [1]}), [0.8]).upper == right
    with pytest.raises(ValueError, match="the data chose"):
        jb.region_bound(pd.Series(LOG).value_counts(), 10, [1, 0, 0], 0.8)
    values = pl.DataFrame({"method": list(W), "ms": [0, 0, 1]})
    assert jb.mean_interval(SEEN, values, 0.1).mean == 0.52
    with pytest.raises(ValueError, match="NaN"):
        jb.mean_interval({"a": 1}, [{"a": 1, "b": 2}, {"a": 1}], 0.1)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: jb.goodness_of_fit(x, [1, 1, 1]),
        lambda x: jb.goodness_of_fit([[1, 1, 1], x], [1, 1, 1]),
        lambda x: jb.goodness_of_fit([1, 1, 1], x),
        lambda x: jb.radius(x, 10, 0.1),
        lambda x: jb.radius([1, 1], x, 0.1),
        lambda x: jb.tune(x, 10, 0.1),
        lambda x: jb.mean_interval([1, 1, 1], x, 0.1),
        lambda x: jb.region_bound([1, 1], 9, [1, 0], x),
        lambda x: jb.uniform_radius(x, 10, 0.1),
        lambda x: jb.published.agrawal(3, x, 0.1),
        lambda x: jb.sweep(x, 10, 0.1, "types"),
        lambda x: jb.sweep({"one": x}, 10, 0.1, "types"),
        lambda x: jb.sweep([1, 1], x, 0.1, "types"),
        lambda x: jb.kl(x, [1, 1, 1]),
        lambda x: jb.tuned_xi(x, 10, 0.1),
        lambda x: jb.ball_max(x, [1, 2, 3], 0.1),
        lambda x: jb.uniform_xi(3, x, 0.1),
        lambda x: jb.proportion_intervals(x, 0.1),
        lambda x: jb.tally(x),
    ],
)
def test_anything_masked_is_refused(call):
    with pytest.raises(ValueError, match="masked"):
        call(np.ma.array([5, 5, 100], mask=[0, 0, 1]))


def test_a_traceable_function_refuses_names_in_another_order():
    seen = pd.Series(SEEN)
    assert jb.kl(seen, seen) == 0
    for p, w in ((seen, pd.Series(W)), (pl.DataFrame(WIDE), pd.Series(W))):
        with pytest.raises(ValueError, match="name their symbols differently"):
            jb.kl(p, w)


def test_a_mask_that_hides_nothing_is_harmless():
    assert jb.goodness_of_fit(np.ma.array([5, 5], mask=[0, 0]), [1, 1]).p_value == 1


def test_a_row_with_no_draws_does_not_fail_its_batch():
    fit = jb.goodness_of_fit([[0, 0], [3, 9]], [1, 1])
    assert fit.status.tolist() == ["no_draws", "ok"]
    assert fit.p_value.tolist() == [1, jb.goodness_of_fit([3, 9], [1, 1]).p_value]
    assert not fit.alarm[0]
    for method in ("ball", "halfspace", "fan"):
        mean = jb.mean_interval([[0, 0], [3, 9]], [-1, 2], 0.1, method=method)
        assert (mean.lower[0], mean.upper[0], *mean.status) == (-1, 2, "no_draws", "ok")
        assert mean.upper[1] == jb.mean_interval([3, 9], [-1, 2], 0.1, method=method).upper


@pytest.mark.parametrize(
    "hold",
    [list, iter, lambda x: np.array(x, object), pd.Series, pd.Categorical, pl.Series, pa.array],
)
@pytest.mark.parametrize("symbols", [(200, 404), ("e\u0301", "b"), (True, False), (0.1, 0.5)])
def test_tally(hold, symbols):
    one, other = symbols
    expected = {"\u00e9" if one == "e\u0301" else one: 2, other: 1}
    assert jb.tally(hold([one, None, other, one])) == expected | {None: 1}
    assert jb.tally(hold([one, None, other, one]), missing="drop") == expected


def test_tally_of_arrays_and_frames():
    narrow = np.float32([0.1, np.nan, 0.1, np.nan])
    for seen in (narrow, pd.Series(narrow), pl.Series(narrow), pa.array(narrow)):
        assert jb.tally(seen) == {0.1: 2, None: 2}
    assert type(next(iter(jb.tally(np.arange(3))))) is int
    assert dict(jb.tally(pd.Series(pd.Categorical(["a"], ["a", "b"])))) == {"a": 1, "b": 0}
    for frame in (pd.DataFrame, pl.DataFrame, pa.table):
        tallies = jb.tally(frame({"count": [1, 1], "m": ["a", "b"]}))
        assert tallies == {"count": {1: 2}, "m": {"a": 1, "b": 1}}


@pytest.mark.parametrize("given", ["log.txt", {"a": 1}, np.ones((2, 2)), [[1], [2]], 5])
def test_tally_refuses_what_is_not_observations(given):
    with pytest.raises(ValueError, match="observations"):
        jb.tally(given)


def test_no_library_of_frames_is_imported_for_a_dict():
    code = (
        "import sys, jaxbound as jb; jb.goodness_of_fit(jb.tally([1, 2]), {1: 1, 2: 1});"
        "print({'polars', 'pyarrow', 'pandas', 'openpyxl'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("counts", "symbols", "message"),
    [
        ({"0010": 5, "0011": 4}, range(16), "may be bits or numbers"),
        ({"−2": 5, "1": 4}, [-2, 1], "spell them alike"),
    ],
)
def test_a_spelling_with_two_readings_is_no_alarm(counts, symbols, message):
    with pytest.raises(ValueError, match=message):
        jb.goodness_of_fit(counts, dict.fromkeys(symbols, 1))
