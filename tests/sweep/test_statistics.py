"""`statistic` as an axis: its rows, its files, and the version of its folders."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jaxbound as jb
from jaxbound.cli import main
from tests.oracles.enumeration import ExactLaw

STORED = Path(__file__).parents[1] / "stored"
NAMES = ["kl", "tv", "pearson", "hellinger", "reverse_kl", "renyi:3"]
LINE = "sweep --pmf 5,3,2 -n 10,60 --delta 0.05 --method radius,types --statistic kl,tv,reverse_kl"


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def test_each_row_has_the_radius_of_its_own_statistic():
    rows = jb.sweep("5,3,2", [10, 60], 0.05, "radius", statistic=",".join(NAMES))
    assert rows.statistic.tolist() == NAMES * 2
    for row in rows.itertuples():
        truth = ExactLaw([5, 3, 2], row.n, row.statistic).truth(0.05)
        assert truth * (1 - 1e-12) <= row.xi <= truth * 1.01


@pytest.mark.slow
def test_the_default_method_is_sharp_for_every_statistic():
    rows = jb.sweep("5,3,2", [10, 60], 0.05, statistic=NAMES)
    assert (set(rows.method), set(rows.status)) == ({"sharp"}, {"ok"})
    for row in rows.itertuples():
        truth = ExactLaw([5, 3, 2], row.n, row.statistic).truth(0.05)
        assert truth * (1 - 1e-12) <= row.xi <= truth * 1.15


def test_it_can_be_paired_or_a_column_where_a_blank_is_kl():
    paired = jb.sweep(["5,3,2", "1,1"], 10, 0.05, "radius", statistic=["tv", "kl"], paired=True)
    table = pd.DataFrame({"pmf": ["5,3,2", "1,1", "1,1"], "statistic": [" tv", None, "l1"]})
    rows = jb.sweep(table, 10, 0.05, "radius")
    assert rows.statistic.tolist() == ["tv", "kl", "l1"]
    assert rows.xi[:2].tolist() == paired.xi.tolist()
    assert (rows.status[2], "must be one of" in rows.note[2]) == ("bad_input", True)


@pytest.mark.parametrize("statistic", ["l1", "", "tv,", "renyi:0", [], 2, {"tv"}])
def test_an_unknown_statistic_is_refused(statistic):
    with pytest.raises(ValueError, match=r"statistic|order"):
        jb.sweep("5,3,2", 10, 0.05, "radius", statistic=statistic)


def test_a_method_of_kl_alone_gives_bad_rows(tmp_path):
    rows = jb.sweep("5,3,2", 10, 0.05, ["types", "cover", "coupling"], statistic="tv")
    assert rows.xi.isna().all()
    assert all("bounds only the statistic kl" in note for note in rows.note)
    with pytest.raises(ValueError, match=r"no row can be answered.*radius"):
        jb.store_sweep("5,3,2", out=tmp_path / "o", n=10, delta=0.05, rho=0.5, statistic="tv")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_an_infinite_radius_is_stored_and_drawn(tmp_path, format, capsys):
    if format == "parquet":
        pytest.importorskip("pyarrow")
    assert main([*LINE.split(), "--out", str(tmp_path), "--format", format]) == 5
    assert "12 rows (8 ok, 4 bad_input)" in capsys.readouterr().out
    written = getattr(pd, f"read_{format}")(tmp_path / f"results.{format}")
    for rows in (written, jb.io.load_sweep(tmp_path)):
        assert rows.statistic.tolist() == ["kl", "tv", "reverse_kl"] * 4
        assert np.flatnonzero(np.isposinf(rows.xi)).tolist() == [2]
    where = ["--where", "statistic=reverse_kl"] if format == "csv" else []
    assert main(["plot", str(tmp_path), "--out", str(tmp_path / "p.svg"), *where]) == 0


def test_asking_for_kl_by_name_resumes_a_folder_of_version_1(tmp_path):
    folder = shutil.copytree(STORED / "sweep-1", tmp_path / "copy")
    min(folder.glob("chunks/*")).unlink()
    given = ["benford", [3, 2, 1], [1, -1]], [10, 100, 1e15], [0.01, 1e-300], "agrawal", folder
    assert set(jb.sweep(*given, statistic="kl").statistic) == {"kl"}
    with pytest.raises(ValueError, match="differs in statistic"):
        jb.sweep(*given, statistic="tv")


@pytest.mark.parametrize(("names", "version"), [(["kl", None], 1), (["kl", "tv"], 2)])
def test_only_a_folder_of_kl_alone_has_version_1(tmp_path, names, version):
    table = pd.DataFrame({"pmf": ["1,1", "2,1"], "statistic": names})
    jb.sweep(table, 10, 0.05, "radius", tmp_path / "with")
    jb.sweep(table[["pmf"]], 10, 0.05, "radius", tmp_path / "without")
    assert manifest(tmp_path / "with")["version"] == version
    assert (manifest(tmp_path / "with") == manifest(tmp_path / "without")) == (version == 1)


def test_a_folder_of_version_2_opens_and_resumes(tmp_path):
    stored, written = (
        jb.io.load_sweep(STORED / "sweep-2"),
        pd.read_csv(STORED / "sweep-2/results.csv"),
    )
    assert stored.statistic.tolist() == written.statistic.tolist()
    assert stored.xi.tolist() == pytest.approx(written.xi.tolist(), rel=1e-13, nan_ok=True)
    folder = shutil.copytree(STORED / "sweep-2", tmp_path / "copy")
    min(folder.glob("chunks/*")).unlink()
    assert main([*LINE.split(), "--out", str(folder)]) == 5
    kept = ["n", "asked", "statistic", "xi", "status"]
    pd.testing.assert_frame_equal(jb.io.load_sweep(folder)[kept], stored[kept], rtol=0.01)
