"""Time the reading of raw observations beside pandas, and write results/reading-cpu.md."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import jaxbound as jb
from scripts.benchmarks._timing import machine, medians, peak_gigabytes, write_report

SIZES = 10**6, 10**7
WORDS = np.array(["GET", "POST", "PUT", "DELETE"])


def logs(rows: int) -> dict[str, pd.DataFrame]:
    rng = np.random.default_rng(0)
    faces, words = rng.integers(1, 7, rows), rng.choice(WORDS, rows)
    return {
        "digits": pd.DataFrame({"seen": faces}),
        "words": pd.DataFrame({"seen": words}),
        "10,000 codes": pd.DataFrame({"seen": rng.integers(0, 10**4, rows)}),
        "words among three columns": pd.DataFrame({"id": range(rows), "seen": words, "ms": faces}),
    }


def by_jaxbound(path: Path) -> object:
    return jb.io.load_samples(path, column="seen")


def by_pandas(path: Path) -> object:
    return pd.read_csv(path)["seen"].value_counts()


def measure(log: pd.DataFrame, path: Path) -> tuple[float, float, float]:
    """Return jaxbound's seconds, pandas' seconds, and jaxbound's peak memory."""
    log.to_csv(path, index=False)
    ours, theirs = (functools.partial(read, path) for read in (by_jaxbound, by_pandas))
    seconds = medians([ours, theirs], 5)
    return seconds[0], seconds[1], peak_gigabytes(ours)


def main() -> None:
    lines = [
        "# Reading raw observations",
        "",
        f"Measured by `scripts/benchmarks/reading.py` {machine()}.",
        "`jb.io.load_samples` is timed in",
        "turn with `pandas.read_csv` and `value_counts`, and each time is a median of 5. Memory is",
        "the peak of a new process, above that of one that reads ten rows.",
        "",
        "| Log | A million rows | Over pandas | Ten million: time | Over pandas | Memory |",
        "|---|---|---|---|---|---|",
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        *_, idle = measure(logs(10)["digits"], path)
        found = [{name: measure(log, path) for name, log in logs(n).items()} for n in SIZES]
    for name, (ours, theirs, memory) in found[0].items():
        more, their_more, more_memory = found[1][name]
        lines.append(
            f"| {name} | {ours * 1e3:.0f} ms | {ours / theirs:.2f} | {more / ours:.1f} times "
            f"| {more / their_more:.2f} | {(memory - idle) * 1e3:.0f} MB, then "
            f"{(more_memory - idle) * 1e3:.0f} MB |"
        )
    write_report("reading-cpu", lines)


if __name__ == "__main__":
    main()
