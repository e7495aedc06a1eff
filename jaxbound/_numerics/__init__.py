"""φ, arithmetic on logarithms, precision, and the rounding margins."""
