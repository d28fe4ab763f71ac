"""The examples in the README and the manual.

A guide's `sh` blocks run in order, unless `<!-- not run -->` precedes one. Its `input` blocks are typed to them, and
every line of its `output` blocks must be printed, by them or by its Python.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from envdeploy.cli import _build_app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
GUIDES = [page for page in PAGES if page.parent.name == "guides"]
NEEDS_A_MODEL = {"trl.md"}  # tests/adapters/test_trl_trainers.py trains one.


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text())


def run(command, folder, **options):
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def run_python(page, folder):
    # One process for a page, so that its examples share a Ray. Each has a namespace of its own.
    script = "".join(f"exec({block!r}, {{'__name__': '__main__'}})\n" for block in blocks(page, "python"))
    return run([sys.executable, "-c", script], folder, input="")


@each([page for page in PAGES if blocks(page, "python") and page not in GUIDES and page.name not in NEEDS_A_MODEL])
def test_the_python_runs(page, tmp_path):
    printed = run_python(page, tmp_path)
    if page.name == "README.md":
        assert printed.splitlines() == ["1.0 True", "0.0 True"]


@each(GUIDES)
def test_the_guide_prints_what_it_shows(page, tmp_path):
    commands = re.findall(r"(?ms)(?<!<!-- not run -->\n)^```sh\n(.*?)^```$", page.read_text())
    shown = "".join(blocks(page, "output")).splitlines()
    assert commands and shown
    printed = run(["bash", "-ec", "exec 2>&1\n" + "".join(commands)], tmp_path, input="".join(blocks(page, "input")))
    printed = " ".join((printed + run_python(page, tmp_path)).split())
    assert [line for line in shown if " ".join(line.split()) not in printed] == [], printed


def test_the_readme_lists_every_page():
    linked = {ROOT / path for path in re.findall(r"\]\((docs/[^)#]*\.md)\)", PAGES[0].read_text())}
    assert linked == set(PAGES[1:])


@each([page for page in PAGES if any("envdeploy " in block for block in blocks(page, "sh"))])
def test_the_command_lines_are_understood(page):
    group = typer.main.get_command(_build_app())
    lines = [line for block in blocks(page, "sh") for line in re.findall(r"(?m)(?:^|\w=\S+ )envdeploy (.*)", block)]
    for name, *words in (shlex.split(line, comments=True) for line in lines):
        assert group.commands[name].make_context(name, words).args == []


@each(PAGES)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], path
