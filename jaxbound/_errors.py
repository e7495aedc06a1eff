"""jaxbound's exceptions and its logger, and how messages spell the options that are a remedy."""

import logging

log = logging.getLogger("jaxbound")

DECIMAL_OPTION, POOL_OPTION, SYMBOLS_OPTION = "--decimal", "--pool", "--symbol-column"
LAYOUT_OPTIONS = "--column, --symbol-column, --decimal and --header (column= and so on, in Python)"
NORMALIZE_OPTION = "--normalize (normalize=True in Python)"


class InputError(ValueError):
    """Bad input, as opposed to a ValueError from a fault in the program."""


class OutputError(InputError, OSError):
    """A file could not be written. What was there before is as it was."""


class LostProcessError(RuntimeError):
    """Another process of the cluster has died, or cannot be reached."""
