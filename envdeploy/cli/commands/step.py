"""`envdeploy step`."""

import io
import sys
from typing import Annotated

import typer

from envdeploy.cli.terminal import plain
from envdeploy.errors import UsageError

# A diff begins with a dash, and so may the answer to a prompt. Nothing after the id is an option.
PARSING = {"allow_interspersed_args": False}


def command(
    episode: Annotated[str, typer.Argument(help="The id that `envdeploy start` printed.")],
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ACTION", help="A command, a diff or `submit`, in one argument. Default: the standard input."
        ),
    ] = None,
) -> None:
    """Take one step in an episode that `envdeploy start` began, and print the observation."""
    from envdeploy.serving.held import step_held

    words = words[1:] if words and words[0] == "--" else words or []
    if len(words) > 1:
        raise UsageError(f"The action must be one argument, not {len(words)}. Put it in quotes.")
    action = words[0] if words else _piped()
    # Not through Rich, which would turn the tabs of a Makefile into spaces.
    print(plain(step_held(episode, action)).plain)


def _piped() -> str:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="surrogateescape", newline="")  # A diff may hold carriage returns.
    if sys.stdin.isatty() or not (action := sys.stdin.read()).strip():
        raise UsageError("There is no action. Give it in quotes after the episode's id, or on the standard input.")
    return action
