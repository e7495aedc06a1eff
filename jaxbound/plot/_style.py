"""What the pictures share."""

from jaxbound._text import printable

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN = "#0072B2", "#E69F00", "#009E73"
PALETTE = (BLUE, ORANGE, GREEN, "#D55E00", "#CC79A7", "#56B4E9", "#000000")


def shortened(text: str, longest: int) -> str:
    """Make a user's text fit a label. Draw it with `parse_math=False`."""
    text = printable(text)
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]}…{text[-(longest - 1) // 2 :]}"
