"""Symbols that differ, but are so alike that they are likelier to be two spellings of one."""

import contextlib
import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from jaxbound._core.numerics import Floats

# Among more symbols than these, some two are alike by chance.
_MOST_COMPARED = 50
_LEAST_RATIO, _SHORTEST_PART = 0.75, 3
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE)
# A hyphen between two letters is only punctuation.
_SIGNS = re.compile(r"[+<>=]|(?<=\w)#|(?<![^\W_])-|-(?![^\W_])")


def outline(symbol: str) -> str:
    """Leave out case, accents, spaces and punctuation, and the notation of a number."""
    # A program may have taken its UTF-8 for Windows-1252.
    with contextlib.suppress(UnicodeError):
        symbol = b"".join(c.encode("cp1252" if c > "ÿ" else "latin-1") for c in symbol).decode()
    symbol = symbol.replace("−", "-").strip()
    if _NUMBER.fullmatch(symbol):
        is_whole = symbol.lstrip("+-").isdecimal()
        return re.sub(r"^\+?(-?)0*(?=\d)", r"\1", symbol) if is_whole else f"{float(symbol):.7g}"
    parted = unicodedata.normalize("NFKD", symbol).casefold()
    letters = "".join(c for c in parted if c.isalnum() or unicodedata.category(c) == "Mc")
    # 1.10 and 11.0 have the same digits.
    groups = re.findall("[0-9]+", parted)
    marks = "".join(_SIGNS.findall(symbol)) + (".".join(groups) if groups[1:] else "")
    return marks + letters if letters else symbol


def _resemble(one: str, other: str) -> bool:
    """One is a part of the other, or they are mostly the same. Numbers and signs must agree."""
    digits = [re.findall("[0-9]+", each) for each in (one, other)]
    if (all(digits) and digits[0] != digits[1]) or _SIGNS.findall(one) != _SIGNS.findall(other):
        return False
    # A wrong encoding leaves only the ASCII letters as they were.
    plain = (outline(each.encode("ascii", "ignore").decode()) for each in (one, other))
    for pair in (plain, map(outline, (one, other))):
        short, long = sorted(pair, key=len)
        is_part = short in long if len(short) >= _SHORTEST_PART else long.startswith(short)
        is_close = difflib.SequenceMatcher(None, short[:99], long[:99]).ratio() >= _LEAST_RATIO
        # A prefix may turn the sense round, as in `invalid`.
        if long != short and long.endswith(short):
            continue
        if short.isalnum() and not _NUMBER.fullmatch(long) and (is_part or is_close):
            return True
    return False


def twins(ours: Iterable[str], theirs: Iterable[str], unused: Sequence[str] = ()) -> dict[str, str]:
    """Pair each of our symbols with one of theirs that has its outline.

    Those of theirs that we never use are more suspect, and need only resemble it.
    """
    by_outline, ours = {outline(symbol): symbol for symbol in theirs}, [*ours]
    found = {symbol: twin for symbol in ours if (twin := by_outline.get(outline(symbol)))}
    if max(len(ours), len(unused)) <= _MOST_COMPARED:
        for symbol in ours:
            free = (each for each in unused if each not in found.values())
            if symbol not in found and (
                twin := next((s for s in free if _resemble(symbol, s)), "")
            ):
                found[symbol] = twin
    return found


def twins_across(
    symbols: Sequence[str], first: Iterable[float], second: Iterable[float]
) -> dict[str, str]:
    """Pair the symbols that only one of two samples has with those of the other that are alike."""
    has = [{s for s, count in zip(symbols, side, strict=True) if count} for side in (first, second)]
    ours, theirs = sorted(has[0] - has[1]), sorted(has[1] - has[0])
    found = twins(theirs, sorted(has[0]), ours)
    left = set(ours) - set(found.values())
    return found | twins(sorted(left), sorted(has[1] - {*found}))


def merged(symbols: Sequence[str], counts: Floats, found: dict[str, str]) -> Floats:
    """Move the counts of each symbol that has a twin to that twin."""
    place, counts = {symbol: i for i, symbol in enumerate(symbols)}, counts.copy()
    for symbol, twin in found.items():
        counts[..., place[twin]] += counts[..., place[symbol]]
        counts[..., place[symbol]] = 0
    return counts
