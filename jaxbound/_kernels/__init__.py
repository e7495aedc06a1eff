"""The JAX code that the stages share. Each function is pure, and is for one problem."""
