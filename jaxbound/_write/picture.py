"""Save a figure, in fonts that have its letters."""

import io
import warnings
from pathlib import Path
from typing import Any

from jaxbound._core.errors import InputError, log
from jaxbound._write.output import write_whole


def picture_format(path: str) -> str:
    ending = Path(path).suffix.lower().lstrip(".")
    if ending not in ("png", "pdf", "svg"):
        raise InputError(f"a picture needs a name ending in .png, .pdf or .svg, not {path!r}")
    return ending


def write_picture(path: str, figure: Any) -> None:
    picture = io.BytesIO()
    if undrawn := "".join(sorted(_add_fonts(figure))):
        log.warning("no installed font has %r, so the picture shows boxes there", undrawn[:10])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(picture, format=picture_format(path), dpi=130)
    write_whole(path, picture.getvalue())


def _add_fonts(figure: Any) -> set[str]:
    """Let each text fall back on installed fonts. Return the letters that none of them has."""
    from matplotlib import font_manager
    from matplotlib.text import Text

    def lacking(letters: set[str], file: str) -> set[str]:
        has = font_manager.get_font(file).get_charmap()
        return {letter for letter in letters if ord(letter) not in has}

    texts = figure.findobj(Text)
    letters = {letter for text in texts for letter in text.get_text() if letter.isprintable()}
    left = lacking(letters, font_manager.findfont(font_manager.FontProperties()))
    families: list[str] = []
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        # Matplotlib's last resort has a box for every letter.
        if not left or "Last Resort" in font.name:
            continue
        if (fewer := lacking(left, font.fname)) != left:
            left = fewer
            families.append(font.name)
    for text in texts:
        text.set_fontfamily([*text.get_fontfamily(), *families])
    return left
