"""`jaxbound sample-size`."""

import argparse

import jaxbound
from jaxbound._files.numbers import parse_number
from jaxbound._progress import progress_bar
from jaxbound._text import rounded_up
from jaxbound.cli._arguments import live_symbols, read_delta, read_numbers, read_pmf
from jaxbound.cli._printing import print_json, print_report
from jaxbound.cli._runtime import use_compilation_cache

_CAVEAT = "The proof is for this N alone: the least valid radius does not fall steadily with N."


def run(args: argparse.Namespace) -> None:
    xi, delta, pmf = parse_number(args.xi, "xi"), read_delta(args.delta), read_pmf(args)
    options = read_numbers(args, "effort")
    use_compilation_cache()
    with progress_bar("searching for N"):
        found = jaxbound.sample_size_bracket(pmf, xi, delta, normalize=True, **options)

    sizes = {name: int(getattr(found, name)) for name in ("n", "too_few", "always_enough")}
    k, proved = live_symbols(pmf), float(found.proved_xi)
    if args.json:
        problem = {"k": k, "xi": xi, "delta": delta}
        print_json(sizes | {"proved_xi": proved, "status": found.status, "note": _CAVEAT} | problem)
        return
    rows = [["draws", "N", ""], ["enough", str(sizes["n"]), f"proves ξ = {rounded_up(proved)}"]]
    if sizes["too_few"]:
        rows.append(["too few", str(sizes["too_few"]), "is proved to fail"])
    rows.append(["always enough", str(sizes["always_enough"]), "passes, as does every larger N"])
    findings = [f"Proved: P{{D(ŵ‖w) > {xi}}} ≤ {delta} at N = {sizes['n']}", _CAVEAT]
    print_report(args.pmf, {"k": k, "ξ": xi, "δ": delta}, rows, findings)
