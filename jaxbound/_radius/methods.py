"""Every method, as one record. To add one, write its function and list it in `METHODS`.

The command line's help reads the records, so their functions are imported on first use.
"""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from jaxbound._core.choices import order_of
from jaxbound._core.errors import InputError

if TYPE_CHECKING:
    from jaxbound._execution.hardware import Hardware
    from jaxbound._execution.rows import Fields, Rows

TOLERANCE = 0.01


class Options(NamedTuple):
    """How to work on a batch. Each method reads those that concern it.

    Attributes:
        statistic: The divergence whose radius is wanted.
        hardware: Where a stage runs. With None it takes one row at a time, on the default device.
        sweeping: Whether to take a sweep's fewer steps, and compute no more than its columns.
        has_cover: Whether the caller tunes the cover itself, so that `sharp` need not.
        advance: Hears how many more rows are done.
    """

    tolerance: float = TOLERANCE
    effort: float = 1.0
    statistic: str = "kl"
    steps: int | None = None
    precision: str | None = None
    optimizer: Any = None
    hardware: "Hardware | None" = None
    sweeping: bool = False
    has_cover: bool = False
    advance: Callable[[int], None] = lambda rows: None


class Uniform(NamedTuple):
    """A bound that holds for every pmf on k symbols.

    Attributes:
        radius: From (k, n, delta) to ξ.
        log_factor: From (k, n, t) to ln C, if it bounds the tail as P{N·D ≥ t} ≤ C·exp(−t).
        log_moments: From (k, n, w or None) to a bound on ln E exp(λN·D) at each tilt λ, with no
            window on the counts. Only such a method holds for repeated looks.
        only_k: The one number of symbols that it holds for, if there is just one.
        outdone: Whether `poisson` is smaller wherever draws are ample, so it can be skipped there.
    """

    radius: Callable[..., Any]
    log_factor: Callable[[int, float, float], float] | None
    log_moments: Callable[..., Any] | None
    only_k: int | None = None
    outdone: bool = False


class Method(NamedTuple):
    """A way to prove a radius: a bracket, a bound for every pmf, or else a tuned stage.

    Attributes:
        batch: From (this record, rows, options) to `xi`, `status` and any more, for each row.
        routes: The routes by which it brackets a radius or a tail.
        fixable: The columns of `Rows` that a stage keeps at a given value.
        kl_only: Whether it bounds no other divergence.
    """

    name: str
    batch: Callable[["Method", "Rows", Options], "Fields"]
    routes: tuple[str, ...] = ()
    uniform: Uniform | None = None
    fixable: tuple[str, ...] = ()
    kl_only: bool = True

    @property
    def is_stage(self) -> bool:
        return not (self.routes or self.uniform)

    def takes(self, statistic: str) -> bool:
        """Say whether it bounds this divergence. An unknown one raises `InputError`."""
        return is_kl(statistic) or not self.kl_only

    def require(self, statistic: str, question: str = "radius") -> None:
        """Refuse a divergence that it does not bound, and name the methods that do."""
        if not self.takes(statistic):
            usable = (name for name, each in methods_of(question).items() if each.takes(statistic))
            raise InputError(
                f"the method {self.name!r} bounds only the statistic kl; "
                f"for {statistic}, the method must be one of {', '.join(usable)}"
            )

    def radii(self, rows: "Rows", options: Options) -> "Fields":
        """Return the fields of a `RadiusResult`, for each row."""
        self.require(options.statistic)
        found = {"lower": rows.filled(0.0), "method": rows.filled(self.name)}
        found |= self.batch(self, rows, options)
        return {name: found[name] for name in ("xi", "lower", "method", "status")}


def is_kl(statistic: str) -> bool:
    """Say whether this names the KL divergence. An unknown name raises `InputError`."""
    return order_of(statistic) == 1 or statistic == "kl"


def _deferred(module: str, name: str) -> Callable[..., Any]:
    return lambda *given: getattr(importlib.import_module(f"jaxbound.{module}"), name)(*given)


def bracket(name: str, *routes: str, kl_only: bool = False) -> Method:
    return Method(name, _deferred("_radius.brackets", "batch"), routes or (name,), kl_only=kl_only)


def stage(name: str, *fixable: str, kl_only: bool = True) -> Method:
    """Describe the function of this name in `_radius/tuning/stages.py`."""
    return Method(name, _deferred("_radius.tuning.stages", name), fixable=fixable, kl_only=kl_only)


def uniform(
    name: str, module: str = "published", tail: bool = False, anytime: bool = False, **more: Any
) -> Method:
    """Describe the function of this name in `published.py`, or in another module.

    A `tail` needs `_log_<name>` there too, and `anytime` needs `<name>` in `_radius/anytime.py`.
    """
    log_factor = _deferred(module, f"_log_{name}") if tail else None
    log_moments = _deferred("_radius.anytime", name) if anytime else None
    bound = Uniform(_deferred(module, name), log_factor, log_moments, **more)
    return Method(name, _deferred("_radius.closed_forms", "batch"), uniform=bound)


METHODS = [
    bracket("auto", "enumeration", "fourier", "coupling"),
    bracket("enumeration"),
    bracket("fourier"),
    bracket("coupling", kl_only=True),
    stage("paper"),
    stage("paper_tuned", "rho", "varpi"),
    stage("cells", "rho", "varpi"),
    stage("cover", "rho", "num_cells"),
    stage("sharp", kl_only=False),
    uniform("sanov", tail=True, outdone=True),
    uniform("types", tail=True, outdone=True),
    uniform("agrawal", tail=True, anytime=True, outdone=True),
    uniform("guo_richardson", anytime=True, outdone=True),
    uniform("two_halfspaces", tail=True, only_k=2),
    uniform("poisson", "_radius.closed_forms", tail=True, anytime=True),
]

_ANSWERS: dict[str, Callable[[Method], object]] = {
    "radius": lambda method: True,
    "sweep": lambda method: True,
    "tail": lambda method: method.uniform.log_factor if method.uniform else method.routes,
    "tune": lambda method: method.is_stage,
    "uniform_radius": lambda method: method.uniform or method.name == "auto",
    "anytime": lambda method: (
        method.uniform.log_moments if method.uniform else method.name == "auto"
    ),
}


def methods_of(question: str) -> dict[str, Method]:
    """Return the methods that answer a question, by the names that it knows them by."""
    renamed = {"auto": "radius"} if question == "sweep" else {}
    return {renamed.get(each.name, each.name): each for each in METHODS if _ANSWERS[question](each)}


def uniform_bounds() -> dict[str, Uniform]:
    return {method.name: method.uniform for method in METHODS if method.uniform}


def list_methods(question: str = "radius") -> tuple[str, ...]:
    """Name the methods that can bound a radius or a tail, for one of the functions that ask.

    Args:
        question: "radius", "uniform_radius", "tail" or "sweep", or "tune" for its stages, or
            "anytime" for the methods that the first two take with `anytime=True`.

    Returns:
        The values that its argument `method`, or `stages`, can have.

    Example:
        >>> import jaxbound as jb
        >>> jb.list_methods("tune")
        ('paper', 'paper_tuned', 'cells', 'cover', 'sharp')
    """
    if not (isinstance(question, str) and question in _ANSWERS):
        raise InputError(f"the question must be one of {', '.join(_ANSWERS)}, not {question!r}")
    return tuple(methods_of(question))
