"""The evidence for a radius, and its JSON form. docs/reference/certificate.md gives the format."""

import dataclasses
import json
from typing import Any

import numpy as np

from jaxbound._certificates import FORMAT, PARSERS, strict_json
from jaxbound._certificates.cover import CoverParameters
from jaxbound._certificates.sharp import SharpParameters
from jaxbound._certificates.strict_json import MAX_BYTES, numbers
from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_DRAWS, MAX_SYMBOLS
from jaxbound._core.numerics import Floats
from jaxbound._core.text import listed
from jaxbound._data import require_subnormals

__all__ = ["FORMAT_VERSION", "MAX_BYTES", "Certificate", "CoverParameters", "SharpParameters"]

FORMAT_VERSION = FORMAT.version
# Were all the weights near the subnormals, their float64 values could be far from their text.
_LEAST_TOP_WEIGHT = 1e-200


@dataclasses.dataclass(frozen=True, eq=False)
class Certificate:
    """The claim P{D(ŵ‖w) > xi} ≤ delta for n draws from w/Σw, and what proves it.

    Attributes:
        xi: The radius claimed, in nats.
        n: The number of draws.
        delta: The risk.
        w: The weights, exactly as they were given.
        cover: The evidence of the kind "cover", or None.
        sharp: That of the kind "sharp", or None. With neither, the kind is "trivial", which rests
            on D ≤ ln(1/min w) or on δ = 1.
    """

    xi: float
    n: int
    delta: float
    w: Floats
    cover: CoverParameters | None
    sharp: SharpParameters | None = None

    @property
    def kind(self) -> str:
        """One of "cover", "sharp" and "trivial"."""
        return next((kind for kind in PARSERS if getattr(self, kind) is not None), "trivial")

    def to_json(self) -> str:
        """Write strict JSON, in which every number reads back to the same float64.

        Returns:
            One line of text. docs/reference/certificate.md gives the format.

        Example:
            >>> import jaxbound as jb
            >>> claim = jb.Certificate(xi=0.7, n=5, delta=0.01, w=[1, 1], cover=None)
            >>> claim.to_json()[:34]
            '{"format": "jaxbound-certificate",'
        """
        require_subnormals()
        fields = FORMAT.header() | {"kind": self.kind}
        fields |= {"xi": self.xi, "n": self.n, "delta": self.delta, "w": self.w}
        if self.kind in PARSERS:
            fields[self.kind] = getattr(self, self.kind)._asdict()
        return strict_json.dumps(fields)

    @staticmethod
    def from_json(text: str) -> "Certificate":
        """Read what `to_json` wrote. This checks the form, not the truth of the claim.

        Args:
            text: The JSON, from this release or an earlier one.

        Returns:
            The certificate. `jaxbound.verify` checks its claim.

        Raises:
            ValueError: If it is malformed, of a newer version, or past the limits.

        Example:
            >>> import jaxbound as jb
            >>> claim = jb.Certificate(xi=0.7, n=5, delta=0.01, w=[1, 1], cover=None)
            >>> jb.Certificate.from_json(claim.to_json()).xi
            0.7
        """
        require_subnormals()
        try:
            return _parse(FORMAT.checked(strict_json.loads(text)))
        except KeyError as error:
            raise InputError(f"cannot read the certificate: it has no {error}") from None
        except json.JSONDecodeError as error:
            cause = f"which is cut short or not JSON: {error}"
            raise InputError(f"cannot read the certificate, {cause}") from None
        except ValueError as error:
            raise InputError(f"cannot read the certificate: {error}") from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Certificate) and self.to_json() == other.to_json()


def _parse(fields: dict[str, Any]) -> Certificate:
    kind = fields["kind"]
    if kind not in (*PARSERS, "trivial"):
        raise ValueError(f"its kind is {kind!r:.40}, not {listed(list(PARSERS))} or 'trivial'")
    w, n = numbers(fields, "w", 1), numbers(fields, "n", 0, np.int64)
    if w.size > MAX_SYMBOLS or n > MAX_DRAWS:
        raise ValueError(f"it is past the limits of {MAX_SYMBOLS} symbols and N = {MAX_DRAWS:.0e}")
    if 0 < w.max() < _LEAST_TOP_WEIGHT:
        raise ValueError(f"its largest weight is below the limit of {_LEAST_TOP_WEIGHT}")
    xi, delta = numbers(fields, "xi", 0), numbers(fields, "delta", 0)
    evidence = dict.fromkeys(PARSERS)
    if kind in PARSERS:
        evidence[kind] = PARSERS[kind](fields[kind], w.size)
    return Certificate(xi, n, delta, w, **evidence)
