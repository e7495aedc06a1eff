"""Blahut and Arimoto's search for the best inputs of a known channel. Nothing here is trusted."""

from collections.abc import Callable

import numpy as np

from jaxbound._core.numerics import Floats
from jaxbound._intervals.sums.ball import Ball

_MOST_STEPS, _LEAST_TOLERANCE = 1000, 1e-12
# Keeps an input alive, so that a later step can raise it.
_LEAST_INPUT = 1e-30


def output_pmf(inputs: Floats, rows: Floats) -> Floats:
    return inputs[:, None, :] @ rows


def _log(pmf: Floats) -> Floats:
    return np.log(np.where(pmf > 0, pmf, 1.0))


def divergences(rows: Floats, log_q: Floats) -> Floats:
    """Return each row's D(row‖q)."""
    return np.sum(rows * (_log(rows) - log_q), axis=-1)


def variances(rows: Floats, log_q: Floats) -> Floats:
    """Return the variance of ln(row/q) under each row."""
    return np.sum(rows * (_log(rows) - log_q - divergences(rows, log_q)[..., None]) ** 2, axis=-1)


def information(inputs: Floats, rows: Floats) -> Floats:
    """Return I, leaving out any rows of zeros."""
    inputs = inputs * rows.any(axis=-1)
    inputs = inputs / inputs.sum(axis=1, keepdims=True)
    return np.sum(inputs * divergences(rows, _log(output_pmf(inputs, rows))), axis=1)


def best_inputs(
    rows: Floats,
    ball: Ball,
    cost_slopes: Callable[[Floats], Floats | float] = lambda inputs: 0.0,
    exactly: bool = False,
) -> Floats:
    """Maximise I less a convex cost, given the cost's gradient. Steps grow until they overshoot.

    Only rows with draws are used. Unless `exactly`, an error far below the ball's width is left.
    """
    allowed = ball.n > 0
    xi = 0.0 if exactly else ball.t / (ball.t + ball.n.sum(axis=1))
    negentropies = np.sum(rows * _log(rows), axis=-1)

    def gains(inputs: Floats) -> Floats:
        cross = rows @ _log(output_pmf(inputs, rows)).swapaxes(1, 2)
        slopes = negentropies - cross[..., 0] - cost_slopes(inputs)
        return np.where(allowed, slopes - np.sum(inputs * slopes, axis=1, keepdims=True), 0.0)

    inputs = allowed / allowed.sum(axis=1, keepdims=True)
    rough = np.abs(information(inputs, rows))
    tolerance = 1e-2 * xi + 1e-3 * np.sqrt(xi * rough) + _LEAST_TOLERANCE
    gain, step = gains(inputs), np.ones((len(rows), 1))
    for _ in range(_MOST_STEPS):
        gap = gain.max(axis=1, keepdims=True)
        is_open = gap > tolerance[:, None]
        if not is_open.any():
            break
        tried = (inputs * np.exp(np.maximum(step * (gain - gap), -30)) + _LEAST_INPUT) * allowed
        tried /= tried.sum(axis=1, keepdims=True)
        gain_there = gains(tried)
        better = is_open & (np.sum((tried - inputs) * gain_there, axis=1, keepdims=True) >= 0)
        inputs, gain = np.where(better, tried, inputs), np.where(better, gain_there, gain)
        step = np.where(better, 1.5 * step, step / 3)
    return inputs
