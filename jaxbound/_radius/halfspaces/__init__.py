"""The halfspace bound, and the bound on a polytope that follows from it."""
