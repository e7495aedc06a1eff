"""The values that the options of tests and sweeps can take. `--help` reads them without NumPy."""

STATISTIC_NAMES = ("kl", "pearson", "probability", "tv", "ladder")
PRECISIONS = ("float32", "float64")
SWEEP_AXES = ("pmf", "k", "n", "delta", "method", "rho", "varpi", "num_cells")


def plain_statistic(name: str | None) -> str:
    """Name the statistic of the symbols themselves, which is what a result reports."""
    if name is None or name == "ladder":
        return "kl"
    return name
