"""The exact tests of tables, strata and pairs. docs/proofs/contingency.md has the proofs."""
