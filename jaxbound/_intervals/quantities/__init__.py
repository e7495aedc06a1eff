"""Both ends of an interval for entropy and its kin, over a batch.

docs/proofs/intervals.md has proofs.
"""
