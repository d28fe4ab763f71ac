"""The examples in the README and the manual."""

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
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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


@each([page for page in PAGES if blocks(page, "python") and page.name not in NEEDS_A_MODEL])
def test_the_python_runs(page, tmp_path):
    # One process for a page, so that its examples share a Ray. Each has a namespace of its own.
    script = "".join(f"exec({block!r}, {{'__name__': '__main__'}})\n" for block in blocks(page, "python"))
    printed = run([sys.executable, "-c", script], tmp_path, input="")
    if page.name == "README.md":
        assert printed.splitlines()[-1].startswith("0.0 (") and printed.splitlines()[-1].count(",") == 2


def test_the_readme_s_commands_run(tmp_path):
    (tmp_path / "my-repo").mkdir()
    (tmp_path / "my-repo" / "train.py").write_text("print('trained')\n")
    commands = next(block for block in blocks(PAGES[0], "sh") if block.startswith("envdeploy tasks"))
    run(["bash", "-ec", commands], tmp_path, input="ls\nexit\n")
    assert (tmp_path / "my-task" / "task.toml").exists() and list(tmp_path.rglob("*.html"))


def test_the_walkthrough_ends_in_a_certified_task(tmp_path):
    page = ROOT / "docs" / "own-repository.md"
    printed = run(["bash", "-ec", "".join(blocks(page, "sh"))], tmp_path, input=blocks(page, "text")[0])
    assert printed.rstrip().endswith(": certified")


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
