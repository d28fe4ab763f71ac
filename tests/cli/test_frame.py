import os
import subprocess
import sys

import pytest

from envdeploy.cli import COMMANDS
from envdeploy.cli.terminal import plain


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, command):
    ran = cli(command, "--help")
    assert ran.status == 0 and f"envdeploy {command}" in ran.out


def test_help_imports_nothing_heavy():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "envdeploy", "--help"], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported and not imported & {"ray", "pyarrow", "docker", "jinja2", "torch"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "emce", "--agent", "noop"], "Did you mean emcee?"),
        (["run", "emcee", "--agent", "orcle"], "Did you mean oracle?"),
        (["run", "emcee"], "--agent"),
        (["run", "--agent", "noop"], "--all"),
        (["run", "emcee", "--agent", "noop", "--episodes", "0"], "episodes is 0"),
        (["run", "emcee", "--agent", "noop", "--episodes", "many"], "--episodes"),
        (["run", "emcee", "--agent", "noop", "--backend", "podman"], "'native' or 'docker'"),
        (["run", "emcee", "--agent", "noop", "--model", "big"], "'model'"),
        (["run", "emcee", "--agent", "noop", "--agent-option", "fast"], "NAME=VALUE"),
        (["run", "emcee", "--agent", "noop", "--where", "split=nowhere"], "No task meets"),
        (["run", "emcee", "--agent", "noop", "--out", __file__], "a file has that name"),
        (["run", "--config", "absent.yaml"], "no file absent.yaml"),
        (["play", "emcee", "--max-steps", "0"], "max_steps"),
        (["report", "absent"], "absent does not exist"),
        (["export", "absent", "--format", "sft", "--out", "a.jsonl"], "absent does not exist"),
        (["frobnicate"], "No such command"),
    ],
)
def test_bad_usage_is_one_message_and_status_2(cli, arguments, words):
    ran = cli(*arguments)
    assert (ran.status, ran.out) == (2, "")
    assert words in ran.err


def test_a_bad_task_file_is_named_with_its_field(cli, make_task):
    ran = cli("run", make_task("format = 1\n[limits]\nstepz = 3\n"), "--agent", "noop")
    assert ran.status == 2 and "task.toml" in ran.err and "stepz" in ran.err


def test_an_ascii_terminal_gets_escapes_and_no_crash(make_task):
    task = make_task('format = 1\n[metadata]\npaper = "Café"')
    command, locale = [sys.executable, "-m", "envdeploy", "tasks", task], {"PYTHONIOENCODING": "ascii"}
    assert b"Caf\\xe9" in subprocess.run(command, capture_output=True, env=os.environ | locale, check=True).stdout


def test_foreign_text_cannot_steer_the_terminal():
    text = plain("\x1b]0;title\x07\x9b2J\r[bold]é\u202e\n\t").plain
    assert text == "\\x1b]0;title\\x07\\x9b2J\\r[bold]é\\u202e\n\t"
