"""jaxbound's exceptions and its logger, and how messages spell the options that are a remedy."""

import logging

log = logging.getLogger("jaxbound")

# The exit status of a command that has no verdict, or of a sweep with bad rows.
NO_VERDICT = 5

DECIMAL_OPTION, POOL_OPTION, SYMBOLS_OPTION = "--decimal", "--pool", "--symbol-column"
LAYOUT_OPTIONS = "the flags about tables, such as --column (column= in Python),"
MISSING_REMEDY = "pass --missing keep to count it as a symbol, or --missing drop"
EXACT_OPTION = "--exact-reference (exact_reference=True in Python)"
NORMALIZE_OPTION = "--normalize (normalize=True in Python)"


class InputError(ValueError):
    """Bad input, as opposed to a ValueError from a fault in the program."""


class ColumnError(InputError):
    """A column was asked for that the source does not have, or one must be asked for."""


class OutputError(InputError, OSError):
    """A file could not be written. What was there before is as it was."""


class LostProcessError(RuntimeError):
    """Another process of the cluster has died, or cannot be reached."""
