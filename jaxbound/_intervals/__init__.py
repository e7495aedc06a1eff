"""Intervals for a function of an unknown pmf."""
