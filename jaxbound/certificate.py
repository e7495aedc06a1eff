"""The evidence for a radius, and its JSON form. docs/certificate.md gives the format."""

import collections
import contextlib
import dataclasses
import functools
import itertools
import json
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jaxbound._errors import InputError
from jaxbound._files.numbers import parse_number
from jaxbound._inputs import require_subnormals
from jaxbound._limits import MAX_CELLS, MAX_DRAWS, MAX_SYMBOLS

__all__ = ["FORMAT_VERSION", "Certificate", "CoverParameters"]

FORMAT_VERSION = 1
_FORMAT = "jaxbound-certificate"

# The largest certificate that `tune` writes has about 7 million values, in 160 MB.
MAX_BYTES, _MAX_VALUES, _MAX_DEPTH = 2**28, 2**23, 16
_MAX_CONTAINERS = 2**18
# Were all the weights near the subnormals, their float64 values could be far from their text.
_LEAST_TOP_WEIGHT = 1e-200
_NOT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[^][{}"]++', re.DOTALL)


class CoverParameters(NamedTuple):
    """The box (k,), the anchors and shares (k, cells), λ and β of the cover theorem."""

    lo: NDArray[np.int64]
    hi: NDArray[np.int64]
    anchors: NDArray[np.float64]
    shares: NDArray[np.float64]
    lam: float
    beta: float


@dataclasses.dataclass(frozen=True, eq=False)
class Certificate:
    """The claim P{D(ŵ‖w) > xi} ≤ delta for n draws from w/Σw, and what proves it.

    `cover` is None for the trivial kind, which rests on D ≤ ln(1/min w) or on δ = 1.
    """

    xi: float
    n: int
    delta: float
    w: NDArray[np.float64]
    cover: CoverParameters | None

    @property
    def kind(self) -> str:
        """Either "cover" or "trivial"."""
        return "trivial" if self.cover is None else "cover"

    def to_json(self) -> str:
        """Write strict JSON, in which every number reads back to the same float64."""
        require_subnormals()
        fields: dict[str, Any] = {"format": _FORMAT, "version": FORMAT_VERSION, "kind": self.kind}
        fields |= {"xi": self.xi, "n": self.n, "delta": self.delta, "w": self.w}
        if self.cover is not None:
            fields["cover"] = self.cover._asdict()
        return json.dumps(fields, allow_nan=False, default=_listed) + "\n"

    @staticmethod
    def from_json(text: str) -> "Certificate":
        """Read what `to_json` wrote. This checks the form, not the truth of the claim."""
        require_subnormals()
        try:
            _require_within_limits(text)
            number = functools.partial(parse_number, name="a number")
            hooks: Any = {"parse_float": number, "parse_constant": _refuse_constant}
            return _parse(json.loads(text, object_pairs_hook=_without_repeats, **hooks))
        except KeyError as error:
            raise InputError(f"cannot read the certificate: it has no {error}") from None
        except json.JSONDecodeError as error:
            raise InputError(
                f"cannot read the certificate, which is cut short or not JSON: {error}"
            ) from None
        except ValueError as error:
            raise InputError(f"cannot read the certificate: {error}") from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Certificate) and self.to_json() == other.to_json()


def _listed(value: Any) -> Any:
    if not (isinstance(value, np.ndarray | np.generic) and np.can_cast(value.dtype, np.float64)):
        raise TypeError(f"a certificate holds float64 and whole numbers, not {value!r:.40}")
    if value.size > _MAX_VALUES:
        raise ValueError(f"it is past the limit of {_MAX_VALUES} values")
    return value.tolist()


def _require_within_limits(text: str) -> None:
    """Refuse, before it is parsed, text that would take much memory or stack."""
    if len(text) > MAX_BYTES or sum(map(text.count, ',"')) >= _MAX_VALUES:
        raise ValueError(f"it is past the limits of {MAX_BYTES >> 20} MiB and {_MAX_VALUES} values")
    if sum(map(text.count, "[]{}")) > 2 * _MAX_CONTAINERS:
        raise ValueError(f"it is past the limit of {_MAX_CONTAINERS} lists and objects")
    steps = (1 if bracket in "[{" else -1 for bracket in _NOT_BRACKETS.sub("", text))
    if any(depth > _MAX_DEPTH for depth in itertools.accumulate(steps)):
        raise ValueError(f"it is nested past the limit of {_MAX_DEPTH} levels")


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a finite number, or JSON")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A person would read the first of two values, and the checker the second."""
    for key, count in collections.Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise ValueError(f"it has the key {key!r:.40} twice")
    return dict(pairs)


def _numbers(fields: dict[str, Any], name: str, ndim: int, dtype: type = np.float64) -> Any:
    whole = dtype is np.int64
    array = np.array(fields[name], object)
    types = set(map(type, array.flat))
    if array.ndim == ndim and array.size and types <= ({int} if whole else {int, float}):
        with contextlib.suppress(OverflowError):
            numbers: NDArray[Any] = array.astype(dtype)
            if np.all(np.isfinite(numbers)):
                return numbers if ndim else numbers.item()
    form = ("a number", "a list of numbers", "a list of equally long lists of numbers")[ndim]
    raise ValueError(f"{name} must be {form}, {'whole and of 64 bits' if whole else 'finite'}")


def _parse(fields: Any) -> Certificate:
    if not isinstance(fields, dict) or fields.get("format") != _FORMAT:
        raise ValueError(f"its format is not {_FORMAT!r}")
    if (version := _numbers(fields, "version", 0, np.int64)) != FORMAT_VERSION:
        raise ValueError(
            f"it has format version {version}, and this jaxbound reads {FORMAT_VERSION}"
        )
    if fields["kind"] not in ("cover", "trivial"):
        raise ValueError(f"its kind is {fields['kind']!r:.40}, not 'cover' or 'trivial'")
    w, n = _numbers(fields, "w", 1), _numbers(fields, "n", 0, np.int64)
    if w.size > MAX_SYMBOLS or n > MAX_DRAWS:
        raise ValueError(f"it is past the limits of {MAX_SYMBOLS} symbols and N = {MAX_DRAWS:.0e}")
    if 0 < w.max() < _LEAST_TOP_WEIGHT:
        raise ValueError(f"its largest weight is below the limit of {_LEAST_TOP_WEIGHT}")
    return Certificate(
        xi=_numbers(fields, "xi", 0),
        n=n,
        delta=_numbers(fields, "delta", 0),
        w=w,
        cover=_parse_cover(fields["cover"], w.size) if fields["kind"] == "cover" else None,
    )


def _parse_cover(fields: Any, k: int) -> CoverParameters:
    if not isinstance(fields, dict):
        raise ValueError("cover must be an object")
    cover = CoverParameters(
        lo=_numbers(fields, "lo", 1, np.int64),
        hi=_numbers(fields, "hi", 1, np.int64),
        anchors=_numbers(fields, "anchors", 2),
        shares=_numbers(fields, "shares", 2),
        lam=_numbers(fields, "lam", 0),
        beta=_numbers(fields, "beta", 0),
    )
    lengths = {len(cover.lo), len(cover.hi), len(cover.anchors)}
    if lengths != {k} or cover.anchors.shape != cover.shares.shape:
        raise ValueError(f"the cover's lists do not fit a pmf of {k} symbols")
    if cover.anchors.shape[1] > MAX_CELLS:
        raise ValueError(f"it is past the limit of {MAX_CELLS} cells for each symbol")
    return cover
