"""The work that the kernels of radii and of p-values repeat at each frequency."""
