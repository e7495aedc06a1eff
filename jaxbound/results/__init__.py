"""What jaxbound's functions return.

With a batch of problems, every field has the batch's shape in front. With one problem,
scalars are NumPy floats and statuses are strings. Every bound is proved, whatever the status.
"""

from jaxbound.results._answers import (
    FitResult,
    IntervalResult,
    RadiusResult,
    RegionResult,
    TailResult,
    Verdict,
)
from jaxbound.results._tuning import CellsStage, CoverStage, PaperStage, Stage, TuneResult

__all__ = [
    "CellsStage",
    "CoverStage",
    "FitResult",
    "IntervalResult",
    "PaperStage",
    "RadiusResult",
    "RegionResult",
    "Stage",
    "TailResult",
    "TuneResult",
    "Verdict",
]
