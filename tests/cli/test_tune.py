import io
import json
import os
import re
import subprocess
import sys
from decimal import Decimal
from xml.etree import ElementTree

import matplotlib as mpl
import pytest

import jaxbound as jb
from jaxbound._core.text import rounded_up
from tests import command, oracles


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: command.run("tune", [*arguments])


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_json_and_certificate(run, tmp_path):
    status, out, _ = run(
        "5,3,2", "-n", "1e6", "--delta", "1/20", "--json", "--certificate", "c.json"
    )
    report, result = strict_json(out), jb.tune([5, 3, 2], 10**6, 0.05)
    assert status == 0
    assert [report[key] for key in ("xi", "k", "n", "delta")] == [result.xi, 3, 10**6, 0.05]
    assert report["baselines"] == result.baselines
    assert list(report["stages"]) == ["paper", "paper_tuned", "cells", "cover", "sharp"]
    assert report["best"] == report["tightest"] == result.certificate.kind == "sharp"
    for name, stage in report["stages"].items():
        assert (stage["xi"], stage["status"]) == (result.stages[name].xi, "ok")
    assert report["stages"]["cells"].keys() >= {"rho", "varpi", "boundaries"}
    assert jb.Certificate.from_json((tmp_path / "c.json").read_text()) == result.certificate
    assert os.listdir(tmp_path) == ["c.json"]


@pytest.mark.parametrize("more", [[], ["--cover-only"]])
@pytest.mark.parametrize(
    ("stage", "kind"), [("cells", "cover"), ("cover", "cover"), ("sharp", "sharp")]
)
def test_certify_names_the_stage_of_the_certificate(run, tmp_path, stage, kind, more):
    report = strict_json(run("5,3,2", "--json", "--certificate", "c", "--certify", stage, *more)[1])
    certificate = jb.Certificate.from_json((tmp_path / "c").read_text())
    assert (certificate.kind, certificate.xi) == (kind, report["stages"][stage]["xi"])
    assert run("--certify", "sharp")[::2] == (
        2,
        "jaxbound: error: --certify needs --certificate FILE\n",
    )


def test_infinity_is_a_string_in_json(run):
    assert strict_json(run("5,3,2", "-n", "1", "--json")[1])["stages"]["paper"]["xi"] == "inf"


def test_the_table_rounds_every_radius_up(run):
    result = jb.tune([5, 3, 2], 1000, 0.01)
    out = run("5,3,2")[1]
    rows = {line.split()[0]: line.split() for line in out.splitlines() if line}
    for name, xi in ({n: s.xi for n, s in result.stages.items()} | result.baselines).items():
        assert Decimal(xi) <= Decimal(rows[name][1]) <= Decimal(xi * (1 + 1e-5))
        assert 1000 * Decimal(xi) <= Decimal(rows[name][2]) <= Decimal(1000 * xi * (1 + 1e-5))
    assert re.search(r"^cover .*\nsharp ", out, re.MULTILINE)
    assert "ϖ = " in out
    assert "smaller" not in out
    assert rounded_up(0.19274476, digits=4) == "0.1928"


def test_the_table_says_when_a_published_bound_is_smaller(run):
    assert (
        "published bound guo_richardson is smaller" in run("1,1,1", "-n", "10", "--cover-only")[1]
    )


def test_the_table_shows_each_radius_as_a_multiple_of_the_truth(run):
    truth, out = oracles.truth([5, 3, 2], 100, 0.01), run("5,3,2", "-n", "100")[1]
    rows = {line.split()[0]: line.split() for line in out.splitlines() if line}
    for name in ("paper", "cover", "agrawal"):
        assert float(rows[name][3]) == pytest.approx(float(rows[name][1]) / truth, rel=0.005)
    lower, upper = map(float, re.search(r"is from (\S+) to (\S+)", out).groups())
    assert 0.9999 * truth < lower < truth < upper < 1.0001 * truth
    bracket = strict_json(run("5,3,2", "-n", "100", "--json")[1])["bracket"]
    assert lower <= bracket["lower"] < truth < bracket["xi"] <= upper
    assert "truth" not in run("5,3,2", "-n", "100", "--no-bracket")[1]


def test_rows_that_are_printed_above_the_bar_keep_their_symbols(run, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setattr("jaxbound.cli._streams.Stream.isatty", lambda _: True, raising=False)
    assert "λ = " in run("5,3,2", "--cover-only")[2]


def test_one_live_symbol(run):
    assert "> 0} ≤ 0.01" in run("0,1,0")[1]


@pytest.mark.slow
def test_options_reach_the_search(run):
    flags = ["--cover-only", "--num-cells", "4", "--steps", "10", "--rho", "0.7", "--normalize"]
    stages = strict_json(run("0.1,0.2,0.3", "--json", *flags)[1])["stages"]
    assert list(stages) == ["cover"]
    assert (stages["cover"]["rho"], len(stages["cover"]["anchors"][0])) == (0.7, 4)


def test_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a,5\nb,3\nc,2\n")))
    assert strict_json(run("-", "--json")[1])["symbols"] == ["a", "b", "c"]


@pytest.mark.skipif(sys.platform == "win32", reason="no file can have that name")
def test_symbols_and_file_names_stay_text(run, tmp_path):
    name = "[red]\x1b[2J.csv"
    (tmp_path / name).write_text("$\\oops$,5\n\x1b[31m,3\n<b>,2\n")
    with mpl.rc_context({"svg.fonttype": "none"}):
        status, out, _ = run(name, "--plot", "p.svg")
    assert status == 0
    assert out.startswith("[red]\\x1b[2J.csv:")
    drawn = " ".join(ElementTree.parse(tmp_path / "p.svg").getroot().itertext())
    for text in ("$\\oops$", "\\x1b[31m", "<b>", "Algorithm 1", "tuned cells", "step of descent"):
        assert text in drawn


@pytest.mark.parametrize(
    "arguments", [("5,3,2", "-n", "1"), ("1,0,0",), ("0.5,0.5,1e-320", "-n", "1e15")], ids=str
)
@pytest.mark.slow
def test_plots_of_extreme_problems(run, tmp_path, arguments):
    assert run(*arguments, "--plot", "p.png")[0] == 0
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["0.5,nan"], "NaN"),
        (["-0.1,0.6,0.5"], "negative"),
        (["0.2,0.3,0.4"], "sums to 0.9"),
        ([""], "empty"),
        (["nowhere.csv"], "not a file"),
        (["--delta", "0"], "delta must be in (0, 1]"),
        (["--delta", "-1e-3"], "delta must be in (0, 1]"),
        (["--delta", "1.5"], "delta must be in (0, 1]"),
        (["-n", "0"], "N must be a positive whole number"),
        (["-n", "-5"], "N must be a positive whole number"),
        (["-n", "10.5"], "N must be a positive whole number"),
        (["-n", "100.000000000000000001"], "N must be a positive whole number"),
        (["-n", "ten"], "not a number"),
        (["-n", "1e99"], "at most"),
        (["--num-cells", "0"], "number of cells"),
        (["--colour"], "--colour"),
        (["--plot", "p.doc"], ".png"),
        (["--certificate", "no/c.json"], "folder does not exist"),
        (["--certificate", "."], "not a regular file"),
        (["--certificate", "p.svg", "--plot", "p.svg"], "another output"),
    ],
    ids=str,
)
def test_bad_input_gets_one_line_and_status_2(run, arguments, cause):
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_the_input_is_never_overwritten(run, tmp_path):
    (tmp_path / "w.csv").write_text("a,1\nb,2\n")
    assert run("w.csv", "--certificate", "./w.csv")[0] == 2
    assert (tmp_path / "w.csv").read_text() == "a,1\nb,2\n"


def test_a_crash_has_status_3(run, monkeypatch):
    monkeypatch.setattr(jb, "tune", lambda *args, **options: int("a fault"))
    status, out, err = run()
    assert (status, out) == (3, "")
    assert "internal error" in err


def in_a_process(*arguments, **environment):
    return subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "jaxbound", *arguments],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | environment,
        check=False,
    )


@pytest.mark.parametrize(("arguments", "status"), [(["tune", "--help"], 0), (["tune", "1,-1"], 2)])
def test_help_and_refusals_do_not_load_jax(arguments, status):
    done = in_a_process(*arguments)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == status
    assert "argparse" in imported
    assert "jax" not in imported


@pytest.mark.slow
def test_the_whole_command_with_its_cache_a_progress_bar_and_an_ascii_pipe(tmp_path):
    terminal = {"FORCE_COLOR": "1", "TERM": "xterm"}
    settings = {"XDG_CACHE_HOME": str(tmp_path), "PYTHONIOENCODING": "ascii", **terminal}
    done = in_a_process("tune", "--cover-only", **settings)
    assert done.returncode == 0
    assert done.stdout.startswith("benford: k = 9, N = 1000, delta = 0.01")
    assert re.search(r"^cover .*\n\w", done.stdout, re.MULTILINE)
    assert "compiling and tuning" in done.stderr
    assert any((tmp_path / "jaxbound").iterdir())
