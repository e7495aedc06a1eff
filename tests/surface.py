"""Describe all that a program can rely on, as one fact a line.

`python tests/surface.py` prints the facts of the installed jaxbound. Those of each release are kept
in tests/stored/, and every later release must still have them all.
"""

import argparse
import contextlib
import dataclasses
import inspect
import io
import json
import re
import tempfile
from pathlib import Path
from unittest import mock

import jaxbound as jb
from jaxbound import cli
from jaxbound._errors import LostProcessError

CONSTANTS = ("certificate.FORMAT_VERSION", "certificate.MAX_BYTES", "paper.G0", "plot.PALETTE")
MODULES = ("cells", "certificate", "cli", "cover", "io", "paper", "plot", "published", "results")
# In this order, since some read what others write.
COMMANDS = [
    "radius 5,3,2 -n 20 --delta 0.1",
    "radius --symbols 3 -n 20 --delta 0.1",
    "radius 5,-3 -n 20 --delta 0.1",
    "tail 5,3,2 -n 20 --xi 0.1",
    "test 5,3,2 --against 5,3,2",
    "test 50,3,2 --against 1,1,1",
    "sample-size 1,1 --xi 0.5 --delta 0.1",
    "tune 5,3,2 --certificate proof.json",
    "tune 5,3,2 --cover-only --no-bracket",
    "sweep --pmf 5,3,2 -n 10,20 --delta 0.1 --method sanov --out folder",
    "plot folder --out picture.png",
]
VERIFY_COMMANDS = ["verify proof.json", "verify false.json", "verify missing.json"]


def python_facts():
    modules = [jb, *(__import__(f"jaxbound.{name}", fromlist=["*"]) for name in MODULES)]
    for module in modules:
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            yield f"{path} exists"
            if inspect.isclass(value):
                yield from _class_facts(path, value)
            elif callable(value):
                yield from _signature_facts(path, value)
    for path in CONSTANTS:
        module, name = path.split(".")
        yield f"jaxbound.{path} is a {type(getattr(vars(jb)[module], name)).__name__}"


def _class_facts(path, kind):
    yield from _signature_facts(path, kind)
    for base in kind.__mro__[1:]:
        if base is tuple or base.__name__ in jb.results.__all__:
            yield f"{path} is a {base.__name__}"
    is_dataclass = dataclasses.is_dataclass(kind)
    fields = [field.name for field in dataclasses.fields(kind)] if is_dataclass else []
    for place, name in enumerate(getattr(kind, "_fields", fields)):
        yield f"{path}.{name} is field {place}"
    for name, member in inspect.getmembers(kind):
        if not name.startswith("_") and not hasattr(tuple, name):
            yield f"{path}.{name} exists"
            if inspect.isfunction(member):
                yield from _signature_facts(f"{path}.{name}", member)


def _signature_facts(path, function):
    parameters = inspect.signature(function).parameters.values()
    yield f"{path} requires {[each.name for each in parameters if each.default is each.empty]}"
    for place, each in enumerate(parameters):
        yield f"{path} takes {each.name}"
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{path} takes {each.name} in place {place}"
        if each.default is not each.empty:
            yield f"{path} takes {each.name} = {each.default!r}"


def flag_facts():
    with mock.patch.object(argparse.ArgumentParser, "parse_args", autospec=True) as parse_args:
        parse_args.side_effect = KeyboardInterrupt
        cli.main([])
    top = parse_args.call_args.args[0]
    (commands,) = (action.choices for action in top._actions if action.dest == "command")
    for command, parser in {"": top, **commands}.items():
        prefix = f"jaxbound {command}".strip()
        yield f"{prefix} requires {[action.dest for action in parser._actions if action.required]}"
        for action in parser._actions:
            for flag in action.option_strings or [action.dest]:
                kind = type(action).__name__.strip("_")
                yield f"{prefix} {flag}: {kind}, nargs {action.nargs}, default {action.default!r}"
                yield from (f"{prefix} {flag} accepts {each}" for each in action.choices or ())


def method_facts():
    calls = {
        "radius": lambda method: jb.radius([1, 1], 5, 0.1, method=method),
        "uniform_radius": lambda method: jb.uniform_radius(2, 5, 0.1, method=method),
        "tail": lambda method: jb.tail([1, 1], 5, 0.1, method=method),
        "sweep": lambda method: jb.sweep([1, 1], 5, 0.1, method),
        "mean_interval": lambda method: jb.mean_interval([1, 1], [0, 1], 0.1, method=method),
        "tune": lambda method: jb.tune([1, 1], 5, 0.1, stages=method),
    }
    for name, call in calls.items():
        try:
            call("?")
        except ValueError as error:
            listed = re.search(r"(?:one of|stages are) (.*?)(, not|$)", str(error))[1]
            yield from (f"jaxbound.{name} has the method {each}" for each in listed.split(", "))


def command_facts(verify=True):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for line in COMMANDS:
            yield from _outcome_facts(line)
        proof = json.loads(jb.tune([5, 3, 2], 1000, 0.01, stages="cover").certificate.to_json())
        Path("false.json").write_text(json.dumps(proof | {"xi": 1e-9}))
        for line in VERIFY_COMMANDS if verify else ():
            yield from _outcome_facts(line)
        yield from _key_facts("a certificate has ", proof)
        yield from _key_facts(
            "a manifest has ", json.loads(Path("folder/manifest.json").read_text())
        )
        header = Path("folder/results.csv").read_text().partition("\n")[0].split(",")
        for name, columns in (("results.csv", header), ("load_sweep", jb.io.load_sweep("folder"))):
            yield from (f"{name} has {column} in place {at}" for at, column in enumerate(columns))
    for error in (ZeroDivisionError, LostProcessError, KeyboardInterrupt, BrokenPipeError):
        with mock.patch.object(jb, "tail", side_effect=error), mock.patch("os.dup2"):
            yield f"jaxbound exits with {_run(COMMANDS[3])[0]} after {error.__name__}"


def _run(line):
    out = io.StringIO()
    out.fileno = lambda: 1
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(io.StringIO()):
        return cli.main([*line.split(), "--json"]), out.getvalue()


def _outcome_facts(line):
    status, out = _run(line)
    yield f"jaxbound {line} exits with {status}"
    yield from _key_facts(f"jaxbound {line} prints ", json.loads(out or "{}"))


def _key_facts(prefix, fields):
    for key, value in fields.items():
        yield f"{prefix}{key}: {type(value).__name__}"
        if isinstance(value, dict):
            yield from _key_facts(f"{prefix}{key}.", value)


def facts(verify=True):
    return [*python_facts(), *flag_facts(), *method_facts(), *command_facts(verify)]


if __name__ == "__main__":
    print("\n".join(facts()))
