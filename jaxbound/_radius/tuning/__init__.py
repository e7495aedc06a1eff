"""The JAX code of the tuned stages. Each function is pure, and is for one problem."""
