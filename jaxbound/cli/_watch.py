"""`jaxbound watch`."""

import argparse
import contextlib
import importlib
import math
import os
import time

import numpy as np

import jaxbound
from jaxbound import _data
from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Floats
from jaxbound._core.text import Report
from jaxbound._data.symbols import Unnamed, respelled
from jaxbound._read.draws import NAME_THEM, Draws
from jaxbound._read.layout import Layout, Reading
from jaxbound._sequential.martingale import Martingale, SequentialTest
from jaxbound._sequential.results import SequentialResult, evidence_and_p, findings
from jaxbound._sequential.timeline import Timeline
from jaxbound._testing.doubts import checked_reference
from jaxbound._testing.report import observed_and_expected
from jaxbound._write.picture import write_picture
from jaxbound.cli import _options, _printing, _sides
from jaxbound.cli._arguments import read_delta

_ROUND_NUMBERS = np.outer(10 ** np.arange(1, 16), [1, 2, 5]).ravel()
_SECONDS_BETWEEN_ROWS = 1.0
_ROW = "{:>13}  {:>10}  {:>9}"


class _Watch:
    """A stream under its test, with what has been shown of it."""

    def __init__(self, args: argparse.Namespace, pmf: Reading) -> None:
        self.args, self.delta = args, read_delta(args.delta)
        self.horizon = _options.read_horizon(args)
        checked = respelled(_data.named_pmf(pmf.values, args.normalize))
        checked_reference(checked, args.exact_reference)
        self.pmf, symbols = pmf, checked.symbols or tuple(pmf.values)
        named = pmf.values if len(symbols) == len(pmf.values) else dict.fromkeys(symbols, 1.0)
        layout = Layout(args.column, None, args.decimal, args.header, args.missing, args.totals)
        self.draws = Draws(args.file, named, layout)
        # The last place is for a symbol that the pmf lacks.
        self.weights = np.append(checked.values, 0.0)
        self.monitor = Martingale(SequentialTest(self.weights, self.delta, self.horizon))
        self.timeline, self.n, self.line = Timeline(), 0, 0
        self._is_live, self._last_row = not os.path.isfile(args.file), -math.inf

    def run(self) -> None:
        for places in self.draws:
            before, path = self.n, self.monitor.take(places)
            self.n, self.line = before + path.size, self.draws.line_of(path.size - 1)
            if self.args.plot is not None:
                self.timeline.add(before, path)
            if not self.args.json:
                self._print_rows(before, path)
            if self.monitor.alarm:
                return

    def _print_rows(self, before: int, path: Floats) -> None:
        """Print ln E at round numbers of draws, and that of a pipe as its lines come."""
        shown = {*_ROUND_NUMBERS[(before < _ROUND_NUMBERS) & (self.n >= _ROUND_NUMBERS)].tolist()}
        if self._is_live and time.monotonic() >= self._last_row + _SECONDS_BETWEEN_ROWS:
            shown.add(self.n)
            self._last_row = time.monotonic()
        lines = [] if before else self._heading()
        for n in sorted(shown):
            lines.append(_ROW.format(f"{n:,}", *evidence_and_p(path[n - before - 1])))
        if lines:
            _printing.print_lines(lines)

    def _heading(self) -> Report:
        name = _printing.against(self.args.file, self.args.against)
        problem = f"{name}: k = {np.count_nonzero(self.weights)}, δ = {self.delta}"
        if self.horizon:
            problem += f", horizon = {self.horizon}"
        read = _sides.as_read(Reading(None), self.pmf)
        if self.draws.is_numbered:
            read.append("The pmf names no symbols, so they go by their numbers")
        return [problem, *read, "", _ROW.format("N", "ln E", "p")]

    def result(self, exact_reference: bool | None = True) -> SequentialResult:
        symbols, counts = self.draws.symbols, self.monitor.counts
        # A line after the alarm may have named one more symbol.
        kept = counts.size - (counts[-1] == 0)
        seen, pmf = (dict(zip(symbols, x[:kept], strict=False)) for x in (counts, self.weights))
        return jaxbound.sequential_test(
            seen, pmf, self.delta, self.horizon, normalize=True, exact_reference=exact_reference
        )

    def draw(self, result: SequentialResult, verdict: str) -> None:
        if self.args.plot is not None:
            from jaxbound.plot._timeline import watch_summary

            figure = watch_summary(*self.timeline.points(), result, self.delta, verdict)
            write_picture(self.args.plot, figure)


def run_watch(args: argparse.Namespace) -> int:
    watch = _Watch(args, _read_pmf(args))
    try:
        watch.run()
    except KeyboardInterrupt:
        # That is how a pipe with no end is left, so the picture is still wanted.
        if watch.n and args.plot is not None:
            with contextlib.suppress(InputError):
                watch.draw(watch.result(), f"Stopped at line {watch.line:,}")
        raise
    result = watch.result(_options.exact_reference(args))
    _refuse_a_doubtful_alarm(watch, result)
    where = f" {'at' if result.alarm else 'by'} line {watch.line:,} (N = {watch.n:,})"
    proved, verdict = findings(result, where)
    if args.json:
        _printing.print_json(result.to_dict() | {"line": watch.line})
    else:
        _printing.print_lines(["", observed_and_expected(result, args.top), "", proved, verdict])
    watch.draw(result, verdict)
    return int(result.alarm)


def _read_pmf(args: argparse.Namespace) -> Reading:
    if args.file.strip() == args.against.strip() == "-":
        raise InputError("standard input can be the stream or the pmf, but not both; name a file")
    _options.check_report(args, args.file, args.against)
    if args.plot is not None:
        # After Ctrl-C there is no time to load it.
        importlib.import_module("jaxbound.plot")
    columns = args.against_column, args.against_symbol_column
    layout = Layout(*columns, args.decimal, args.against_header, args.missing, args.totals)
    return _sides.read_beside(args.against, layout, "against", args.against_samples)


def _refuse_a_doubtful_alarm(watch: _Watch, result: SequentialResult) -> None:
    at, weights = f"{watch.draws.name}: line {watch.line}", watch.weights[:-1]
    _sides.refuse_another_encoding(result.impossible, watch.pmf)
    is_bare = isinstance(watch.pmf.values, Unnamed) and weights.min() < weights.max()
    if result.alarm and is_bare and not watch.monitor.counts[-2:].any():
        doubt = f"the counts do not fit if the places run from 1, but no {weights.size} was seen"
        raise InputError(f"{at}: {doubt}, so they may run from 0; {NAME_THEM}")
