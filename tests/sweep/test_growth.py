"""Folders of format 1 open and resume after a later release adds to the format."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jaxbound as jb
from jaxbound._sweep import chunk

SWEEP = (["benford", [3, 2, 1], [1, -1]], [10, 100, 1e15], [0.01, 1e-300], "agrawal")
STORED = Path(__file__).parents[1] / "stored" / "sweep-1"


@pytest.fixture
def unfinished(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "copy")
    min(folder.glob("chunks/*")).unlink()
    (folder / "results.csv").unlink()
    return folder


def test_new_columns_are_blank_in_old_chunks(unfinished, monkeypatch):
    before = jb.io.load_sweep(STORED)
    monkeypatch.setitem(chunk.COLUMNS, "gap", np.nan)
    monkeypatch.setitem(chunk.COLUMNS, "route", "none")
    expected = before.assign(gap=np.nan, route="none")
    pd.testing.assert_frame_equal(jb.io.load_sweep(STORED), expected)
    pd.testing.assert_frame_equal(jb.sweep(*SWEEP, out=unfinished), expected)
    assert set(pd.read_csv(unfinished / "results.csv").route) == {"none"}


def test_a_chunk_without_a_first_column_is_damaged(unfinished):
    file = min(unfinished.glob("chunks/*"))
    with np.load(file) as arrays:
        kept = {name: arrays[name] for name in arrays if name != "lower"}
    np.savez(file, **kept)
    with pytest.raises(ValueError, match="damaged"):
        jb.io.load_sweep(unfinished)


def test_a_setting_of_a_later_release_is_never_ignored(unfinished):
    manifest = json.loads((unfinished / "manifest.json").read_text())
    manifest["settings"]["anytime"] = True
    (unfinished / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ValueError, match="differs in anytime"):
        jb.sweep(*SWEEP, out=unfinished)
