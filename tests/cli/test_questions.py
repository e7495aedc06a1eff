"""`jaxbound test` and `jaxbound sample-size`, and the flags about tables."""

import json
from pathlib import Path

import pytest

from tests import command


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("days.csv").write_text("symbol;monday;tuesday\na;50;30\nb;30;50\nc;20;20\n")
    Path("base.json").write_text('{"c": 20, "b": 50, "a": 30}')
    return command.run


def report(run, *words):
    status, out, _ = run(*words, "--json")
    found = json.loads(out, parse_constant=pytest.fail)
    assert status == found.get("alarm", 0)
    return found


def test_the_table_rounds_apart_and_marks_the_approximation(run):
    status, out, _ = run("test 315,108,101,32 --against 9,3,3,1")
    assert status == 0
    assert "0.926132 ≤ p ≤ 0.926133" in out
    assert "Approximation, not a bound" in out
    assert out.splitlines()[3].split()[:3] == ["4", "32", "34.75"]


def test_an_impossible_symbol_is_an_alarm(run):
    found = report(run, "test 5,4,1 --against 0.5,0.5,0")
    assert (found["kl"], found["p_value"], found["log_p_value"]) == ("inf", 0, "-inf")
    assert (found["impossible"], found["k"], next(iter(found["contributions"]))) == (["3"], 2, "3")
    assert "rules out '3'" in run("test 5,4,1 --against 0.5,0.5,0")[1]


def test_a_symbol_cannot_steer_the_terminal(run):
    Path("odd.csv").write_text("\x1b[2J[bold],5\nb,1\n")
    out = run("test odd.csv --against 0,1")[1]
    assert "\x1b" not in out
    assert "\\x1b[2J[bold]" in out


@pytest.mark.parametrize(
    "line",
    [
        "days.csv --column monday --against base.json",
        "days.csv --column 2 --against days.csv --against-column tuesday",
        "base.json --against days.csv --column monday",
        "50,30,20 --against days.csv --column tuesday --delta 1e-9",
    ],
)
def test_a_column_goes_to_the_table_that_has_it(run, line):
    assert report(run, "test", f"{line} --exact-reference")["kl"] == pytest.approx(0.102165125)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("test days.csv --against base.json", "--column"),
        ("test base.json --against days.csv", "--against-column"),
        ("test days.csv --column friday --against base.json", "no column 'friday'"),
        ("test days.csv --column monday --against days.csv", "one file"),
        ("test 50%,50% --against 1,1", "percentages"),
        ("test uniform:2 --against 7,3", "names a pmf"),
        ("test - --against -", "not both"),
        ("radius benford --column x -n 5 --delta 0.1", "not a table"),
        ("sweep --pmf benford --column x -n 5 --delta 0.1 --out o", "describe a --pmf file"),
        ("sample-size 1,1 --xi 0 --delta 0.1", "above 0"),
    ],
)
def test_bad_input_is_one_line_and_never_an_alarm(run, line, message):
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_every_command_reads_tables_alike(run):
    for question in (
        "radius -n 9 --delta 0.1",
        "tail -n 9 --xi 0.1",
        "sample-size --xi 1 --delta 0.1",
    ):
        assert report(run, question, "days.csv --column monday") == report(
            run, question, "50,30,20"
        )
    line = "sweep --pmf days.csv --column 2 --pmf 1,1 -n 9 --delta 0.1 --method sanov --out o"
    assert report(run, line)["statuses"] == {"ok": 2}


def test_samples_stand_for_their_counts(run):
    Path("seen.txt").write_text("c\n" + "a\nb\nb\n" * 3)
    assert report(run, "test --samples seen.txt --against base.json")["observed"] == {
        "a": 3,
        "b": 6,
        "c": 1,
    }
    Path("rolls.txt").write_text("face\n" + "6\n1\n" * 10)
    found = report(run, "test rolls.txt --samples --against uniform:6")
    assert found["p_value"] == report(run, "test 10,0,0,0,0,10 --against uniform:6")["p_value"]


def test_sample_size_says_what_is_proved(run):
    line = "sample-size 0.3,0.7 --xi 0.02 --delta 0.05"
    found = report(run, line)
    assert (found["n"], found["too_few"], found["always_enough"]) == (102, 101, 185)
    assert "for this N alone" in run(line)[1]


def test_weldons_dice(run, data):
    rest = "--against binomial:12:1/3 --pool 10:"
    found = report(run, "test", data / "weldon_dice.csv", rest)
    assert (round(found["n"] * found["kl"], 2), found["alarm"]) == (17.55, True)
    assert 1.1e-4 < found["p_lower"] < found["p_value"] < 1.3e-4
    assert report(run, "test", data / "WeldonDice.csv", "--column Freq", rest) == found


def test_populations_fit_benford_better_than_chi_squared_says(run, data):
    found = report(
        run, "test", data / "population_2024_first_two_digits.csv", "--against benford:2"
    )
    assert 0.3 < found["p_lower"] < found["p_value"] < 0.34
    assert round(found["chi_squared_p"], 2) == 0.11


def test_letters_as_published(run, data):
    found = report(run, "test", data / "monograms.txt", "--against", data / "english_letters.csv")
    assert (found["n"], found["kl"], found["p_lower"]) == (4_374_127_904, 0, 1)


def test_the_pmfs_table_has_flags_of_its_own(run):
    Path("old.csv").write_text("name,2024\na,3\nb,5\nc,2\n")
    assert "--against-header, --no-against-header" in run("test base.json --against old.csv")[2]
    assert report(run, "test base.json --against old.csv --against-header")["kl"] == 0


def test_ids_are_symbols_even_where_they_count_up(run):
    Path("new.csv").write_text("id,count\n1,10\n2,20\n3,30\n")
    Path("old.csv").write_text("id,p\n1,.2\n2,.3\n4,.5\n")
    assert report(run, "test new.csv --against old.csv")["impossible"] == ["3"]
