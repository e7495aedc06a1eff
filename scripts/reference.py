"""Write docs/reference/python.md from the signatures and docstrings of the public names."""

import importlib
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parent.parent / "docs/reference/python.md"
MODULES = (
    "",
    "results",
    "published",
    "io",
    "testing",
    "plot",
    "certificate",
    "cover",
    "cells",
    "paper",
    "cli",
)
SECTION = re.compile(r"^(Args|Attributes|Returns|Raises|Example):\n((?:    .*\n?)+)", re.MULTILINE)


def public_names() -> Iterator[tuple[str, Any]]:
    """Yield each module, and then what it exports. A class is followed by its own methods."""
    for name in MODULES:
        module = importlib.import_module(f"jaxbound.{name}".rstrip("."))
        yield module.__name__, module
        for each in module.__all__:
            value, path = getattr(module, each), f"{module.__name__}.{each}"
            if path != "jaxbound.Certificate" and callable(value):
                yield path, value
            if path != "jaxbound.Certificate" and inspect.isclass(value):
                members = (member for member in vars(value) if not member.startswith("_"))
                methods = [m for m in members if inspect.isfunction(getattr(value, m))]
                yield from ((f"{path}.{m}", getattr(value, m)) for m in methods)


def call(path: str, function: Any) -> str:
    """Write a signature without its types, which `help` shows and the arguments describe."""
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    text = f"{path}{inspect.Signature([each for each in bare if each.name != 'self'])}"
    return "```text\n" + textwrap.fill(text, 100, subsequent_indent="    ") + "\n```"


def as_markdown(section: re.Match[str]) -> str:
    title, body = section[1], textwrap.dedent(section[2]).strip()
    if title == "Example":
        return f"```pycon\n{body}\n```\n"
    if title in ("Returns", "Raises"):
        return f"**{title}** {' '.join(body.split())}\n"
    entries = (" ".join(entry.split()).split(": ", 1) for entry in re.split(r"\n(?! )", body))
    return f"**{title}**\n\n" + "".join(f"- `{name}`: {text}\n" for name, text in entries)


def properties(kind: type) -> Iterator[str]:
    for name, member in vars(kind).items():
        if not name.startswith("_") and "property" in type(member).__name__:
            yield f"- `{name}` (computed): {member.__doc__}"


def page() -> str:
    parts = ["# Python reference", "Written by `scripts/reference.py` from the docstrings."]
    parts[-1] += " [The guide](../guides/api.md) has what all functions share."
    for path, value in public_names():
        parts.append(f"{'##' if inspect.ismodule(value) else '###'} `{path}`")
        if inspect.isfunction(value):
            parts.append(call(path, value))
        parts.append(SECTION.sub(as_markdown, inspect.cleandoc(value.__doc__) + "\n").strip())
        if inspect.isclass(value) and (computed := "\n".join(properties(value))):
            parts.append(computed)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
