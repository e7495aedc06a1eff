"""The cover: anchors, shares, λ, β and the box, all tuned to w. Traceable, in float64."""

from jaxbound._tuning.box import BoxParams
from jaxbound._tuning.cover.harden import Cover
from jaxbound._tuning.cover.objective import Params
from jaxbound.cover._api import certify, harden, initial_params, objective

__all__ = ["BoxParams", "Cover", "Params", "certify", "harden", "initial_params", "objective"]
