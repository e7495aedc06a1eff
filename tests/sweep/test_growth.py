"""Folders of format 1 open and resume after a later release adds to the format."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import jaxbound as jb
from jaxbound._sweep import api, chunk, columns, problems, store
from jaxbound._sweep.settings import Settings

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
    monkeypatch.setitem(chunk.COLUMNS, "statistic", "kl")
    expected = before.assign(gap=np.nan, statistic="kl")
    pd.testing.assert_frame_equal(jb.io.load_sweep(STORED), expected)
    pd.testing.assert_frame_equal(jb.sweep(*SWEEP, out=unfinished), expected)
    assert set(pd.read_csv(unfinished / "results.csv").statistic) == {"kl"}


def test_a_chunk_without_a_first_column_is_damaged(unfinished):
    file = min(unfinished.glob("chunks/*"))
    with np.load(file) as arrays:
        kept = {name: arrays[name] for name in arrays if name != "lower"}
    np.savez(file, **kept)
    with pytest.raises(ValueError, match="damaged"):
        jb.io.load_sweep(unfinished)


def test_a_new_axis_that_is_not_used_changes_no_digest(unfinished, monkeypatch):
    monkeypatch.setitem(chunk.COLUMNS, "horizon", np.nan)
    monkeypatch.setitem(columns._KINDS, "horizon", columns._KINDS["n"])
    monkeypatch.setattr(problems, "NAMES", (*problems.NAMES, "horizon"))
    monkeypatch.setattr(columns, "FIXABLE", (*columns.FIXABLE, "horizon"))
    assert jb.sweep(*SWEEP, out=unfinished).xi.equals(jb.io.load_sweep(STORED).xi)


@pytest.mark.parametrize("anytime", [False, True])
def test_a_new_setting_is_at_its_default_in_old_folders(unfinished, monkeypatch, anytime):
    later = NamedTuple("Later", [*Settings.__annotations__.items(), ("anytime", bool)])
    later._field_defaults = Settings._field_defaults | {"anytime": False}
    monkeypatch.setattr(store, "Settings", later)
    monkeypatch.setattr(api.Settings, "checked", lambda settings: later(*settings, anytime))
    if anytime:
        with pytest.raises(ValueError, match="differs in anytime"):
            jb.sweep(*SWEEP, out=unfinished)
    else:
        assert jb.sweep(*SWEEP, out=unfinished).equals(jb.io.load_sweep(STORED))


def test_a_setting_of_a_later_release_is_never_ignored(unfinished):
    manifest = json.loads((unfinished / "manifest.json").read_text())
    manifest["settings"]["anytime"] = True
    (unfinished / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ValueError, match="differs in anytime"):
        jb.sweep(*SWEEP, out=unfinished)


def test_an_upgraded_manifest_keeps_its_chunks_and_is_not_rewritten(unfinished, monkeypatch):
    def to_version_2(manifest):
        manifest["inputs"]["layout"] = "long"
        return manifest

    describe, written = problems.Problems.describe, (unfinished / "manifest.json").read_bytes()
    monkeypatch.setattr(store, "FORMAT", store.FORMAT._replace(upgrades=[to_version_2]))
    monkeypatch.setattr(problems.Problems, "describe", lambda p: describe(p) | {"layout": "long"})
    reports = []
    rows = jb.sweep(*SWEEP, out=unfinished, progress=lambda *report: reports.append(report))
    assert rows.equals(jb.io.load_sweep(STORED))
    assert reports[0] == (10, 18)
    assert (unfinished / "manifest.json").read_bytes() == written
