"""What jaxbound's functions return.

With a batch of problems, every field has the batch's shape in front. With one problem, numbers
are NumPy scalars and statuses are strings. Every result has a `status` and `to_frame()`.
"""

from jaxbound._status import Status
from jaxbound.results._answers import (
    IntervalResult,
    RadiusResult,
    RegionResult,
    SampleSizeResult,
    SweepResult,
    TailResult,
    Verdict,
)
from jaxbound.results._proportions import ProportionsResult
from jaxbound.results._quantities import QuantityResult
from jaxbound.results._radii import ConfidenceResult, JointResult
from jaxbound.results._result import Result
from jaxbound.results._sequential import SequentialResult
from jaxbound.results._tables import ColumnResult, TablesResult
from jaxbound.results._tests import CompareResult, FitResult, PowerResult
from jaxbound.results._tuning import (
    CellsStage,
    CertifiedStage,
    CoverStage,
    PaperStage,
    SharpStage,
    Stage,
    TuneResult,
)

__all__ = [
    "CellsStage",
    "CertifiedStage",
    "ColumnResult",
    "CompareResult",
    "ConfidenceResult",
    "CoverStage",
    "FitResult",
    "IntervalResult",
    "JointResult",
    "PaperStage",
    "PowerResult",
    "ProportionsResult",
    "QuantityResult",
    "RadiusResult",
    "RegionResult",
    "Result",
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
