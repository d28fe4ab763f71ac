"""`envdeploy step`."""

import io
import sys
from typing import Annotated

import typer

from envdeploy.cli.terminal import plain
from envdeploy.errors import UsageError


def command(
    episode: Annotated[str, typer.Argument(help="The id that `envdeploy start` printed.")],
    action: Annotated[
        str | None, typer.Argument(help="A command, a diff or `submit`, in one argument. Default: the standard input.")
    ] = None,
) -> None:
    """Take one step in an episode that `envdeploy start` began, and print the observation."""
    from envdeploy.serving.held import step_held

    if action is None and not sys.stdin.isatty():
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="surrogateescape", newline="")  # A diff may hold carriage returns.
        action = sys.stdin.read()
    if not action or action.isspace():
        raise UsageError("There is no action. Give it in quotes after the episode's id, or on the standard input.")
    # Not through Rich, which would turn the tabs of a Makefile into spaces.
    print(plain(step_held(episode, action)).plain)
