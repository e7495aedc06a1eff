"""The paper's construction with ϱ, ϖ and the cells tuned to w. Traceable, in float64."""

from jaxbound._tuning.cells.objective import Params
from jaxbound.cells._api import certify, harden, initial_params, objective

__all__ = ["Params", "certify", "harden", "initial_params", "objective"]
