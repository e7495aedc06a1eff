import numpy as np
import pytest
from scipy import stats

from jaxbound.io import load_pmf, load_samples


@pytest.mark.parametrize(
    ("text", "first", "expected"),
    [
        ("benford", "1", np.log10(1 + 1 / np.arange(1, 10))),
        ("benford:2", "10", np.log10(1 + 1 / np.arange(10, 100))),
        ("uniform:4", "1", np.ones(4)),
        ("zipf:5", "1", 1 / np.arange(1, 6)),
        ("zipf:5:1.2", "1", np.arange(1, 6) ** -1.2),
        ("geometric:30:0.8", "1", 0.8 ** np.arange(30)),
        ("binomial:12:1/3", "0", stats.binom.pmf(range(13), 12, 1 / 3)),
        ("50%,30%,20%", "1", np.array([5, 3, 2])),
        ("0,5;0,25;0,25", "1", np.array([2, 1, 1])),
        ("1/2,1/3,1/6", "1", np.array([3, 2, 1])),
        (" 315, 108,101,32", "1", np.array([315, 108, 101, 32])),
    ],
)
def test_names_and_lists(text, first, expected):
    pmf = load_pmf(text)
    weights = np.array(list(pmf.values()))
    assert next(iter(pmf)) == first
    np.testing.assert_allclose(weights / weights.sum(), expected / expected.sum(), rtol=1e-12)


def test_a_symbol_that_underflows_stays_possible():
    assert min(load_pmf("geometric:2000:0.5").values()) > 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("uniform", "uniform:K"),
        ("uniform:2.5", "whole number"),
        ("uniform:1e12", "at most"),
        ("benford:9", "1 to 5"),
        ("binomial:12:2", "probability"),
        ("geometric:5:nan", "ratio"),
        ("zipf:5:x", "not a number"),
        ("0.5,,0.5", "value 2"),
        ("1,000,2,000", "group no digits"),
        ("1/0,1", "value 1"),
        ("1,1e-400", "below float64"),
        ("missing.csv", "not a file"),
        (".", "directory"),
    ],
)
def test_bad_names_and_lists(text, message):
    with pytest.raises(ValueError, match=message):
        load_pmf(text)


def test_a_semicolon_inside_the_cells_of_a_log_parts_nothing(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("agent,status\n" + "(X11; Linux),ok\n(Win; x64),bad\n(Win; x64),ok\n" * 5)
    assert load_samples(path, column="status") == {"ok": 10, "bad": 5}
