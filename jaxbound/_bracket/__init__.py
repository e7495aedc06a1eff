"""Bounds from both sides on the tail of a statistic S. docs/proofs/bracket.md has the proofs.

A route turns a `Model` into `Bounds`, as finely as a `Search` asks. The chooser runs the routes.
"""
