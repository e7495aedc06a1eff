"""`jaxbound watch --state`: a run goes on from the last, and counts no line of a file twice."""

import gzip
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import filelock
import numpy as np
import pandas as pd
import pytest

from jaxbound._read import stream
from tests import command

STORED = Path(__file__).parent.parent / "stored"
_rng = np.random.default_rng(3)
STATUSES = [*_rng.choice(["ok", "slow"], 300, p=[0.7, 0.3]), *["crash"] * 100]
ARMS = [*_rng.choice(["a", "b"], 300), *["c"] * 100]
FRAME = pd.DataFrame({"at": range(400), "arm": ARMS, "status": STATUSES})
ROWS = FRAME.to_csv(index=False, lineterminator="\n").splitlines(keepends=True)
FORMS = {
    "crlf": "".join(ROWS).replace("\n", "\r\n").encode(),
    "utf-16": "".join(ROWS).encode("utf-16"),
    "JSON Lines": FRAME.to_json(orient="records", lines=True).encode(),
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def watch(rows=None, flags="", file="log"):
    if rows is not None:
        Path(file).write_text("".join(rows))
    return command.run("watch", file, "--column status --state s.json --json", flags)


def counted(*arguments, **options):
    done = watch(*arguments, **options)
    assert done.status == 0, done.err
    return done.json()["n"]


@pytest.mark.parametrize(
    ("form", "flags"),
    [
        ("crlf", ""),
        ("crlf", "--by arm"),
        ("utf-16", "--against ok=0.69,slow=0.3,crash=0.01"),
        ("JSON Lines", "--reference ok=70,slow=30"),
    ],
)
def test_a_file_that_grows_by_any_bytes_ends_as_one_run_does(monkeypatch, form, flags):
    data = FORMS[form]
    Path("log").write_bytes(data)
    whole = command.run("watch log --column status --json", flags)
    monkeypatch.setattr(stream, "_BYTES_AT_ONCE", 1000)
    for size in [0, 7, 41, 41, *range(333, len(data), len(data) // 7), len(data)]:
        Path("log").write_bytes(data[:size])
        done = watch(flags=flags)
        assert done.status in (0, 1), done.err
    assert (done.status, done.json()) == (1, whole.json())


def test_a_file_is_known_by_its_lines_under_any_name():
    assert counted(ROWS[:101]) == 100
    Path("log.1.gz").write_bytes(gzip.compress("".join(ROWS[:121]).encode()))
    assert counted([ROWS[0], *ROWS[121:124]]) == 103
    assert counted(file="log.1.gz") == counted(file="log.1.gz") == 123
    assert counted(ROWS[:121], file="copy") == counted(file=os.path.abspath("log")) == 123
    assert counted([]) == 123
    assert counted([ROWS[0], *ROWS[124:201]]) == 200


def test_files_that_are_alike_by_chance_are_each_counted():
    for day in range(1, 4):
        assert counted(["status\n", "ok\n" * 50], file=f"day{day}") == 50 * day
    assert counted(file="day2") == 150


@pytest.mark.parametrize(
    "rows", [ROWS[:9], ["status\n", *["ok\n"] * 999, "slow\n"]], ids=["short", "calm"]
)
def test_a_file_that_is_replaced_whole_is_not_counted_twice(rows):
    for more in range(4):
        Path("new").write_text("".join(rows + rows[1:2] * more))
        os.replace("new", "log")
        assert counted() == len(rows) - 1 + more


@pytest.mark.parametrize("banner", ["", "".join(f"# note {i}\n" for i in range(20))])
def test_files_whose_row_numbers_and_comments_are_alike_are_each_counted(banner):
    for day, statuses in enumerate([STATUSES[:150], STATUSES[150:300]], 1):
        rows = [f"{i},{status}\n" for i, status in enumerate(["ok"] * 16 + statuses, 1)]
        assert counted([banner, "id,status\n", *rows]) == counted() == 166 * day


def test_a_workbook_or_parquet_file_that_gains_rows():
    for rows in (50, 50, 80):
        FRAME[:rows].to_parquet("log")
        assert counted() == rows


@pytest.mark.parametrize("rows", [ROWS[:60], [*ROWS[:50], *ROWS[51:200]]], ids=["cut", "edited"])
def test_a_counted_file_that_was_changed_is_refused(rows):
    watch(ROWS[:101])
    before = Path("s.json").read_bytes()
    assert "have been changed or cut" in watch(rows).err
    assert Path("s.json").read_bytes() == before


def test_a_bad_line_can_be_mended():
    assert "line 51 has an empty cell" in watch([*ROWS[:50], "49,a,\n", *ROWS[51:99]]).err
    assert json.loads(Path("s.json").read_text())["line"] == 50
    assert counted(ROWS[:101]) == 100


def test_every_line_of_a_pipe_is_new(monkeypatch):
    for n in (20, 40):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("".join(ROWS[:21]).encode())))
        assert counted(file="-") == n


@pytest.mark.skipif(sys.platform != "linux", reason="only there has standard input a name")
def test_a_file_as_standard_input_is_still_that_file(monkeypatch):
    counted(ROWS[:21])
    with open("log") as file:
        monkeypatch.setattr("sys.stdin", file)
        assert counted(file="-") == 20


def test_a_stream_that_counts_from_0_goes_on_so():
    assert counted(["status\n0\n1\n"], "--against 1,1") == 2
    done = watch(["status\n1\n2\n"], "--against 1,1", file="other")
    assert (done.status, done.json()["totals"]) == (1, {"1": 2, "0": 1, "2": 1})


def test_an_alarm_stands_until_a_restart_which_spends_delta_again():
    assert counted(ROWS[:101], "--restart") == counted(flags="--restart") == 100
    alarm = watch(ROWS).json()
    assert (alarm["alarm"], alarm["total_risk"]) == (True, 0.05)
    assert (watch().status, watch().json()) == (1, alarm)
    after = watch(flags="--restart --delta 0.025").json()
    assert (after["alarm"], after["n"]) == (False, 400 - alarm["n"])
    assert after["total_risk"] == pytest.approx(0.075)


@pytest.mark.parametrize(
    ("old", "new", "flags", "message"),
    [
        ("", "", "--delta 0.01", "with --delta 0.05"),
        ("", "", "--min-tv 0.1 --restart", "with no --min-tv"),
        ("", "", "--against ok=1,slow=1", "with no pmf"),
        ("", "", "--by arm", "with no --by"),
        ('"line":101', '"line":102', "", "checksum"),
        ('"version":1', '"version":2', "", "version 2"),
        ('"checksum"', '"sum"', "", "damaged"),
        ("}\n", "", "", "damaged"),
        ("jaxbound-watch", "notes", "", "not a state"),
    ],
)
def test_a_state_is_refused_untouched(old, new, flags, message):
    watch(ROWS[:101])
    text = Path("s.json").read_text().replace(old, new)
    Path("s.json").write_text(text)
    done = watch(ROWS[:200], flags)
    assert (done.status, Path("s.json").read_text()) == (2, text)
    assert message in done.err


@pytest.mark.parametrize("flags", ["log", "ref", "empty", ".", "no/s.json", "p.png --plot p.png"])
def test_a_state_replaces_no_other_file(flags):
    files = {"log": "ok\n" * 20, "ref": "ok\n" * 30, "empty": ""}
    for name, text in files.items():
        Path(name).write_text(text)
    assert command.run("watch log --reference ref --state", flags).status == 2
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


def test_a_second_run_is_refused():
    with filelock.FileLock(".s.json.jaxbound.lock"):
        assert "another run" in watch(ROWS).err


@pytest.mark.parametrize(
    ("name", "flags"),
    [("watch-1", "--against ok=0.69,slow=0.3,crash=0.01"), ("watch-1-arms", "--by arm")],
)
def test_a_stored_state_goes_on(name, flags):
    shutil.copy(STORED / f"{name}.json", "s.json")
    shutil.copy(STORED / "watch-1.csv", "log")
    whole = command.run("watch log --column status --json", flags).json()
    assert json.loads(Path("s.json").read_text())["line"] == 251
    assert watch(flags=flags).json() == whole


def started(*arguments, before=""):
    # A background job would hand down its deafness to Ctrl-C.
    code = (
        "import runpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"{before}\nrunpy.run_module('jaxbound', run_name='__main__')"
    )
    line = [sys.executable, "-c", code, "watch", *arguments, "--column=status", "--state=s.json"]
    return subprocess.Popen(line, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_pipe_that_is_stopped_loses_nothing(name, status):
    with started("-") as child:
        child.stdin.write("".join(ROWS[:51]).encode())
        assert any(line.split()[:1] == [b"50"] for line in child.stdout)
        while name == "SIGKILL" and not Path("s.json").exists():
            assert child.poll() is None
            time.sleep(0.05)
        child.send_signal(getattr(signal, name))
        assert child.wait(60) == status
    assert counted([]) == 50


@pytest.mark.slow
@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_run_that_dies_while_it_saves_leaves_a_state_that_opens(step):
    counted(ROWS[:101])
    Path("log").write_text("".join(ROWS[:201]))
    dies = f"import os; real = os.{step}; os.{step} = lambda *x: (real(*x), os._exit(9))"
    with started("log", before=dies) as child:
        assert child.wait(60) == 9
    assert json.loads(Path("s.json").read_text())["line"] == (101 if step == "fsync" else 201)
    assert counted() == 200


@pytest.mark.exhaustive
def test_runs_that_are_killed_at_any_moment_count_each_line_once():
    rng, lines = np.random.default_rng(0), []
    Path("log").write_text("\n".join(["status", *rng.choice(["ok", "slow"], 10**6), ""]))
    always_saving = (
        "from jaxbound._sequential import state_file as s; from jaxbound._read import stream\n"
        "s._SECONDS_BETWEEN_SAVES = s._REST_AFTER_SAVING = 0; stream._BYTES_AT_ONCE = 2**12"
    )
    for wait in rng.uniform(0.05, 0.3, 8):
        with started("log", before=always_saving) as child:
            assert child.stdout.readline()
            time.sleep(wait)
            child.kill()
        lines += [json.loads(path.read_text())["line"] for path in Path().glob("s.json")]
    assert len({*lines}) > 2
    assert watch().json() == command.run("watch log --column status --json").json()
