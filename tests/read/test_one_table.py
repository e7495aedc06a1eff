"""One file gives the same symbols and counts in every command that reads it."""

import collections
import gzip
import io
import json
from pathlib import Path

import pandas as pd
import pytest
from command import run

from jaxbound._read import stream

ARMS = ["ctl", "new", "ctl", "né, 2"] * 10
LOG = pd.DataFrame({"user": [f"u{i}" for i in range(40)], "arm": ARMS, "ms": range(105, 145)})
CSV = LOG.to_csv(index=False)
COUNTS = dict(collections.Counter(ARMS))


def workbook():
    LOG.to_excel(data := io.BytesIO(), startrow=2, startcol=1)
    return data.getvalue()


def ruled(rows, rule):
    return "".join(f" {row}\n" for row in [rows[0], rule, *rows[1:]]) + "(40 rows)\n"


FORMS = {
    "plain": CSV,
    "titles": f"Exposures\nFrom,the app\n\n{CSV}# the end\n",
    "joined": CSV.replace("u20,", "user,arm,ms\nu20,"),
    "short rows": CSV.replace(",110\n", "\n"),
    "line break": CSV.replace("u3,", '"u\n3",'),
    "semicolons": LOG.assign(ms=LOG.ms / 8).to_csv(sep=";", decimal=",").encode("cp1252"),
    "utf-16": gzip.compress(LOG.to_csv(sep="\t").encode("utf-16")),
    "bars": LOG.to_csv(sep="|", index=False),
    "psql": ruled(LOG.to_csv(sep="|", index=False).splitlines(), "----+----+---"),
    "psql, one column": ruled(["arm", *ARMS], "-----"),
    "R": '"arm" "ms"\n' + "".join(f'"{i}" "{arm}" 7\n' for i, arm in enumerate(ARMS, 1)),
    "JSON Lines": LOG.to_json(orient="records", lines=True),
    "JSON records": LOG.to_json(orient="records", indent=1),
    "Parquet": LOG.to_parquet(),
    "xlsx": workbook(),
}
WATCH = "watch log --against w.json"
COMMANDS = {
    "test log --samples --against w.json": lambda found: found["observed"],
    WATCH: lambda found: found["observed"],
    "compare log log --samples": lambda found: found["a"],
    "interval log --samples --of proportions": lambda found: dict(
        zip(found["symbols"], found["observed"], strict=True)
    ),
}


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("w.json").write_text(json.dumps({arm: count / 40 for arm, count in COUNTS.items()}))

    def ask(content, flags=""):
        Path("log").write_bytes(content if isinstance(content, bytes) else content.encode())
        return {line: run(line, "--column arm --json", flags) for line in COMMANDS}

    return ask


@pytest.mark.parametrize("form", FORMS)
def test_every_command_counts_alike(ask, form):
    for line, done in ask(FORMS[form]).items():
        assert done.status == 0, done.err
        assert COMMANDS[line](done.json()) == COUNTS


@pytest.mark.parametrize("form", ["titles", "joined", "line break", "utf-16", "JSON Lines"])
def test_a_stream_may_arrive_in_any_pieces(ask, monkeypatch, form):
    whole = ask(FORMS[form])[WATCH].json()
    monkeypatch.setattr(stream, "_BYTES_AT_ONCE", 14)
    assert run("watch log --against w.json --column arm --json").json() == whole


@pytest.mark.parametrize(
    ("last", "flags"),
    [
        ("Total,,\n", "--totals drop"),
        (f"Summe,alle,{LOG.ms.sum()}\n", "--totals drop"),
        (f"合計,,{LOG.ms.sum()}\n平均,,{LOG.ms.mean()}\n", "--totals drop"),
        ("Made by Sales\n", "--totals drop"),
        ("u40,,145\n", "--missing drop"),
    ],
)
def test_every_command_asks_alike(ask, last, flags):
    for line, done in ask(CSV + last).items():
        # Two tables may both have empty cells, so those are a symbol of theirs.
        if "compare" not in line or "totals" in flags:
            assert done.status == 2
            assert "line 42" in done.err
            assert flags in done.err
    for line, done in ask(CSV + last, flags).items():
        assert COMMANDS[line](done.json()) == COUNTS


def test_a_total_is_found_below_a_long_log_in_a_column_that_was_not_asked_for(ask):
    text = "arm,ms\n" + "ctl,2\nnew,3\n" * 2000
    assert "may be a total" in ask(text + "alle,10000\n")["compare log log --samples"].err


@pytest.mark.parametrize(
    "text",
    [
        "order\tarm\tnote\n#1\tctl\tgift\n#2\tnew\t\n#3\tctl\t\n#4\tnew\n#5\tctl\tx\n",
        "arm,shop\nctl,Shell\nnew,BP\nctl,Shell\nnew,Total Wine\nctl,Total\n",
        "arm,qty\nctl,1\nnew,2\nctl,3\nnew,6\nctl,1\n",
    ],
)
def test_rows_that_resemble_comments_or_totals_are_kept(ask, text):
    for line, done in ask(text, "--totals drop").items():
        found = COMMANDS[line](done.json())
        assert (found["ctl"], found["new"]) == (3, 2)


def test_watch_finds_a_sum_and_a_fault_where_test_does(ask):
    text = "arm,n\n" + 'ctl,2\nnew,3\nctl,1\n"né, 2",4\n' * 500
    for done in ask(text + "alle,5000\n").values():
        assert "line 2002 ('alle') may be a total" in done.err
    assert "line 2002 has an empty cell" in ask(text + ",1\nctl,1\n")[WATCH].err


class Dripping(io.RawIOBase):
    """A pipe that gives a line at a time, and fails if it is read to its end too soon."""

    def __init__(self, text, ends):
        self.lines, self.ends = text.encode().splitlines(keepends=True), ends

    def readable(self):
        return True

    def readinto(self, buffer):
        assert self.lines or self.ends
        line = self.lines.pop(0) if self.lines else b""
        buffer[: len(line)] = line
        return len(line)


@pytest.mark.parametrize(
    ("text", "flags", "status", "n"),
    [
        ("[10:00:01],ok\n" * 40, "--column 2", 1, None),
        ("crash\n", "--no-header", 1, 1),
        ("a,ok,\nb,no,late\nc,ok,\n", "--column 2", 0, 3),
        ("ok\nno\nok\nno\n\n", "--missing keep", 0, 4),
        ('""\nok\nno\nok\n', "--missing drop", 0, 3),
        ("Runs\n\nid,s,n\n1,ok,5\n2,no,7\nTotal,2,12\n", "--column s --totals drop", 0, 2),
    ],
)
def test_a_pipe_that_comes_a_line_at_a_time(monkeypatch, text, flags, status, n):
    pipe = io.BufferedReader(Dripping(text, ends=status == 0))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(pipe))
    done = run("watch - --against ok=1,no=1 --json", flags)
    assert done.status == status, done.err
    assert n in (None, done.json()["n"])


def test_a_fault_has_its_own_line_below_a_cell_with_line_breaks(ask):
    for done in ask(FORMS["line break"] + "u40,ctl,1,2\n").values():
        assert "line 43 has more cells" in done.err
