"""How rows are answered: one at a time on the host, or in batches on devices."""
