"""What a picture needs of the result or the rows that it is given."""

from typing import Any

import numpy as np
import pandas as pd

from jaxbound._errors import InputError


def require_one_problem(answer: Any) -> None:
    """`answer` is a field with one number for each problem."""
    if np.ndim(answer):
        raise InputError("a plot shows one problem, but this result is a batch")


def finite_rows(rows: pd.DataFrame) -> pd.DataFrame:
    kept = rows[np.isfinite(rows["xi"])]
    if kept.empty:
        raise InputError("there is no row with a finite radius to draw")
    return kept
