"""How far an empirical pmf can stray: radii, tails and sample sizes, by every method."""
