"""`jaxbound.verify`: read a certificate, and report what the checker makes of it."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from jaxbound._certificates.results import Verdict
from jaxbound._core.errors import InputError
from jaxbound._execution.rows import Progress
from jaxbound._read.source import bytes_of, named, text_of
from jaxbound.certificate import MAX_BYTES, Certificate


def verify(
    certificate: Certificate | Mapping[str, Any] | str | os.PathLike[str],
    *,
    progress: Progress | None = None,
) -> Verdict:
    """Prove a certificate's claim, P{D(ŵ‖w) > xi} ≤ delta, from the certificate alone.

    The proof is in Arb's ball arithmetic, and trusts neither the tuner nor any rounding.

    Args:
        certificate: A `Certificate`, its JSON as text or as a dict, or the path of its file.
        progress: Called with the work done and its total. A cover may start again, more finely.

    Returns:
        A `Verdict`, which is true if the claim is proved, and otherwise has the `reason`.

    Raises:
        ValueError: If it is malformed, of a newer version, or past the limits.

    Example:
        >>> import jaxbound as jb
        >>> import dataclasses
        >>> claim = jb.Certificate(xi=0.7, n=5, delta=0.01, w=[1, 1], cover=None)
        >>> bool(jb.verify(claim)), jb.verify(dataclasses.replace(claim, xi=0.6)).reason
        (True, 'trivial: xi is below ln(1/min w) = 0.693147187')
    """
    read = _read(certificate)
    # Some GPU machines lack python-flint, and nothing else needs it.
    from jaxbound._certificates.checking import NotProvedError, check

    claim = read.xi, int((read.w > 0).sum()), read.n, read.delta
    evidence, report = vars(read).get(read.kind), progress or (lambda done, total: None)
    try:
        check(read.kind, evidence, read.xi, read.n, read.delta, read.w.tolist(), report)
    except NotProvedError as failure:
        return Verdict(False, str(failure), *claim)
    return Verdict(True, "", *claim)


def _read(given: Any) -> Certificate:
    """Whatever is given passes through the reader, so that its form is checked in one place."""
    if isinstance(given, Certificate | Mapping):
        try:
            given = given.to_json() if isinstance(given, Certificate) else json.dumps(dict(given))
        except (AttributeError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"cannot read the certificate: {error}") from None
    if isinstance(given, str) and re.match(r"\ufeff?\s*[\[{]", given) and not os.path.exists(given):
        return Certificate.from_json(given.removeprefix("\ufeff"))
    if isinstance(given, str | os.PathLike):
        with named(given):
            return Certificate.from_json(text_of(bytes_of(given, MAX_BYTES))[0])
    raise InputError(f"verify takes a Certificate, its JSON or a path, not {type(given).__name__}")
