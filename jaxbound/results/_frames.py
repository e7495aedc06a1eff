"""What every result can do."""

import dataclasses
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


class Result:
    """A dataclass with a `status`, whose fields all have the batch's shape in front."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def to_frame(self) -> "pd.DataFrame":
        """Tabulate the fields that have one value for each problem.

        Returns:
            A row for each problem. A batch with several axes has an index with as many levels.

        Example:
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
        names = [field.name for field in dataclasses.fields(self) if field.name != "symbols"]
        return {name: getattr(self, name) for name in (*names, "status")}
