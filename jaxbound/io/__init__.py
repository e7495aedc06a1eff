"""Read a pmf or observations as the command line does, or a stored sweep."""

import os
from typing import TYPE_CHECKING

from jaxbound._files.pmf import load_pmf, load_samples

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["load_pmf", "load_samples", "load_sweep"]


def load_sweep(folder: str | os.PathLike[str]) -> "pd.DataFrame":
    """Return a stored sweep as `jaxbound.sweep` did. Of an unfinished one, return what there is.

    Args:
        folder: The `out` of a sweep, from this release or an earlier one.

    Returns:
        A DataFrame, whose index is the rows' numbers.

    Raises:
        ValueError: If it holds no sweep, or a damaged one.

    Example:
        >>> import jaxbound as jb
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as out:
        ...     _ = jb.store_sweep("benford", out=out, n=[10, 100], delta=0.01, method="types")
        ...     jb.io.load_sweep(out).n.tolist()
        [10, 100]
    """
    # Every command reads a pmf, and few should wait for pandas.
    from jaxbound._sweep.store import Folder

    return Folder(folder).as_frame()
