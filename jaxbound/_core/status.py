"""How an answer ended: one vocabulary for every result."""

import enum


class Status(enum.StrEnum):
    """The values of every result's `status`. Whatever it is, a bound that was computed is proved.

    Results hold the plain strings, and a member equals its string.

    Attributes:
        OK: The method did all that was asked.
        DIVERGED: The optimiser ended at NaN or well above its start. Its best step is used.
        UNPROVED: The parameters fail a premise, so a looser bound stands in. Of a `Verdict`:
            its `xi` is only a claim, which the certificate does not prove.
        OUTSIDE_DOMAIN: The formula does not apply, and the bound says nothing.
        WIDE: The tolerance was out of reach with this effort.
        DECLINED: The route asked for does not apply, so a bound for every pmf stands in.
        UNDECIDED: δ lies inside the p-value's bracket, and p may well be below it. There is no
            verdict, though `alarm` is False.
        EMPTY: No pmf on the possible symbols lies in the region.
        UNCONVERGED: The nearest pmf of the region was not found, so the bound may be loose.
        BAD_INPUT: A sweep's row could not be read. It has no bound, and its note says why.
        NO_DRAWS: A row of a batch has no draws. Its p-value is 1, and its interval the widest.

    Example:
        >>> import jaxbound as jb
        >>> jb.radius([1, 1], 10, 0.05).status == jb.results.Status.OK
        True
    """

    OK = "ok"
    DIVERGED = "diverged"
    UNPROVED = "unproved"
    OUTSIDE_DOMAIN = "outside_domain"
    WIDE = "wide"
    DECLINED = "declined"
    UNDECIDED = "undecided"
    EMPTY = "empty"
    UNCONVERGED = "unconverged"
    BAD_INPUT = "bad_input"
    NO_DRAWS = "no_draws"


# Compiled code can neither raise nor hold text, so it returns a number.
CODES = {status: code for code, status in enumerate(Status)}
