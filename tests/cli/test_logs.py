"""`jaxbound compare --by` and `--paired`. The data is invented."""

import io
import sys
from pathlib import Path

import pytest

from tests import command

MOVES = [("pass", "pass")] * 80 + [("pass", "fail")] * 12 + [("fail", "pass"), ("fail", "fail")]
ITEMS = [(f"t{i}", *move) for i, move in enumerate(MOVES)]
FAILURES = {"new": 15, "control": 2, "$old$": 3}
ROWS = [
    (arm, 500 if i < bad else 200, "xy"[i % 2]) for i in range(30) for arm, bad in FAILURES.items()
]
TABLES = {
    "runs.csv": [("id", "old", "new"), *ITEMS],
    "gaps.csv": [("id", "old", "new"), *ITEMS, ("late", "", "pass")],
    "old.csv": [("id", "result"), *(item[:2] for item in ITEMS)],
    "new.csv": [("id", "result"), *(item[::2] for item in ITEMS[::-1])],
    "old.log": [move[:1] for move in MOVES],
    "new.log": [move[1:] for move in MOVES],
    "holed.log": [("pass",), ("",), *(move[1:] for move in MOVES[1:])],
    "long.csv": [("id", "run", "x"), *((item[0], i, item[i]) for item in ITEMS for i in (2, 1))],
    "three.csv": [("arm", "status", "os"), *ROWS],
    "two.csv": [("arm", "status", "os"), *(row for row in ROWS if row[0] != "$old$")],
    **{
        f"{arm}.tsv": [("status",), *(row[1:2] for row in ROWS if row[0] == arm)]
        for arm in ("control", "new")
    },
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in TABLES.items():
        Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return lambda line: command.run("compare", line)


@pytest.mark.parametrize(
    "line",
    [
        "runs.csv --column old new",
        "--column 2 3 runs.csv --unit id",
        "gaps.csv --column old new --missing drop",
        "old.csv new.csv --unit id --column result",
        "old.log new.log",
        "long.csv --by run --unit id --column x",
    ],
)
def test_pairs_in_any_form(run, line):
    done = run(f"{line} --samples --paired --json")
    assert done.status == 1, done.err
    found = done.json()
    assert found["p_value"] == pytest.approx(28 / 2**13, rel=0.05)
    assert [*found["moves"][0].values()][:4] == ["pass", "fail", 12, 1]
    assert found["differences"]["lower"]["fail"] < 11 / 94 < found["differences"]["upper"]["fail"]


def test_the_report_on_pairs(run):
    out = run("runs.csv --samples --column old new --paired").out
    assert out.startswith("old against new: k = 2, pairs = 94")
    assert "13 of 94 items moved" in out
    assert "pass --paired" in run("runs.csv --samples --column old new").out
    statuses = [run(f"old.log new.log --samples --paired --max-tv {x}").status for x in (0.1, 0.5)]
    assert statuses == [5, 0]


def test_two_groups_give_the_result_of_two_files(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("two.csv").read_bytes())))
    found = run("- --samples --by arm --column status --json").json()
    assert (found.pop("by"), found.pop("groups")) == ("arm", {"control": 30, "new": 30})
    assert found == run("control.tsv new.tsv --samples --column status --json").json()
    assert "A is 'control' (30 rows), and B is 'new'" in run("two.csv --samples --by 1").out


@pytest.mark.parametrize("picked", ["", "--column status", "--column os status", "--ignore os"])
def test_the_report_names_the_groups_that_differ(run, picked):
    status, out, _ = run(f"{picked} --samples --by ARM three.csv")
    differ = [line.split("  ")[0] for line in out.splitlines() if line.endswith("DIFFER")]
    assert (status, differ) == (1, ["control and new", "$old$ and new"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "texts"),
    [
        ("runs.csv --paired --column old new", ["A, old", "the shares changed"]),
        ("two.csv --by arm", ["A, control"]),
        ("three.csv --by arm", ["$old$"]),
        ("three.csv --by arm --column status", ["$old$"]),
    ],
)
def test_the_picture_names_the_sides(run, line, texts):
    assert run(f"{line} --samples --plot out.svg").status == 1
    assert all(text in Path("out.svg").read_text() for text in texts)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("8,2 2,8 --paired", "pass --samples"),
        ("three.csv --by arm", "pass --samples"),
        ("two.csv three.csv --samples --by arm", "one file"),
        ("three.csv --samples", "--by"),
        ("three.csv --samples --column arm status", "--by"),
        ("three.csv --samples --by group", "no column 'group'"),
        ("runs.csv --samples --by id", "as an id"),
        ("gaps.csv --samples --paired --column old new", "--missing drop"),
        ("old.csv new.csv --samples --paired --column result", "--unit"),
        ("old.log holed.log --samples --paired", "no empty line"),
        ("old.log new.tsv --samples --paired", "one length"),
        ("runs.csv --samples --paired --column old new --unit old", "both a side and the unit"),
    ],
)
def test_refusals_give_the_remedy(run, line, message):
    status, _, err = run(line)
    assert status == 2
    assert message in err


def test_a_list_of_counts_is_not_taken_for_a_log_in_silence(run, caplog):
    Path("listed.csv").write_text("arm,got,n\na,x,90\na,y,10\nb,x,12\nb,y,88\n", encoding="utf-8")
    run("three.csv --samples --by arm")
    assert "jaxbound independence" not in caplog.text
    run("listed.csv --samples --by arm --column got")
    assert "jaxbound independence" in caplog.text
