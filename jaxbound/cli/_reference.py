"""A sample is no pmf: as a reference, its own noise raises false alarms."""

import argparse
import collections
from collections.abc import Callable
from typing import Any

import jaxbound
from jaxbound import _data
from jaxbound._core.errors import InputError, log
from jaxbound._core.limits import MAX_DRAWS
from jaxbound._data.pooling import pooled
from jaxbound._read.layout import Reading
from jaxbound._read.pmf import is_text_file

_REMEDY = "use jaxbound compare, or pass --exact-reference if its shares are exact"


def refuse_a_sample(args: argparse.Namespace, pmf: Reading) -> None:
    if isinstance(pmf.values, collections.Counter) and not args.exact_reference:
        raise InputError(f"--against is a sample, whose own noise raises false alarms; {_REMEDY}")


def doubt_a_streams_alarm(
    args: argparse.Namespace, counts: Any, pmf: Reading, delta: float, pool: Any = None
) -> None:
    """The stream was stopped where it strays most, so its one look as a sample gets less risk."""
    doubt_whole_numbers(args, counts, pmf, lambda found: found.alarm, delta=delta / 20, pool=pool)


def doubt_whole_numbers(
    args: argparse.Namespace,
    counts: Any,
    pmf: Reading,
    agrees: Callable[[Any], bool],
    **options: Any,
) -> None:
    """A file of them may be a design or a sample. Ask, unless the second reading `agrees`."""
    weights = pmf.values.values()
    is_file = is_text_file(args.against) or ".npy" in args.against.lower()
    are_counts = all(weight % 1 == 0 for weight in weights) and sum(weights) <= MAX_DRAWS
    if args.exact_reference or not (is_file and are_counts):
        return
    # The first reading has logged every note that these sides need.
    log.disabled = True
    try:
        sides = _data.named_counts(counts), _data.named_pmf(pmf.values)
        seen, other = pooled(*sides, options.pop("pool", None))
        as_samples = jaxbound.compare(seen.values, other.values, samples=False, **options)
    finally:
        log.disabled = False
    if not agrees(as_samples):
        doubt = f"--against holds whole numbers, {sum(weights):,.0f} in all"
        raise InputError(f"{doubt}, and the verdict differs if they are a sample; {_REMEDY}")
