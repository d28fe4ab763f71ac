"""`envdeploy author`."""

import contextlib
import datetime
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from envdeploy.cli.commands.run import (
    AgentOptions,
    Backend,
    BaseUrl,
    CommandTimeout,
    MaxSeconds,
    MaxSteps,
    Model,
    OutputTokens,
    TokenCap,
    agent_keywords,
    env_options,
)
from envdeploy.cli.terminal import JsonFlag, console, plain, print_json, say, table
from envdeploy.errors import UsageError

if TYPE_CHECKING:
    from envdeploy.factory import Funnel, Outcome

_SOURCES = """Folders, archives, git URLs, PyPI's NAME[==VERSION], debian:NAME[=VERSION], or port:TASK for a port of a
task. @FILE lists one to a line."""


def command(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help=_SOURCES)],
    out: Annotated[Path, typer.Option(help="The folder of tasks. The same command again resumes.")],
    agent: Annotated[str, typer.Option(help="The author: a baseline, a .py file, or `outside`.")] = "react",
    attempts: Annotated[int, typer.Option(min=1, help="How often an author may submit.")] = 6,
    workers: Annotated[int, typer.Option(min=1, help="Sources at once; more than 1 uses Ray.")] = 1,
    address: Annotated[str | None, typer.Option(help="The Ray cluster to join.")] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Also take up the sources that fell out.")] = False,
    image: Annotated[str, typer.Option(help="The tasks' image: cpu, qemu, or one like them.")] = "cpu",
    as_of: Annotated[
        datetime.datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The tasks' date. Default: yesterday.")
    ] = None,
    as_json: JsonFlag = False,
    agent_options: AgentOptions = None,
    model: Model = None,
    base_url: BaseUrl = None,
    token_cap: TokenCap = None,
    backend: Backend = None,
    max_steps: MaxSteps = None,
    max_seconds: MaxSeconds = None,
    command_timeout: CommandTimeout = None,
    output_tokens: OutputTokens = None,
) -> None:
    """Have an agent turn repositories into certified tasks."""
    options = env_options(locals())
    from envdeploy.factory.assignment import FOLDER
    from envdeploy.factory.running import OUTSIDE, author

    def tell(outcome: "Outcome") -> None:
        console(stderr=True).print(plain(f"{outcome.task or outcome.source}: {outcome.ending}"), soft_wrap=True)

    with contextlib.redirect_stdout(sys.stderr):  # Whatever an agent prints must not end up in the JSON.
        funnel = author(
            [source for word in sources for source in _listed(word)],
            out,
            agent,
            agent_options=agent_keywords(agent_options, model, base_url),
            attempts=attempts,
            workers=workers,
            address=address,
            token_cap=token_cap,
            retry=retry,
            image=image,
            as_of=as_of.date() if as_of else None,
            on_outcome=tell,
            **options,
        )
    waiting = [each.task for each in funnel.outcomes if each.ending in ("waiting", "fault")]
    if as_json:
        print_json(funnel.model_dump(mode="json"))
    else:
        _show(funnel)
        if waiting and agent == OUTSIDE:
            say("Give each of these to an author, or `envdeploy serve` in place of `envdeploy start`:")
            for name in waiting:
                say(f"  envdeploy start {shlex.quote(str(out / FOLDER / name))}")
        elif waiting:
            say("The same command takes up those that wait, or had a fault.")
    if not (funnel.counts["certified"] or (waiting and agent == OUTSIDE)):
        raise typer.Exit(1)


def _listed(word: str) -> list[str]:
    """A folder in a list is relative to the list."""
    from envdeploy.factory.assignment import PORT
    from envdeploy.inputs import MAX_SETTINGS_MB, read_text

    if not word.startswith("@"):
        return [word]
    file = Path(word[1:]).expanduser()
    # As the file system spells them, whatever the locale.
    lines = [os.fsdecode(line.strip().encode()) for line in read_text(file, MAX_SETTINGS_MB).splitlines()]
    if not (lines := [line for line in lines if line and not line.startswith("#")]):
        raise UsageError(f"{file} lists no source.")
    names = [line.removeprefix(PORT) for line in lines]
    return [
        line.removesuffix(name) + str(file.parent / name) if os.path.exists(file.parent / name) else line
        for line, name in zip(lines, names, strict=True)
    ]


def _show(funnel: "Funnel") -> None:
    rows = table("Source", "Reached", "Attempts", "Minutes", "Tokens", "Fell out")
    for each in funnel.outcomes:
        why = "" if each.ending == "certified" else f"{each.ending}: {each.reason}".removesuffix(": ")
        cells = (
            each.task or each.source,
            each.reached,
            each.attempts,
            f"{each.seconds / 60:.1f}",
            each.tokens or "",
            why,
        )
        rows.add_row(*map(plain, cells))
    console().print(rows)
    say(", ".join(f"{count} {name}" for name, count in funnel.counts.items()), "bold")
