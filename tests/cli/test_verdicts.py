"""Exit statuses that are right by default: no verdict, "the same within X", and a sample as w."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import jaxbound as jb
from jaxbound._bracket.estimate import estimated_tail
from jaxbound._core.laws.hypergeometric import Hypergeometric
from jaxbound._core.laws.model import Model
from jaxbound._core.laws.multinomial import Multinomial
from jaxbound._core.laws.statistics import STATISTICS
from tests import command

FILES = {
    "design.csv": "arm,weight\nheads,50\ntails,50\n",
    "shares.csv": "arm,weight\nheads,0.5\ntails,0.5\n",
    "tally.txt": "     50 heads\n     50 tails\n",
    "tosses.log": "side\n" + "heads\ntails\n" * 50,
    "today.log": "heads\nheads\nheads\ntails\ntails\n" * 400,
    "errors.csv": "error,50\nok,950\n",
    "a.csv": "os,plan\n" + "x,free\ny,paid\n" * 3000,
    "b.csv": "os,plan\n" + "x,free\ny,paid\nx,paid\ny,paid\n" * 1500,
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)

    def run(line):
        status, out, err = command.run(line)
        return status, out + err

    return run


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("test 5100,4900 --against 1,1 --max-tv 0.05", 0, "The same within 0.05"),
        ("test 5100,4900 --against 1,1 --max-tv 0.01", 5, "More draws"),
        ("test 6000,4000 --against 1,1 --max-tv 0.05", 1, "proved to be above 0.05"),
        ("test a=9999,b=1 --against a=1 --max-tv 0.05", 0, "The same"),
        ("compare 5100,4900 4900,5100 --max-tv 0.05", 0, "The same"),
        ("compare a.csv b.csv --samples --max-tv 0.1", 1, "of 'plan' is proved"),
        ("compare a.csv b.csv --samples --max-tv 0.25", 5, "of 'plan' may be"),
        ("compare a.csv b.csv --samples --max-tv 0.4", 0, "The same"),
        ("test 5,5 --against 1,1 --max-tv 0.1 --min-tv 0.1", 2, "give one"),
        ("test 5,5 --against 1,1 --max-tv 5", 2, "from 0 to 1"),
        ("test 5,5 --against 1,1 --max-tv 0.1 --anytime", 2, "one look"),
        # p is 1/16 exactly, which rounding cannot tell from δ.
        ("test 5,0 --against 1,1 --delta 0.0625", 5, "No verdict"),
        ("test 5,0 --against 1,1 --delta 0.0625 --min-tv 0.4", 0, "not proved to be above"),
        ("sweep --pmf 1,1 -n 5,0 --delta 0.1 --method sanov --out o", 5, "A bad row"),
        ("test heads=560,tails=440 --against 50,50", 1, "ALARM"),
        ("test heads=560,tails=440 --against shares.csv", 1, "ALARM"),
        ("test heads=560,tails=440 --against design.csv", 2, "--exact-reference"),
        ("test heads=560,tails=440 --against design.csv --exact-reference", 1, "ALARM"),
        ("test heads=800,tails=200 --against design.csv", 1, "ALARM"),
        ("test heads=505,tails=495 --against design.csv", 0, "No alarm"),
        ("test heads=5600,tails=4400 --against design.csv --anytime", 2, "--exact-reference"),
        ("test heads=5,tails=5 --against tally.txt", 2, "jaxbound compare"),
        (
            "test heads=5,tails=5 --against tosses.log --against-samples --against-header",
            2,
            "sample",
        ),
        ("watch today.log --against design.csv", 2, "--exact-reference"),
        ("watch today.log --against design.csv --exact-reference", 1, "ALARM"),
        ("watch today.log --against tally.txt", 0, "A sample of 100"),
        ("test errors.csv --against 0.95,0.05", 2, "another order"),
        ("test errors.csv --against 0.95,0.05 --anytime", 2, "another order"),
        ("compare errors.csv 950,50", 2, "another order"),
        ("test errors.csv --against 0.6,0.4", 1, "ALARM"),
        ("test errors.csv --against ok=0.95,error=0.05", 0, "matched by name"),
        ("test errors.csv --against ok=0.05,error=0.95", 1, "ALARM"),
        ("test 50,950 --against 0.95,0.05", 1, "ALARM"),
        ("test 5,5 --against ok=0.5,0.5", 2, "name every value or none"),
        ("test 5,5 --against ok=0.5,ok=0.5", 2, "repeated"),
    ],
)
def test_the_status_and_its_reason(run, line, status, words):
    found, printed = run(line)
    assert (found, words in printed) == (status, True), printed
    assert status != 5 or "No alarm" not in printed


def test_json_has_the_same_status(run):
    status, printed = run("compare 5100,4900 4900,5100 --max-tv 0.02 --json")
    assert (status, json.loads(printed)["within"]) == (5, None)
    assert json.loads(run("compare 5100,4900 4900,5100 --max-tv 0.2 --json")[1])["within"] is True


@pytest.mark.parametrize("test", [jb.goodness_of_fit, jb.sequential_test])
@pytest.mark.parametrize("tally", [jb.tally, lambda x: pd.Series(x).value_counts(normalize=True)])
def test_a_tally_is_no_pmf_in_python(test, tally):
    counts, reference = {"a": 30, "b": 20}, tally([*"bbbaa"])
    with pytest.raises(ValueError, match="exact_reference=True"):
        test(counts, reference)
    declared = test(counts, reference, exact_reference=True)
    assert declared.p_value == pytest.approx(test(counts, {"a": 2, "b": 3}).p_value)


def test_the_second_reading_of_whole_numbers_adds_no_note(run, caplog):
    assert run("test heads=5 --against design.csv --pool sides=tails,edge")[0] == 0
    notes = [record.message for record in caplog.records]
    assert len(notes) == len(set(notes)) > 0


def test_two_tallies_of_one_coin_seldom_alarm(run, tmp_path):
    statuses = []
    for seen, known in np.random.default_rng(0).binomial(400, 0.5, (50, 2)):
        (tmp_path / "known.csv").write_text(f"heads,{known}\ntails,{400 - known}\n")
        statuses.append(run(f"test heads={seen},tails={400 - seen} --against known.csv")[0])
    assert statuses.count(1) <= 4 < statuses.count(2)


def test_so_does_a_stream_against_a_tally_of_its_coin(run, tmp_path):
    rng, statuses = np.random.default_rng(0), []
    for known in rng.binomial(500, 0.5, 15):
        (tmp_path / "known.csv").write_text(f"h,{known}\nt,{500 - known}\n")
        (tmp_path / "coin.log").write_text("\n".join(rng.choice(["h", "t"], 10_000)) + "\n")
        statuses.append(run("watch coin.log --against known.csv")[0])
    assert statuses.count(0) >= 14


@pytest.mark.parametrize("statistic", ["kl", "pearson", "probability"])
@pytest.mark.parametrize("law", [Multinomial, Hypergeometric])
@pytest.mark.parametrize("k", [3, 40, 2000])
def test_the_estimate_is_near_the_chi_squared_tail_at_large_means(k, law, statistic):
    null = law.of(40_000.0 + np.arange(k), 10_000 * k)
    model = Model(null, STATISTICS[statistic](null))
    for p in (0.9, 0.1, 1e-3, 1e-6):
        found = estimated_tail(model, stats.chi2.isf(p, k - 1) / 2, 22)
        assert p / 1.7 < found < 1.7 * p


def test_a_bracket_that_stays_wide_is_calm_only_where_p_is_large():
    a = 20_000 + np.arange(5000)
    calm, changed = (jb.compare(a, a + step * (-1) ** a, effort=0.001) for step in (210, 236))
    assert (calm.status, calm.alarm, calm.p_lower < 0.05) == ("wide", False, True)
    assert changed.alarm or changed.status == "undecided"


@pytest.mark.parametrize(
    "test",
    [
        lambda: jb.goodness_of_fit([80] + [0] * 19_999, [1] * 20_000, 0.05, "tv", tolerance=1),
        lambda: jb.goodness_of_fit([8] + [0] * 999, [1] * 1000, 0.05, "tv", tolerance=1),
        lambda: jb.compare([1, 1, 0], [0, 0, 10**6], 1e-9, "pearson", tolerance=1),
        lambda: jb.goodness_of_fit([3] + [0] * 99, [1] * 100, 1e-3, "pearson", tolerance=1),
        lambda: jb.goodness_of_fit([1, 0], [1, 1000], 1e-3, tolerance=1),
    ],
)
def test_heavy_atoms_do_not_pass_for_calm(test):
    assert test().alarm


def test_more_effort_is_spent_while_delta_is_inside():
    counts, w = [130, 85, 100, 115, 90, 80, 104, 96], np.arange(100, 108)
    p = jb.goodness_of_fit(counts, w, tolerance=0.001).p_value
    for delta in (0.97 * p, 1.03 * p):
        found = jb.goodness_of_fit(counts, w, delta, effort=0.005)
        assert (found.status != "undecided", found.alarm) == (True, delta > p)
