"""What the studies share: float64, the style, and where a figure and its data are written."""

import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax
import pandas as pd
from matplotlib.figure import Figure

import jaxbound as jb

jax.config.update("jax_enable_x64", True)

RESULTS = Path(__file__).resolve().parents[2] / "results"
_OUT = Path(sys.argv[1]) if len(sys.argv) > 1 else RESULTS
_OUT.mkdir(parents=True, exist_ok=True)


@contextlib.contextmanager
def figure(name: str, width: float, height: float) -> Iterator[Figure]:
    """Give a figure of this size in inches to draw on, and then write it to NAME.png."""
    with jb.plot.style():
        drawn = Figure(figsize=(width, height))
        yield drawn
        drawn.savefig(_OUT / f"{name}.png", dpi=110)


def save(name: str, table: Any) -> None:
    """Write NAME.csv with every digit, so that no bound is rounded to its unsafe side."""
    pd.DataFrame(table).to_csv(_OUT / f"{name}.csv", index=False)


def simplex_grid(parts: int) -> np.ndarray:
    """Return every way to put so many parts in three heaps, none of them empty."""
    return np.diff(list(itertools.combinations(range(1, parts), 2)), prepend=0, append=parts)


def descend(loss: Callable[[Any], Any], params: Any, rate: float, steps: int) -> tuple[Any, Any]:
    """Run Adam with a cosine decay. Return the parameters and the loss at every step."""
    adam = optax.adam(optax.cosine_decay_schedule(rate, steps))

    def step(carry: Any, _: None) -> Any:
        params, state = carry
        value, slope = jax.value_and_grad(loss)(params)
        updates, state = adam.update(slope, state)
        return (optax.apply_updates(params, updates), state), (params, value)

    return jax.lax.scan(step, (params, adam.init(params)), length=steps)[1]
