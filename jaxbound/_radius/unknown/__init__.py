"""Radii that need no knowledge of the pmf."""
