"""`jaxbound watch`, and `jaxbound test --anytime`."""

import bz2
import gzip
import io
import json
import os
import signal
import subprocess
import sys
import tracemalloc
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import jaxbound as jb
from jaxbound._read import stream
from jaxbound._sequential.timeline import Timeline
from tests import command

W = {"ok": 0.6, "café": 0.3, "a, b": 0.1}
SEEN = np.random.default_rng(1).choice([*W], 400, p=[0.4, 0.4, 0.2]).tolist()
TEXT = "\n".join(SEEN) + "\n"


@pytest.fixture
def watch(tmp_path, monkeypatch):
    """Return the status, and the JSON or else the message."""
    monkeypatch.chdir(tmp_path)
    Path("w.json").write_text(json.dumps(W))

    def watch(data, flags="", against="w.json"):
        Path("log").write_bytes(data if isinstance(data, bytes) else data.encode())
        status, out, err = command.run("watch log --json --against", against, flags)
        return status, json.loads(out) if out else err

    return watch


def test_it_stops_at_the_first_alarming_line_and_reads_no_further(watch):
    counts = (np.array(SEEN)[:, None] == [*W]).cumsum(axis=0)
    looks = jb.sequential_test(counts, [*W.values()], 0.01, 100)
    first = looks.alarm.argmax()
    status, found = watch("\n\n" + TEXT + '"\n', "--delta 0.01 --horizon 100")
    assert (status, found["n"], found["line"]) == (1, first + 1, first + 3)
    assert found["log_e_value"] == pytest.approx(looks.log_e_value[first])
    assert [*found["observed"]] == [[*W][place] for place in looks.order[first]]


SAVED = {
    "bom": TEXT.encode("utf-8-sig"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "utf-16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": ("\ufeff" + TEXT).encode("utf-16-be"),
    "cp1252": TEXT.encode("cp1252"),
    "gzip": gzip.compress(TEXT[:20].encode()) + gzip.compress(TEXT[20:].encode()),
    "quotes": "".join(f'"{symbol}",\n' for symbol in SEEN),
    "nfd": unicodedata.normalize("NFD", TEXT),
    "padded": "sep=;\n# note\n" + TEXT.replace("\n", " \n\t\n\ufeff"),
}


@pytest.mark.parametrize("size", [3, 2**16])
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(watch, monkeypatch, form, size):
    _, clean = watch(TEXT)
    monkeypatch.setattr(stream, "_BYTES_AT_ONCE", size)
    status, found = watch(SAVED[form])
    assert (status, found | {"line": 0}) == (1, clean | {"line": 0})


@pytest.mark.parametrize(
    ("text", "flags", "against", "observed"),
    [
        ("face\n1.0\n02\n02\n1.0", "", "uniform:2", {"1": 2, "2": 2}),
        ("ok\n#\n\u200b\nTotal\nok\n\x1a", "--totals drop", "w.json", {"ok": 2}),
        ("1\n0\n0\n", "", "1,1", {"1": 1, "0": 2}),
        ("status\nok\nstatus\nok\r", "--header", "w.json", {"ok": 2}),
        ('ok\nNA\n""\nok\n', "--missing drop", "w.json", {"ok": 2}),
    ],
)
def test_other_spellings_and_headers(watch, text, flags, against, observed):
    status, found = watch(text, flags, against)
    assert (status, {s: n for s, n in found["observed"].items() if n}) == (0, observed)


@pytest.mark.parametrize(
    ("text", "flags", "against", "symbol", "line"),
    [
        ("ok\n\ncrash\nok\n", "", "w.json", "crash", 3),
        ("crash\nok\n", "--no-header", "w.json", "crash", 1),
        ("1\n7\n8\n", "", "uniform:6", "7", 2),
        ("1\n-1\n", "", "uniform:6", "-1", 2),
        ("ok\nok+\n", "", "w.json", "ok+", 2),
        ("digit\n0\n", "", "benford", "0", 2),
        ("2\n1\n0\n", "", "1,1", "0", 3),
        ("0\n0\n1\n2\n", "", "1,1", "2", 4),
        ("3\n2\n", "", "1,0,1", "2", 2),
        ("ok\nNA\n", "--missing keep", "w.json", "<NA>", 2),
    ],
)
def test_a_symbol_outside_the_pmf_is_an_alarm(watch, text, flags, against, symbol, line):
    status, found = watch(text, flags, against)
    assert (status, found["impossible"], found["line"], found["p_value"]) == (1, [symbol], line, 0)


@pytest.mark.parametrize(
    ("data", "against", "message"),
    [
        ("status\nok\n", "w.json", "line 1 ('status') may be a header"),
        ("title\nface\n1\n", "benford", "line 1 ('title') may be a header"),
        ("face\n1\nface\n", "benford", "line 1 ('face') may be a header"),
        ("0\n1\n", "benford", "line 1 ('0') may be a header"),
        ("ok\n\nOK\n", "w.json", "line 3 ('OK') stands where the pmf has 'ok'"),
        ("1\n2\n02\n", "benford", "line 3 ('02') stands where the pmf has '2'"),
        ("ok\n'ok'\n", "w.json", "where the pmf has 'ok'"),
        ("ok\nok.\n", "w.json", "line 2 ('ok.') stands where"),
        ("ok\nok\n2,ok\n", "w.json", "line 3 ('2,ok') may be several cells"),
        ("ok\n12:00 ok\n", "w.json", "line 2 ('12:00 ok') may be several cells"),
        ('ok\n"ok\n', "w.json", "line 2 is not CSV"),
        ('ok\n""\n', "w.json", "line 2 has an empty cell"),
        ("ok\n#note\nok\n", "w.json", "line 2 ('#note') may be no observation"),
        ("1\n(1 row)\n", "benford", "line 2 ('(1 row)') may be a total or a note"),
        ("face\nNaN\n1\n", "benford", "line 2 ('NaN') may be a missing value"),
        ("200\n", "w.json", "line 1 ('200') is a number, but"),
        ("ok\n\x1b[32mok\x1b[0m\n", "w.json", "may be no observation"),
        (bz2.compress(b"ok\n"), "w.json", "not text, gzip"),
        ("ok\nTotal\n", "w.json", "line 2 ('Total') may be a total"),
        ("ok\ncaf", "w.json", "line 2 ('caf') has no line end"),
        (b"ok\n\n\x81\n", "w.json", "it is not text"),
        (b"caf\xc3\xa9\ncaf\xe9\n", "w.json", "cafÃ©"),
        ("ok\ncafé\n".encode("cp850"), "w.json", "where the pmf has 'café'"),
        ("ok\nnaïve\n".encode("cp850"), "w.json", "another encoding"),
        ("ok\n".encode("utf-16-le"), "w.json", "it is not text"),
        ("ok\n" + "x" * 3_000_000, "w.json", "longer than the limit"),
        ("ok\n" + "x" * 70_000 + "\n", "w.json", "may be no observation"),
        (gzip.compress(b"ok\nok\n")[:-6], "w.json", "damaged gzip"),
        (b"PK\3\4", "w.json", "not a whole xlsx"),
        ("\n\n", "w.json", "it is empty"),
        ("200\n404\n", "1,1", "line 1 ('200') is not among the places"),
        ("1\n0\n", "1,3", "line 2 ('0') is not among the places"),
        ("01\n10\n", "uniform:4", "line 2 ('10') is not among the places"),
        ("1\n" * 50, "1,99", "may run from 0"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_may_be_misread_is_an_error_and_no_alarm(watch, data, against, message):
    status, said = watch(data, against=against)
    assert status == 2
    assert message in said


@pytest.mark.parametrize(
    ("twin", "lines"),
    [
        ("café", ["cafe", "cafÃ©", "caf?", '"caf\\u00e9"', "b'caf\\xc3\\xa9'", "ca\u200bfé"]),
        ("not found", ["not  found", "| not found |"]),
        ("-2", ["−2.", "2-"]),
        ("1500", ["$1500", "15e2"]),
        ("5+", ["5", "12"]),
    ],
)
def test_a_garbled_symbol_is_an_error_that_names_its_twin(watch, twin, lines):
    Path("p.json").write_text(json.dumps({"ok": 0.5, twin: 0.5}))
    for line in lines:
        status, said = watch(f"ok\n{line}\n", against="p.json")
        assert status == 2
        assert f"where the pmf has {twin!r}" in said


@pytest.mark.parametrize(
    ("theirs", "ours"), [("d", "04b"), ("04b", "d"), ("04b", "b"), ("04b", "#x"), ("d", "02d")]
)
def test_bits_are_not_taken_for_decimal_numbers(watch, theirs, ours):
    Path("p.json").write_text(json.dumps({format(i, theirs): 1 / 16 for i in range(16)}))
    states = [5, 2, 10, 10, 3, 11, 11, 11, 1]
    _, found = watch("".join(f"{i:{ours}}\n" for i in states), against="p.json")
    assert found["observed"] == {format(i, theirs): states.count(i) for i in range(16)}
    if (theirs, ours) == ("d", "04b"):
        assert "may be bits or numbers" in watch("0010\n", against="p.json")[1]


def test_memory_does_not_grow_with_the_stream(watch, monkeypatch):
    monkeypatch.setattr(stream, "_BYTES_AT_ONCE", 2**12)
    peaks = []
    for size in (100, 2000, 20_000):
        data = "".join(f"# {i}\n1\n2\n" for i in range(size)).encode()
        tracemalloc.start()
        assert watch(data, against="1,1")[0] == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


def test_the_timeline_keeps_the_extremes_of_each_stretch():
    path, timeline = np.random.default_rng(0).normal(size=50_000).cumsum(), Timeline()
    for start in range(0, path.size, 7000):
        timeline.add(start, path[start : start + 7000])
    n, kept = timeline.points()
    assert np.array_equal(kept, path[n.astype(int) - 1])
    assert (n[0], kept.min(), kept.max()) == (1, path.min(), path.max())
    assert n.size < 1500


def test_standard_input_is_drawn_with_its_text_as_text(watch, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"ok\n" * 3 + b"$\\x$\n")))
    status, out, _ = command.run("watch - --against w.json --plot p.svg")
    assert status == 1
    assert "ALARM at line 4" in out
    assert "first alarm, at N = 4" in Path("p.svg").read_text(encoding="utf-8")


@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
@pytest.mark.parametrize("status", [1, 130])
def test_an_open_pipe_is_answered_at_once(status):
    # A background job would hand down its deafness to Ctrl-C.
    start = (
        "import runpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "runpy.run_module('jaxbound', run_name='__main__')"
    )
    line = [sys.executable, "-c", start, "watch", "-", "--against", "uniform:2"]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(line, bufsize=0, **pipes) as child:
        child.stdin.write(b"1\n")
        assert any(line.split()[:1] == [b"1"] for line in child.stdout)
        child.stdin.write(b"1\n" * 30) if status == 1 else child.send_signal(signal.SIGINT)
        assert child.wait(60) == status


def test_anytime_prints_what_python_has():
    line = "test 30,50,20 --against 2,1,1 --anytime --horizon 1e2 --pool 2:3 --json"
    done = command.run(line)
    assert done.status == 1
    assert done.json()["p_value"] == jb.sequential_test([30, 70], [1, 1], 0.05, 100).p_value


@pytest.mark.parametrize(
    "flags",
    [
        "--statistic tv",
        "--min-tv 0.1",
        "--pool-rare 5",
        "--plot p.png",
        "--effort 2",
        "--horizon 0",
    ],
)
def test_anytime_refuses_by_name(flags):
    status, _, err = command.run("test 3,5 --against 1,1 --anytime", flags)
    assert status == 2
    assert flags.split()[0] in err


def test_a_horizon_needs_anytime():
    status, _, err = command.run("test 3,5 --against 1,1 --horizon 10")
    assert status == 2
    assert "--anytime" in err
