"""The checker of the kind "sharp": its box and lump here, and then the tail in the box."""

from flint import arb, fmpq

from jaxbound._certificates import check_atoms, check_series
from jaxbound._certificates.checking import Claim, Leaf, box_risk, require, shown
from jaxbound._certificates.sharp import SharpParameters


def check(claim: Claim, plan: SharpParameters) -> None:
    symbols = {y: Leaf(mean, int(plan.lo[y]), int(plan.hi[y])) for y, mean in claim.means.items()}
    kept = [symbol for y, symbol in symbols.items() if plan.lumped[y] == 0]
    lumped = [symbol for y, symbol in symbols.items() if plan.lumped[y] == 1]
    # Narrow boxes go first, while there is little to combine them with.
    kept.sort(key=lambda symbol: symbol.hi - symbol.lo)
    require(bool(lumped), "lump", "it holds no possible symbol")
    lump = Leaf(sum((symbol.mean for symbol in lumped), fmpq(0)), *plan.lump.tolist())
    risks = (box_risk(symbol, claim.n, f"at index {y}") for y, symbol in symbols.items())
    risk = sum(risks, box_risk(lump, claim.n, "for the lump"))
    require(risk < claim.delta, "risk", f"the box spends {shown(risk)}, not less than delta")

    if plan.length == 0:
        require(len(lumped) == 1, "lump", "an exact window has more than one symbol in it")
        if plan.step > 0:
            tail = check_atoms.lattice_tail(claim, kept, lump, plan.step)
        else:
            tail = check_atoms.listed_tail(claim, kept, lump)
    else:
        require(plan.stretch > 0 and plan.threshold >= 0, "plan", "stretch or threshold is too low")
        proved = plan.threshold + _squared_blur(lumped) * (1 + 1 / arb(plan.stretch))
        failure = f"the plan proves only xi = {shown(proved / claim.n)}"
        require(proved <= claim.n * claim.xi, "radius", failure)
        tail = check_series.tail(claim, [*kept, lump], len(lumped) - 1, 1 - risk, plan)
    failure = f"the plan bounds it only by {shown(tail + risk)}, which is above delta"
    require(tail + risk <= claim.delta, "tail", failure)


def _squared_blur(lumped: list[Leaf]) -> arb:
    """Return b², for splits that each take the rarest symbol from what is left."""
    holds = len(lumped) == 1 or all(symbol.lo >= 2 for symbol in lumped)
    require(holds, "lump", "a symbol in it has lo below 2")
    *others, (mean, least, _) = sorted(lumped, key=lambda symbol: symbol.mean)
    total = arb(0)
    for symbol in reversed(others):
        kept: fmpq = (least + symbol.lo) / (mean + symbol.mean)
        total += 1 / arb(kept * symbol.mean).min(arb(symbol.lo - 1))
        total += 1 / arb(kept * mean).min(arb(least - 1))
        mean, least = mean + symbol.mean, least + symbol.lo
    return total / 2
