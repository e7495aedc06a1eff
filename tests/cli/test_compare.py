"""`jaxbound compare`, on counts and on raw logs as people save them. The data is invented."""

import gzip
import io
import json
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests import command


def rows(statuses, start):
    return [
        [str(start + i), ("GET", "PUT")[i % 2], str(status), f"{1000 + 7.5 * (start + i)}"]
        for i, status in enumerate(statuses)
    ]


def text_of(table, separator=","):
    return "".join(separator.join(row) + "\n" for row in table)


HEADER = ["id", "method", "status", "ms"]
OLD, NEW = rows([200] * 22 + [500] * 2, 1), rows([200] * 8 + [500] * 12, 25)
CLEAN = text_of([HEADER, *OLD])
FILES = {
    "old.csv": CLEAN,
    "new.csv": text_of([HEADER, *NEW]),
    "bare.csv": text_of(OLD),
    "a.csv": "symbol,count\nok,8\nfailed,2\n",
    "b.json": '{"failed": 8, "ok": 2}',
    "both.csv": "kind,may,june\nok,8,2\nfailed,2,8\n",
    "a.log": "ok\n" * 8 + "failed\n" * 2,
    "b.log": "ok\n" * 2 + "failed\n" * 8,
    "a.txt": "result\n" + "ok\n" * 8 + "failed\n" * 2,
    "b.txt": "result\n" + "ok\n" * 2 + "failed\n" * 8,
    "sides.csv": "may,june\n" + "ok,failed\n" * 8 + "failed,ok\n" * 2,
    "short.csv": "may,june\nok,ok\nok,failed\nok,\n",
    "codes.log": "200\n" * 9 + "404\n" * 3,
    "ids.csv": "request_id,status\nr1,200\nr2,404\nr3,200\n",
    "grouped.csv": 'ms,method\n"1,234",GET\n987,PUT\n',
    "summed.csv": CLEAN + "Total,,,99\n",
    "ragged.csv": CLEAN + "25,GET,200,1,5\n",
    "footer.csv": CLEAN + ",Total,,99\nMade by Sales\n",
    "noted.csv": CLEAN + "Made by Sales\n",
    "units.csv": text_of([HEADER, ["-", "-", "-", "ms"], *OLD]),
    "commas.log": "1,5\n2,25\n" * 3,
    "points.tsv": "n\tx\n987\tu\n1.234\tv\n",
    "blanks.log": "x\n1\n\n2\n",
    "nans.log": "x\n1\nNA\n2\n",
    "twice.csv": "x,x\n1,2\n",
    "rows.jsonl": '{"a": 1}\n{"a": 2}\n',
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    return lambda line: command.run("compare", line)


def counts(run, line):
    status, out, err = run(f"{line} --samples --bins 3 --json")
    assert status < 2, err
    return {title: (each["a"], each["b"]) for title, each in json.loads(out)["columns"].items()}


@pytest.mark.parametrize(
    "line",
    [
        "8,2 2,8",
        "a.csv b.json",
        "a.csv ok=2,failed=8",
        "both.csv both.csv --column may june",
        "--column may --column june both.csv",
        "a.log b.log --samples",
        "a.txt --samples b.txt",
        "a.txt b.txt --samples --column result",
        "sides.csv --samples --column may june",
    ],
)
def test_one_pair_in_any_form(run, line):
    status, out, _ = run(f"{line} --json")
    found = json.loads(out)
    assert (status, found["alarm"], found["n_a"], found["k"]) == (1, True, 10, 2)
    assert found["p_lower"] <= 2126 * 2 / 184756 <= found["p_value"] < 0.02302
    assert sum(found["contributions"].values()) == pytest.approx(found["statistic"])


def test_the_report_on_tables_and_its_statuses(run):
    status, out, _ = run("old.csv new.csv --samples --bins 3")
    assert status == 1
    assert "Passed over 'id'" in out
    assert "for 4 columns" in out
    assert "What moved in 'status'" in out
    assert "What moved in 'method'" not in out
    assert run("old.csv old.csv --samples")[0] == 0
    status, out, _ = run("old.csv new.csv --samples --column status method --min-tv 0.9")
    assert status == 0
    assert "not proved to be above 0.9" in out


@pytest.mark.parametrize(
    "line",
    [
        "old.csv new.csv --column status method",
        "old.csv new.csv --column status --column METHOD",
        "old.csv new.csv --column status,2",
        "--column status method old.csv new.csv",
        "old.csv --column status method new.csv",
        "--column status method old.csv --delta 0.05 new.csv",
    ],
)
def test_columns_may_be_picked_anywhere_on_the_line(run, line):
    found = counts(run, line)
    assert list(found) == ["status", "method"]
    assert found["status"] == ({"200": 22, "500": 2}, {"200": 8, "500": 12})


SAVED = {
    "reordered": text_of([row[::-1] for row in [HEADER, *OLD]]).encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": text_of([HEADER, *OLD], ";").replace(".", ",").encode(),
    "thousands": text_of([HEADER, *([*r[:3], f'"{float(r[3]):,}"'] for r in OLD)]).encode(),
    "titles": f"Requests\nMarch, 2024\n\n{CLEAN}\n# end\n".encode(),
    "joined": text_of([HEADER, *OLD[:9], HEADER, *OLD[9:]]).encode(),
    "currency": text_of([HEADER, *([*r[:3], f'"${float(r[3]):,.2f}"'] for r in OLD)]).encode(),
    "euros": text_of(
        [HEADER, *([*r[:3], r[3].replace(".", ",") + " €"] for r in OLD)], ";"
    ).encode(),
    "semicolons in cells": text_of([[*HEADER, "os"], *([*r, "X11; Linux"] for r in OLD)]).encode(),
    "no header": FILES["bare.csv"].encode(),
    "pandas": pd.read_csv(io.StringIO(CLEAN), dtype={"status": float}).to_csv().encode(),
    "parquet": pd.read_csv(io.StringIO(CLEAN)).to_parquet(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_log_reads_as_the_clean_one(run, form):
    Path("saved").write_bytes(SAVED[form])
    found = counts(run, "saved new.csv")
    # One form has a column more, which the second table has lost.
    assert ("os" in found) == (form == "semicolons in cells")
    found.pop("os", None)
    assert found == counts(run, "old.csv new.csv")


def test_the_flags_that_refusals_name_settle_them(run):
    assert counts(run, "footer.csv old.csv --totals drop") == counts(run, "old.csv old.csv")
    assert counts(run, "footer.csv old.csv --totals keep")["method"][0]["<NA>"] == 1
    for line, wanted in [
        ("commas.log commas.log --decimal ,", {"1.5": 3, "2.25": 3}),
        ("blanks.log nans.log --missing keep", {"<NA>": 1, "1": 1, "2": 1}),
    ]:
        found = json.loads(run(f"{line} --samples --json")[1])
        assert found["a"] == found["b"] == wanted


def test_two_currencies_stay_apart(run):
    for name, sign in (("x.csv", "$"), ("y.csv", "€")):
        Path(name).write_text("price,n\n" + f"{sign}5,1\n" * 9, encoding="utf-8")
    status, _, err = run("x.csv y.csv --samples")
    assert status == 2
    assert "'$5' and '€5'" in err


def test_power_takes_no_log_for_its_alternative(run):
    for name in ("new.csv", "ids.csv"):
        line = f"old.csv --samples --column status --alternative {name} --alternative-column status"
        status, _, error = command.run("power", line, "-n 9")
        assert status == 2
        assert "--samples is for PMF alone" in error
        assert "--alternative-samples" not in error


def test_standard_input_can_be_one_side(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert counts(run, "- new.csv") == counts(run, "old.csv new.csv")


def test_empty_cells_are_a_symbol_unless_dropped(run):
    Path("gaps.csv").write_text("x,y\nu,1\n,1\nNA,2\n\nu,\n")
    assert counts(run, "gaps.csv gaps.csv")["x"][0] == {"<NA>": 1, "NA": 1, "u": 2}
    assert counts(run, "gaps.csv gaps.csv --missing keep")["x"][0] == {"<NA>": 2, "u": 2}
    assert counts(run, "gaps.csv gaps.csv --missing drop")["y"][0] == {"1": 2, "2": 1}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("old.csv new.csv", "--samples"),
        ("old.csv new.csv --column status", "--samples"),
        ("a.log b.log", "--samples"),
        ("codes.log codes.log", "--no-samples"),
        ("ids.csv ids.csv", "--samples"),
        ("1,2 benford", "names a pmf"),
        ("1,2", "give two samples"),
        ("- -", "not both"),
        ("1,2 3,4 --samples", "reads files"),
        ("1,2 3,4 --bins 3", "--samples"),
        ("1,2 3,4 --unit id", "--samples"),
        ("a.log b.log --samples --ignore 1", "several columns"),
        ("old.csv new.csv --samples --unit user", "no column 'user'"),
        ("old.csv new.csv --samples --column size", "no column 'size'"),
        ("old.csv a.csv --samples", "share no column"),
        ("a.txt b.log --samples", "--header"),
        ("short.csv --samples --column may june", "--missing drop"),
        ("grouped.csv old.csv --samples", "--decimal"),
        ("summed.csv old.csv --samples", "--totals"),
        ("footer.csv old.csv --samples", "line 26 ('Total')"),
        ("commas.log commas.log --samples", "--decimal ,"),
        ("points.tsv points.tsv --samples", "--decimal"),
        ("blanks.log nans.log --samples", "--missing keep"),
        ("a.log b.log --samples --column 7", "no column '7'"),
        ("ragged.csv old.csv --samples", "line 26 has more cells"),
        ("noted.csv old.csv --samples", "line 26 ('Made by Sales') may be a total or a note"),
        ("units.csv old.csv --samples", "line 2 ('ms') is unlike the rows below"),
        ("twice.csv old.csv --samples", "two columns are called 'x'"),
        ("rows.jsonl old.csv --samples", "the first has 'a'"),
    ],
)
def test_refusals(run, line, message):
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize("picked", ["--column 1 2", "--column 1"])
def test_odd_text_stays_text(run, picked):
    for name, symbol in (("x.csv", "$\\oops$"), ("y.csv", "\x1b[31m<b>")):
        Path(name).write_text("$a_\x1b$,n\n" + f"{symbol},1\n" * 9)
    status, out, _ = run(f"x.csv y.csv --samples {picked} --plot moved.svg")
    assert status == 1
    assert "\x1b" not in out
    for text in (out, Path("moved.svg").read_text(encoding="utf-8")):
        assert "$\\oops$" in text
        assert "\\x1b[31m" in text


SAVED_COLUMNS = Path(__file__).parent / "columns"


@pytest.mark.parametrize(
    ("name", "title", "status"),
    [
        ("m_empty", "score", 1),
        ("m_slot", "slot", 1),
        ("m_store", "store_id", 1),
        ("none", "pain", 1),
        ("m_order", "revenue_per_order", 2),
        ("m_ms", "latency", 2),
        ("i_run", "run_id", 2),
    ],
)
def test_a_column_is_tested_or_asked_about_and_never_skipped(run, name, title, status):
    for side in "ab":
        Path(side).write_bytes((SAVED_COLUMNS / f"{name}_{side}.csv").read_bytes())
    found, out, err = run("a b --samples")
    assert found == status
    assert f"'{title}' changed" in out if status == 1 else f"'{title}' is in doubt" in err
    assert run(f"a b --samples --ignore {title}")[0] == 0
    assert run(f"a b --samples --column {title}")[0] == 1


def test_two_unlike_columns_of_one_file_are_asked_about(run):
    Path("long.csv").write_bytes((SAVED_COLUMNS / "long2.csv").read_bytes())
    status, _, err = run("long.csv --samples --column variant converted")
    assert status == 2
    assert "share no value" in err


@pytest.mark.parametrize("picked", ["", "--column plan"])
def test_rows_of_one_user_are_asked_about_until_the_unit_is_named(run, picked):
    for name, users, basic in (("x.csv", range(30), 18), ("y.csv", range(30, 60), 42)):
        lines = (f"u{user},{'basic' if user < basic else 'pro'}\n" * 9 for user in users)
        Path(name).write_text("User,plan\n" + "".join(lines))
    status, _, err = run(f"x.csv y.csv --samples {picked}")
    assert status == 2
    assert "'User' is in doubt" in err
    status, out, _ = run(f"x.csv y.csv --samples {picked} --unit user --json")
    found = json.loads(out)
    assert (status, found.get("columns", {"plan": found})["plan"]["a"]["basic"]) == (0, 18)
    assert run(f"x.csv y.csv --samples {picked} --ignore 1")[0] == 1
