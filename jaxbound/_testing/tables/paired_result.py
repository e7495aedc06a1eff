"""What the test of the same items, before and after, returns."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.numerics import Counts, Floats
from jaxbound._core.text import LONGEST_SYMBOL, Report, Table, shortened, title_for_two
from jaxbound._testing import report
from jaxbound._testing.tables.results import ColumnResult

_SYMMETRY = (
    "The null is symmetry: that each move is as likely as the move back. An alarm alone does not "
    "show that a share changed."
)


class PairedGaps(NamedTuple):
    """The intervals of `paired_changes`, in the form that a result reads from `size.Gaps`."""

    before: Floats
    after: Floats
    risk: Floats
    every_end: Floats
    is_open: bool = True

    def ends(self, at: tuple[Counts, Counts]) -> Floats:
        return self.every_end[:, at[1]]


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class PairedResult(ColumnResult):
    """One column of the same items, with `a` for before and `b` for after.

    The p-value is that of symmetry, which for two symbols is McNemar's. `differences` and the total
    variation are bounded from the items that moved. Each symbol's contribution is half of that of
    its `moves`. In a move, `count` items went from the symbol `before` to `after`, and no more
    went `back`. The other fields are those of `ColumnResult`.
    """

    _paired_gaps: PairedGaps | None = dataclasses.field(repr=False)
    _moves: tuple[Counts, Counts, Floats] = dataclasses.field(repr=False)

    @property
    def moves(self) -> list[dict[str, Any]]:
        """Each two symbols that traded items, from those that contribute most to the statistic."""
        return self._moves_at(np.argsort(-self._moves[2], kind="stable"))

    @property
    def order(self) -> Counts:
        """The symbols' places, from the one whose gains and losses are the most uneven."""
        symbols, times, _ = self._moves
        moved = np.bincount(symbols.ravel(), np.tile(times.sum(axis=0), 2), len(self.symbols))
        return np.argsort(-np.abs(self.b - self.a) / np.sqrt(np.maximum(moved, 1)), kind="stable")

    def _moves_at(self, places: Counts) -> list[dict[str, Any]]:
        symbols, times, parts = (each[..., places] for each in self._moves)
        named = np.array(self.symbols, object)[
            np.where(times[0] < times[1], symbols[::-1], symbols)
        ]
        fields = *named, times.max(axis=0).tolist(), times.min(axis=0).tolist(), parts.tolist()
        names = "before", "after", "count", "back", "contribution"
        return [dict(zip(names, move, strict=True)) for move in zip(*fields, strict=True)]

    @property
    def _gaps(self) -> Any:
        return self._paired_gaps

    @property
    def _meaning(self) -> str:
        return "the shares changed" if self.k <= 2 else "some move is likelier than the move back"

    def _entries(self) -> dict[str, Any]:
        return super()._entries() | {"moves": self.moves}

    def _stated(self) -> dict[str, Any]:
        return {"k": self.k, "pairs": self.n_a, "delta": self.given["delta"]}

    def _findings(self, notes: Sequence[str], top: int | None) -> Report:
        return [*self._about_the_moves(top), "", *super()._findings(notes, top)]

    def _where_the_mass_went(self) -> list[str]:
        return []

    def _what_moved(self, top: int | None) -> Report:
        return [*self._about_the_moves(top), "", *super()._what_moved(top)]

    def _about_the_moves(self, top: int | None) -> Report:
        _, times, parts = self._moves
        shown, rest = report.listed_and_rest(np.argsort(-parts, kind="stable"), top)
        rows = [["from A to B", "items", "back", title_for_two(self.statistic_name), ""]]
        for move in self._moves_at(shown):
            path = " to ".join(
                shortened(move[side], LONGEST_SYMBOL) for side in ("before", "after")
            )
            numbers = str(move["count"]), str(move["back"]), f"{move['contribution']:.4g}"
            rows.append([path, *numbers, ""])
        if rest.size:
            back, forth = np.sort(times[:, rest], axis=0).sum(axis=1)
            rows.append(
                [f"({rest.size:,} more)", str(forth), str(back), f"{parts[rest].sum():.4g}", ""]
            )
        test = "The test is McNemar's." if self.k <= 2 else _SYMMETRY
        moved = f"{times.sum():,} of {self.n_a:,} items moved. {test}"
        return [Table(rows), moved] if shown.size else [moved]
