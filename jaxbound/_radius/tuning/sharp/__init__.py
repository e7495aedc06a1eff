"""The inside of the stage `sharp`. `planner.py` chooses a plan, and no prover trusts it."""
