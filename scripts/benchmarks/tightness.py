"""Write results/tightness.md: each stage beside the truth, and the cover beside its limit."""

import doctest
import functools
import itertools
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

import jax
import numpy as np

import jaxbound as jb
from scripts.benchmarks._cases import Case, read_cases
from scripts.benchmarks._timing import ROOT, write_report
from tests.oracles.poisson_limit import poisson_limit, survey_problems

SURVEY = {3: 240, 5: 240, 10: 240, 30: 120, 100: 120, 1000: 24, 5000: 12}
SEED = 2021
OWN_DESCENTS, OWN_PROBLEMS = {"cells": jb.cells, "cover": jb.cover}, 24


def times_n(xi: Any, n: int, rounding: str) -> str:
    return str(Context(prec=5, rounding=rounding).multiply(Decimal(float(xi)), n))


def case_row(case: Case) -> str:
    _, w, n, delta = case
    result = jb.tune(w, n, delta, normalize=True)
    truth = jb.radius(w, n, delta, normalize=True)
    published = min(xi for name, xi in result.baselines.items() if name != "poisson")
    radii = [stage.xi for stage in result.stages.values()] + [published]
    upper = " | ".join(times_n(xi, n, ROUND_CEILING) for xi in [*radii, truth.xi])
    return f"| {case.cells} | {upper} | {times_n(truth.lower, n, ROUND_FLOOR)} |"


def split_row(case: Case) -> str:
    """Set what each stage proves at its start beside what it proves at its end."""
    problem = case.w, case.n, case.delta
    tuned, fields = jb.tune(*problem, normalize=True).radii, []
    for name, stage in OWN_DESCENTS.items():
        start = float(stage.harden(stage.initial_params(*problem), *problem)[0])
        fields += [times_n(start, case.n, ROUND_CEILING), f"{1 - tuned[name] / start:.1%}"]
    share = (start - tuned["cover"]) / (tuned["paper"] - tuned["cover"])
    return f"| {case.cells} | {' | '.join(fields)} | {share:.1%} |"


def own_descent_rows() -> list[str]:
    """Run the loop that docs/guides/descent.md shows, as it stands there."""
    page = (ROOT / "docs/guides/descent.md").read_text(encoding="utf-8")
    shown: dict[str, Any] = {}
    for example in doctest.DocTestParser().get_examples(page)[:3]:
        exec(example.source, shown)
    rows = []
    for k, (name, stage) in itertools.product((3, 10, 30), OWN_DESCENTS.items()):
        descend, ratios = jax.jit(functools.partial(shown["descend"], stage)), []
        for problem in zip(*survey_problems(k, OWN_PROBLEMS, SEED), strict=True):
            own = jb.certify(descend(tuple(map(np.float32, problem))), *problem)
            ratios.append(own.xi / jb.tune(*problem, stages=name).radii[name])
        spread = " | ".join(f"{ratio:.3f}" for ratio in np.quantile(ratios, [0, 0.5, 0.9, 1]))
        rows.append(f"| {name} | {k} | {spread} |")
    return rows


def survey_row(k: int, count: int) -> str:
    w, n, delta = survey_problems(k, count, SEED)
    limits = [poisson_limit(*problem) for problem in zip(w, n, delta, strict=True)]
    ratios = n * jb.tune(w, n, delta, stages="cover").xi / limits
    return f"| {k} | {count} | {ratios.min():.3f} | {np.median(ratios):.3f} | {ratios.max():.3f} |"


def main() -> None:
    cases = read_cases(__doc__)
    lines = [
        "# Tightness",
        "",
        "Written by `scripts/benchmarks/tightness.py`, with default settings.",
        "",
        "## N·ξ by stage",
        "",
        "The least valid N·ξ is proved to lie between the last two columns, which are the `xi` "
        "and `lower` of `radius`.",
        "",
        "| pmf | N | δ | paper | paper_tuned | cells | cover | sharp | best published | xi "
        "| lower |",
        "|---" * 11 + "|",
        *map(case_row, cases),
        "",
        "## The construction and the descent",
        "",
        "N·ξ as `harden` proves it from `initial_params`, before any step, and what `tune` then "
        "takes off that. The last column is the descent's part of the way from `paper` to `cover`.",
        "",
        "| pmf | N | δ | cells at its start | gain | cover at its start | gain | part |",
        "|---" * 8 + "|",
        *map(split_row, cases),
        "",
        "## Your own descent",
        "",
        "The loop of [the manual](../docs/guides/descent.md), in float32 and through `jb.certify`, "
        f"over the same stage of `tune`. Each row has {OWN_PROBLEMS} problems of the survey below.",
        "",
        "| stage | k | least | median | 90% | most |",
        "|---" * 6 + "|",
        *own_descent_rows(),
        "",
        "## The cover over the Poisson limit",
        "",
        "Seeded pmfs of six shapes (a few common symbols among rare ones, uniform, Zipf, "
        "Dirichlet, geometric, log-uniform), with N from 50 to 5e11 and δ from 1e-9 to 0.1.",
        "",
        "| k | problems | least | median | most |",
        "|---|---|---|---|---|",
        *(survey_row(k, count) for k, count in SURVEY.items()),
    ]
    write_report("tightness", lines)


if __name__ == "__main__":
    main()
