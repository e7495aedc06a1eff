"""Whatever a release offered is still there. Additions pass, and changes and removals do not."""

import importlib.util
import re
from pathlib import Path

import surface

STORED = Path(__file__).parent / "stored"
# What was required then, and may now be left out for another argument.
LOOSENED = {
    "jaxbound.mean_interval requires ['counts', 'values', 'delta']": (
        "jaxbound.mean_interval requires ['counts', 'values']"
    ),
    "jaxbound sample-size requires ['pmf', 'xi', 'delta']": (
        "jaxbound sample-size requires ['xi', 'delta']"
    ),
    "jaxbound sample-size pmf: StoreAction, nargs None, default None": (
        "jaxbound sample-size pmf: StoreAction, nargs ?, default None"
    ),
}
# The changelog has the first. The manual never builds a stage's result, so its order is free.
CHANGED = re.compile(
    r"jaxbound\.tune takes stages =|jaxbound\.results\.(Cells|Cover)Stage( |.* is field)"
)


def test_every_released_fact_still_holds():
    verify = importlib.util.find_spec("flint") is not None
    released = [
        fact
        for file in STORED.glob("surface-*.txt")
        for fact in file.read_text(encoding="utf-8").splitlines()
        if verify or not fact.startswith(tuple(f"jaxbound {c}" for c in surface.VERIFY_COMMANDS))
    ]
    assert len(released) > 1000
    current = set(surface.facts(verify))
    kept = [LOOSENED.get(fact, fact) for fact in released if not CHANGED.match(fact)]
    assert [fact for fact in kept if fact not in current] == []
