"""results.csv and results.parquet, which are written as the chunks arrive."""

import errno
import json
import os
import shutil
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jaxbound as jb
from jaxbound._sweep import chunking, run, store
from jaxbound._sweep.solver import Solver
from jaxbound.cli import main

SWEEP = (["benford", [3, 2, 1], [1, -1]], [10, 100, 1e15], [0.01, 1e-300], "agrawal")
STORED = Path(__file__).parents[1] / "stored" / "sweep-1"


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunking, "_PUBLISHED_ROWS", 4)


@pytest.fixture
def parquet():
    return pytest.importorskip("pyarrow.parquet")


@pytest.fixture(params=["csv", "parquet"])
def format(request, small_chunks):
    if request.param == "parquet":
        request.getfixturevalue("parquet")
    return request.param


def names(folder):
    return {path.name for path in folder.iterdir()} - {".jaxbound.lock"}


@pytest.mark.parametrize("lost", [0, 1])
def test_the_csv_has_the_released_bytes_and_then_the_new_column(tmp_path, small_chunks, lost):
    folder = shutil.copytree(STORED, tmp_path / "copy")
    # The last chunk's rows are bad ones, so no later rounding of a radius changes their bytes.
    for path in [folder / "results.csv", *sorted(folder.glob("chunks/*"))[2 : 2 + lost]]:
        path.unlink()
    jb.sweep(*SWEEP, out=folder)
    header, *lines = (STORED / "results.csv").read_bytes().splitlines()
    expected = header + b",statistic\n" + b"".join(line + b',"kl"\n' for line in lines)
    assert (folder / "results.csv").read_bytes() == expected


def test_one_long_label_does_not_pad_every_row(tmp_path):
    pmfs = {"x" * 100_000: [1, 1], "many": np.ones((2000, 2))}
    tracemalloc.start()
    try:
        rows = jb.sweep(pmfs, 10, 0.1, "sanov", tmp_path)
        assert tracemalloc.get_traced_memory()[1] < 10**8
    finally:
        tracemalloc.stop()
    assert pd.read_csv(tmp_path / "results.csv").pmf.tolist() == rows.pmf.tolist()


def test_a_new_chunk_is_never_decoded_and_a_stored_one_once(tmp_path, monkeypatch, format):
    decoded, decode = [], store.decode
    for module in (store, run):
        monkeypatch.setattr(module, "decode", lambda data: decoded.append(data) or decode(data))
    jb.sweep(*SWEEP, out=tmp_path, format=format)
    assert not decoded
    (tmp_path / f"results.{format}").unlink()
    jb.sweep(*SWEEP, out=tmp_path, format=format)
    assert len(decoded) == len(list(tmp_path.glob("chunks/*")))


def test_results_appear_only_whole(tmp_path, format):
    def interrupt(done, total):
        assert not (tmp_path / f"results.{format}").exists()
        if done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        jb.sweep(*SWEEP, out=tmp_path, format=format, progress=interrupt)
    assert names(tmp_path) == {"manifest.json", "chunks"}


def test_a_full_disk_is_named_and_leaves_no_draft(tmp_path, monkeypatch, format):
    def fsync(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    jb.sweep(*SWEEP, out=tmp_path, format=format)
    (tmp_path / f"results.{format}").unlink()
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(ValueError, match=f"results.{format}': No space left"):
        jb.sweep(*SWEEP, out=tmp_path, format=format)
    assert names(tmp_path) == {"manifest.json", "chunks"}


def test_a_file_that_appears_in_mid_run_is_kept(tmp_path, format):
    mine = tmp_path / f"results.{format}"
    jb.sweep(*SWEEP, out=tmp_path, format=format, progress=lambda *_: mine.write_text("mine"))
    jb.sweep(*SWEEP, out=tmp_path, format=format)
    assert (mine.read_text(), names(tmp_path)) == ("mine", {"manifest.json", "chunks", mine.name})


def test_parquet_has_exact_numbers_and_plain_text(tmp_path, small_chunks, parquet):
    pmfs = {"=1+1": [1, 2], '\t"é"\n': [1, -1], "": [3, 2, 1], "\udcff": [1, 1]}
    rows = jb.sweep(pmfs, [7, 20.5], [0.1, 1 / 3], ["radius", "types"], tmp_path, format="parquet")
    assert names(tmp_path) == {"manifest.json", "chunks", "results.parquet"}
    written = pd.read_parquet(tmp_path / "results.parquet")
    assert written.pop("pmf").tolist() == [x.replace("\udcff", r"\udcff") for x in rows.pop("pmf")]
    pd.testing.assert_frame_equal(written, rows, check_exact=True)
    assert parquet.read_metadata(tmp_path / "results.parquet").num_row_groups == 1


def test_parquet_is_written_a_group_at_a_time(tmp_path, monkeypatch, small_chunks, parquet):
    monkeypatch.setattr("jaxbound._sweep.parquet._GROUP_CHUNKS", 2)
    rows = jb.sweep(*SWEEP, out=tmp_path, format="parquet")
    assert parquet.read_metadata(tmp_path / "results.parquet").num_row_groups == 3
    assert pd.read_parquet(tmp_path / "results.parquet").xi.equals(rows.xi)


def test_a_finished_folder_gives_the_other_format(tmp_path, monkeypatch, capsys, parquet):
    line = ["sweep", "--pmf", "benford", "-n", "10,20", "--delta", "0.1", "--method", "types"]
    line += ["--json", "--out", str(tmp_path)]
    assert main(line) == 0
    capsys.readouterr()
    monkeypatch.delattr(Solver, "solve")
    assert main([*line, "--format", "parquet"]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert (shown["results"], shown["resumed"]) == (str(tmp_path / "results.parquet"), 2)
    assert pd.read_parquet(shown["results"]).xi.equals(jb.io.load_sweep(tmp_path).xi)
    assert (tmp_path / "results.csv").exists()


@pytest.mark.parametrize(
    ("format", "cause"),
    [("xlsx", "must be csv or parquet"), (None, "not None"), ("parquet", "needs pyarrow")],
)
def test_a_format_is_refused_before_the_folder_is_made(tmp_path, monkeypatch, format, cause):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ValueError, match=cause):
        jb.store_sweep("benford", out=tmp_path / "o", n=10, delta=0.1, format=format)
    assert not names(tmp_path)


def test_parquet_needs_a_folder():
    with pytest.raises(ValueError, match="needs out"):
        jb.sweep(*SWEEP, format="parquet")
