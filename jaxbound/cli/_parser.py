"""The commands and their flags. A command's docstring is its summary, and then its description."""

import argparse
import re
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from jaxbound import __version__
from jaxbound._core.choices import (
    ALTERNATIVES,
    DIVERGENCE_NAMES,
    PRECISIONS,
    STATISTIC_NAMES,
    SWEEP_AXES,
    TABLE_STATISTICS,
)
from jaxbound._core.errors import InputError
from jaxbound._radius.methods import list_methods

_NEGATIVE_NUMBER = re.compile(r"-(\.?\d|inf|nan)", re.IGNORECASE)

_PMF = (
    "a name (benford, benford:2, uniform:10, zipf:100:1.2, geometric:30:0.5, binomial:12:1/3), "
    "a list (0.5,0.3,0.2 or 315,108,101,32), a file (a table in text, gzip, xlsx or Parquet; "
    "JSON; .npy), or - for standard input"
)
_DRAWS = "the number of draws, such as 1e6"
_RISK = "the risk, in (0, 1]"
_EFFORT = "a factor on the work limit (default: 1)"
_MIN_TV = "alarm only if the total variation is proved to be above X"
_KNOWN_PMF = (
    "The pmf must be known in advance. If it was estimated from the same draws, use "
    "jaxbound radius --symbols K, which holds for every pmf."
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="jaxbound",
        description="Prove how far an empirical pmf can stray from the true one.",
    )
    parser.add_argument("--version", action="version", version=f"jaxbound {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    questions = (
        _radius,
        _tail,
        _test,
        _watch,
        _compare,
        _independence,
        _power,
        _interval,
        _sample_size,
    )
    on_one_pmf = _radius, _tail, _power, _sample_size, _tune
    for define in (*questions, _tune, _verify, _sweep, _plot):
        name = define.__name__[1:].replace("_", "-")
        summary, _, description = (define.__doc__ or "").partition("\n\n")
        command = commands.add_parser(name, help=summary, description=description)
        define(command)
        add = command.add_argument
        if define in (*on_one_pmf, _test, _sweep):
            command.epilog = _KNOWN_PMF
        if define in (*on_one_pmf, _test, _watch, _sweep, _interval):
            add("--normalize", action="store_true", help="accept weights with any sum")
        if define in (*on_one_pmf, _test, _sweep, _interval):
            _tables(command)
        if define in on_one_pmf:
            add("--samples", action="store_true", help="the file holds raw observations")
        add("--json", action="store_true", help="print one JSON object in place of the table")
    # With a space before it, argparse takes -0.5,1.5 for a value, whose fault is then named.
    return parser.parse_args([f" {a}" if _NEGATIVE_NUMBER.match(a) else a for a in arguments])


def _radius(command: _Parser) -> None:
    """Bracket the least valid radius.

    Find the least radius xi such that the empirical pmf of N i.i.d. draws is further than xi from
    the pmf with probability at most delta. It is proved from both sides.
    """
    _pmf_or_symbols(command)
    _bracket(command, "radius", "0.01")
    _looks(command)


def _tail(command: _Parser) -> None:
    """Bracket the false-alarm rate of a threshold.

    Find the probability that the empirical pmf of N i.i.d. draws is further than xi from the pmf.
    It is proved from both sides.
    """
    command.add_argument("pmf", metavar="PMF", help=_PMF)
    command.add_argument("--xi", required=True, metavar="X", help="the threshold")
    _bracket(command, "tail", "0.05")


def _test(command: _Parser) -> None:
    """Test counts against a pmf, with a proved p-value.

    Test whether counts are of i.i.d. draws from a pmf. The exit status is 1 if the proved p-value
    is at most delta, 5 if there is no verdict, and otherwise 0. To test them against another
    sample, use jaxbound compare.
    """
    add = command.add_argument
    add("counts", metavar="COUNTS", help="a list (315,108,101,32), a file, or - for standard input")
    add("--against", required=True, metavar="PMF", help=_PMF)
    _known_reference(command)
    add("--samples", action="store_true", help="COUNTS holds raw observations, one a line")
    _report(command, "observed against expected")
    _testing(command, "10: or 0:2, other=x,y or, for all that the pmf lacks, other=*")
    _looks(command)


def _watch(command: _Parser) -> None:
    """Watch a stream for a change at any point, or for arms that differ.

    Each stretch of the stream is tested against a pmf, or else against any reference sample and the
    stream's own past. If the lines are i.i.d. draws, the chance of ever raising an alarm is at most
    delta. The exit status is 1 for an alarm, and 0 if the stream ends without one.
    """
    add = command.add_argument
    add("file", metavar="FILE", help="one observation a line, or - for standard input")
    either = command.add_mutually_exclusive_group().add_argument
    either("--against", metavar="PMF", help=_PMF)
    either("--reference", metavar="SAMPLE", help="an earlier sample: raw lines, or counts")
    either("--by", metavar="ARM", help="alarm when the groups that this column gives differ")
    _known_reference(command)
    _risk(command)
    add("--min-tv", metavar="X", help=_MIN_TV)
    add("--horizon", metavar="N", help="the number of draws up to which to be keenest; no limit")
    add("--state", metavar="FILE", help="go on from the run that saved this file, and save it")
    again = "if the state has alarmed, begin a new test after that line, which spends delta again"
    add("--restart", action="store_true", help=again)
    _report(command, "the shares over time")
    add("--column", metavar="C", help="the title, or the number from 1, of a table's column")
    add("--header", action=argparse.BooleanOptionalAction, help="whether FILE has a header")
    _cells(add)


def _compare(command: _Parser) -> None:
    """Test two samples, or two whole tables, against each other.

    Test whether two independent samples of i.i.d. draws are from one pmf, which is unknown. With
    --samples and two tables, test each column that they share, with Holm's correction. --by takes
    the groups of one table, and --paired the same items twice. The exit status is 1 for an alarm,
    5 if there is no verdict, and otherwise 0.
    """
    add = command.add_argument
    first = add("a", metavar="A", help="counts: a list (8,2), a file, or - for standard input")
    # A --column that comes before them takes them for its own, and `cli/_pair.py` gives them back.
    first.required = add("b", metavar="B", help="the other sample").required = False
    raw = "A and B hold raw observations: one a line, or a table of them"
    add("--samples", action=argparse.BooleanOptionalAction, help=raw)
    picks = "with --samples, the columns to test. For counts, the values' column, or A's and B's"
    add("--column", nargs="+", action=_AppendInPlace, default=[], metavar="C", help=picks)
    add("--by", metavar="ARM", help="A is one long log: compare the groups that this column gives")
    paired = "A and B are the same items, before and after: in one row, or matched by --unit"
    add("--paired", action="store_true", default=None, help=paired)
    add("--ignore", nargs="+", action="extend", metavar="C", help="columns to leave out")
    unit = "test one row for each value of this column, such as a user's id"
    add("--unit", metavar="C", help=unit)
    bins = "equal bins for a column of many numbers, or 0 (default: 10, and more in the tails)"
    add("--bins", type=int, metavar="B", help=bins)
    _report(command, "what moved")
    _testing(command, "10: or 0:2, or other=x,y")
    _tables(command, one_column=False)


class _AppendInPlace(argparse.Action):
    """Keep each list of values, with whether A came before it."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        namespace.column = [*namespace.column, (values, namespace.a is not None)]


def _independence(command: _Parser) -> None:
    """Test whether the rows of a table of counts differ, and which.

    Test whether the rows of a table are from one pmf, within any strata, and name the pairs of rows
    that differ. The exit status is 1 for an alarm, 5 if there is no verdict, and otherwise 0.
    """
    add = command.add_argument
    table = "rows of counts ('30,10;12,28'), a file with a grid or a list of pairs, or - for stdin"
    # A --column that comes before it takes it for its own, and `run_independence` gives it back.
    add("table", metavar="TABLE", help=table).required = False
    add("--samples", action="store_true", help="TABLE holds raw rows, one for each draw")
    picks = "ROWS COLUMNS: the two variables' columns. For a list of pairs, then that of its counts"
    add("--column", nargs="+", action="extend", default=[], metavar="C", help=picks)
    add("--strata", metavar="C", help="test within each value of this column")
    _risk(command)
    chosen = f"{', '.join(TABLE_STATISTICS)}; choose it before you look (default: kl)"
    add("--statistic", default="kl", metavar="S", help=chosen)
    sides = "for a trend, greater asks whether the first row lies towards the later columns"
    add("--alternative", default="two-sided", choices=ALTERNATIVES, help=sides)
    add("--order", metavar="LIST", help="for a trend, the columns from the lowest: poor,fair,good")
    _report(command, "the table, and the pairs that differ", what="cells")
    _work_limits(command, "0.04")
    _tables(command, one_column=False)


def _power(command: _Parser) -> None:
    """Find the chance that a test detects a change, or the draws that it needs.

    Bracket the probability that jaxbound test --against PMF alarms on N i.i.d. draws from the
    alternative, or find an N at which that is proved to be at least --power.
    """
    add = command.add_argument
    add("pmf", metavar="PMF", help=_PMF)
    add("--alternative", required=True, metavar="PMF", help="the pmf that the draws are from")
    either = command.add_mutually_exclusive_group(required=True).add_argument
    either("-n", metavar="N", help=_DRAWS)
    either("--power", metavar="P", help="the chance of an alarm that is wanted, such as 0.8")
    _risk_and_statistic(command)
    add("--tolerance", metavar="T", help="the widest bracket on the power (default: 0.01)")
    add("--effort", metavar="E", help=_EFFORT)
    own = command.add_argument_group("for the alternative's file")
    _columns(own.add_argument, "--alternative-")


def _interval(command: _Parser) -> None:
    """Bound the entropy, the proportions or a channel's capacity, from counts.

    Find an interval that holds a function of the unknown pmf with a probability of at least
    1 - delta. Every possible symbol must be listed, or counted in --unseen. Raw observations
    need that flag, even if it is 0, for all but their proportions.
    """
    add = command.add_argument
    table = "For information and capacity, a table with a row for each input, such as '90,10;20,80'"
    add("counts", metavar="COUNTS", help=f"a list, a file, or - for standard input. {table}")
    kinds = "entropy", "proportions", "information", "capacity", "kl", "tv"
    add("--of", required=True, choices=kinds, help="the quantity")
    add("--against", metavar="PMF", help=f"for kl and tv, the pmf to measure from: {_PMF}")
    add("--inputs", metavar="PMF", help="for information, the pmf of a channel's inputs")
    _risk(command, _RISK)
    add("--unseen", type=int, metavar="U", help="possible symbols that are not listed")
    add("--samples", action="store_true", help="COUNTS holds raw observations, or raw pairs")
    _report(command, "the interval", top=20)
    _looks(command)
    _reference(command)


def _sample_size(command: _Parser) -> None:
    """Find a number of draws that proves a radius.

    Find a number of draws N at which the empirical pmf is further than xi from the pmf with
    probability at most delta. With a PMF, the proof is for that N alone. This is not the N at which
    a test detects a change of that size: for that, use jaxbound power.
    """
    _pmf_or_symbols(command)
    command.add_argument("--xi", required=True, metavar="X", help="the radius")
    _divergence(command)
    command.add_argument("--effort", metavar="E", help=_EFFORT)


def _tune(command: _Parser) -> None:
    """Tune a certified radius to a pmf, by gradient descent.

    Find a small radius xi, with a proof that the empirical pmf of N i.i.d. draws is further than xi
    from the pmf with probability at most delta.
    """
    add = command.add_argument
    add("pmf", nargs="?", default="benford", metavar="PMF", help=f"{_PMF} (default: benford)")
    add("-n", default="1000", metavar="N", help=f"{_DRAWS} (default: 1000)")
    add("--delta", default="0.01", metavar="D", help=f"{_RISK} (default: 0.01)")
    add("--cover-only", action="store_true", help="skip every stage but the cover")
    add("--no-bracket", action="store_true", help="skip the bracket around the least valid radius")
    add("--num-cells", type=int, metavar="M", help="the cover's cells for each symbol")
    add("--steps", type=int, metavar="S", help="the cover's steps of descent")
    add("--rho", metavar="R", help="fix rho in (0, 1), in every tuned stage but sharp")
    add("--varpi", metavar="V", help="fix varpi in (0, 1), in paper_tuned and cells")
    add("--certificate", metavar="FILE", help="write a certificate, as JSON")
    add("--certify", choices=("cells", "cover", "sharp"), help="whose (default: the tightest)")
    add("--plot", metavar="FILE", help="draw the descent and the cells (.png, .pdf or .svg)")


def _verify(command: _Parser) -> None:
    """Check a certificate, in ball arithmetic.

    Prove a certificate's claim from the file alone, trusting neither the tuner nor its rounding.
    The exit status is 0 if it is proved, 1 if not, and 2 if the file is unreadable.
    """
    meaning = "a file from jaxbound tune --certificate, or - for standard input"
    command.add_argument("certificate", metavar="CERTIFICATE", help=meaning)


def _sweep(command: _Parser) -> None:
    """Prove radii over a grid of pmfs, N and delta.

    Prove a radius for every combination of the pmfs and the lists, on every local device. A LIST is
    10,100,1000 or 10:1e6:50 (50 values, evenly spaced in the logarithm). The same command resumes a
    run that was stopped.
    """
    either = command.add_mutually_exclusive_group(required=True).add_argument
    stacks = "a .npy file with a pmf a row, or dirichlet:K:COUNT[:ALPHA[:SEED]]"
    either("--pmf", action="append", metavar="PMF", help=f"{_PMF}; or {stacks}. Repeat it for more")
    either("--table", metavar="FILE", help="a CSV file with a problem a row: pmf,n,delta")
    for flag, meaning in (
        ("-n", "the numbers of draws"),
        ("--delta", "the risks, in (0, 1]"),
        ("--method", f"{', '.join(list_methods('sweep'))} (default: sharp)"),
        ("--statistic", f"the divergences: {', '.join(DIVERGENCE_NAMES)} (default: kl)"),
        ("--rho", "fix rho at each of these"),
        ("--varpi", "fix varpi at each of these"),
        ("--num-cells", "the cover's cells for each symbol"),
    ):
        command.add_argument(flag, action="append", metavar="LIST", help=meaning)
    add = command.add_argument
    add("--out", required=True, metavar="DIR", help="the folder for the results and their chunks")
    add("--format", default="csv", help="of the results: csv (the default) or parquet")
    add("--paired", action="store_true", help="give each pmf its own value from each list")
    add("--steps", type=int, metavar="S", help="the cover's steps (default: 16, or 48 if k < 8)")
    add("--precision", choices=PRECISIONS, help="of the cover's search, and of sharp's FFTs")
    add("--batch-rows", type=int, metavar="B", help="the rows that each device takes at once")
    _work_limits(command, "0.01, for the method radius")
    add = command.add_argument_group("several hosts, each running the same command").add_argument
    add("--distributed", action="store_true", help="find the rest by Slurm, Open MPI or a TPU pod")
    add("--coordinator", metavar="HOST:PORT", help="where process 0 listens")
    add("--processes", type=int, metavar="P", help="how many there are")
    add("--process-id", type=int, metavar="I", help="which this one is, from 0")


def _plot(command: _Parser) -> None:
    """Draw a stored sweep.

    Draw a sweep's radii: as curves, or with --y as a heat map.
    """
    add = command.add_argument
    axes = ", ".join(SWEEP_AXES)
    add("folder", metavar="DIR", help="the --out of a sweep, finished or not")
    add("--out", required=True, metavar="FILE", help="the picture (.png, .pdf or .svg)")
    add("--x", type=str.lower, metavar="AXIS", help=f"{axes} (default: n, or else what varies)")
    add("--y", type=str.lower, metavar="AXIS", help="draw a heat map, with this as its second axis")
    add("--where", action="append", default=[], metavar="AXIS=VALUE", help="keep only such rows")


def _risk(command: _Parser, meaning: str = "the risk of a false alarm") -> None:
    command.add_argument("--delta", default="0.05", metavar="D", help=f"{meaning} (default: 0.05)")


def _risk_and_statistic(command: _Parser) -> None:
    _risk(command)
    chosen = "choose it before you look (default: kl, or if sparse the ladder)"
    command.add_argument("--statistic", metavar="S", help=f"{', '.join(STATISTIC_NAMES)}; {chosen}")


def _report(command: _Parser, drawn: str, top: int = 5, what: str = "symbols") -> None:
    listed = f"{what} to list (default: {top}; 0 for all)"
    command.add_argument("--top", type=int, default=top, metavar="K", help=listed)
    command.add_argument("--plot", metavar="FILE", help=f"draw {drawn} (.png, .pdf or .svg)")


def _testing(command: _Parser, pools: str) -> None:
    _risk_and_statistic(command)
    add = command.add_argument
    add("--min-tv", metavar="X", help=_MIN_TV)
    add("--max-tv", metavar="X", help="exit with 0 only if it is proved to be at most X")
    add("--pool", action="append", metavar="POOL", help=f"merge these symbols, as in {pools}")
    add("--pool-rare", metavar="E", help="merge the symbols whose expected count is below E")
    _work_limits(command, "0.04")


def _looks(command: _Parser) -> None:
    add = command.add_argument_group("for a sample that grows").add_argument
    add("--anytime", action="store_true", help="stay valid however often you look")
    add("--horizon", metavar="N", help="with --anytime, the N at which to be tightest; no limit")


def _reference(command: _Parser) -> Callable[..., object]:
    add = command.add_argument_group("for the pmf's file alone").add_argument
    _columns(add, "--against-")
    add("--against-samples", action="store_true", help="it holds raw observations")
    return add


def _known_reference(command: _Parser) -> None:
    add = _reference(command)
    add("--exact-reference", action="store_true", help="it is a pmf, though it may be a sample")


def _pmf_or_symbols(command: _Parser) -> None:
    either = command.add_mutually_exclusive_group(required=True).add_argument
    either("pmf", nargs="?", metavar="PMF", help=_PMF)
    either("--symbols", metavar="K", help="in place of PMF: hold for every pmf on K symbols")
    command.add_argument("--delta", required=True, metavar="D", help=_RISK)


def _tables(command: _Parser, one_column: bool = True) -> None:
    add = command.add_argument_group("where a table can be read in more than one way").add_argument
    _columns(add, "--", one_column)
    _cells(add)


def _cells(add: Callable[..., object]) -> None:
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    add("--missing", choices=("keep", "drop"), help="an empty cell among symbols or observations")
    add("--totals", choices=("keep", "drop"), help="a row that looks like a total")


def _columns(add: Callable[..., object], prefix: str, one_column: bool = True) -> None:
    if one_column:
        picks = "the values' column: its title, or its number from 1"
        add(f"{prefix}column", metavar="C", help=picks)
    add(f"{prefix}symbol-column", metavar="C", help="the symbols' column")
    add(f"{prefix}header", action=argparse.BooleanOptionalAction, help="whether it has a header")


def _divergence(command: _Parser) -> None:
    listed = f"the divergence: {', '.join(DIVERGENCE_NAMES)} (default: kl)"
    command.add_argument("--statistic", default="kl", metavar="S", help=listed)


def _bracket(command: _Parser, question: str, tolerance: str) -> None:
    listed = f"{', '.join(list_methods(question))} (default: auto)"
    command.add_argument("-n", required=True, metavar="N", help=_DRAWS)
    _divergence(command)
    command.add_argument("--method", default="auto", metavar="M", help=listed)
    _work_limits(command, tolerance)


def _work_limits(command: _Parser, tolerance: str) -> None:
    add = command.add_argument
    add("--tolerance", metavar="T", help=f"the relative width to reach (default: {tolerance})")
    add("--effort", metavar="E", help=_EFFORT)
