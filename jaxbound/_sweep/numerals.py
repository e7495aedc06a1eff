"""Write many floats at once, digit for digit as Python would, but with the GIL free.

Each function returns an array of bytes, which may be padded with NULs at either end. NaN is empty,
and zero is "0". The values that array arithmetic cannot settle go to Python.
"""

from collections.abc import Callable

import numpy as np

from jaxbound._numerics import Counts, Flags, Floats

_QUARTETS = np.array([b"%04d" % number for number in range(10_000)])
_LEAST_EXPONENT, _MOST_EXPONENT = -99, 14
_EXPONENTS = np.array([b"e%+03d" % e for e in range(_LEAST_EXPONENT, _MOST_EXPONENT + 1)])
# Each is correctly rounded, and those up to 1e22 are exact.
_POWERS = np.array([float(10**power) for power in range(15 - _LEAST_EXPONENT)])


def scientific(values: Floats) -> np.ndarray:
    """Write each value as "{:.14e}" does."""
    usual = (values > 10.0**_LEAST_EXPONENT) & (values < 10.0**_MOST_EXPONENT)
    safe = np.where(usual, values, 2.0)
    exponents = np.floor(np.log10(safe)).astype(np.int64).clip(_LEAST_EXPONENT, _MOST_EXPONENT)
    powers = _POWERS[14 - exponents]
    scaled = safe * powers
    whole = np.rint(scaled)
    # Rounding an exact product may take it to a half, but never past one. A power that is itself
    # rounded makes two roundings, which together move it by less than this.
    doubt = np.where(powers > 1e22, scaled * 2.3e-16, 0.0)
    # Next to a power of 10 the logarithm may give the wrong exponent.
    settled = usual & (0.5 - np.abs(scaled - whole) > doubt) & (whole > 1e14) & (whole < 1e15)

    digits = _digits(np.where(settled, whole, 0.0).astype(np.int64))
    digits[:, 0], digits[:, 1] = digits[:, 1], ord(".")
    endings = _EXPONENTS[exponents - _LEAST_EXPONENT].view(np.uint8).reshape(-1, 4)
    return _completed(np.hstack([digits, endings]), settled, values, "{:.14e}".format)


def exact(values: Floats) -> np.ndarray:
    """Write each value as `repr` does, but a whole number with no ".0"."""
    settled = (values >= 1) & (values < 1e16) & (values == np.floor(values))
    digits = _digits(np.where(settled, values, 0.0).astype(np.int64))
    digits *= np.logical_or.accumulate(digits != ord("0"), axis=1)
    return _completed(digits, settled, values, lambda value: repr(value).removesuffix(".0"))


def _digits(numbers: Counts) -> np.ndarray:
    """Return 16 characters for each number, with zeros in front."""
    quartets = np.stack([numbers // 10**power % 10_000 for power in (12, 8, 4, 0)], axis=1)
    return _QUARTETS.take(quartets).view(np.uint8)


def _completed(
    characters: np.ndarray, settled: Flags, values: Floats, write: Callable[[float], str]
) -> np.ndarray:
    left = values[~settled].tolist()
    others = np.array(["" if x != x else write(x) if x else "0" for x in left], "S")
    if not settled.any():
        return others
    # Columns that are all padding would only have to be dropped from every line.
    characters = np.ascontiguousarray(characters[:, characters.any(axis=0).argmax() :])
    width = characters.shape[1]
    written = characters.view(f"S{width}")[:, 0].astype(f"S{max(width, others.itemsize)}")
    written[~settled] = others
    return written
