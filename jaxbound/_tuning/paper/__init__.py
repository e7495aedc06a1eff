"""The inside of the stages `paper` and `paper_tuned`: Theorem V.1, and its descent."""
