"""The checker of the kind "trivial": no outcome has D above ln(1/min w), and no risk is above 1."""

from flint import arb

from jaxbound._certificates.checking import Claim, require, shown


def check(claim: Claim, evidence: None) -> None:
    largest = arb(claim.n / min(claim.means.values())).log()
    holds = claim.delta == 1 or largest <= claim.xi
    require(holds, "trivial", f"xi is below ln(1/min w) = {shown(largest)}")
