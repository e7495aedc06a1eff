"""The package as a newcomer meets it: its names, their help, and the reference made from that."""

import dataclasses
import inspect
import pkgutil
import subprocess
import sys
import typing

import pytest

import jaxbound as jb
from scripts import reference

PUBLIC = dict(reference.public_names())
# `console` only runs `main` and exits.
FUNCTIONS = [n for n, value in PUBLIC.items() if inspect.isfunction(value) and "console" not in n]


def test_public_names_load_lazily_and_no_submodule_hides_one():
    script = "import sys, jaxbound; jaxbound.Certificate; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
    functions = {name for name in jb.__all__ if callable(getattr(jb, name))}
    assert not functions & {module.name for module in pkgutil.iter_modules(jb.__path__)}


def test_help_needs_no_numpy():
    script = "import sys, jaxbound.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_has_each_argument_the_result_and_an_example(name):
    text = inspect.getdoc(PUBLIC[name])
    assert "\nReturns:\n" in text
    assert "\nExample:\n    >>> " in text
    for each in inspect.signature(PUBLIC[name]).parameters.values():
        if each.name != "self" and each.kind is not each.VAR_KEYWORD:
            assert f"\n    {each.name}: " in text
            assert each.annotation not in ("Any", typing.Any, each.empty)


@pytest.mark.parametrize("name", [n for n, value in PUBLIC.items() if inspect.isclass(value)])
def test_help_has_each_field(name):
    kind = PUBLIC[name]
    text = "".join(base.__doc__ or "" for base in kind.__mro__)
    fields = kind.__dataclass_fields__ if dataclasses.is_dataclass(kind) else None
    for field in fields or getattr(kind, "_fields", None) or getattr(kind, "__members__", ()):
        assert field.startswith("_") or f"    {field}: " in text


def test_the_reference_is_current():
    """Run `python3 scripts/bootstrap.py scripts.reference` if it is not."""
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page()
