"""The largest value of a sum over a KL ball: an untrusted search of its dual, and a prover."""
