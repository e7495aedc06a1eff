"""Files as people save them: the clean file's result, or a message that names the cause."""

import pytest

from jaxbound.io import load_pmf, load_samples


@pytest.fixture
def read(tmp_path):
    def read(content, load=load_pmf, name="counts.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(path, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "symbol,count\nnull,4374127904\nNA,3\ntotal,7\n",
        "null,4374127904\nNA,3\ntotal,7",
        "\ufeffnull,4374127904\r\nNA,3\r\ntotal,7\r\n\r\n",
        "symbol,2024\rnull,4374127904\rNA,3\rtotal,7\r",
        "# words, by hand\nword;n\n\nnull;4374127904\n;\nNA;3\ntotal;7\n",
        ',"word","n",\n,"null","4374127904",\n,"NA", "3",\n,"total",0.7e1,\n,,\n',
        "word\tn\nnull\t4374127904\nNA\t3\ntotal\t7\n",
        "null   4374127904\nNA     3\ntotal  7\n",
        "Words in 2024\n\nword,count\nnull,4374127904\nNA,3\ntotal,7\n# the end\n",
        "Words by count, May 2024\nword,count\nnull,4374127904\nNA,3\ntotal,7\n",
        "Words,\n,\nword,count\nnull,4374127904\nNA,3\ntotal,7\n",
        "Survey,2024\nsymbol,count\nnull,4374127904\nNA,3\ntotal,7\n",
        '# 5" disks, 2024\nnull,4374127904\nNA,3\ntotal,7\n',
        "#words\nnull,4374127904\nNA,3\ntotal,7\n",
        "sep=;\nword;n\nnull;4.374.127.904\nNA;3\ntotal;7\n",
        'word,n\nnull,"4,374,127,904"\nNA,3\ntotal,7\n',
        "word;n\nnull;4\u202f374\u202f127\u202f904\nNA;3,0\ntotal;7,0\n",
        ",word,count\n0,null,4374127904\n1,NA,3\n2,total,7\n",
        "#,word,count\n1,null,4374127904\n2,NA,3\n3,total,7\n",
        "1,null,4374127904\n2,NA,3\n3,total,7\n",
        '"word" "count"\n"1" "null" 4374127904\n"2" "NA" 3\n"3" "total" 7\n',
        "count,word,note\n4374127904,null,common\n3,NA,\n7,total,\n",
        "4374127904 null\n         3 NA\n         7 total\n",
        ",0\nnull,4374127904\nNA,3\ntotal,7\n",
        "null,NA,total\n4374127904,3,7\n",
        '{"null": 4374127904, "NA": 3, "total": 7}',
    ],
)
def test_files_as_people_save_them(read, content):
    assert read(content) == {"null": 4374127904, "NA": 3, "total": 7}


def test_a_column_of_values_alone(read):
    for content in ("count\n5\n3\n", "5\n3\n", "5,3\n", "5 3", "[5, 3]", ",count\n0,5\n1,3\n"):
        assert read(content) == {"1": 5, "2": 3}
    assert read("0,25\n0,75\n") == {"1": 0.25, "2": 0.75}


@pytest.mark.parametrize(
    "content",
    [
        "a,0.123\nb,0.877\n",
        "a;0,123\nb;0,877\n",
        "a 0,123\nb 0,877\n",
        'a,"0,123"\nb,"0,877"\n',
        "a\t12.3%\nb\t87.7%\n",
        "a;12,3 %\nb;87,7 %\n",
        "a;12,300\nb;87,700\n",
        "symbol,percent\na,12.3\nb,87.7\n",
        "a,123/1000\nb,877/1000\n",
    ],
)
def test_shares_in_any_notation(read, content):
    assert read(content) == {"a": 0.123, "b": 0.877}


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ("a,1.234\nb,300\n", "--decimal , to read it as 1234", {"decimal": ","}, [1234, 300]),
        ('a,"1,234"\nb,300\n', "--decimal . to read it as 1234", {"decimal": "."}, [1234, 300]),
        ("a;1.000\nb;2.000\n", "may group thousands", {"decimal": "."}, [1, 2]),
        ("a 1,234\nb 5,678\n", "--decimal", {"decimal": "."}, [1234, 5678]),
        ("12,5\n87,5\n", "--decimal ,", {"decimal": ","}, [12.5, 87.5]),
        ("12,5\n87,5\n", "--no-header", {"header": False}, [5, 5]),
        ("symbol,old,new\na,1,2\nb,3,4\n", "'old', 'new'.*--column", {"column": "New"}, [2, 4]),
        ("observed,expected\n1,2\n3,4\n", "--column", {"column": "observed"}, [1, 3]),
        ("before,after\n10,2\n300,4\n", "--column", {"column": 1}, [10, 300]),
        ("colour,2025\nred,10\nblue,20\n", "--header", {"header": True}, [10, 20]),
        ("0,1\n40,60\n", "--header", {"header": True}, [40, 60]),
        ("30 1\n20 5\n10 10\n", "--column", {"column": 1}, [30, 20, 10]),
        ("9 1\n10 2\n8 3\n", "--column", {"column": 1}, [9, 10, 8]),
        ("digit,2024\n1,10\n2,20\n", "--header", {"header": True}, [10, 20]),
        ('a,"50,000"\nb,"50,000"\n', "--decimal", {"decimal": "."}, [50000, 50000]),
        (" 50 1\n 30 2\n", "--column", {"column": 1}, [50, 30]),
        ("symbol,2023,2024\na,1,2\nb,3,4\n", "--column", {"column": "2024"}, [2, 4]),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(
    read, content, message, options, expected
):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert list(read(content, **options).values()) == expected


def test_numbered_symbols_are_told_from_row_numbers(read):
    content = "rownames,hits,Freq\n1,0,18\n2,1,11\n3,2,32\n"
    assert read(content, column="Freq") == {"0": 18, "1": 11, "2": 32}
    assert read(content, column="Freq", symbol_column=1) == {"1": 18, "2": 11, "3": 32}
    assert read(",hits,Freq,ok\n3,2,32,y\n1,0,18,y\n2,1,11,y\n", column="Freq")["2"] == 32
    assert read("count,symbol\n5,7\n3,2\n") == {"7": 5, "2": 3}
    with pytest.raises(ValueError, match="no column 'F'; the columns are 'rownames', 'hits'"):
        read(content, column="F")


@pytest.mark.parametrize(
    ("content", "column", "symbols"),
    [
        ("code,count,percent\n200,90,90\n404,10,10\n", "count", ["200", "404"]),
        ("rank,side,count\n1,3,50\n2,2,30\n", "count", ["3", "2"]),
        ("side,count,note\n3,20,ok\n2,30,worn\n", "count", ["3", "2"]),
        ("face,may,june\n1,20,15\n2,35,40\n", "june", ["1", "2"]),
        ("name,symbol,count\nhydrogen,H,2\noxygen,O,1\n", None, ["H", "O"]),
        ("Augen;Anzahl\n3;20\n2;30\n", None, ["3", "2"]),
        ("no,yes,maybe\n1,60,3\n", None, ["no", "yes", "maybe"]),
        ("frequency,count\ndaily,10\nweekly,30\n", None, ["daily", "weekly"]),
        ("id,name,count\n17,a,30\n23,b,14\n99,c,5\n", None, ["a", "b", "c"]),
        ("n,families\n1,12\n2,30\n3,9\n", "families", ["1", "2", "3"]),
        ("18-24,25-34,65+\n12,20,3\n", None, ["18-24", "25-34", "65+"]),
        ('"2023" "2024"\n"a" 34 28\n"b" 52 36\n', "2024", ["a", "b"]),
        ("#ff0000,12\n#00ff00,7\nnone,3\n", None, ["#ff0000", "#00ff00", "none"]),
        ("a|3\nb|9\n", None, ["a", "b"]),
        ("a,5\nb,5\nc,0\nd,0\n", None, ["a", "b", "c", "d"]),
        ("share,digit\n0.75,1\n0.25,2\n", None, ["1", "2"]),
        (",face,value\n0,3,5\n1,4,9\n2,5,1\n", None, ["3", "4", "5"]),
        ("tag\tcount\tnote\n#py\t5\tx\n#rust\t7\t\n", None, ["#py", "#rust"]),
        ("x,n\nall,60\nsome,30\nnone,20\n", None, ["all", "some", "none"]),
        ("S,N\n40,60\n", None, ["S", "N"]),
    ],
)
def test_the_symbols_are_the_first_column_that_names_the_rows(read, content, column, symbols):
    assert list(read(content, column=column)) == symbols


def test_numbers_with_wide_gaps_may_be_symbols_or_values(read):
    content = "status,requests\n200,90\n404,10\n"
    for options in ({}, {"column": "requests"}):
        with pytest.raises(ValueError, match="--symbol-column"):
            read(content, **options)
    assert read(content, symbol_column="status") == {"200": 90, "404": 10}
    assert read(content, column="requests", symbol_column=0) == {"1": 90, "2": 10}


def test_an_outer_row_that_sums_three_others_is_asked_about(read):
    for content in ("a,5\nb,3\nc,2\nGesamt,10\n", "合計,10\na,5\nb,3\nc,2\n"):
        with pytest.raises(ValueError, match="may be a total"):
            read(content)
        assert read(content, totals="drop") == {"a": 5, "b": 3, "c": 2}
        assert len(read(content, totals="keep")) == 4
    assert len(read("a,0.5\nb,0.25\nc,0.125\nd,0.125\n")) == 4
    for content in ("a,5\nb,3\nc,0\nSumme,8\n", "a,5\nb,3\nc,0\nSumme,8\nMittel,2.7\n"):
        with pytest.raises(ValueError, match=r"line 4 \('Summe'\) may be a total"):
            read(content)
        assert read(content, totals="drop") == {"a": 5, "b": 3, "c": 0}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("3\n1\n# again\n\n3\r\n3", {}),
        ("# rolls\nface\n3.0\n1.0\n3.0\n3.0\n", {}),
        (',face\n0,"3"\n1,1\n2,3\n3,3\n', {}),
        ("Rolls\nwho;face\nx;3\nx;1\ny;3\nz;3\n", {"column": "face"}),
        ("2024\n3\n1\n3\n3\n", {"header": True}),
    ],
)
def test_observations_are_tallied(read, content, options):
    assert read(content, load_samples, **options) == {"3": 3, "1": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("colour\nred\nred\n", "line 1 .'colour'. may be a header.*--no-header"),
        ("a,3\nb,1\na,2\n", "--column"),
        (",face\n0,3\n1,\n2,3\n", "line 3 has an empty cell"),
        ("A\n1\n2\nB\n1\n", "--header"),
        ("0\n" + "1\n2\n3\n" * 3, "--header"),
        ("a,b\n1,2,3\n4,5,6\n", "line 1 has fewer cells"),
        (",Q1\n,Do you agree?\n" + "x,yes\nx,no\n" * 3, "line 2 .* unlike the rows below"),
        ("ok\nok\nerror\n\nGenerated by Export Tool\n", "line 5 .* a note"),
        ("0\nok\nok\nno\n", "--header"),
        ('{"0": "ok", "1": "no"}', "observations are a list"),
        ("1 2 3 1\n", "several numbers"),
        ("\n\n", "it is empty"),
    ],
)
def test_observations_that_could_be_misread(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, load_samples)


def test_row_numbers_are_no_sums_and_the_flag_drops_the_sum_of_two(read):
    assert read(",s\n0,1\n1,2\n2,1\n3,2\n4,1\n", load_samples) == {"1": 3, "2": 2}
    assert read("ja;7\nnein;9\nGesamt;16\n", totals="drop") == {"ja": 7, "nein": 9}


def test_a_rare_first_observation_is_no_second_header(read):
    assert read("s\nerror\n" + "ok\n" * 30, load_samples, column="s") == {"error": 1, "ok": 30}
    text = "s\nnot found\n" + "ok\n" * 30
    with pytest.raises(ValueError, match="or else pass --header"):
        read(text, load_samples, column="s")
    assert read(text, load_samples, header=True) == {"not found": 1, "ok": 30}


def test_symbols_may_be_punctuation(read):
    assert read('#,5\n" ",3\n";",1\n",",2\n') == {"#": 5, " ": 3, ";": 1, ",": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("word,count\n", "no column of numbers"),
        ("New York 12\nBoston 30\nMiami 7\n", "line 1"),
        ("No, never,12\nAgree,30\nMaybe,4\n", "line 1"),
        ("n,families\n1,12\n2,30\n3,9\n", "--column"),
        ("status,0\nok,30\nerror,9\n", "--header"),
        ('[{"00":12,"11":30},{"00":10,"11":33}]', "--column"),
        ("k,count\na,7\nb,9\n,16\n", "line 4 .* may be a total"),
        ("Totals,205\nChrome,120\nSafari,50\nEdge,40\n", "line 1 .* may be a total"),
        ("a,33.3\nb,33.3\nc,33.3\nGesamt,100\n", "line 4 .* may be a total"),
        ("a,7\nb,9\nc,5\nSumme,21\nMittel,7\nMin,5\nMax,9\n", "line 4 .* may be a total"),
        ("a,5\nb,3\na,2\n", "line 3 repeats the symbol 'a'"),
        ("a,5\nb,\nc,2\n", "line 2 has an empty cell"),
        ("a,\nb,3\nc,2\n", "line 1 has an empty cell"),
        ("a,n/a\nb,3\n", "line 1 is 'n/a'"),
        ("a,1O\nb,3\n", "line 1 is '1O'"),
        ("a,5\nb,3\nTotal,8\n", r"line 3 \('Total'\) may be a total"),
        ("a,5\nb,3\nSum,11\n", "may be a total"),
        ("a,5\nb,3\nSubtotal,8\nc,20\n", "line 3 .* may be a total"),
        (",symbol,count\n1,a,5\n2,b,3\nTotal,,8\n", "line 4 .* may be a total"),
        ("heads,tails,Total\n7,3,10\n", "column 3 .* may be a total"),
        ("a,5\n,3\nc,1\n", "line 2 has an empty cell where its symbol goes"),
        ("symbol,count\na,many\nb,3\n", "line 2 is 'many'"),
        ("a,5\nb,many\nc,3\n", "line 2 is 'many'"),
        ("count\n#N/A\n3\n", "line 2 is '#N/A'"),
        ("a,5\n# b,3\nc,1\n", "line 2 may be a comment"),
        ("a,50%\nb,0.5\n", "among percentages"),
        ("a;0,5\nb;0.5\n", "one decimal mark"),
        ("a,1\nb,1e-400\n", "below float64"),
        ('{"a": 1, "a": 2}', "repeats the symbol 'a'"),
        ('{"a": 1, "b": null}', "'b' is null"),
        ("[1, true]", "value 2 is true"),
        ("[1, 1e-400]", "below float64"),
        ("[1, 2,]", "line 1 is not JSON"),
        ("New York;5\nNew Delhi;\n", "line 2 has an empty cell"),
        ("My table,\na,5\n", "if it is a title"),
        ("symbol,count\na,1,234\nb,3\n", "line 2 has more cells"),
        ("a,1,234\nb,3\n", "line 2 has fewer cells"),
        ("#a,5\n#b,\n#c,1\n", "line 2 has an empty cell"),
        ("a,10\nb,20\nTotal,28\nc,40\n", "may be a total"),
        ("10,,30\n", "empty cell"),
        ('count\n10\n""\n30\n', "line 3 has an empty cell"),
        ("red,l0\nblue,20\n", "line 1 is 'l0'"),
        ("a,5\nb,3\nTotal (all),8\n", "may be a total"),
        ('a,5\n"b,3\nc,1\n', "line 2 is not CSV"),
        ('a,5\n"b,3\n"c",1\n', "line 2 is not CSV"),
        ("a,5\nb,3\n".encode("utf-32"), "save it as CSV in UTF-8"),
    ],
)
def test_what_could_be_misread_is_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_too_large_a_file_is_refused(read):
    with pytest.raises(ValueError, match="32 MiB"):
        read(b"1\n" * (2**24 + 1))
    with pytest.raises(ValueError, match="100,005 rows"):
        read(b"1\n" * 2**23)
    with pytest.raises(ValueError, match="100,000 cells"):
        read(b"1," * 2**20)
    with pytest.raises(ValueError, match="1,000,000 values"):
        read(b"[" + b"1," * 2**20 + b"1]")


def test_real_tables(data):
    letters = load_pmf(data / "english_letters.csv")
    assert sum(letters.values()) == 4_374_127_904
    assert load_pmf(data / "monograms.txt") == letters
    words = load_pmf(data / "english_words_5000.csv")
    assert len(words) == 5000
    assert {"null", "none", "true", "false", "total"} <= words.keys()
