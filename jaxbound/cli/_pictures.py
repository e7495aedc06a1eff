"""Save a figure in the format that its file's name asks for."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from jaxbound._errors import InputError
from jaxbound._files.output import write_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def picture_format(path: str) -> str:
    ending = Path(path).suffix.lower().lstrip(".")
    if ending not in ("png", "pdf", "svg"):
        raise InputError(f"a picture needs a name ending in .png, .pdf or .svg, not {path!r}")
    return ending


def write_picture(path: str, figure: "Figure") -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format=picture_format(path), dpi=130)
    write_whole(path, picture.getvalue())
