"""`jaxbound power`, and the statistics, sizes and pools of `jaxbound test`."""

import json

import pytest

import jaxbound as jb
from tests import command


def run(line):
    """Return the status, and the JSON or else all that was printed."""
    status, out, err = command.run(line)
    return status, json.loads(out) if "--json" in line and status < 2 else out + err


@pytest.mark.parametrize(
    ("name", "title"), [("pearson", "χ²"), ("probability", "−ln P"), ("tv", "TV")]
)
def test_each_statistic(name, title):
    line = f"test 5,3,17,35 --against 23,17,24,36 --statistic {name}"
    expected = jb.goodness_of_fit([5, 3, 17, 35], [23, 17, 24, 36], statistic=name)
    status, found = run(f"{line} --json")
    assert (status, found["statistic_name"], found["min_tv"]) == (1, name, None)
    for key in ("p_value", "statistic", "kl", "tv", "tv_lower", "tv_upper"):
        assert found[key] == getattr(expected, key)
    assert f"{title} = {expected.statistic:.6g}" in run(line)[1]


def test_min_tv_decides_the_exit_status():
    line = "test 503000,497000 --against 1,1"
    assert run(line)[0] == run(f"{line} --min-tv 0.001")[0] == 1
    status, text = run(f"{line} --min-tv 0.01")
    assert status == 0
    assert "not proved to be above 0.01" in text
    assert run("test 99999,1 --against 1,0 --min-tv 0.01")[0] == 0
    assert run(f"{line} --min-tv 2")[0] == 2


def test_a_named_pmf_is_no_sample(caplog):
    run(f"test {','.join(['3'] * 200)} --against uniform:200")
    assert not caplog.text


def test_pools(tmp_path):
    (tmp_path / "seen.csv").write_text("symbol,count\na,51\nb,30\nx,11\ny,8\n")
    (tmp_path / "pmf.csv").write_text("symbol,weight\na,0.5\nb,0.3\nother,0.2\n")
    line = f"test {tmp_path}/seen.csv --against {tmp_path}/pmf.csv --json"
    assert run(line)[1]["p_value"] == 0
    assert run(f"{line} --pool other=*")[1]["observed"] == {"a": 51, "b": 30, "other": 19}
    assert run(f"{line} --pool other=x,y --pool-rare 40")[1]["observed"] == {"a": 51, "(rare)": 49}


def test_power_and_its_draws(tmp_path):
    status, found = run("power 1,1 --alternative 0.6,0.4 --power 0.8 --json")
    assert (status, found["n"]) == (0, jb.draws_for_power([1, 1], [0.6, 0.4], 0.8).n)
    again = run(f"power 1,1 --alternative 0.6,0.4 -n {found['n']} --json")[1]
    assert again["lower"] == found["lower"] >= 0.8
    (tmp_path / "both.csv").write_text("symbol,now,feared\nb,0.5,0.4\na,0.5,0.6\n")
    flags = f"--column now --alternative {tmp_path}/both.csv --alternative-column feared"
    status, text = run(f"power {tmp_path}/both.csv {flags} -n 200 --statistic pearson")
    assert status == 0
    assert "at least 0.7868" in text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--alternative 1,2", "one of the arguments -n --power"),
        ("--alternative 1,2 --power 80", "power must be in (0, 1)"),
        ("--alternative 2,2 --power 0.8", "the pmf itself"),
        ("--alternative 1,2,3 -n 5", "3 symbols in the alternative"),
    ],
)
def test_bad_power(flags, message):
    status, text = run(f"power 1,1 {flags}")
    assert status == 2
    assert message in text


@pytest.mark.parametrize("line", ["test 30,12,15,3 --against 4,3,2,1", "compare 30,12,9,3 9,9,9,9"])
@pytest.mark.parametrize("name", ["kl", "hellinger", "renyi:0.3", "renyi:4"])
def test_the_listed_parts_sum_to_the_statistic(line, name):
    rows = run(f"{line} --statistic {name}")[1].splitlines()[3:7]
    parts = [float(row.split()[3 if line.startswith("test") else 8]) for row in rows]
    total = run(f"{line} --statistic {name} --json")[1]["statistic"]
    assert sum(parts) == pytest.approx(total, rel=1e-3)


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("test 100,1 --against 1,1000 --statistic renyi:200", "D_200 ≥ 1.7"),
        ("test 100,1 --against 1,1000 --statistic renyi:20", "D_20 = 6.89"),
        ("compare 8,2 2,8 --statistic hellinger", "not of A from B"),
        ("power 9,1 --alternative 1,1 -n 9 --statistic reverse_kl", "no threshold on reverse KL"),
        ("radius --symbols 3 -n 9 --delta 0.1 --statistic reverse_kl", "for some w, some count"),
    ],
)
def test_a_report_says_what_its_number_is(line, text):
    assert text in run(line)[1]


def test_the_summary_of_a_batch_names_any_statistic_but_kl():
    for name in "tv", "kl":
        radii = jb.radius([1, 1], [10, 20], 0.05, statistic=name)
        for found in radii, jb.compare([[8, 2], [5, 5]], [2, 8], statistic=name):
            heading = found.summary().splitlines()[0]
            assert heading.endswith("statistic = tv" if name == "tv" else "δ = 0.05")
