"""P-values by Fourier inversion, as one kernel for a batch whose rows each have their own law."""
