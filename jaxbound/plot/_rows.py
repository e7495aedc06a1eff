"""A sweep's rows, made ready to draw: which axes vary, and how their values are written."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from jaxbound._core.choices import SWEEP_AXES
from jaxbound._core.errors import InputError
from jaxbound._core.text import shortened
from jaxbound.plot import _style

SYMBOLS = {"n": "N", "delta": "δ", "rho": "ϱ", "varpi": "ϖ", "num_cells": "cells"}
VALUES = ("xi", "n_xi")
TEXT_AXES = ("pmf", "method")
LONGEST_LABEL = 28


def drawable(rows: pd.DataFrame, value: str, *axes: str) -> pd.DataFrame:
    """Keep the rows with a finite radius, and name each by the method that was asked for."""
    if value not in VALUES:
        raise InputError(f"the value must be xi or n_xi, not {value!r}")
    kept = _style.finite_rows(rows)
    for axis in axes:
        if axis not in SWEEP_AXES:
            raise InputError(f"there is no axis {axis!r}; the axes are {', '.join(SWEEP_AXES)}")
        if kept[axis].isna().all():
            raise InputError(f"this sweep holds {axis} at no value, so it is not an axis")
    scale = kept["n"] if value == "n_xi" else 1
    return kept[list(SWEEP_AXES)].assign(method=kept["asked"], value=kept["xi"] * scale)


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
