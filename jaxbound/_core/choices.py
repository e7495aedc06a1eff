"""The values that the options of tests and sweeps can take. `--help` reads them without NumPy."""

from collections.abc import Sequence

from jaxbound._core.errors import InputError
from jaxbound._core.limits import ORDER_RANGE

DIVERGENCE_NAMES = ("kl", "tv", "pearson", "hellinger", "reverse_kl", "renyi:A")
STATISTIC_NAMES = (*DIVERGENCE_NAMES, "probability", "ladder")
TABLE_STATISTICS = ("kl", "pearson", "probability", "trend")
ALTERNATIVES = ("two-sided", "less", "greater")
PRECISIONS = ("float32", "float64")
SWEEP_AXES = ("pmf", "k", "n", "delta", "method", "statistic", "rho", "varpi", "num_cells")


def plain_statistic(name: str | None) -> str:
    """Name the statistic of the symbols themselves, which is what a result reports."""
    if name is None or name == "ladder" or order_of(name, [name]) == 1:
        return "kl"
    return name


def order_of(name: object, known: Sequence[str] = DIVERGENCE_NAMES) -> float | None:
    """Refuse a statistic that is not known. Return the A of "renyi:A", or None for any other."""
    if not (isinstance(name, str) and name.startswith("renyi:")):
        if not (isinstance(name, str) and name in known):
            raise InputError(f"the statistic must be one of {', '.join(known)}, not {name!r}")
        return None
    least, most = ORDER_RANGE
    try:
        if least <= (order := float(name.removeprefix("renyi:"))) <= most:
            return order
    except ValueError:
        pass
    raise InputError(f"in {name!r} the order must be from {least:g} to {most:g}, as in renyi:0.5")
