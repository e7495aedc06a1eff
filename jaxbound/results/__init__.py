"""What jaxbound's functions return.

With a batch of problems, every field has the batch's shape in front. With one problem, numbers
are NumPy scalars and statuses are strings. Every result has a `status`, `to_frame()`,
`to_dict()` and `summary()`.
"""

from jaxbound._certificates.results import Verdict
from jaxbound._core.result import Result
from jaxbound._core.status import Status
from jaxbound._intervals.differences.results import DifferenceResult
from jaxbound._intervals.results import IntervalResult, ProportionsResult, QuantityResult
from jaxbound._radius.results import RadiusResult, RegionResult, SampleSizeResult, TailResult
from jaxbound._radius.tuning.results import (
    CellsStage,
    CertifiedStage,
    CoverStage,
    PaperStage,
    SharpStage,
    Stage,
    TuneResult,
)
from jaxbound._radius.unknown.results import ConfidenceResult, JointResult
from jaxbound._sequential.results import MonitorResult, SequentialResult
from jaxbound._sweep.results import SweepResult
from jaxbound._testing.independence.pairs import RowPair
from jaxbound._testing.independence.results import IndependenceResult
from jaxbound._testing.results import CompareResult, FitResult, PowerResult
from jaxbound._testing.tables.groups_result import GroupsResult
from jaxbound._testing.tables.paired_result import PairedResult
from jaxbound._testing.tables.results import ColumnResult, InFamily, TablesResult

__all__ = [
    "CellsStage",
    "CertifiedStage",
    "ColumnResult",
    "CompareResult",
    "ConfidenceResult",
    "CoverStage",
    "DifferenceResult",
    "FitResult",
    "GroupsResult",
    "InFamily",
    "IndependenceResult",
    "IntervalResult",
    "JointResult",
    "MonitorResult",
    "PairedResult",
    "PaperStage",
    "PowerResult",
    "ProportionsResult",
    "QuantityResult",
    "RadiusResult",
    "RegionResult",
    "Result",
    "RowPair",
    "SampleSizeResult",
    "SequentialResult",
    "SharpStage",
    "Stage",
    "Status",
    "SweepResult",
    "TablesResult",
    "TailResult",
    "TuneResult",
    "Verdict",
]
