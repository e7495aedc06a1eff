"""The cover: anchors, shares, λ, β and the box, all tuned to w. Traceable, in float64."""

from jaxbound._kernels.box import BoxParams
from jaxbound.cover._api import certify, harden, initial_params, objective
from jaxbound.cover._harden import Cover
from jaxbound.cover._objective import Params

__all__ = ["BoxParams", "Cover", "Params", "certify", "harden", "initial_params", "objective"]
