"""Moments as products of the leaves' spectra, at a cost that does not grow with N."""
