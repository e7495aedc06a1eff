"""A symbol is shown as text, and is matched by the value that the text stands for."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from decimal import Context, Decimal
from typing import Any, NamedTuple

import numpy as np

_WHOLE = re.compile(r"[+-]?\d{1,18}")
_DECIMAL = re.compile(r"[+-]?(\d+\.\d*|\.\d+|\d+(?=e[+-]))(e[+-]?\d{1,3})?", re.IGNORECASE)
_AND_UP = re.compile(r"(\d{1,18}) ?(?:\+|or more)|(?:>=|≥) ?(\d{1,18})")
_INTERVAL = re.compile(r"\((-inf|-?\d[\d.e+-]*), ?[^,]+\]|\[(-inf|-?\d[\d.e+-]*), ?[^,]+\)")
_BITS, _PREFIXED = re.compile(r"[01]+( [01]+)*"), re.compile(r"0[xX][\da-fA-F]+|0b[01]+", re.ASCII)
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)[ T]00:00:00(\.0+)?")
_TRUTHS = {"false": Decimal(0), "true": Decimal(1)}
# A spreadsheet saves 0.1 + 0.2 as 0.3, and Python as 0.30000000000000004.
SAVED_DIGITS = 15
# What programs write for a missing value.
GAPS = {"", "nan", "NaN", "NAN", "-nan", "NA", "<NA>", "NaT", "None", "null", "NULL", "Null"}
GAPS |= {"N/A", "n/a", "N.A.", "n.a.", "#N/A", "#NV", "\\N", "(null)", "<null>", "(blank)"}
# A title like these tells a column of values from one of numbered symbols.
VALUE_TITLE = re.compile(
    r"(?<![a-z])(counts?|freq(uency|uencies)?|weights?|prob(s|ability|abilities)?|percent(age)?s?"
    r"|pct|shares?|proportions?|observed|expected|occurrences)(?![a-z])|%|^[npw]$",
    re.IGNORECASE,
)


class Symbol(str):
    """The name of a key whose value its text does not give. That of a missing one is None."""

    value: Hashable
    parts: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str, value: Hashable) -> "Symbol":
        (symbol := cls(text)).value = value
        return symbol


MISSING = Symbol.of("<NA>", None)


def is_missing(key: Any) -> bool:
    if isinstance(key, str):
        return isinstance(key, Symbol) and key.value is None
    # pandas' NA is neither equal to itself nor unequal.
    if key is None or type(key).__name__ == "NAType":
        return True
    return isinstance(differs := key != key, bool | np.bool_) and bool(differs)


def name_of(key: Any) -> str:
    if isinstance(key, str):
        return key if isinstance(key, Symbol) else str(key)
    if isinstance(key, tuple):
        parts = tuple(part.item() if isinstance(part, np.generic) else part for part in key)
        names = tuple(map(name_of, key))
        values = tuple(map(value_of, names))
        symbol = Symbol.of(str(parts), values if len(key) != 1 else values[0])
        symbol.parts = names
        return symbol
    if is_missing(key):
        return Symbol.of(str(key), None)
    if isinstance(key, bool | np.bool_):
        return Symbol.of(str(key), Decimal(int(key)))
    if isinstance(key, bytes):
        return Symbol.of(str(key), value_of(key.decode(errors="backslashreplace")))
    return str(key)


def spelling_of(symbol: str) -> str | None:
    """Symbols with one spelling are one symbol, even on one side."""
    return None if is_missing(symbol) else unicodedata.normalize("NFC", symbol)


def value_of(symbol: str) -> Hashable:
    """Make 1, 01, 1.0 and True equal, and a float32 equal to the decimal that it was made from."""
    if isinstance(symbol, Symbol):
        return symbol.value
    if _WHOLE.fullmatch(symbol):
        return Decimal(symbol)
    if _DECIMAL.fullmatch(symbol):
        wide = float(symbol)
        is_narrow = 1e-37 < abs(wide) < 2**23 and abs(float(np.float32(wide)) / wide - 1) < 1e-15
        value = Decimal(str(np.float32(wide)) if is_narrow else symbol)
        return value if value == value.to_integral_value() else Context(SAVED_DIGITS).plus(value)
    if symbol in ("True", "False"):
        return _TRUTHS[symbol.lower()]
    return day[1] if (day := _MIDNIGHT.fullmatch(symbol)) else spelling_of(symbol)


def first_of_equals(symbols: Iterable[str]) -> dict[str, str]:
    """Map each symbol to the first of its value. Codes such as 01 and 001 stay apart."""
    first: dict[Hashable, str] = {}
    keys = {s: s if re.match(r"0\d", s) else value_of(s) for s in dict.fromkeys(symbols)}
    return {symbol: first.setdefault(key, symbol) for symbol, key in keys.items()}


def values_of(symbols: Sequence[str], others: Sequence[str]) -> list[Hashable]:
    """Words such as `true` and `NA` stay words, unless the symbols around them say otherwise."""
    words = {s.casefold() for s in symbols if not is_missing(s) and s not in GAPS}
    truths = _TRUTHS if words <= _TRUTHS.keys() else {}
    spelled_out = any(map(is_missing, others)) and not any(map(is_missing, symbols))
    gaps = GAPS - {s for s in others if not is_missing(s)} if spelled_out else ()
    return [None if s in gaps else truths.get(s.casefold(), value_of(s)) for s in symbols]


def whole_number(symbol: str) -> int | None:
    """Read 7, or 7.0 as a spreadsheet may write it."""
    if _WHOLE.fullmatch(symbol):
        return int(symbol)
    return int(float(symbol)) if _DECIMAL.fullmatch(symbol) and float(symbol).is_integer() else None


def and_up(symbol: str) -> int | None:
    """Read the 10 of a pool's label: 10+, 10 or more, or >=10."""
    found = _AND_UP.fullmatch(symbol)
    return int(found[1] or found[2]) if found else None


def is_bin(symbol: str) -> bool:
    return _INTERVAL.fullmatch(symbol) is not None


def places_of(symbols: Sequence[str]) -> list[float] | None:
    """Say where symbols lie on the number line, if all do that are not missing."""

    def place(symbol: str) -> float:
        if found := _INTERVAL.fullmatch(symbol) or _AND_UP.fullmatch(symbol):
            return float(found[1] or found[2])
        if _PREFIXED.fullmatch(symbol):
            return int(symbol, 0)
        bare = symbol.replace(" ", "") if _BITS.fullmatch(symbol) else symbol
        return int(bare) if not _DECIMAL.fullmatch(bare) else float(bare)

    try:
        return [place(symbol) for symbol in symbols if not is_missing(symbol)] or None
    except ValueError:
        return None


class States(NamedTuple):
    """The numbers of a quantum computer's outcomes.

    Attributes:
        size: How many states there are, or 0 where hex keys do not say.
        sure: Whether they cannot be plain decimal numbers, as 10 and 11 can.
    """

    numbers: list[int]
    size: int
    sure: bool

    def fit(self, k: int) -> bool:
        """Say whether they could be states of a pmf on 0 to k − 1."""
        return k == self.size or (self.sure and k <= (self.size or k))


def states(symbols: Sequence[str]) -> States | None:
    """Read hex keys, or bit strings of one shape, whose registers spaces may part."""
    if all(map(_PREFIXED.fullmatch, symbols)):
        return States([int(symbol, 0) for symbol in symbols], 0, True)
    shapes = {symbol.replace("1", "0") if _BITS.fullmatch(symbol) else "" for symbol in symbols}
    if len(shapes) > 1 or (bits := shapes.pop().count("0")) < 2:
        return None
    sure = any(symbol[0] == "0" or " " in symbol for symbol in symbols)
    return States([int(symbol.replace(" ", ""), 2) for symbol in symbols], 2**bits, sure)
