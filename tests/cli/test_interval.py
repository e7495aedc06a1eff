"""`jaxbound interval`: it prints what the functions prove, from counts in any form."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import jaxbound as jb
from jaxbound._data.tables import checked_table
from jaxbound._read.channel import read_channel
from jaxbound._read.layout import Layout
from tests import command

COUNTS, TABLE = [50, 30, 15, 5], [[90, 10], [20, 80]]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: command.run("interval", line)


@pytest.mark.parametrize(
    ("line", "ask"),
    [
        ("50,30,15,5 --of entropy", lambda: jb.entropy_interval(COUNTS, 0.05)),
        ("50,30,15 --of entropy --unseen 1", lambda: jb.entropy_interval([50, 30, 15, 0], 0.05)),
        ("50,30,15,5 --of proportions --delta 0.1", lambda: jb.proportion_intervals(COUNTS, 0.1)),
        (
            "50,30,15,5 --of kl --against uniform:4",
            lambda: jb.divergence_interval(COUNTS, [1] * 4, 0.05),
        ),
        (
            "50,30,15 --of tv --against 0.5,0.5,0.5 --normalize --unseen 1",
            lambda: jb.divergence_interval([50, 30, 15, 0], [1, 1, 1, 0], 0.05, "tv"),
        ),
        ("90,10;20,80 --of capacity", lambda: jb.capacity_interval(TABLE, 0.05)),
        ("90,10;20,80 --of information", lambda: jb.information_interval(TABLE, 0.05)),
        (
            "90,10;20,80 --of information --inputs 1,3",
            lambda: jb.information_interval(TABLE, 0.05, [1, 3]),
        ),
    ],
)
def test_it_prints_the_functions_interval_rounded_outwards(run, line, ask):
    status, out, _ = run(f"{line} --json")
    found, right = json.loads(out), ask()
    assert (status, found["status"]) == (0, "ok")
    for name in ("lower", "upper", "estimate"):
        assert found[name] == pytest.approx(np.array(getattr(right, name)).tolist(), rel=1e-9)
    if "proportions" not in line:
        words = run(line)[1].splitlines()[-1].rpartition(": ")[2].split()
        assert right.lower * 0.9999 <= float(words[0]) <= right.lower
        assert right.upper <= float(words[-1]) <= right.upper * 1.0001


def test_it_says_what_it_assumed_and_keeps_text_as_text(run):
    Path("seen.txt").write_text("$x$\n\x1b[2J\n$x$\n")
    out = run("seen.txt --samples --of proportions --unseen 2 --top 2 --plot seen.svg")[1]
    assert "only these 4 symbols are possible" in out
    assert "(2 more)" in out
    assert "\x1b" not in out
    assert "$x$" in Path("seen.svg").read_text(encoding="utf-8")


def test_an_infinite_end_is_printed_and_drawn(run):
    out = run("50,30,15,0 --of kl --against 1,1,1,0 --plot kl.png")[1]
    assert out.endswith("≤ inf\n")
    assert Path("kl.png").read_bytes().startswith(b"\x89PNG")


def test_inputs_go_with_rows_by_name(run):
    Path("link.csv").write_text(",0,1\nlow,90,10\nhigh,20,80\n")
    Path("inputs.json").write_text('{"high": 3, "low": 1}')
    named = json.loads(run("link.csv --of information --inputs inputs.json --json")[1])
    bare = json.loads(run("90,10;20,80 --of information --inputs 1,3 --json")[1])
    assert named == bare | {"rows": ["low", "high"]}


PAIRS = [("a", "u")] * 9 + [("a", "v")] + [("b", "u")] * 2 + [("b", "v")] * 8


def read(tmp_path, text, **options):
    (tmp_path / "table").write_text(text)
    raw = options.pop("raw", False)
    return checked_table(read_channel(str(tmp_path / "table"), Layout(**options), raw).values, 0)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("9,1\n2,8\n", {}),
        ("9 1\n2 8\n", {}),
        ("u;v\n9;1\n2;8\n", {}),
        ("Link test\n\nsent,u,v\na,9,1\nb,2,8\n", {}),
        ('"0" "1"\n"0" 9 1\n"1" 2 8\n', {}),
        ("u,v,sent\n9,1,a\n2,8,b\n", {}),
        ("      9 a u\n      1 a v\n      2 b u\n      8 b v\n", {}),
        ("x,0,1\n0,9,1\n1,2,8\n", {}),
        (",y,n\n0,9,1\n1,2,8\n", {}),
        ('"u" "v"\n"a" 9 1\n"b" 2 8\n', {}),
        ("a,9,1\nb,2,8\n", {"header": False}),
        ("x,u,v\n0,9,1\n1,2,8\n", {"symbol_column": "1"}),
        ("x,u,v,All\na,9,1,10\nb,2,8,10\nAll,11,9,20\n", {"totals": "drop"}),
        ("x,y,count\n0,0,9\n0,1,1\n1,0,2\n1,1,8\n", {}),
        ('"","x","y","Freq"\n"1","a","u",9\n"2","b","u",2\n"3","a","v",1\n"4","b","v",8\n', {}),
        ("Confusion matrix\n\n9,1\n2,8\n", {"header": False}),
        (
            "Count of id,Column Labels,,\nRows,u,v,Grand Total\na,9,1,10\nb,2,8,10\n",
            {"totals": "drop"},
        ),
        ("u,v,Gesamt\n9,1,10\n2,8,10\n11,9,20\n", {"totals": "drop", "symbol_column": "0"}),
        (",true,0,1\n0,0,9,1\n1,1,2,8\n", {}),
        ("age,u,v\n10-19,9,1\n20-29,2,8\n", {}),
        ("true,pred,len\n0,0,9\n1,1,8\n0,1,1\n1,0,2\n", {}),
        ("true,pred,0\n0,0,9\n1,1,8\n0,1,1\n1,0,2\n", {}),
        ("9,0,0\n8,1,1\n1,0,1\n2,1,0\n", {"column": "1"}),
        ("x,u,v\na,9,1\n,5,5\nb,2,8\n", {"missing": "drop"}),
        ("[[9, 1], [2, 8]]", {}),
        ('{"a": {"u": 9, "v": 1}, "b": {"v": 8, "u": 2}}', {}),
        ("".join(f"{x},{y}\n" for x, y in PAIRS), {"raw": True}),
        (
            "got,ms,sent\n" + "".join(f"{y},5,{x}\n" for x, y in PAIRS),
            {"raw": True, "symbol_column": "sent", "column": "got"},
        ),
    ],
)
def test_a_channels_table_in_any_form(tmp_path, text, options):
    assert read(tmp_path, text, **options).values.tolist() == [[9, 1], [2, 8]]


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("0,1\n9,1\n2,8\n", "--header or --no-header"),
        ("sent,200,404\na,9,1\nb,2,8\n", "--header or --no-header"),
        ("x,u,v\n0,9,1\n1,2,8\n", "--symbol-column 1"),
        ("0,0,9\n0,1,1\n1,0,2\n1,1,8\n", "--column"),
        ("label,yes,no\n2024,9,1\n2023,2,8\n", "--symbol-column 1"),
        ("3,5\n9,1\n2,8\n", "--header"),
        ("x,y\n1,1\n0,0\n1,0\n0,0\n", "--samples"),
        ("x,u,v,Summe\na,9,1,10\nb,2,8,10\nSumme,11,9,20\n", "--totals"),
        ("x,u,v\na,9,1\n,2,8\n", "merged cells"),
        ("x,u,v\na,100%,0%\nb,0%,100%\n", "no count"),
        ("[[0, 0, 9], [0, 1, 1], [1, 0, 2], [1, 1, 8]]", "object of objects"),
        ("x,u,v,All\na,9,1,10\nb,2,8,10\n", "--totals"),
        ("x,u,v\na,21,25\nb,29,18\nGesamt,50,43\n", "--totals"),
        ("x,y,0\na,u,30\na,v,9\nb,u,5\nb,v,7\n", "--header"),
        ("x,y,count\na,u,3\n,v,9\nb,u,5\n,v,7\n", "merged cells"),
        ("x,u,v\na,9,1\na,2,8\n", "repeated"),
        ("x,u,v\na,9,\nb,2,8\n", "no count"),
        ("x,u,v\na,0.9,0.1\nb,0.2,0.8\n", "whole number"),
        ("[[9, 1], [2]]", "equally long"),
        ("9\n1\n", "a column for each output"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(tmp_path, text, remedy):
    with pytest.raises(ValueError, match=remedy):
        read(tmp_path, text)


def test_an_input_that_was_never_sent_keeps_its_row(tmp_path):
    assert read(tmp_path, '{"a": {"u": 9, "v": 1}, "b": {}}').values.tolist() == [[9, 1], [0, 0]]


def test_a_table_in_python_may_be_a_tally_of_pairs():
    frame = pd.DataFrame(PAIRS, columns=["x", "y"])
    for given in (
        jb.tally(PAIRS),
        frame.value_counts(sort=False).reset_index(),
        pd.crosstab(frame.x, frame.y),
        pd.crosstab(frame.x, frame.y).reset_index(),
        pl.from_pandas(pd.crosstab(frame.x, frame.y).reset_index()),
        {"a": {1: 9, 2: 1}, "b": pd.Series({2.0: 8, 1.0: 2})},
        {("a", True): 9, ("a", 2): 1, ("b", 1.0): 2, ("b", 2): 8},
        {"a": {"p": 9, "n": 1}, "b": {"p": 2, "n": 8}},
        {"a": {"u": 9, "v": 1}, "b": {"v": 8, "u": 2}},
    ):
        table = checked_table(given, 0)
        assert (table.values.tolist(), table.rows) == ([[9, 1], [2, 8]], ("a", "b"))
    numbered = frame.map(ord) % 2
    for given in (
        numbered.groupby(["x", "y"]).size().reset_index(),
        pd.crosstab(numbered.x, numbered.y).reset_index(),
    ):
        assert checked_table(given, 0).values.tolist() == [[8, 2], [1, 9]]
    for given, message in (
        (pd.crosstab(frame.x, frame.y, margins=True, margins_name="Gesamt"), "sum of the others"),
        (jb.tally(frame), "each column's own counts"),
        (numbered, "raw pairs"),
        (list(zip(numbered.x, numbered.y, strict=True)), "raw pairs"),
        (pd.DataFrame({"dose": [1, 0], "yes": [9, 2], "no": [1, 8]}), "may be labels"),
        (np.zeros((0, 2)), "cells"),
    ):
        with pytest.raises(ValueError, match=message):
            jb.capacity_interval(given, 0.1)
    with pytest.raises(ValueError, match="the data chose"):
        jb.information_interval(jb.tally(PAIRS), 0.1, [1, 3], unseen=0)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("5,3 --of kl", "--against"),
        ("5,3 --of entropy --against 1,1", "--against goes with"),
        ("5,3 --of entropy --inputs 1,1", "--inputs goes with"),
        ("5,3 --of capacity", "90,10;20,80"),
        ("1,000;2,000 --of capacity", "90,10;20,80"),
        ("uniform:4 --of entropy", "names a pmf"),
        ("0.5,0.5 --of entropy", "whole number"),
        ("5,3 --of entropy --unseen -1", "unseen must be"),
        ("5,3 --of entropy --unseen 100000", "unseen must be"),
        ("5,3 --of entropy --plot a.txt", ".png"),
    ],
)
def test_bad_input_is_one_line(run, line, message):
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
