"""Fourier inversion. `planner.py` chooses a plan, and `prover.py` trusts none of it."""
