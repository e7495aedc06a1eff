"""Two bounds have slack that hides a slip from any oracle, so these hold them to the proofs."""

import math

import numpy as np
import pytest

from jaxbound._bracket import coupling
from jaxbound._bracket.fourier.convolution import Convolution
from jaxbound._bracket.fourier.moments import Sweep
from jaxbound._bracket.fourier.plan import FourierPlan, lumped_tree
from jaxbound._bracket.fourier.tilt import Tilt
from jaxbound._bracket.tree import subtree
from jaxbound._bracket.windows import leaves_of, place_windows, proved_windows
from jaxbound._core.laws.kl import KlStatistic


def test_the_shifts_are_those_of_the_proof():
    means, level = np.arange(300.0, 100, -10), 3.0
    found = coupling.couple(KlStatistic.of(means, means.sum()).model, means.size, level)
    splits = means.size - 1
    side, both = level + math.log(4 * splits), level + math.log(2)
    reach, bias, square, largest = math.sqrt(2 * side), 0, 0, 0
    for j in range(1, means.size):
        total = means[: j + 1].sum()
        sides = np.array([means[j], total - means[j]]) * (1 - reach / math.sqrt(total))
        near, far = (np.sum(1 / (sides - y * np.sqrt(sides) - 2)) for y in (0, reach))
        bias += near / 12 + 4 * near**2
        square += (near + 1.6 * (far - near) / reach) * (1 + math.sqrt(far) / 2) ** 2
        largest = max(largest, reach * math.sqrt(far) + far / 2)
    noise = largest * both / 3 + math.sqrt((largest * both / 3) ** 2 + 2 * both * square)
    noise += splits * (side + 2) * math.exp(-side)
    assert noise < found.below < noise * (1 + 1e-7)
    assert noise + bias < found.above < (noise + bias) * (1 + 1e-7)


@pytest.mark.parametrize(
    ("w", "node", "outside", "power"), [([1.0] * 4, 1, 0, 1), ([3.0, 3, 1, 1], 2, 1, 1)]
)
def test_a_witness_takes_its_mode_from_outside_and_adds_its_margin(w, node, outside, power):
    model, tree = lumped_tree(KlStatistic.of(np.array(w), 200).model, 0)
    windows = proved_windows(tree, model.law, place_windows(tree, model.law, 9.0))
    tilt, j = Tilt(leaves_of(model, windows), 0, 0.3, 0.0), np.arange(1, 20)
    plan = FourierPlan(0, 1.0, None, 0.3, 0.0, 0.6, 0.0, 9.0, 20)
    part, bound = Sweep(tree, windows, Convolution(tree, windows), tilt, 0, plan)._witness(node)
    entries = np.isin(tilt.leaves.kind, subtree(tree, node)[1])
    leaves = tilt.mass[entries], tilt.leaves.terms[entries] / 9.0, j
    norms = part.norms(*leaves, 0.0)
    assert bound(j) == pytest.approx(tilt.modes()[outside] * norms**power)
    assert np.all(part.norms(*leaves, 1e-3) > norms + 1e-3)
