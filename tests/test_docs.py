"""The manual: its shell examples run, its links lead somewhere, and its figures have a source."""

import ast
import doctest
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from jaxbound.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
NUMBER = r"\d+(?:[,.]\d+)*"


def text_of(path):
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in text_of(page)], ids=lambda page: page.name
)
def test_shell_examples_print_what_is_shown(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = "".join(re.findall(r"```console\n(.*?)```", text_of(page), re.DOTALL))
    for step in re.split(r"^\$ ", blocks, flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        if not command.startswith("jaxbound "):
            shell = shutil.which("sh") or pytest.skip("the examples need a POSIX shell")
            subprocess.run([shell, "-c", command], check=True)
            continue
        status = main(shlex.split(command)[1:])
        printed = "".join(capsys.readouterr())
        # Windows prints a path with its own separator.
        printed, shown = (text.replace(os.sep, "/") for text in (printed, shown))
        assert status == (2 if "error:" in shown else int("ALARM" in shown)), printed
        assert doctest.OutputChecker().check_output(shown or "...", printed, doctest.ELLIPSIS), (
            printed
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / name if name else page
        assert target.is_file(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_each_headline_figure_is_in_the_report_beside_it():
    rows = re.findall(r"^\| (.*) \| \[\w+\]\((results/.*)\) \|$", text_of(PAGES[0]), re.MULTILINE)
    assert len(rows) >= 4
    for claim, source in rows:
        assert set(re.findall(NUMBER, claim)) <= set(re.findall(NUMBER, text_of(ROOT / source)))


def test_scripts_use_only_the_public_api():
    scripts = list((ROOT / "scripts").rglob("*.py"))
    assert len(scripts) > 20
    for script in scripts:
        for node in ast.walk(ast.parse(text_of(script))):
            if isinstance(node, ast.Import | ast.ImportFrom | ast.Attribute):
                used = ast.unparse(node)
                assert not re.match(r"(import |from )?(jaxbound|jb)\b.*[. ]_[a-z]", used), script
