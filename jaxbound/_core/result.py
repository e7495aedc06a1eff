"""What every result can do."""

import dataclasses
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from jaxbound._core.text import Report, rendered

if TYPE_CHECKING:
    import pandas as pd

_LABELS = {"n": "N", "xi": "ξ", "delta": "δ"}
_LONGEST_TITLE = 48
_MOST_ROWS, _LINE_WIDTH = 20, 100


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """Every result has a `status`, and fields that lead with the batch's axes.

    Attributes:
        given: What its report says of the question, such as `n` and `delta`, by name.
    """

    given: dict[str, Any] = dataclasses.field(
        default_factory=dict, kw_only=True, repr=False, compare=False
    )

    # The properties that `to_dict` adds to the fields, and what the heading of `summary` states.
    _COMPUTED: ClassVar[tuple[str, ...]] = ()
    _HEADING: ClassVar[tuple[str, ...]] = ("k", "n", "delta")

    def to_frame(self) -> "pd.DataFrame":
        """Tabulate the fields that have one value for each problem.

        Returns:
            A row for each problem. A batch with several axes has an index with as many levels.

        Example:
            >>> import jaxbound as jb
            >>> jb.radius([1, 1], [10, 20], 0.05).to_frame().round(4)
                   xi   lower       method status
            0  0.1927  0.1927  enumeration     ok
            1  0.0823  0.0823  enumeration     ok
        """
        # Few calls should wait for pandas.
        import pandas as pd

        columns = self._columns()
        shape = np.shape(columns["status"])
        index = pd.MultiIndex.from_product(map(range, shape)) if len(shape) > 1 else None
        kept = {name: np.ravel(each) for name, each in columns.items() if np.shape(each) == shape}
        return pd.DataFrame(kept, index)

    def to_dict(self) -> dict[str, Any]:
        """Return what the command prints with `--json`.

        Returns:
            The fields and what was `given`, in JSON's own types. Arrays are lists, an infinity is
            "inf" or "-inf", and NaN is None.

        Example:
            >>> import jaxbound as jb
            >>> found = jb.radius([1, 1], 10, 0.05).to_dict()
            >>> found["method"], found["n"]
            ('enumeration', 10)
        """
        return plain(self._entries())

    def summary(
        self,
        top: int | None = None,
        *,
        title: str = "",
        notes: Sequence[str] = (),
        ascii_only: bool = False,
    ) -> str:
        """Return the report that the command prints, with every bound rounded outwards.

        Args:
            top: How many symbols to list, or 0 for all. None is the command's default.
            title: A name for the problem, which leads the heading.
            notes: Lines to put under the table, such as where the data came from.
            ascii_only: Spell out other characters, as in "delta" and "<=".

        Returns:
            The text. A batch, or a result that no command prints, shows the table of `to_frame()`
            with every digit.

        Example:
            >>> import jaxbound as jb
            >>> print(jb.tail([1, 1], 10, 0.1).summary())  # doctest: +ELLIPSIS
            k = 2, N = 10, ξ = 0.1
            ...
            Proved: 0.109374 ≤ P{D(ŵ‖w) > 0.1} ≤ 0.109376
        """
        is_batch = np.ndim(self.status) > 0  # type: ignore[attr-defined]
        report = self._tabulated(notes) if is_batch else self._report(notes, top)
        stated = self._stated()
        statistic = self.given.get("statistic_name", self.given.get("statistic"))
        if is_batch and statistic != "kl":
            # A batch's table has no line that names it.
            stated["statistic"] = statistic
        return rendered([*heading(title, stated), *report], ascii_only)

    def _fields(self) -> dict[str, Any]:
        names = (field.name for field in dataclasses.fields(self) if field.name != "given")
        return {name: getattr(self, name) for name in names if not name.startswith("_")}

    def _columns(self) -> dict[str, Any]:
        """Return what `to_frame` picks from."""
        columns = self._fields() | {"status": self.status}  # type: ignore[attr-defined]
        columns.pop("symbols", None)
        return columns

    def _entries(self) -> dict[str, Any]:
        """Return what `to_dict` converts."""
        computed = {name: getattr(self, name) for name in self._COMPUTED}
        return self._fields() | computed | self.given

    def _stated(self) -> dict[str, Any]:
        return {name: self.given.get(name, getattr(self, name, None)) for name in self._HEADING}

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        """Return the summary of one problem, less its heading."""
        return self._tabulated(notes)

    def _tabulated(self, notes: Sequence[str]) -> Report:
        # A bound that was rounded to the nearest digit might not hold.
        table = self.to_frame().to_string(
            float_format=str, max_rows=_MOST_ROWS, line_width=_LINE_WIDTH
        )
        return [*map(str.rstrip, table.split("\n")), *notes]


def givens(**values: Any) -> dict[str, Any]:
    """Copy the arrays among a result's givens, with whole numbers as integers."""
    for name, value in values.items():
        if isinstance(value, float | np.ndarray):
            is_whole = name in ("k", "n", "horizon")
            values[name] = np.array(value, np.int64 if is_whole else np.float64)[()]
    return values


def heading(title: str, problem: dict[str, Any]) -> Report:
    """State the title, and each part of the problem that has one value."""
    title = title.strip()
    if len(title) > _LONGEST_TITLE:
        title = "..." + title[-_LONGEST_TITLE:]
    stated = ", ".join(
        f"{_LABELS.get(name, name)} = {np.ravel(value)[0]}"
        for name, value in problem.items()
        if value is not None and np.unique(value).size == 1
    )
    line = ": ".join(filter(None, (title, stated)))
    return [line, ""] if line else []


def how_proved(method: Any, status: Any) -> str:
    return method if status == "ok" else f"{method}, {status}"


def plain(value: Any) -> Any:
    """Convert to JSON's own types, in which infinity is "inf" and NaN is null."""
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
