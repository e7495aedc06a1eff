"""Sums, ln(1 + x) and eˣ − 1 from arithmetic alone, in NumPy or JAX and in either precision.

A device's own functions can be off by hundreds of ulp, and its sums may run in any order. The
errors here are in units of u, half the type's epsilon. docs/proofs/questions.md counts them.
"""

import functools
import math
import operator
from typing import Any

import numpy as np

# An array of NumPy or of JAX.
Reals = Any

LOG_ROUNDINGS, EXP_ROUNDINGS = 24, 32
_SUMMED_AT_ONCE = 16
_EXP_HALVINGS, _EXP_DEGREE, _EXP_RANGE = 6, 9, (-40.0, 1.0)


def roundoff(like: Reals) -> float:
    return float(np.finfo(like.dtype).eps) / 2


def tiny(like: Reals) -> float:
    """Return the least normal number. Anything smaller may be flushed to 0."""
    return float(np.finfo(like.dtype).tiny)


def in_precision_of(like: Reals, table: Reals, xp: Any) -> Reals:
    """Convert on the host. Once JAX has narrowed an array, it can reuse that copy in float64."""
    return xp.asarray(np.asarray(table, like.dtype))


def bits(value: Reals) -> Reals:
    return value.view(f"int{8 * value.dtype.itemsize}")


def up(value: Reals) -> Reals:
    """Pass the rounding of the one operation that made this, unless it was flushed."""
    xp = value.__array_namespace__()
    return xp.nextafter(value, xp.full_like(value, np.inf))


def raised(value: Reals, roundings: int) -> Reals:
    """Pass so many roundings, those of this product among them."""
    xp, margin = value.__array_namespace__(), roundings * roundoff(value)
    return xp.where(value > 0, value * (1 + margin), value * (1 - margin))


def device_margin(like: Reals, steps: int) -> float:
    """Return 1 plus so many steps of float32, or just 1 in float64, which no TPU is given."""
    return 1 + steps * 2 * roundoff(like) if like.dtype == np.float32 else 1.0


def quotient(top: Reals, bottom: Reals) -> Reals:
    """Divide finite numbers to within 3u, even if the device's division errs by 1,000 ulp."""
    xp = bottom.__array_namespace__()
    rough = xp.divide(top, bottom)
    return rough + xp.divide(top - rough * bottom, bottom) if rough.dtype == np.float32 else rough


def binary_scale(size: Reals) -> tuple[Reals, Reals]:
    """Return a normal power of 2 that is above a quarter of `size`, and its exact inverse."""
    xp, kind = size.__array_namespace__(), np.finfo(size.dtype)
    bias = 1 - kind.minexp
    field = xp.clip(bits(size) >> kind.nmant, 1, 2 * bias - 1)
    scale, inverse = field << kind.nmant, (2 * bias - field) << kind.nmant
    return scale.view(size.dtype), inverse.view(size.dtype)


def folded_sum(terms: Reals) -> Reals:
    """Sum along the first axis, so that no term meets more than `sum_roundings`."""
    xp = terms.__array_namespace__()
    while (length := len(terms)) > _SUMMED_AT_ONCE:
        half = length // 2
        terms = xp.concat([terms[:half] + terms[half : 2 * half], terms[2 * half :]])
    # XLA fuses these additions, and is several times slower at a short reduction.
    return functools.reduce(operator.add, terms)


def sum_roundings(length: int) -> int:
    return min(length, _SUMMED_AT_ONCE) + ((length - 1) // _SUMMED_AT_ONCE).bit_length()


def log1p(x: Reals) -> Reals:
    """Return ln(1 + x) for a finite x > −1, within a relative `LOG_ROUNDINGS`."""
    xp, kind = x.__array_namespace__(), np.finfo(x.dtype)
    whole = bits(1 + x)
    power = (whole - int(bits(np.sqrt(kind.dtype.type(0.5))))) >> kind.nmant
    reduced = xp.where(power == 0, x, (whole - (power << kind.nmant)).view(x.dtype) - 1)
    # ln(1 + r) = 2·atanh v. Here |v| < 0.172, so each term of the series gains 5 bits.
    v = quotient(reduced, 2 + reduced)
    square, series = v * v, 0.0
    for term in range(kind.nmant // 5, 0, -1):
        series = (series + 2 / (2 * term + 1)) * square
    return power.astype(x.dtype) * math.log(2) + v * (2 + series)


def expm1_below(x: Reals) -> Reals:
    """Bound eˣ − 1 from below. Up to x = 1 the bound is within twice `EXP_ROUNDINGS` of it."""
    xp = x.__array_namespace__()
    part, grown = xp.clip(x, *_EXP_RANGE) * 2.0**-_EXP_HALVINGS, 0.0
    for degree in range(_EXP_DEGREE, 0, -1):
        grown = (grown + 1 / math.factorial(degree)) * part
    for _ in range(_EXP_HALVINGS):
        grown = grown * (2 + grown)
    return -raised(-grown, EXP_ROUNDINGS)
