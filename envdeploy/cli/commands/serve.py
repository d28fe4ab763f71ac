"""`envdeploy serve`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from envdeploy.cli.commands.run import (
    Backend,
    BreakageKinds,
    Breakages,
    CommandTimeout,
    MaxSeconds,
    MaxSteps,
    Network,
    OutputTokens,
)
from envdeploy.errors import UsageError

Seed = Annotated[int, typer.Option(min=0, help="The episode's seed.")]
Out = Annotated[Path, typer.Option(help="Store the episode in this folder.")]
AgentName = Annotated[str, typer.Option(help="The agent's name in the stored episode.")]
DEFAULT_OUT = Path("runs/served")


def command(
    tasks: Annotated[list[str], typer.Argument(metavar="TASK...", help="A task's name or folder.")],
    seed: Seed = 0,
    out: Out = DEFAULT_OUT,
    agent_name: AgentName = "mcp",
    backend: Backend = None,
    network: Network = None,
    max_steps: MaxSteps = None,
    max_seconds: MaxSeconds = None,
    command_timeout: CommandTimeout = None,
    output_tokens: OutputTokens = None,
    breakages: Breakages = None,
    breakage_kinds: BreakageKinds = None,
) -> None:
    """Serve one episode over MCP, on the standard streams. The client never sees its score."""
    options = given_options(
        backend=backend,
        network=network,
        max_steps=max_steps,
        max_seconds=max_seconds,
        command_timeout=command_timeout,
        output_tokens=output_tokens,
        breakages=breakages,
        breakage_kinds=breakage_kinds,
    )
    if len(tasks) > 1:
        raise UsageError(f"An MCP server holds one episode, so it takes one task, not {len(tasks)}.")

    from envdeploy.rollouts.running.driven import DrivenEpisode
    from envdeploy.serving.mcp import serve_mcp

    serve_mcp(DrivenEpisode(tasks[0], seed, agent=agent_name, out=out, options=options))


def given_options(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
