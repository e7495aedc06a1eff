"""Growing arms: the risk of ever alarming, the screen, and the command."""

import math
from pathlib import Path

import numpy as np
import pytest

import jaxbound as jb
from jaxbound._read.table import Column
from jaxbound._sequential import arms
from jaxbound._sequential.schedule import share_of_test
from tests import command


def column(places):
    return Column.of([*map(str, range(max(places) + 1))], places)


def followed(rows, symbols, delta=0.05, size=10**9):
    test = arms.Arms(delta)
    for at in range(0, len(rows), size):
        test.count(column(rows[at : at + size]), column(symbols[at : at + size]))
    return test.result()


def test_the_first_look_that_passes_its_risk_alarms_however_the_rows_are_cut():
    rng = np.random.default_rng(0)
    rows = rng.integers(3, size=3000)
    symbols = (rng.random(3000) < np.where(rows == 2, 0.45, 0.3)).astype(int)
    n, look = 16, 0
    while True:
        risk = 0.05 * math.log(8) * (1 / math.log(look + 8) - 1 / math.log(look + 9))
        table = np.bincount(2 * rows[:n] + symbols[:n], minlength=6).reshape(3, 2)
        if jb.independence(table, risk, samples=False).alarm:
            break
        n, look = n + n // 8, look + 1
    for size in (37, 3000):
        found = followed(rows, symbols, size=size)
        assert (found.alarm, found.n) == (True, n)
        assert found.look.given["delta"] == pytest.approx(risk)
    assert all("2" in pair[:2] for pair in found.pairs if pair.alarm)
    assert math.fsum(share_of_test(np.arange(10**5))) < 1


@pytest.mark.parametrize(
    ("split", "w"), [([0.5, 0.5], [0.5, 0.5]), ([0.9, 0.09, 0.01], [0.9, 0.09, 0.009, 0.001])]
)
def test_calm_arms_seldom_alarm(split, w):
    rng, alarms = np.random.default_rng(1), 0
    for _ in range(50):
        # The arms come in runs, so the last one appears late.
        rows = np.sort(rng.choice(len(split), 2000, p=split).reshape(4, -1)).ravel()
        alarms += followed(rows, rng.choice(len(w), 2000, p=w), 0.2).alarm
    assert alarms <= 10


def test_the_command_names_the_arms_that_differ(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "b,ok\na,ok\n,ok\na,no\nb,no\nb,\n" * 100 + "$c$,no\na,ok\nb,ok\na,no\nb,no\n" * 100
    Path("log").write_text("arm,status\n" + rows)
    assert "line 4 has an empty cell" in command.run("watch log --by arm").err
    status, out, _ = command.run("watch log --by arm --missing drop --plot p.svg")
    assert (status, "'$c$' and 'a' differ." in out, "'a' and 'b'" in out) == (1, True, False)
    assert "$c$" in Path("p.svg").read_text(encoding="utf-8")
    found = command.run("watch log --by arm --missing drop --json").json()
    assert (found["line"], [*found["observed"]]) == (found["n"] + 201, ["$c$", "a", "b"])
    assert found["stands_out"][0] == "$c$"
    for flags in ("--column arm", "--min-tv 0.1", "--against 1,1"):
        assert command.run("watch log --by arm --missing drop", flags).status == 2
    Path("log").write_text("arm,status\n" + "".join(f"u{i},ok\n" for i in range(200)))
    assert "limit of 100 arms" in command.run("watch log --by arm").err
