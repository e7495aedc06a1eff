"""The problems that the tables of speed and tightness share."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

import jaxbound as jb
from scripts.benchmarks._timing import Floats

_NAMED = [
    ("uniform:3", 100, 0.05),
    ("0.9,0.07,0.02,0.01", 50, 0.01),
    ("benford", 1000, 0.01),
    ("uniform:10", 1000, 0.01),
    ("uniform:10", 10**12, 0.01),
    ("uniform:10", 1000, 1e-9),
    ("uniform:100", 20, 0.01),
    ("zipf:100", 10**4, 0.01),
    ("zipf:1000", 1000, 0.01),
    ("zipf:5000", 20_000, 0.05),
]


class Case(NamedTuple):
    pmf: str
    w: Floats
    n: int
    delta: float

    @property
    def cells(self) -> str:
        return f"{Path(self.pmf).name} | {self.n:g} | {self.delta:g}"


def sweep_problems(
    rows: int, k: int = 10, n: float | None = None, seed: int = 0
) -> tuple[Floats, Floats]:
    """Return distinct Dirichlet pmfs, each with its own N from 100 to 1e6 unless one is given."""
    w = np.random.default_rng(2 * seed).dirichlet(np.ones(k), rows)
    spread = np.round(10 ** np.random.default_rng(2 * seed + 1).uniform(2, 6, rows))
    return w, np.full(rows, n) if n else spread


def read_cases(description: str | None, named: int = len(_NAMED)) -> list[Case]:
    """Return so many of the named problems, and any that the command line adds."""
    parser = argparse.ArgumentParser(description=description)
    fields = ("PMF", "N", "DELTA")
    parser.add_argument("--also", nargs=3, action="append", default=[], metavar=fields)
    return [
        Case(pmf, np.array([*jb.io.load_pmf(pmf).values()]), int(float(n)), float(delta))
        for pmf, n, delta in _NAMED[:named] + parser.parse_args().also
    ]
