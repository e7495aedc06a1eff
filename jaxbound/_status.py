"""How a stage ended. Compiled code cannot raise, so each row carries one of these."""

import enum

import numpy as np


class Status(enum.IntEnum):
    """Users see the names in lower case. Whatever the status, the radius is valid."""

    OK = 0
    DIVERGED = 1
    """The optimiser ended at NaN or well above its start. The best step before that is used."""
    UNPROVED = 2
    """The parameters fail a premise of the proof. A looser, proved radius stands in."""
    OUTSIDE_DOMAIN = 3
    """The formula does not apply, and the radius is infinite."""


STATUS_NAMES = np.array([status.name.lower() for status in Status], dtype=object)
