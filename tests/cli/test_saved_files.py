"""`jaxbound test` on files as other programs write them. The data is invented."""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from jaxbound.cli import main

SAVED = Path(__file__).parents[1] / "read" / "saved"
WRITTEN = {
    "some.csv": "all,50\nnone,30\nsome,20\n",
    "summed.csv": "GET,52\nPOST,30\nPUT,18\nTotal,100\n",
    "old.log": "id,method\n" + "1,GET\n" * 5 + "2,POST\n" * 3 + "3,PUT\n" * 2,
    "new.log": "method,ms\n" + "GET,1\n" * 52 + "POST,2\n" * 30 + "PUT,3\n" * 18,
    "narrow.cut": "GCA 5 3\nGCC 2 1\n",
}


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    shutil.copytree(SAVED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name, text in WRITTEN.items():
        Path(name).write_text(text)
    pd.read_csv("methods.csv.gz").to_parquet("methods.parquet")
    return lambda line: (main([w.replace("~", " ") for w in line.split()]), *capsys.readouterr())


@pytest.mark.parametrize(
    ("line", "p_value"),
    [
        ("nfd_counts.csv --against nfc_pmf.csv", 1),
        ("bits.json --against uniform:4", 0.849),
        ("hex.json --against 49,1,1,49", 0.687),
        ("r_vector.txt --against methods.json", 0.8644),
        ("r_vector.txt --against methods.json --header", 0.8644),
        ("r_table.txt --against uniform:6 --column Freq", 4.49e-5),
        ("r_table.txt --against uniform:6", 4.49e-5),
        ("r_printed.txt --against uniform:6 --header", 4.49e-5),
        ("gene.cut --against ref.cut --column 5", 0.900),
        ("gene.cut --against ref.cut --column Number", 0.900),
        ("uniq.txt --against statuses.json --column 1", 0.8644),
        ("uniq.txt --against statuses.json", 0.8644),
        ("missing.csv --against 52,30,18,9 --missing keep", 1),
        ("missing.csv --against methods.json --missing drop", 0.8644),
        ("ragged.csv --samples --column Die~1 --against uniform:3 --missing drop", 0.18788),
        ("methods.csv.gz --against methods.json", 0.8644),
        ("methods.xlsx --against methods.json", 0.8644),
        ("methods.parquet --against methods.json", 0.8644),
        ("cp1252.csv --against 5,3,2", 0.8644),
        ("some.csv --against 5,3,2 --totals keep", 1),
        ("summed.csv --against methods.json --totals drop", 0.8644),
        ("new.log --samples --against old.log --against-samples --column method", 0.8644),
    ],
)
def test_the_p_value_is_the_right_one(run, line, p_value):
    found = json.loads(run(f"test {line} --exact-reference --json")[1])
    assert found["p_lower"] <= p_value * 1.002
    assert p_value * 0.998 <= found["p_value"] <= p_value * 1.05


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("uniq.txt --against 5,3,2 --column 1", "the data chose their order; name the symbols"),
        ("missing.csv --against 52,30,18,9", "--missing keep"),
        ("r_printed.txt --against uniform:6", "--header"),
        ("some.csv --against 5,3,2", "--totals keep"),
        ("gene.cut --against narrow.cut --column 3", "--against-column"),
        ("bits.json --against uniform:3", "bit strings"),
        ("methods.xlsx[Costs] --against methods.json", "the sheets are"),
        ("methods.xlsx --against old.log --against-samples", "--against-column"),
        ("methods.xlsx --against methods.json --top -1", "0 or more"),
        ("methods.xlsx --against methods.json --plot fit.txt", ".png"),
    ],
)
def test_a_refusal_names_its_remedy(run, line, remedy):
    status, out, err = run(f"test {line}")
    assert (status, out) == (2, "")
    assert remedy in err.splitlines()[-1]


def test_it_says_what_it_read(run):
    out = run("test r_table.txt --against uniform:6")[1]
    assert "k = 6, N = 70" in out
    assert "column 'Freq', with the symbols in 'x'\nSymbols matched by name" in out
    out = run("test cp1252.csv --against 5,3,2")[1]
    assert "'Stadt' (Windows-1252)\nSymbols matched by position" in out
    assert json.loads(run("test 1,2 --against 1,1 --json")[1])["matched"] == "position"


def test_it_lists_as_many_symbols_as_asked(run):
    line = "test 1,2,3,4,5,6,7 --against uniform:7"
    assert "(2 more)" in run(line)[1]
    assert "(1 more)" in run(f"{line} --top 6")[1]
    assert len(run(f"{line} --top 0")[1].splitlines()) == len(run(line)[1].splitlines()) + 1


def test_another_code_page_raises_no_alarm(run):
    Path("seen.csv").write_bytes("да,5\nok,5\n".encode("cp1251"))
    Path("w.csv").write_text("да,1\nok,1\n", encoding="utf-8")
    status, _, err = run("test seen.csv --against w.csv")
    assert (status, "save both files in UTF-8" in err) == (2, True)
    Path("seen.csv").write_bytes("ok,5\ncafé,5\n".encode("cp1252"))
    assert run("test seen.csv --against ok=1,other=1 --pool other=*")[0] == 0


def test_any_command_takes_a_raw_log_for_its_pmf(run):
    rest = "-n 20 --delta 0.1 --json"
    assert run(f"radius old.log --samples --column method {rest}") == run(f"radius 5,3,2 {rest}")


def test_a_closed_standard_input_is_bad_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    for line in ("test - --against 1,1", "verify -", "sweep --table - --out o"):
        status, _, err = run(line)
        assert (status, "standard input: it is closed" in err) == (2, True)
