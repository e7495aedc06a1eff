"""The largest value of a sum over a KL ball: its dual, a search, and a prover."""
