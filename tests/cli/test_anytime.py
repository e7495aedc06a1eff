"""`--anytime` and `--horizon`, on `jaxbound radius` and `jaxbound interval`."""

import json

import pytest

import jaxbound as jb
from tests import command

TABLE = [[450, 50], [5, 45]]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text("input,a,b\nx,450,50\ny,5,45\n")
    return lambda line: command.run(line, "--delta 0.05")


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("line", "key", "ask"),
    [
        ("radius 5,3,2 -n 99", "xi", lambda **o: jb.radius([5, 3, 2], 99, **o)),
        ("radius --symbols 7 -n 99", "xi", lambda **o: jb.uniform_radius(7, 99, **o)),
        slow(
            "interval 50,30 --of entropy", "lower", lambda **o: jb.entropy_interval([50, 30], **o)
        ),
        slow(
            "interval 50,30 --of kl --against 1,3",
            "upper",
            lambda **o: jb.divergence_interval([50, 30], [1, 3], **o),
        ),
        slow(
            "interval table.csv --of capacity",
            "lower",
            lambda **o: jb.capacity_interval(TABLE, **o),
        ),
        slow(
            "interval table.csv --of information --inputs 1,3",
            "lower",
            lambda **o: jb.information_interval(TABLE, inputs=[1, 3], **o),
        ),
    ],
)
def test_the_answer_is_the_librarys_and_says_where_it_holds(run, line, key, ask):
    for flags, horizon in (("--anytime", None), ("--anytime --horizon 1e3", 1000)):
        found = json.loads(run(f"{line} {flags} --json")[1])
        expected = getattr(ask(delta=0.05, anytime=True, horizon=horizon), key)
        assert found[key] == pytest.approx(expected, rel=1e-9)
        assert (found["anytime"], found["horizon"]) == (True, horizon)
        assert "at every N at once" in run(f"{line} {flags}")[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("radius 1,1 -n 9 --horizon 100", "--horizon goes with --anytime"),
        ("radius 1,1 -n 9 --anytime --horizon 2.5", "--horizon: N must be a positive whole"),
        ("radius 1,1 -n 9 --anytime --method sharp", "'sharp' is for one N"),
        ("radius 1,1 -n 9 --anytime --effort 2", "--anytime has none"),
        ("interval 5,3 --of entropy --horizon 100", "--horizon goes with --anytime"),
        ("interval 5,3 --of proportions --anytime", "--of proportions is for one N"),
    ],
)
def test_what_does_not_hold_at_every_n_is_refused(run, line, cause):
    status, out, error = run(line)
    assert (status, out) == (2, "")
    assert cause in error


@pytest.mark.slow
def test_a_divergence_asks_for_the_same_pmf_at_every_look(run):
    assert "the same k, the same pmf," in run("interval 50,30 --of kl --against 1,3 --anytime")[1]
