"""Test every column that two tables of raw rows share."""
