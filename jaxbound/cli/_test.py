"""`jaxbound test`."""

import argparse
from typing import Any

import jaxbound
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound._core.text import STATISTIC_TITLES, exp_range, listed, rounded_down, shortened
from jaxbound._testing.ladder_report import about_the_ladder
from jaxbound._write.picture import write_picture
from jaxbound.cli import _printing, _reference, _sides, _testing
from jaxbound.cli._arguments import read_delta
from jaxbound.cli._every_n import read_looks
from jaxbound.cli._verdict import Question, Verdict
from jaxbound.results import CompareResult, FitResult, SequentialResult

_FOR_ONE_LOOK = {
    "statistic": "its p-value is for one look",
    "min_tv": "its interval is for one look",
    "max_tv": "its interval is for one look",
    "pool_rare": "its pool would change as N grows; name the symbols with --pool",
    "plot": "its band is for one look; jaxbound watch draws a timeline",
    "tolerance": "there is no bracket to refine",
    "effort": "there is no bracket to refine",
}


def run_test(args: argparse.Namespace) -> int:
    if looks := read_looks(args):
        return _run_anytime(args, looks["horizon"])
    question, options = Question.of(args), _testing.read_options(args, args.counts, args.against)
    (counts, pmf), delta = _sides.read_sides(args), question.delta
    _reference.refuse_a_sample(args, pmf)
    with progress_bar("bracketing the p-value"):
        given = {"normalize": args.normalize, "exact_reference": True}
        result = jaxbound.goodness_of_fit(counts.values, pmf.values, delta, **given, **options)
        impossible, k = list(result.impossible), result.k
        _sides.refuse_another_encoding([counts, pmf], impossible)
        verdict = _verdict(question, result)

        def agrees(as_samples: CompareResult) -> bool:
            return question.verdict(as_samples).status == verdict.status

        _reference.doubt_whole_numbers(args, counts.values, pmf, agrees, delta=delta, **options)
    if args.plot is not None:
        write_picture(args.plot, jaxbound.plot.fit_summary(result, delta))
    if args.json:
        fields = {name: getattr(result, name) for name in ("kl", "n", "chi_squared_p")}
        fields |= _testing.as_json(result, "observed", "expected")
        _printing.print_json(
            fields | {"impossible": impossible, "k": k} | question.as_json(verdict)
        )
    else:
        problem = {"k": k, "N": result.n, "δ": delta}
        read = _sides.as_read(counts, pmf, result.matched)
        findings = [*read, "", *_findings(result, delta), verdict.line]
        name = name_of_test(args.counts, args.against)
        _printing.print_report(name, problem, rows_of(result, args.top), findings)
    return verdict.status


def _run_anytime(args: argparse.Namespace, horizon: int | None) -> int:
    for name, why in _FOR_ONE_LOOK.items():
        if getattr(args, name) not in (None, "kl" if name == "statistic" else None):
            raise InputError(f"--{name.replace('_', '-')} does not go with --anytime: {why}")
    delta, pool = read_delta(args.delta), _testing.read_options(args)["pool"]
    counts, pmf = _sides.read_sides(args)
    _reference.refuse_a_sample(args, pmf)
    given = {"pool": pool, "normalize": args.normalize, "exact_reference": True}
    result = jaxbound.sequential_test(counts.values, pmf.values, delta, horizon, **given)
    _sides.refuse_another_encoding([counts, pmf], list(result.impossible))
    if result.alarm:
        _reference.doubt_a_streams_alarm(args, counts.values, pmf, delta, pool)
    if args.json:
        _printing.print_json(sequential_json(result, delta, horizon))
    else:
        problem = {"k": result.k, "N": result.n, "δ": delta}
        problem |= {"horizon": horizon} if horizon else {}
        read = _sides.as_read(counts, pmf, result.matched)
        findings = [*read, "", *sequential_findings(result, delta, "")]
        name = name_of_test(args.counts, args.against)
        _printing.print_report(name, problem, rows_of(result, args.top), findings)
    return int(result.alarm)


def name_of_test(counts: str, against: str) -> str:
    return f"{shortened(counts.strip(), 19)} against {shortened(against.strip(), 19)}"


def sequential_json(result: SequentialResult, delta: float, horizon: int | None) -> dict[str, Any]:
    shared = "log_e_value", "p_value", "alarm", "n", "k", "status", "matched", "impossible"
    fields, order = {name: getattr(result, name) for name in shared}, result.order
    for name in ("contributions", "observed", "expected"):
        fields[name] = {result.symbols[place]: getattr(result, name)[place] for place in order}
    return fields | {"delta": delta, "horizon": horizon}


def evidence_and_p(log_e_value: float) -> tuple[str, str]:
    _, p = exp_range(0.0, min(-log_e_value, 0.0), digits=3)
    return rounded_down(log_e_value, digits=4), p


def sequential_findings(result: SequentialResult, delta: float, where: str) -> list[str]:
    evidence, p = evidence_and_p(float(result.log_e_value))
    if result.impossible:
        verdict = f"ALARM{where}: the pmf rules out {listed(result.impossible)}, which was seen."
    elif result.alarm:
        verdict = f"ALARM{where}: p ≤ {delta}, so the counts do not fit the pmf."
    else:
        verdict = f"No alarm{where}: p > {delta}."
    return [f"Proved, however often you look: p ≤ {p} (ln E = {evidence})", verdict]


def rows_of(result: FitResult | SequentialResult, top: int) -> list[list[str]]:
    order, name, shown = result.order, result.statistic_name, top or len(result.symbols)
    parts = result.contributions * (result.n if name == "kl" else 1)
    rows = [["symbol", "observed", "expected", STATISTIC_TITLES[name], ""]]
    for place in order[:shown]:
        seen, expected = result.observed[place], result.expected[place]
        note = "too many" if seen > expected else "too few" if seen < expected else ""
        symbol = shortened(result.symbols[place], _testing.LONGEST_SYMBOL)
        rows.append([symbol, str(seen), f"{expected:.6g}", f"{parts[place]:.4g}", note])
    if (rest := order[shown:]).size:
        sums = f"{result.expected[rest].sum():.6g}", f"{parts[rest].sum():.4g}"
        rows.append([f"({rest.size} more)", str(result.observed[rest].sum()), *sums, ""])
    return rows


def _verdict(question: Question, result: FitResult) -> Verdict:
    if result.impossible and result.alarm and question.max_tv is None:
        return Verdict(1, f"ALARM: the pmf rules out {listed(result.impossible)}, which was seen.")
    return question.verdict(result, "the counts do not fit the pmf")


def _findings(result: FitResult, delta: float) -> list[str]:
    name, seen = result.statistic_name, f"KL = {result.kl:.7g} nats"
    approximated = "Pearson's statistic" if name == "pearson" else "G = 2·N·KL"
    chi_squared = f"the χ² tail of {approximated} is {result.chi_squared_p:.3g}"
    return [
        f"{seen}, and {STATISTIC_TITLES[name]} = {result.statistic:.6g}",
        *about_the_ladder(result),
        _testing.proved_p(result),
        *([] if result.rung else [f"Approximation, not a bound: {chi_squared}"]),
        _testing.size_of_change(result, delta),
    ]
