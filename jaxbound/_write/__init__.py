"""Write output files without losing what was there."""
