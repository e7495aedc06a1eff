"""Every method, as one record. To add one, write its function and list it in `METHODS`.

The command line's help reads the records, so their functions are imported on first use.
"""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from jaxbound._core.errors import InputError

if TYPE_CHECKING:
    from jaxbound._execution.hardware import Hardware
    from jaxbound._execution.rows import Fields, Rows

# The last family is every bound that holds for all pmfs.
BRACKET, STAGE, PUBLISHED = "bracket", "stage", "published"
TOLERANCE = 0.01


class Options(NamedTuple):
    """How to work on a batch. Each method reads those that concern it.

    Attributes:
        hardware: Where a stage runs. With None it takes one row at a time, on the default device.
        sweeping: Whether to take a sweep's fewer steps, and compute no more than its columns.
        has_cover: Whether the caller tunes the cover itself, so that `sharp` need not.
        advance: Hears how many more rows are done.
    """

    tolerance: float = TOLERANCE
    effort: float = 1.0
    steps: int | None = None
    precision: str | None = None
    optimizer: Any = None
    hardware: "Hardware | None" = None
    sweeping: bool = False
    has_cover: bool = False
    advance: Callable[[int], None] = lambda rows: None


class Method(NamedTuple):
    """A way to prove a radius.

    Attributes:
        label: Its name in a plot's legend.
        line: Its colour and its dashes, in every plot.
        batch: From (this record, rows, options) to `xi`, `status` and any more, for each row.
        uniform: From (k, n, delta) to ξ, if it holds for every pmf on k symbols.
        only_k: The one number of symbols that it holds for, if there is just one.
        log_factor: From (k, n, t) to ln C, if it bounds the tail as P{N·D ≥ t} ≤ C·exp(−t).
        log_moments: From (k, n, w or None) to a bound on ln E exp(λN·D) at each tilt λ, with no
            window on the counts. Only such a method holds for repeated looks.
        routes: The routes by which it brackets a radius or a tail.
        result: The class in `jaxbound.results` of what `batch` returns, if it is a stage.
        fixable: The columns of `Rows` that it keeps at a given value.
        float32: Whether it can search on a device that has no float64.
        outdone: Whether `poisson` is smaller wherever draws are ample, so it can be skipped there.
    """

    name: str
    family: str
    label: str
    line: tuple[str, str]
    batch: Callable[["Method", "Rows", Options], "Fields"]
    uniform: Callable[..., Any] | None = None
    only_k: int | None = None
    log_factor: Callable[[int, float, float], float] | None = None
    log_moments: Callable[..., Any] | None = None
    routes: tuple[str, ...] = ()
    result: str = ""
    fixable: tuple[str, ...] = ()
    float32: bool = False
    outdone: bool = False

    def radii(self, rows: "Rows", options: Options) -> "Fields":
        """Return the fields of a `RadiusResult`, for each row."""
        found = {"lower": rows.filled(0.0), "method": rows.filled(self.name)}
        found |= self.batch(self, rows, options)
        return {name: found[name] for name in ("xi", "lower", "method", "status")}


def _deferred(module: str, name: str) -> Callable[..., Any]:
    return lambda *given: getattr(importlib.import_module(f"jaxbound.{module}"), name)(*given)


def bracket(name: str, *routes: str) -> Method:
    batch, label = _deferred("_radius.brackets", "batch"), f"the truth ({_in_sweeps(name)})"
    return Method(name, BRACKET, label, ("black", "-"), batch, routes=routes or (name,))


def stage(name: str, line: tuple[str, str], result: str, **more: Any) -> Method:
    """Describe the function of this name in `_radius/tuning/stages.py`."""
    batch = _deferred("_radius.tuning.stages", name)
    return Method(name, STAGE, name, line, batch, result=result, **more)


def uniform(name: str, line: tuple[str, str]) -> Method:
    """Describe the module of this name in `_radius/`, with its `radius` and its `log_factor`."""
    radius, log_factor = (_deferred(f"_radius.{name}", part) for part in ("radius", "log_factor"))
    return published(name, line)._replace(uniform=radius, log_factor=log_factor)


def published(
    name: str, line: tuple[str, str] = ("sky", "--"), tail: bool = False, **more: Any
) -> Method:
    """Describe the function of this name in `published.py`. A tail needs `_log_<name>` too."""
    batch, radius = _deferred("_radius.closed_forms", "batch"), _deferred("published", name)
    log_factor = _deferred("published", f"_log_{name}") if tail else None
    return Method(name, PUBLISHED, name, line, batch, radius, log_factor=log_factor, **more)


def anytime(method: Method) -> Method:
    """Add the bound on the moment that has this method's name in `_radius/anytime.py`."""
    return method._replace(log_moments=_deferred("_radius.anytime", method.name))


def _in_sweeps(name: str) -> str:
    return "radius" if name == "auto" else name


METHODS = [
    bracket("auto", "enumeration", "fourier", "coupling"),
    bracket("enumeration"),
    bracket("fourier"),
    bracket("coupling"),
    stage("paper", ("orange", "-"), "PaperStage"),
    stage("paper_tuned", ("blue", ":"), "PaperStage", fixable=("rho", "varpi")),
    stage("cells", ("blue", "-"), "CellsStage", fixable=("rho", "varpi")),
    stage("cover", ("green", "-"), "CoverStage", fixable=("rho", "num_cells"), float32=True),
    stage("sharp", ("red", "-"), "SharpStage"),
    published("sanov", ("grey", ":"), tail=True, outdone=True),
    published("types", ("grey", "-."), tail=True, outdone=True),
    anytime(published("agrawal", ("pink", ":"), tail=True, outdone=True)),
    anytime(published("guo_richardson", ("pink", "--"), outdone=True)),
    published("two_halfspaces", ("pink", "-."), tail=True, only_k=2),
    anytime(uniform("poisson", ("sky", "-"))),
]

_ANSWERS: dict[str, Callable[[Method], object]] = {
    "radius": lambda method: True,
    "sweep": lambda method: True,
    "tail": lambda method: method.routes or method.log_factor,
    "tune": lambda method: method.family == STAGE,
    "uniform_radius": lambda method: method.uniform or method.name == "auto",
    "anytime": lambda method: method.log_moments or method.name == "auto",
}


def methods_of(question: str) -> dict[str, Method]:
    """Return the methods that answer a question, by the names that it knows them by."""
    spelled = _in_sweeps if question == "sweep" else str
    return {spelled(method.name): method for method in METHODS if _ANSWERS[question](method)}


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
