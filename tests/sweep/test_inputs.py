"""The forms that a sweep's input takes. `types` needs no compiling, and shows k, N and δ."""

import json

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import jaxbound as jb
from jaxbound._read.numbers import parse_list
from jaxbound.cli import main

TABLE = 'pmf,n,delta\nbenford,1000,0.01\n"1/2,1/3,1/6",1e6,1/20\ncounts.csv,30,0.1\n'
ANSWERS = jb.published.types([9, 3, 2], [1000, 1e6, 30], [0.01, 0.05, 0.1])


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(line):
        return main(["sweep", *line.split(), "--method", "types"]), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("pmfs", "labels", "sizes"),
    [
        ([3, 2, 1], ["pmfs"], [3]),
        ({"a": 3, "b": 1}, ["pmfs"], [2]),
        (pd.Series({"a": 3, "b": 1}), ["pmfs"], [2]),
        (np.array([[1, 2, 0], [1, 1, 1]]), ["pmfs[0]", "pmfs[1]"], [2, 3]),
        (iter([[1, 2], {"a": 1}, "benford"]), ["pmfs[0]", "pmfs[1]", "benford"], [2, 1, 9]),
        ({"x": [[1, 1], [1, 0]], 7: "zipf:4"}, ["x[0]", "x[1]", "7"], [2, 1, 4]),
        (pd.DataFrame([[1, 2], [0, 4]], ["up", "down"]), ["up", "down"], [2, 1]),
        ("dirichlet:3:2", ["dirichlet:3:2[0]", "dirichlet:3:2[1]"], [3, 3]),
    ],
)
def test_forms_of_pmfs(pmfs, labels, sizes):
    rows = jb.sweep(pmfs, 10, 0.1, "types")
    assert (rows.pmf.tolist(), rows.k.tolist()) == (labels, sizes)
    assert np.array_equal(rows.xi, jb.published.types(sizes, 10, 0.1))


@pytest.mark.parametrize("pmfs", [np.array([[50], [30], [20]]), ["50", "30", "20"]])
def test_a_column_of_counts_is_not_taken_for_pmfs_of_one_symbol(pmfs):
    assert set(jb.sweep(pmfs, 10, 0.1, "types").status) == {"bad_input"}


def test_forms_of_axes():
    rows = jb.sweep(jnp.ones((1, 3)), range(10, 12), [np.float32(0.1), "1/4"], ("types",))
    assert rows.n.tolist() == [10, 10, 11, 11]
    assert rows.delta.tolist() == [float(np.float32(0.1)), 0.25] * 2
    assert jb.sweep([1, 1], [True, 1], 0.1, "types").status.tolist() == ["bad_input", "ok"]


def test_lists():
    assert parse_list("5,10:1e3:3,7", "N", True).tolist() == [5, 10, 100, 1000, 7]
    assert parse_list("1e-9:0.1:9", "delta", False).tolist() == [
        float(f"1e{e}") for e in range(-9, 0)
    ]
    n = parse_list("10:1e6:50", "N", True)
    assert np.array_equal(n, np.geomspace(10, 1e6, 50).round())


def test_a_dirichlet_family_is_seeded_and_each_label_loads_its_pmf():
    def pmf(source):
        return list(jb.io.load_pmf(source).values())

    stated = np.random.RandomState([7, 1]).dirichlet([0.5] * 4, 1024)[6]
    assert pmf("dirichlet:4:2000:0.5:7[1030]") == stated.tolist()
    assert pmf("dirichlet:4:9[3]") == pmf("dirichlet:4:5000:1:0[3]") != pmf("dirichlet:4:9:1:1[3]")
    rows = jb.sweep("dirichlet:3:4", 20, 0.1, "radius")
    assert rows.xi.tolist() == [jb.radius(pmf(label), 20, 0.1).xi for label in rows.pmf]


def test_a_npy_stack(run):
    np.save("w.npy", np.asfortranarray([[1, 2, 0], [1, -1, 1], [4, 4, 4]], np.float32))
    status, out, _ = run("--pmf w.npy --pmf w.npy[2] -n 10 -n 20 --delta 0.1 --out o --json")
    assert (status, json.loads(out)["statuses"]) == (5, {"ok": 6, "bad_input": 2})
    rows = pd.read_csv("o/results.csv")
    assert rows.pmf[::2].tolist() == ["w.npy[0]", "w.npy[1]", "w.npy[2]", "w.npy[2]"]
    assert rows.k[::2].tolist() == [2, 0, 3, 3]


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n") + ",,\r\n",
        "My problems\n# pmf, then the rest\n\n" + TABLE.replace("pmf,n,delta", "PMF, N, Delta"),
        "id;delta;pmf;n\n#1;0.01;benford;1000\n# a note;;;\n2;0.05;3,2,1;1E+06\n"
        "3;0.1;counts.csv;30.0\n",
        "pmf;n;delta\nbenford;1000;0,01\n3,2,1;1,00E+06;0,05\ncounts.csv;30;1,0E-01\n",
        "\tpmf\tn\tdelta\n0\tbenford\t1000\t.01\n1\t3,2,1\t1e6\t.05\n2\tcounts.csv\t30\t.1\n",
    ],
)
def test_a_table_as_people_save_it(run, tmp_path, text):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/counts.csv").write_text("heads,6\ntails,4\n")
    (tmp_path / "in/t.csv").write_bytes(text.encode())
    assert run("--table in/t.csv --out o")[0] == 0
    assert np.array_equal(jb.io.load_sweep("o").xi, ANSWERS)


def test_a_table_names_each_bad_row_and_takes_axes(run, tmp_path):
    causes = {
        "1,2,10": "line 3 has more cells",
        "benford,": "missing",
        "benford,1.000": "thousands",
    }
    causes |= {"-,5": "pmf is missing", "dirichlet:3:2,5": "one pmf", "benford,many": "'many'"}
    (tmp_path / "t.csv").write_text("\n".join(["pmf,n", "benford,1000", *causes]))
    assert run("--table t.csv --delta 0.01,0.1 --out o")[0] == 5
    rows = jb.io.load_sweep("o")
    assert rows.xi[0] == ANSWERS[0] > rows.xi[1]
    assert all(map(str.__contains__, rows.note[2::2], causes.values()))
    assert rows.xi[2:].isna().all()


def test_a_data_frame_with_a_problem_a_row():
    table = pd.DataFrame({"pmf": ["benford", [3, 2, 1], {"h": 6, "t": 4}], "N": [1000, 1e6, 30]})
    table = table.assign(delta=[0.01, 0.05, 0.1], method="types")[::-1]
    for form in (table, table.to_dict("list")):
        assert np.array_equal(jb.sweep(form).xi, ANSWERS[::-1])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--pmf benfrod --pmf benford -n 10 --delta 0.1", "'benfrod' is not a file"),
        ("--pmf 1,-1 -n 10 --delta 0.1", "negative"),
        ("--pmf benford -n 0 --delta 0.1", "N must be"),
        ("--pmf benford -n 10,x --delta 0.1", "'x'"),
        ("--pmf benford -n 10,000 --delta 0.1", "thousands separators"),
        ("--pmf benford -n 10:100 --delta 0.1", "FIRST:LAST:COUNT"),
        ("--pmf benford -n 1:9:1e12 --delta 0.1", "at most"),
        ("--pmf benford -n 10", "needs delta"),
        ("--pmf dirichlet:3 -n 10 --delta 0.1", "K:COUNT"),
        ("--pmf dirichlet:3:2[2] -n 10 --delta 0.1", "holds 2 pmfs"),
        ("--pmf text.npy -n 10 --delta 0.1", "not a whole .npy"),
        ("--pmf cube.npy -n 10 --delta 0.1", "(2, 2, 2)"),
        ("--table text.npy", "no header"),
        ("--pmf benford -n 10 --delta 0.1 --processes 2", "go together"),
    ],
)
def test_what_can_give_no_row_is_refused_before_a_folder_is_made(run, tmp_path, line, cause):
    (tmp_path / "text.npy").write_text("1,2,3")
    np.save("cube.npy", np.ones((2, 2, 2)))
    status, out, err = run(f"{line} --out o")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert not (tmp_path / "o").exists()
