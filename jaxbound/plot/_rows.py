"""A sweep's rows, made ready to draw: which axes vary, and how their values are written."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from jaxbound._core.choices import SWEEP_AXES
from jaxbound._core.errors import InputError
from jaxbound._core.laws.divergences import Divergence
from jaxbound._core.status import Status
from jaxbound._core.text import shortened

SYMBOLS = {"n": "N", "delta": "δ", "rho": "ϱ", "varpi": "ϖ", "num_cells": "cells"}
# What can be drawn: its symbol, and the power of N by which it multiplies ξ.
VALUES = {"xi": ("ξ", 0.0), "n_xi": ("N·ξ", 1.0), "root_n_xi": ("√N·ξ", 0.5)}
TEXT_AXES = ("pmf", "method", "statistic")
LONGEST_LABEL = 28


def with_radii(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows that have a radius. An infinite one counts, unless its formula said nothing."""
    if "statistic" not in rows:
        rows = rows.assign(statistic="kl")
    is_finite = np.isfinite(rows["xi"])
    if not is_finite.any():
        raise InputError("there is no row with a finite radius to draw")
    is_infinite = np.isinf(rows["xi"]) & (rows["status"] != Status.OUTSIDE_DOMAIN)
    return rows[is_finite | is_infinite]


def drawable(rows: pd.DataFrame, value: str, *axes: str) -> pd.DataFrame:
    """Keep the rows that have a radius, and name each by the method that was asked for."""
    if value not in VALUES:
        raise InputError(f"the value must be one of {', '.join(VALUES)}, not {value!r}")
    kept = with_radii(rows)
    for axis in axes:
        if axis not in SWEEP_AXES:
            raise InputError(f"there is no axis {axis!r}; the axes are {', '.join(SWEEP_AXES)}")
        if kept[axis].isna().all():
            raise InputError(f"this sweep holds {axis} at no value, so it is not an axis")
    heights = kept["xi"] * scale(kept, value)
    return kept[list(SWEEP_AXES)].assign(method=kept["asked"], value=heights)


def scale(rows: pd.DataFrame, value: str) -> pd.Series:
    return rows["n"] ** VALUES[value][1]


def levelled(rows: pd.DataFrame) -> list[str]:
    """Name the value that levels off as N grows, if these rows' statistics share one."""
    values = {"root_n_xi" if name == "tv" else "n_xi" for name in rows["statistic"].unique()}
    return list(values) if len(values) == 1 else []


def value_title(rows: pd.DataFrame, value: str) -> str:
    """Title an axis of radii, with the divergence that they bound."""
    symbol, (name, *others) = VALUES[value][0], rows["statistic"].unique()
    if others:
        return f"{symbol}, each in its own divergence"
    return f"{symbol} (nats)" if name == "kl" else f"{symbol}, for {Divergence.named(name).formula}"


def varying(drawn: pd.DataFrame, besides: tuple[str, ...]) -> list[str]:
    """Name the other axes that vary. k goes with the pmf, unless it stands for it."""
    others = [axis for axis in SWEEP_AXES if axis not in (*besides, "k")]
    if "k" in besides and drawn["k"].nunique() == drawn["pmf"].nunique():
        others = [axis for axis in others if axis != "pmf"]
    return [axis for axis in others if drawn[axis].nunique(dropna=False) > 1]


def describe(row: pd.Series, axes: Iterable[str], longest: int = LONGEST_LABEL) -> str:
    parts = []
    for axis in axes:
        value = written(row[axis], longest)
        parts.append(value if axis in TEXT_AXES else f"{SYMBOLS.get(axis, axis)} = {value}")
    return ", ".join(parts)


def written(value: Any, longest: int = LONGEST_LABEL, digits: int = 6) -> str:
    if isinstance(value, str):
        return shortened(value, longest)
    return "default" if pd.isna(value) else re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{digits}g}")


def names(axes: Iterable[str]) -> str:
    return " and ".join(SYMBOLS.get(axis, axis) for axis in axes)
