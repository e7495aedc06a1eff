"""What users ask, a file for each, answered on the host from the bracket and the bounds."""
