"""What every result can do."""

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """Every result has a `status`, and fields that lead with the batch's axes."""

    def to_frame(self) -> "pd.DataFrame":
        """Tabulate the fields that have one value for each problem.

        Returns:
            A row for each problem. A batch with several axes has an index with as many levels.

        Example:
            >>> import jaxbound as jb
            >>> jb.radius([1, 1], [10, 20], 0.05).to_frame().round(4)
                   xi   lower       method status
            0  0.1927  0.1927  enumeration     ok
            1  0.0823  0.0823  enumeration     ok
        """
        # Few calls should wait for pandas.
        import pandas as pd

        columns = self._columns()
        shape = np.shape(columns["status"])
        index = pd.MultiIndex.from_product(map(range, shape)) if len(shape) > 1 else None
        kept = {name: np.ravel(each) for name, each in columns.items() if np.shape(each) == shape}
        return pd.DataFrame(kept, index)

    def _columns(self) -> dict[str, Any]:
        names = [field.name for field in dataclasses.fields(self)]
        names = [name for name in names if name != "symbols" and not name.startswith("_")]
        return {name: getattr(self, name) for name in (*names, "status")}
