"""How every command prints: strict JSON, or text that any terminal can show."""

import argparse
import json
import sys
from collections.abc import Sequence
from typing import Any

from jaxbound._core.result import Result
from jaxbound._core.text import Report, rendered, shortened


def print_result(
    args: argparse.Namespace, result: Result, title: str = "", notes: Sequence[str] = ()
) -> None:
    if args.json:
        print_json(result.to_dict())
    else:
        top = getattr(args, "top", None)
        print(result.summary(top, title=title, notes=notes, ascii_only=_needs_ascii()), flush=True)


def print_json(fields: dict[str, Any]) -> None:
    print(json.dumps(fields, allow_nan=False), flush=True)


def print_lines(report: Report) -> None:
    print(rendered(report, _needs_ascii()), flush=True)


def against(one: str, other: str) -> str:
    """Return the title of a report on two sources."""
    return f"{shortened(one.strip(), 19)} against {shortened(other.strip(), 19)}"


def _needs_ascii() -> bool:
    """Say whether standard output is not UTF-8, as in a Windows pipe."""
    beneath_any_bar = getattr(sys.stdout, "rich_proxied_file", sys.stdout)
    return (beneath_any_bar.encoding or "").lower() != "utf-8"
