"""The test of a table of any shape: whether its rows differ, which, and in what cells."""
