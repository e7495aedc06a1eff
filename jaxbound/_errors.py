"""The one exception of jaxbound's own."""


class InputError(ValueError):
    """Bad input, as opposed to a ValueError from a fault in the program."""


class OutputError(InputError, OSError):
    """A file could not be written. What was there before is as it was."""


class LostProcessError(RuntimeError):
    """Another process of the cluster has died, or cannot be reached."""
