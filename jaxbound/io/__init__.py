"""Read a pmf or observations as the command line does, or a stored sweep."""

import os
from typing import TYPE_CHECKING

from jaxbound._files.pmf import load_pmf, load_samples

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["load_pmf", "load_samples", "load_sweep"]


def load_sweep(folder: str | os.PathLike[str]) -> "pd.DataFrame":
    """Return a stored sweep as `jaxbound.sweep` did. Of an unfinished one, return what there is."""
    # Every command reads a pmf, and few should wait for pandas.
    from jaxbound._sweep.store import Folder

    return Folder(folder).as_frame()
