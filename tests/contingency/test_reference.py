"""Tables beside the answers of others.

fisher_tables.csv has R 4.5.3's `fisher.test`, or where that failed the hits in a million of SciPy's
`random_table`. mantel_haenszel.csv has R's `mantelhaen.test(exact = TRUE)`, with a stratum in each
row of a table. mann_whitney.csv is from a dynamic programme in whole numbers.
"""

import csv
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

import jaxbound as jb


def reference(name):
    with (Path(__file__).parents[1] / f"{name}.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            yield np.array([line.split() for line in row["table"].split(";")], int), row


def check(found, p):
    assert found.p_lower <= p * (1 + 1e-6)
    assert p * (1 - 1e-6) <= found.p_value <= 1.05 * p
    assert found.status == "ok"
    assert found.method != "chain"


@pytest.mark.parametrize(
    ("table", "row"),
    [
        pytest.param(table, row, marks=[] if row["fisher"] else [pytest.mark.slow])
        for table, row in reference("fisher_tables")
    ],
)
def test_fishers_test(table, row):
    found = jb.independence(table, 0.5, "probability")
    if row["fisher"]:
        check(found, float(row["fisher"]))
    else:
        hits = int(row["hits_in_a_million"])
        assert found.p_lower * 1e6 - 4 * math.sqrt(hits) <= hits
        assert hits <= found.p_value * 1e6 + 4 * math.sqrt(hits)
        assert found.p_value <= 1.05 * found.p_lower
        assert found.method != "chain"


@pytest.mark.parametrize(("table", "row"), [*reference("mantel_haenszel")])
def test_cochran_mantel_and_haenszels_test(table, row):
    for ours, theirs in (("less", "greater"), ("greater", "less")):
        check(jb.independence(table.reshape(-1, 2, 2), 0.5, "trend", ours), float(row[theirs]))


@pytest.mark.parametrize(("table", "row"), [*reference("mann_whitney")])
def test_mann_and_whitneys_test(table, row):
    for side in ("less", "greater", "two-sided"):
        check(jb.independence(table, 0.5, "trend", side), float(row[side.replace("-", "_")]))


def test_a_thousand_small_strata_keep_their_power():
    strata = np.random.default_rng(0).multinomial(5, [[0.6, 0.4], [0.4, 0.6]], (1000, 2))
    found = jb.independence(strata)
    # Chernoff's bound, from each stratum's own hypergeometric law.
    firsts, x = strata[:, :, 0].sum(axis=1)[:, None], np.arange(6)
    chances = stats.hypergeom.pmf(x, 10, firsts, 5)
    cells = np.maximum(np.broadcast_arrays(x, firsts - x, 5 - x, 5 - firsts + x), 0)
    gains = special.xlogy(cells, cells).sum(axis=0)
    gains -= special.xlogy(strata, strata).sum(axis=(1, 2))[:, None]
    tilts = np.linspace(0, 1, 50)[:, None, None]
    chernoff = np.log(np.sum(chances * np.exp(tilts * gains), axis=2)).sum(axis=1).min()
    assert chernoff - 4 < found.log_p_lower <= found.log_p_value < chernoff < -20


@pytest.mark.parametrize("statistic", ["kl", "pearson", "probability"])
def test_a_table_and_its_transpose_agree_with_simulation(statistic):
    table = np.array([[30, 12, 3, 9], [22, 25, 9, 4], [41, 20, 4, 15]])
    found, turned = (jb.independence(each, 0.5, statistic) for each in (table, table.T[::-1]))
    drawn = stats.random_table(table.sum(axis=1), table.sum(axis=0), seed=0).rvs(200_000)
    term = {
        "kl": lambda n: special.xlogy(n, n),
        "pearson": lambda n: n**2 / found.expected,
        "probability": lambda n: special.gammaln(n + 1),
    }[statistic]
    p = np.mean(term(drawn).sum(axis=(1, 2)) >= term(table).sum() - 1e-9)
    assert found.p_lower - 0.002 < p < found.p_value + 0.002
    assert found.status == "ok"
    assert turned.p_value == pytest.approx(found.p_value, rel=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("statistic", ["kl", "pearson"])
def test_a_far_tail_is_narrow_on_its_logarithm(statistic):
    """These are Snee's (1974) counts of hair and eye colour."""
    table = [[68, 20, 15, 5], [119, 84, 54, 29], [26, 17, 14, 14], [7, 94, 10, 16]]
    found = jb.independence(table, statistic=statistic)
    assert found.status == "ok"
    assert found.p_value < 1e-19


def test_a_trend_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="a trend takes at most"):
        jb.independence([[10**11, 5], [3, 4]], statistic="trend")
