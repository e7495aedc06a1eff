"""An output never replaces an input, and keeps the mode of the file that it replaces."""

import os
import stat
import subprocess
import sys

import numpy as np
import openpyxl
import pytest

from tests import command

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it needs links and modes")


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    book = openpyxl.Workbook()
    book.active.title = "Costs"
    for row in (["symbol", "weight"], ["a", 5], ["b", 3]):
        book.active.append(row)
    book.save("book.xlsx")
    np.save("stack.npy", np.ones((2, 3)))
    (tmp_path / "w.csv").write_text("a,5\nb,3\n")
    os.link("w.csv", "hard.png")
    os.symlink("w.csv", "soft.png")


@pytest.mark.parametrize(
    "line",
    [
        "tune book.xlsx[Costs] --certificate book.xlsx",
        "tune stack.npy[1] --certificate stack.npy",
        "tune w.csv --certificate hard.png",
        "tune soft.png --certificate w.csv",
        "test 5,3 --against w.csv --plot hard.png",
        "compare 5,3 w.csv --plot soft.png",
        "interval w.csv --of entropy --plot hard.png",
        "watch w.csv --against 1,1 --plot hard.png",
    ],
)
def test_an_input_is_refused_as_an_output(line, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, err = command.run(line)
    assert status == 2
    assert "also the input" in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_so_is_the_file_behind_standard_input(tmp_path):
    line = [sys.executable, "-m", "jaxbound", "tune", "-", "--certificate", "w.csv"]
    with open("w.csv") as file:
        done = subprocess.run(line, stdin=file, capture_output=True, check=False)
    assert (done.returncode, (tmp_path / "w.csv").read_text()) == (2, "a,5\nb,3\n")


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_the_mode_is_kept(tmp_path, mode):
    (picture := tmp_path / "old.png").touch()
    picture.chmod(mode)
    assert command.run("interval 5,3 --of entropy --plot old.png").status == 0
    assert (picture.stat().st_size > 0, stat.S_IMODE(picture.stat().st_mode)) == (True, mode)
