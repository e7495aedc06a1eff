"""Exact tests of one sample and of two, and their power."""
