"""`jaxbound independence`: the files that it reads, and what it prints and draws."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import jaxbound as jb
from tests.command import run

GRID = [[5, 1, 0], [2, 3, 4]]
LONG = "arm,got,count\nb,x,2\nb,y,3\nb,z,4\na,x,5\na,y,1\n"
PAIRS = [f"{'ab'[i]},{'xyz'[j]}" for (i, j), n in np.ndenumerate(GRID) for _ in range(n)]
LOG = "id,arm,got,site\n" + "".join(f"u{i},{pair},{'st'[i % 2]}\n" for i, pair in enumerate(PAIRS))
LAYERS = [[[3, 0, 0], [1, 2, 2]], [[2, 1, 0], [1, 1, 2]]]
STACKED = "site,arm,x,y,z\ns,a,3,0,0\ns,b,1,2,2\nt,a,2,1,0\nt,b,1,1,2\n"
RATED = "arm,stars\na,2\na,9\nb,10\nb,10\nb,9\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def on(text, flags=""):
    Path("t.csv").write_text(text, encoding="utf-8")
    return run("independence", flags, "t.csv")


@pytest.mark.parametrize(
    ("text", "flags", "counts"),
    [
        ("5,1,0\n2,3,4\n", "", GRID),
        ("arm;x;y;z\na;5;1;0\nb;2;3;4\n", "", GRID),
        ("arm,1,2,3,4\na,5,1,0,0\nb,2,3,4,0\n", "", [[*row, 0] for row in GRID]),
        (",x,y,z,Total\na,5,1,0,6\nb,2,3,4,9\nTotal,7,4,4,15\n", "--totals drop", GRID),
        ('{"a": {"x": 5, "y": 1}, "b": {"x": 2, "y": 3, "z": 4}}', "", GRID),
        ("Count,Labels,,,\nRows,x,y,z,Total\na,5,1,,6\nb,2,3,4,9\nTotal,7,4,4,15\n", "", GRID),
        ("arm,0,1\na,30,9\nb,18,2\n", "", [[30, 9], [18, 2]]),
        ("arm,4,3,2,1\na,5,1,0,0\nb,2,3,4,0\n", "", [[*row, 0] for row in GRID]),
        ("5,2\n1,3\n0,4\n", "", np.transpose(GRID).tolist()),
        ("arm,won,users\na,0,3\na,1,9\nb,0,8\nb,1,2\n", "", [[3, 9], [8, 2]]),
        ("arm,got,n\na,x,1\na,y,2\nb,x,4\nb,y,7\n", "--totals drop", [[1, 2], [4, 7]]),
        ("arm,x,,y,z\na,5,,1,0\nb,2,,3,4\n", "", GRID),
        (LONG, "", GRID),
        (LONG, "--column got arm", np.transpose(GRID).tolist()),
        (LONG.replace("a,x,5", "a,x,4\na,x,1"), "--column arm got count", GRID),
        ("arm,got\n" + "\n".join(PAIRS), "--samples", GRID),
        (LOG, "--samples --column arm got", GRID),
        (LOG, "--samples --strata site --column arm got", LAYERS),
        (STACKED, "--strata site", LAYERS),
        (RATED + "b,\n", "--samples --statistic trend --missing drop", [[1, 1, 0], [0, 1, 2]]),
        (LONG, "--statistic trend --order z,y,x", [row[::-1] for row in GRID]),
    ],
)
def test_each_form_of_a_file_gives_its_counts(text, flags, counts):
    assert on(text, f"--json {flags}").json()["observed"] == counts


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("arm,x,y\na,5,1\nb,2,3\nAll,7,4\n", "", "--totals"),
        ("a,1,2,3,4\nb,5,6,7,8\nc,3,1,4,1\n", "", "--header"),
        ("a,0,1\nb,5,2\nc,30,4\n", "", "--header"),
        ("a,0,1\na,1,30\nb,0,20\nb,1,15\n", "", "may be a list"),
        (",x,y,Total\na,5,,6\nb,2,3,5\nTotal,7,4,11\n", "", "no count"),
        (",x,y,Total\na,5,1,7\nb,2,3,5\nTotal,7,4,12\n", "", "--totals"),
        ("arm,x,y\na,30%,70%\nb,20%,80%\n", "", "percentage"),
        (LONG + "Summe,Summe,15\n", "", "--totals"),
        (LONG, "--samples --column arm got", "'count' may have counts"),
        (RATED, "--samples --statistic trend --column stars arm", "swap"),
        (LOG, "", "pass --samples"),
        (LOG, "--samples", "--column ROWS COLUMNS"),
        (LOG, "--column arm got", "pass --samples"),
        (LOG, "--samples --column arm got site", "takes ROWS and COLUMNS"),
        (LOG, "--samples --strata arm --column arm got", "--column ROWS COLUMNS"),
        (STACKED, "", "--strata"),
        ("arm,got\na,NA\nNA,x\n", "--samples --header --missing drop", "nothing is left"),
        (LONG, "--statistic trend", "--order"),
        (LONG, "--alternative less", "for a trend"),
        (RATED + "b,NA\n", "--samples --statistic trend", "no rank"),
        pytest.param(
            "a,b\n" + "".join(f"u{i},v{i}\n" for i in range(2100)),
            "--samples --header",
            "past the limit",
            id="two ids",
        ),
    ],
)
def test_a_file_in_doubt_gets_one_line(text, flags, cause):
    status, out, err = on(text, flags)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_it_prints_the_functions_result_and_exits_with_its_verdict():
    table, rows = [[9, 1], [1, 9], [2, 8]], "9,1;1,9;2,8"
    assert run("independence", rows, "--json").json() == jb.independence(table).to_dict()
    assert [run("independence", rows, "--delta", d).status for d in (0.05, 1e-9)] == [1, 0]


def test_it_says_that_a_column_is_not_taken_for_all_the_trials():
    assert "'seen' does not include 'won'" in on("arm,won,seen\na,3,30\nb,9,28\n").out
    assert "Assumed" not in on("arm,won,lost\na,3,30\nb,29,8\n").out


def test_labels_stay_text_in_the_report_and_the_picture():
    done = on("arm,$x^$,y\n$\\a$,9,1\n\x1b[2J,1,9\nc,2,8\n", "--plot t.svg")
    assert done.status == 1
    assert "\x1b" not in done.out
    assert Path("t.svg").stat().st_size


def test_a_large_tables_picture_keeps_the_cell_that_stands_out():
    table = pd.DataFrame(np.full((2, 40), 3), ["_a", "b"], [f"c{j}" for j in range(40)])
    table.loc["b", "c33"] = 777
    texts = [text.get_text() for text in jb.plot.independence(jb.independence(table)).findobj(Text)]
    assert {"c33", "_a"} <= {*texts}
    assert "c39" not in texts
    assert any(text.startswith("777\n") for text in texts)
