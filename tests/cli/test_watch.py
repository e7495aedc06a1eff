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
    alarm = jb.Monitor(W, 0.01, horizon=100).update(SEEN)
    status, found = watch("\n\n" + TEXT + '"\n', "--delta 0.01 --horizon 100")
    assert (status, found["line"], found["since_line"]) == (1, alarm.n + 2, alarm.since + 2)
    assert found.items() >= alarm.to_dict().items()
    whole = jb.sequential_test(jb.tally(SEEN[: alarm.n]), W, 0.0075, 100)
    assert found["log_e_value"] == pytest.approx(whole.log_e_value)
    assert found["p_value"] == pytest.approx(0.01 * alarm.window_p_value / alarm.window_risk)
    assert found.keys() >= whole.to_dict().keys()


CALM = "".join(f"{x}\n" for x in np.random.default_rng(2).choice(["ok", "no"], 3000, p=[0.8, 0.2]))
REFERENCES = {
    "raw": CALM,
    "table": "at,status\n" + "".join(f"{i},{x}\n" for i, x in enumerate(CALM.split())),
    "counts": f"status,count\nok,{CALM.count('ok')}\nno,{CALM.count('no')}\n",
    "uniq": f"{CALM.count('ok'):7} ok\n{CALM.count('no'):7} no\n",
}


@pytest.mark.parametrize("form", REFERENCES)
def test_a_reference_is_a_sample_in_any_form(watch, form):
    Path("ref").write_text(REFERENCES[form])
    draws = ["ok", "new", "no", "ok"] + ["no"] * 50
    Path("log").write_text("status\n" + "\n".join(draws) if form == "table" else "\n".join(draws))
    alarm = jb.Monitor(reference=jb.tally(CALM.split())).update(draws)
    for flag in ["--reference", "--against"][: 1 + (form in ("counts", "uniq"))]:
        done = command.run("watch log --json", flag, "ref", "--column status" * (form == "table"))
        found = done.json()
        assert (done.status, found["n"], found["against"]) == (1, alarm.n, "reference")
        assert found["window_p_value"] == pytest.approx(alarm.window_p_value)


def test_counts_with_a_fault_are_not_taken_for_a_log(watch):
    Path("ref").write_text("status,count\n" + "ok,90\nno,10\n" * 9)
    Path("log").write_text("status\nok\n")
    assert "repeats the symbol" in command.run("watch log --reference ref --column status").err


def test_a_late_change_is_dated_and_drawn_with_no_pmf(watch):
    Path("log").write_text(CALM + "\n" + "$crash$\n" * 300)
    status, out, _ = command.run("watch log --plot p.svg")
    assert status == 1
    assert "from draw 3,001, on line 3,002" in out
    drawn = Path("p.svg").read_text(encoding="utf-8")
    assert all(text in drawn for text in ("$crash$ (%)", "the window that", "Up to the alarm"))


def test_min_tv_passes_over_a_small_change_and_a_lone_stray(watch):
    text, pmf = "ok\nodd\n" + CALM, "ok=0.85,no=0.15"
    assert watch(CALM, against=pmf)[0] == 1
    status, found = watch(text, "--min-tv 0.1", pmf)
    assert (status, found["n"], found["impossible"]) == (0, 3002, ["odd"])
    assert watch(text + "no\n" * 200, "--min-tv 0.1", pmf)[0] == 1


def test_numbers_keep_one_spelling_wherever_a_read_ends(watch, monkeypatch):
    Path("log").write_text("1.0\n2.0\n" * 40 + "2.5\n1.0\n")
    monkeypatch.setattr(stream, "_BYTES_AT_ONCE", 64)
    assert command.run("watch log --json").json()["totals"] == {"1.0": 41, "2.0": 40, "2.5": 1}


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
    assert (status, found | {"line": 0, "since_line": 0}) == (
        1,
        clean | {"line": 0, "since_line": 0},
    )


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


def test_standard_input_is_drawn_with_its_text_as_text(watch, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"ok\n" * 3 + b"$\\x$\n")))
    status, out, _ = command.run("watch - --against w.json --plot p.svg")
    assert status == 1
    assert "ALARM at line 4" in out
    assert "ALARM at line 4" in Path("p.svg").read_text(encoding="utf-8")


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


def test_raw_observations_after_against_are_a_sample(watch):
    Path("old").write_text("ok\nok\nslow\n" * 10)
    status, found = watch("ok\nok\nslow\n" * 300 + "new\n", against="old")
    assert (status, found["n"]) == (0, 901)
    Path("old").write_text("0.1\n" * 9 + "O.1\n")
    assert watch("1\n2\n", against="old")[0] == 2


def test_an_earlier_log_after_against_is_not_read_as_ids_with_weights(watch):
    text = "id,status\n" + "".join(f"{i},{404 if i % 9 else 200}\n" for i in range(900))
    Path("old").write_text(text)
    status, found = watch(text, "--column status", against="old")
    assert (status, found["totals"]) == (0, {"200": 100, "404": 800})
    assert "may be raw observations" in watch(text, "--column 2", against="old")[1]
    Path("old").write_text("".join(f"{symbol},0.1\n" for symbol in "abcdefghij"))
    assert watch("1,a\n2,b\n", "--column 2", against="old")[0] == 0


@pytest.mark.parametrize(("period", "is_warned"), [(200, True), (2, False)])
def test_lines_that_never_repeat_get_a_warning(tmp_path, caplog, period, is_warned):
    (tmp_path / "log").write_text("".join(f"at {i % period} ok\n" for i in range(200)))
    assert command.run("watch --no-header", tmp_path / "log").status == 0
    assert ("came twice" in caplog.text) == is_warned
