"""Write output files without losing what was there."""

import contextlib
import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jaxbound._errors import InputError, OutputError

DRAFTS = ".jaxbound-*.part"


def check_outputs(paths: list[str], source: str) -> None:
    """Refuse, before any work, outputs that cannot be written or would replace the input."""
    taken = {os.path.realpath(source): "the input"}
    for path in paths:
        real = os.path.realpath(path)
        if real in taken:
            raise InputError(f"cannot write {path!r}: it is also {taken[real]}")
        taken[real] = "another output"
        if os.path.exists(real) and not os.path.isfile(real):
            raise InputError(f"cannot write {path!r}: it is not a regular file")
        if not os.path.isdir(os.path.dirname(real)):
            raise InputError(f"cannot write {path!r}: its folder does not exist")


def write_whole(path: str | Path, data: bytes | Iterable[bytes]) -> None:
    """Replace the file in one step, so that a failure leaves the old one as it was."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(DRAFTS.replace("*", str(os.getpid())))
    try:
        with draft.open("wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            # Or a power cut could keep the new name, and lose what it names.
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OutputError(f"cannot write {str(path)!r}: {error.strerror or error}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def picture_format(path: str) -> str:
    ending = Path(path).suffix.lower().lstrip(".")
    if ending not in ("png", "pdf", "svg"):
        raise InputError(f"a picture needs a name ending in .png, .pdf or .svg, not {path!r}")
    return ending


def write_picture(path: str, figure: Any) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format=picture_format(path), dpi=130)
    write_whole(path, picture.getvalue())
