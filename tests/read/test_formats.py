"""Encodings, gzip, workbooks, Parquet, and what other programs print."""

import collections
import functools
import gzip
import io
import json
import sys
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import pytest

import jaxbound as jb
from jaxbound._read import observations
from jaxbound._read.layout import Wanted
from jaxbound.io import load_pmf, load_samples


@pytest.fixture
def read(tmp_path):
    def read(content, load=load_pmf, suffix="", **options):
        path = tmp_path / f"data{suffix.partition('[')[0]}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(f"{tmp_path}/data{suffix}", **options)

    return read


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("symbol", ["é", "Köln", "×÷°", "5 €", "’"])
def test_encodings(read, symbol, encoding, pack):
    assert read(pack(f"{symbol}\t5\r\nb\t3\r\n".encode(encoding))) == {symbol: 5, "b": 3}


def test_a_workbook(read, caplog):
    rows = [["Sales"], [], [None, "kind", "share"], [None, "a\tb", 1.234], [None, 7, 98.766]]
    data = workbook(First=rows, Second=[["x", 1], ["y", "2"]])
    assert read(data) == {"a\tb": 1.234, "7": 98.766}
    assert "'First', 'Second'" in caplog.text
    assert read(data, suffix=".xlsx[Second]") == {"x": 1, "y": 2}
    with pytest.raises(ValueError, match="--decimal"):
        read(workbook(Texts=[["a", "1.000"], ["b", "2.000"]]))
    with pytest.raises(ValueError, match="formula in B2 has no saved value"):
        read(workbook(Unsaved=[["a", 1], ["b", "=1+1"]]))


def test_parquet(read):
    assert read(pd.Series([5, 3], range(2, 4), name="count").to_frame().to_parquet()) == {
        "2": 5,
        "3": 3,
    }
    assert read(pd.DataFrame({"m": ["a", "b"], "2024": [1.234, 2]}).to_parquet())["a"] == 1.234
    with pytest.raises(ValueError, match="--decimal"):
        read(pd.DataFrame({"m": ["a", "b"], "n": ["1.000", "2.000"]}).to_parquet())
    seen = pd.DataFrame({"m": ["a", None, "b", "a"]}).to_parquet()
    assert read(seen, load_samples, missing="keep") == {"a": 2, "b": 1, "<NA>": 1}
    with pytest.raises(ValueError, match="row 2 has an empty cell"):
        read(seen, load_samples)


def test_parquet_without_pyarrow_gives_the_install_command(read, monkeypatch):
    data = pd.DataFrame({"n": [1, 2]}).to_parquet()
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ValueError, match="pip install pyarrow"):
        read(data)


def test_damage_is_named(read):
    parquet = pd.DataFrame({"n": range(99)}).to_parquet()
    for data, cause in (
        (gzip.compress(b"a,1\nb,2\n")[:-9], "damaged gzip"),
        (workbook(A=[["a", 1]])[:-99], "not a whole xlsx"),
        (parquet[:40] + parquet[-40:], "not a whole Parquet"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "save it as CSV"),
    ):
        with pytest.raises(ValueError, match=cause):
            read(data)


def test_limits_hold_after_unpacking(read):
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**28 + 8))
    repeated = pd.DataFrame({"m": pd.Categorical(["x" * 2**16]).repeat(2**15)}).to_parquet()
    for data, cause in (
        (gzip.compress(bytes(2**22)) * 2**8, "limit of 32 MiB"),
        (zipped.getvalue(), "limit of 32 MiB"),
        (repeated, "no column of numbers"),
    ):
        tracemalloc.start()
        try:
            with pytest.raises(ValueError, match=cause):
                read(data)
            assert tracemalloc.get_traced_memory()[1] < 2**28
        finally:
            tracemalloc.stop()


@pytest.mark.parametrize("above", ["", "face\n"])
@pytest.mark.parametrize("below", ["", "\n"])
def test_the_limit_on_observations_is_exact(read, monkeypatch, above, below):
    monkeypatch.setattr(observations, "Wanted", functools.partial(Wanted, most_rows=8))
    assert read(above + "\n".join("1" * 8) + below, load_samples) == {"1": 8}
    with pytest.raises(ValueError, match="limit"):
        read(above + "\n".join("1" * 9) + below, load_samples)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('"x"\n"a b" 5\n"c" 3\n', {"a b": 5, "c": 3}),
        ('"x"\t"Freq"\n"1"\t"7"\t5\n"2"\t"9"\t3\n', {"7": 5, "9": 3}),
        ('"Var1","Freq"\n"1","a",5\n"2","b",3\n', {"a": 5, "b": 3}),
        ("x\nGET 52\nPOST 30\nPUT 18\n", {"GET": 52, "POST": 30, "PUT": 18}),
        ("  x Freq\n1 4  100\n2 6  105\n", {"4": 100, "6": 105}),
        ("x\n a  b  c \n 5  8 30 \n", {"a": 5, "b": 8, "c": 30}),
        ("      0 279\n      1 40\n", {"0": 279, "1": 40}),
        ("     52 a  b\n      3 c\n", {"a  b": 52, "c": 3}),
        ('     52 a, b\n      3 it\'s "so"\n', {"a, b": 52, 'it\'s "so"': 3}),
        ("12345678 a b\n      3 c\n", {"a b": 12345678, "c": 3}),
        ("     52 200\n      3 404\n", {"200": 52, "404": 3}),
        ("  52 01 1\n   3 00 1\n", {"01 1": 52, "00 1": 3}),
        ("#Cds: 12\n\n#Codon Number\nGCA 5\nGCC 3\n", {"GCA": 5, "GCC": 3}),
        ('symbol,count,note\na,5,"two\nlines"\nb,3,\n', {"a": 5, "b": 3}),
    ],
)
def test_what_programs_print(read, content, expected):
    assert read(content) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("\n200 404 \n 90  10 \n", {"200": 90, "404": 10}),
        ("x\n 6  1  2 \n30  8  5 \n", {"6": 30, "1": 8, "2": 5}),
        ("x\n 0  1 \n40 60 \n", {"0": 40, "1": 60}),
        ("\n 2  4  7 \n 5  8 30 \n", {"2": 5, "4": 8, "7": 30}),
        ("Var1 Freq\n1 1 200\n2 2 300\n", {"1": 200, "2": 300}),
    ],
)
def test_what_r_prints_of_numbers_needs_its_header_named(read, content, expected):
    with pytest.raises(ValueError, match="--header"):
        read(content)
    assert read(content, header=True) == expected


@pytest.mark.parametrize("content", ["      3 404\n     52 200\n", "   3 2\n  52 1\n"])
def test_rising_counts_of_numbers_may_be_a_table(read, content):
    with pytest.raises(ValueError, match="--column 1"):
        read(content)
    assert list(read(content, column=1).values()) == [3, 52]
    assert read("   1 50\n   2 30\n", column=2) == {"1": 50, "2": 30}


def test_totals_and_missing_symbols_are_dropped_in_any_format(read):
    assert read("a,5\nb,3\nc,4\nSumme,12\n", totals="drop") == {"a": 5, "b": 3, "c": 4}
    text = json.dumps({"a": 5, "": 3, "Total": 8})
    assert len(read(text)) == 3
    assert read(text, totals="drop", missing="drop") == {"a": 5}


def test_saved_row_numbers_may_be_labels(read):
    counts, w = read(",count\n1,50\n2,30\n3,20\n"), read(",proportion\n0,.5\n1,.3\n2,.2\n")
    assert jb.goodness_of_fit(counts, [5, 3, 2]).kl == 0
    for pmf in (w, load_pmf("binomial:2:0.5")):
        with pytest.raises(ValueError, match="symbols or only places"):
            jb.goodness_of_fit(counts, pmf)


@pytest.mark.parametrize(
    "content",
    [
        "face count\n1 1 234\n2 2 345\n",
        "digit,percent\n1,30,1\n2,17,6\n",
        "city count\nNew York 5\nLos Angeles 3\n",
        "x\nNot Found        OK \n        5        30 \n",
        "df$x\n a  b  c \n 5  8 30 \n d \n 1 \n",
        "a\nb 3\nc 2\n",
    ],
)
def test_a_short_header_is_not_always_rs(read, content):
    with pytest.raises(ValueError, match=r"line|column"):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('"x"\n"1" "a"\n"2" "b c"\n"3" "a"\n', {}, {"a": 2, "b c": 1}),
        ("0x3\n0x0\n0xa\n", {}, {"0x3": 1, "0x0": 1, "0xa": 1}),
        ("01 1\n00 1\n01 1\n", {}, {"01 1": 2, "00 1": 1}),
        (json.dumps(["00", "11", "00"]), {}, {"00": 2, "11": 1}),
        (json.dumps([[0, 1], [1, 1]], indent=1), {}, {"01": 1, "11": 1}),
        ("x\n1\nNA\n2\n", {"header": True, "missing": "drop"}, {"1": 1, "2": 1}),
        ("x\n1\n\n2\n\n", {"missing": "keep"}, {"1": 1, "2": 1, "<NA>": 1}),
        ("[a]\n[b]\n[a]\n", {}, {"[a]": 2, "[b]": 1}),
        ("a,b\n1,2\n,2\n3,\n,2\n", {"column": "a", "missing": "drop"}, {"1": 1, "3": 1}),
        ("a,b\n1,2\n,2\n\n3,\n", {"column": "a", "missing": "keep"}, {"1": 1, "3": 1, "<NA>": 1}),
        ('m,text\na,"x\ny"\nb,z\n', {"column": "m"}, {"a": 1, "b": 1}),
    ],
)
def test_observations(read, content, options, expected):
    assert read(content, load_samples, **options) == collections.Counter(expected)


@pytest.mark.parametrize(
    ("late", "cause"),
    [
        ("x,y,b", "line 3002 has more cells"),
        ("x,y,z,w,b", "line 3002 has more cells"),
        ('"x,b', "line 3002 is not CSV"),
        ('"x,b\n"y",b', "line 3002 is not CSV"),
        ("x,\nx,a", "line 3002 has an empty cell"),
        ("Total,", "line 3002 .'Total'. may be a total"),
    ],
)
def test_a_fault_far_down_a_log_is_found(read, late, cause):
    with pytest.raises(ValueError, match=cause):
        read("who,m\n" + "x,a\n" * 3000 + late, load_samples, column="m", known=["a", "b"])


def test_a_sweeps_table_in_any_format(tmp_path):
    rows = [["pmf", "n", "delta"], ["benford", 1000, 0.001], ["3,2,1", 10, 0.125]]
    frame = pd.DataFrame(rows[1:], columns=rows[0])
    text = frame.to_csv(index=False)
    from_r = b'"pmf" "n" "delta" "rho"\n"1" "benford" 1000 0.001 NA\n"2" "3,2,1" 10 0.125 NA\n'
    forms = workbook(A=rows), frame.to_parquet(), gzip.compress(text.encode("utf-16")), from_r
    for i, data in enumerate(forms):
        (tmp_path / "table").write_bytes(data)
        jb.store_sweep(table=tmp_path / "table", out=tmp_path / str(i), method="types")
        expected = jb.published.types([9, 3], [1000, 10], [0.001, 0.125])
        assert jb.io.load_sweep(tmp_path / str(i)).xi.tolist() == expected.tolist()
