import csv
import errno
import json
import os
import shutil
import stat
import sys
from fractions import Fraction
from pathlib import Path

import pandas as pd
import pytest

import jaxbound as jb
from jaxbound._sweep import chunking
from jaxbound.cli import main

SWEEP = (["benford", [3, 2, 1], [1, -1]], [10, 100, 1e15], [0.01, 1e-300], "agrawal")
STORED = Path(__file__).parents[1] / "stored" / "sweep-1"


@pytest.fixture(autouse=True)
def _chunks_of_four_rows(monkeypatch):
    monkeypatch.setattr(chunking, "_PUBLISHED_ROWS", 4)


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in found}


def lines(folder):
    with (folder / "results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_folder_holds_what_is_returned(tmp_path):
    rows = jb.sweep(*SWEEP, out=tmp_path / "a/b")
    pd.testing.assert_frame_equal(rows, jb.sweep(*SWEEP), check_exact=True)
    pd.testing.assert_frame_equal(rows, jb.io.load_sweep(tmp_path / "a/b"), check_exact=True)
    manifest = json.loads((tmp_path / "a/b/manifest.json").read_text(), parse_constant=pytest.fail)
    assert (manifest["version"], manifest["package_version"]) == (1, jb.__version__)
    assert manifest["inputs"]["delta"] == SWEEP[2]
    assert manifest["settings"]["normalize"] is False
    assert len(list(tmp_path.glob("a/b/chunks/*"))) == 5


def test_the_csv_rounds_outwards_in_the_digits_that_a_spreadsheet_keeps(tmp_path):
    rows = jb.sweep("dirichlet:2:20", [7, 30, 1e15], [0.1, 1 / 3], "radius", tmp_path)
    for row, line in zip(rows.itertuples(), lines(tmp_path), strict=True):
        assert (line["pmf"], int(line["n"]), float(line["delta"])) == (row.pmf, row.n, row.delta)
        xi = Fraction(row.xi)
        assert xi <= Fraction(line["xi"]) <= xi * (1 + Fraction(1, 10**13))
        assert Fraction(line["n_xi"]) >= xi * row.n
        assert 0.99 * row.lower <= Fraction(line["lower"]) <= Fraction(row.lower)
        assert len(line["xi"].partition("e")[0]) <= 16


def test_labels_stay_text(tmp_path):
    marked = ["=1+1", "+a", "-a", "@a", " =a", "'a", "007", "1e5", "315,108", "1/2", "5%", "TRUE"]
    marked += ["2024-01-31", "12:30", "SEPT2", "1-Mar", "#N/A", "1-Jan-20 10:00", "5-", "1.000,5"]
    plain = ["uniform:10", "0.5,0.3,0.2", "1/2,1/2", 'a "b"; =c', "é", "marker", "may", "NA"]
    labels = [*marked, *plain, "\t=a\r\n\x1b", "\udcff"]
    rows = jb.sweep({label: [1, 1] for label in labels}, 10, 0.1, "sanov", tmp_path)
    assert rows.pmf.tolist() == labels
    expected = [*(f"'{label}" for label in marked), *plain, r"\t=a\r\n\x1b", r"\udcff"]
    assert [line["pmf"] for line in lines(tmp_path)] == expected
    assert [label for label, _ in rows.groupby("pmf", sort=False)] == labels


@pytest.mark.parametrize("failing", [2, 4, 7])
def test_a_failed_write_leaves_earlier_chunks_whole(tmp_path, monkeypatch, failing):
    calls = []

    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            return
        calls.append(descriptor)
        if len(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space left"):
        jb.sweep(*SWEEP, out=tmp_path)
    before, whole = files(tmp_path), jb.sweep(*SWEEP)
    # The manifest is the first write, and results.csv the seventh.
    assert len(before) == failing - 1
    if failing > 2:
        pd.testing.assert_frame_equal(jb.io.load_sweep(tmp_path), whole[: 4 * (failing - 2)])
    pd.testing.assert_frame_equal(jb.sweep(*SWEEP, out=tmp_path), whole)
    assert before.items() < files(tmp_path).items()


@pytest.mark.skipif(sys.platform == "win32", reason="a folder cannot be synced")
def test_each_new_name_is_synced_before_the_next_is_made(tmp_path, monkeypatch):
    durable = set()

    def fsync(descriptor):
        names = {path for path in tmp_path.rglob("*") if not path.name.startswith(".")}
        synced = os.fstat(descriptor)
        durable.update(path for path in names if os.path.samestat(path.parent.stat(), synced))
        if stat.S_ISREG(synced.st_mode):
            assert names == durable

    monkeypatch.setattr(os, "fsync", fsync)
    jb.sweep(*SWEEP, out=tmp_path / "a/b")
    assert durable == {tmp_path / name for name in ("a", "a/b", "a/b/chunks")} | {*files(tmp_path)}


def test_a_file_system_that_cannot_sync_a_folder_is_used(tmp_path, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    assert jb.sweep(*SWEEP, out=tmp_path).equals(jb.io.load_sweep(tmp_path))


def test_a_machine_with_other_chunks_fills_the_gaps(tmp_path, monkeypatch):
    whole = jb.sweep(*SWEEP, out=tmp_path)
    chunks = sorted(tmp_path.glob("chunks/*"))
    chunks[1].write_bytes(chunks[1].read_bytes()[:-40])
    with pytest.raises(ValueError, match=f"{chunks[1].name}' is damaged"):
        jb.io.load_sweep(tmp_path)
    for lost in (chunks[1], chunks[3]):
        lost.unlink()
    assert jb.io.load_sweep(tmp_path).index.tolist() == [0, 1, 2, 3, 8, 9, 10, 11, 16, 17]
    monkeypatch.setattr(chunking, "_PUBLISHED_ROWS", 3)
    pd.testing.assert_frame_equal(jb.sweep(*SWEEP, out=tmp_path), whole)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"n": [10, 100, 1e14]}, "differs in n"),
        ({"method": "sanov"}, "differs in method"),
        ({"pmfs": ["benford", [3, 2, 2], [1, -1]]}, "the values of its inputs"),
        ({"steps": 3}, "differs in steps"),
    ],
)
def test_another_sweep_is_refused_and_the_same_one_changes_nothing(tmp_path, other, cause):
    jb.sweep(*SWEEP, out=tmp_path)
    before = files(tmp_path)
    with pytest.raises(ValueError, match=cause):
        jb.sweep(
            **dict(zip(("pmfs", "n", "delta", "method"), SWEEP, strict=True)) | other, out=tmp_path
        )
    jb.sweep(*SWEEP, out=tmp_path)
    assert files(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("results.csv", "mine", "not this sweep's"),
        ("results.parquet", "mine", "not this sweep's"),
        ("manifest.json", "{", "not JSON"),
        ("manifest.json", '{"name": "my app"}', "not a sweep's"),
        ("manifest.json", '{"format": "jaxbound-sweep", "version": 3}', "format version 3"),
    ],
)
def test_other_files_are_never_overwritten(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=cause):
        jb.sweep(*SWEEP, out=tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, text)]


def test_a_chunk_of_another_sweep_is_never_read(tmp_path):
    jb.sweep([1, 1], 10, 0.1, "sanov", tmp_path / "coin")
    die = jb.sweep([1] * 6, 10, 0.1, "sanov", tmp_path / "die")
    shutil.rmtree(tmp_path / "die/chunks")
    shutil.copytree(tmp_path / "coin/chunks", tmp_path / "die/chunks")
    assert jb.sweep([1] * 6, 10, 0.1, "sanov", tmp_path / "die").equals(die)


def test_a_folder_that_loses_chunks_in_mid_run_gets_no_results(tmp_path):
    def tidy(done, total):
        if done == 8:
            min(tmp_path.glob("chunks/*")).unlink()

    with pytest.raises(ValueError, match="changed while"):
        jb.sweep(*SWEEP, out=tmp_path, progress=tidy)
    assert not (tmp_path / "results.csv").exists()


def test_a_folder_of_format_1_opens_and_resumes(tmp_path):
    stored = jb.io.load_sweep(STORED)
    written = pd.read_csv(STORED / "results.csv")
    assert stored.pmf.tolist() == written.pmf.tolist()
    assert stored.xi.tolist() == pytest.approx(written.xi.tolist(), rel=1e-13, nan_ok=True)
    folder = shutil.copytree(STORED, tmp_path / "copy")
    min(folder.glob("chunks/*")).unlink()
    pd.testing.assert_frame_equal(jb.sweep(*SWEEP, out=folder), stored)


@pytest.mark.parametrize("method", ["cover", None])
def test_a_table_with_a_blank_method_goes_on_as_it_began(tmp_path, method):
    table = pd.DataFrame({"pmf": ["3,2,1", "3,2,1"], "method": ["sanov", method]})
    first = jb.sweep(table, 10, 0.1, out=tmp_path)
    again = jb.store_sweep(table.assign(method=["sanov", None]), n=10, delta=0.1, out=tmp_path)
    assert (again.resumed, first.asked[1]) == (2, method or "sharp")


@pytest.mark.parametrize("methods", [["--method", "cover,radius,types"], []])
def test_an_unfinished_folder_of_format_1_resumes_with_its_own_methods(tmp_path, methods):
    folder = shutil.copytree(STORED.with_name("sweep-1-unfinished"), tmp_path / "copy")
    before, stored = files(folder), jb.io.load_sweep(folder)
    line = "sweep --pmf 5,4,3,2,1 --pmf uniform:5 -n 20,1000 --delta 0.05 --rho 0.5 --steps 12"
    assert main([*line.split(), *methods, "--out", str(folder)]) == 0
    rows = jb.io.load_sweep(folder)
    assert (len(stored), len(rows), set(rows.status)) == (7, 12, {"ok"})
    pd.testing.assert_frame_equal(rows.loc[stored.index], stored, check_exact=True)
    assert before.items() < files(folder).items()


def test_python_and_the_command_resume_each_other(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("w.csv").write_text("symbol,old,new\na,1,5\nb,1,0\nc,1,2\n")
    options = {"n": [10, 20.5, 30], "delta": "0.1,0.01", "method": "types", "column": "new"}
    first = jb.store_sweep("w.csv", out="o", **options)
    assert (first.rows, first.resumed, first.statuses) == (6, 0, {"ok": 4, "bad_input": 2})
    assert first.to_frame()[["status", "results"]].values.tolist() == [
        ["bad_input", os.path.join("o", "results.csv")]
    ]
    assert jb.io.load_sweep("o").xi[0] == jb.published.types(2, 10, 0.1)
    line = "sweep --pmf w.csv --column new -n 10,20.5,30 --delta 0.1,0.01 --method types --out o"
    assert main([*line.split(), "--json"]) == 5
    shown = json.loads(capsys.readouterr().out)
    assert (list(shown), shown["resumed"]) == (list(first.to_dict()), 6)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pmfs": ["benford", "benfrod"]}, "not a file"),
        ({"pmfs": [1, -1]}, "no row can be answered"),
        ({}, "either pmfs or a table"),
        ({"pmfs": "benford", "table": "rows.csv"}, "either pmfs or a table"),
        ({"pmfs": "benford", "column": 2}, "describe a --pmf file"),
    ],
)
def test_storing_refuses_before_it_makes_the_folder(tmp_path, options, cause):
    with pytest.raises(ValueError, match=cause):
        jb.store_sweep(out=tmp_path / "o", n=10, delta=0.1, method="types", **options)
    assert not list(tmp_path.iterdir())


def test_storing_takes_the_pmfs_and_labels_of_a_sweep(tmp_path):
    pmfs, axes = {"a ": [1, 2], "a": [1, 2, 3]}, {"n": 10, "delta": 0.1, "method": "types"}
    assert jb.sweep(pmfs, out=tmp_path / "o", **axes).pmf.tolist() == ["a ", "a"]
    assert jb.store_sweep(pmfs, out=tmp_path / "o", **axes).resumed == 2
    (tmp_path / "w.txt").write_text("symbol,mon,tue\na,1,5\nb,1,0\n")
    assert (
        jb.store_sweep(tmp_path.glob("*.txt"), out=tmp_path / "p", column="tue", **axes).rows == 1
    )
    assert jb.io.load_sweep(tmp_path / "p").k.tolist() == [1]
    with pytest.raises(TypeError, match=r"^got an unexpected keyword argument 'deltas'"):
        jb.store_sweep(pmfs, out=tmp_path / "q", deltas=0.1, **axes)
