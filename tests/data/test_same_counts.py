"""The same counts in any container, order, spelling or format give one p-value, or an error."""

import collections
import gzip
import json
import random
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import jaxbound as jb

# Each alphabet is in its natural order, with the other ways to spell one of its symbols.
ALPHABETS = [
    (
        ["caf\u00e9", "th\u00e9 vert", "eau, plate", "jus"],
        [lambda s: unicodedata.normalize("NFD", s)],
    ),
    ([0, 1, 2, 3], [np.int64, float, str, hex, "{:02b}".format, lambda s: f"{s // 2} {s % 2}"]),
    ([1, 2, 3, 4], [np.uint8, float, str]),
    ([200, 301, 404, 500], [np.int32, float, str]),
    ([0.1, 0.25, 0.7, 1.3], [np.float32, str]),
    ([False, True], [np.bool_, int, lambda s: str(s).upper()]),
]


def observations(named):
    return list(collections.Counter(named).elements())


def long(named):
    return {"symbol": list(named), "count": list(named.values())}


def wide(named):
    return {str(symbol): [value] for symbol, value in named.items()}


def saved(write, load=jb.io.load_pmf, **options):
    def form(named, path):
        write(named, path)
        return load(path, **options)

    return form


def as_csv(encoding, separator, pack=bytes):
    def write(named, path):
        text = pd.DataFrame(long(named)).to_csv(sep=separator, index=False)
        path.write_bytes(pack(text.encode(encoding)))

    return saved(write)


def lines(header, line):
    def write(named, path):
        rows = [line.format(symbol=s, value=v) for s, v in named.items()]
        path.write_text("\n".join([*header, *rows, ""]), encoding="utf-8")

    return saved(write)


WRITTEN = [
    lambda named, _: named,
    lambda named, _: pd.Series(named),
    *(
        lambda named, _, frame=frame, shape=shape: frame(shape(named))
        for frame in (pd.DataFrame, pl.DataFrame, pa.table)
        for shape in (long, wide)
    ),
    as_csv("utf-8", ","),
    as_csv("utf-16", "\t"),
    as_csv("utf-8-sig", ";", gzip.compress),
    lines(['"x"'], '"{symbol}" {value}'),
    saved(lambda named, path: path.write_text(json.dumps({str(s): v for s, v in named.items()}))),
    saved(lambda named, path: pd.DataFrame(long(named)).to_parquet(path)),
    saved(lambda named, path: pd.DataFrame(long(named)).to_excel(path, index=False)),
]
TALLIED = [
    lambda named, _: collections.Counter(named),
    lambda named, _: jb.tally(observations(named)),
    lambda named, _: pd.Series(observations(named)).value_counts(),
    lambda named, _: pl.Series(observations(named)).value_counts(),
    lambda named, _: pa.array(observations(named)).value_counts(),
    lines([], "{value:7d} {symbol}"),
    saved(
        lambda named, path: pd.DataFrame({"seen": observations(named)}).to_csv(path),
        jb.io.load_samples,
    ),
]


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2, 3))]
)
def test_one_p_value_or_an_error(seed, tmp_path):
    rng, answered = random.Random(seed), 0

    def side(symbols, values, spellings, forms):
        spell = rng.choice([lambda symbol: symbol, *spellings])
        named = rng.sample(list(zip(map(spell, symbols), values, strict=True)), len(symbols))
        return rng.choice(forms)(dict(named), tmp_path / "data.xlsx")

    for _ in range(100):
        symbols, spellings = rng.choice(ALPHABETS)
        counts, w = (rng.sample(range(1, 12), len(symbols)) for _ in range(2))
        # A list of weights is in the natural order, which only a tally's order may differ from.
        is_list = rng.random() < 0.3
        try:
            seen = side(symbols, counts, spellings, TALLIED if is_list else TALLIED + WRITTEN)
            pmf = w if is_list else side(symbols, w, spellings, TALLIED + WRITTEN)
            found = jb.goodness_of_fit(seen, pmf, exact_reference=True).p_value
        except ValueError:
            continue
        answered += 1
        assert found == pytest.approx(jb.goodness_of_fit(counts, w).p_value), (seen, pmf)
    assert answered >= 60
