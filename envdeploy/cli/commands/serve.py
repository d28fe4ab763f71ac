"""`envdeploy serve`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from envdeploy.cli.commands.run import (
    Backend,
    BreakageKinds,
    Breakages,
    CommandTimeout,
    Interactive,
    MaxSeconds,
    MaxSteps,
    Network,
    OutputTokens,
    env_options,
)
from envdeploy.errors import UsageError

Seed = Annotated[int, typer.Option(min=0, help="The episode's seed.")]
Out = Annotated[Path, typer.Option(help="Store the episode in this folder.")]
AgentName = Annotated[str, typer.Option(help="The agent's name in the stored episode.")]
Hints = Annotated[
    bool | None,
    typer.Option(help="Show the task's hints.md after its instruction. Default: yes.", rich_help_panel="Environment"),
]
DEFAULT_OUT = Path("runs/served")


def command(
    tasks: Annotated[list[str], typer.Argument(metavar="TASK...", help="A task's name or folder.")],
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(help="Store episodes in this folder. For MCP: runs/served.")] = None,
    agent_name: AgentName = "mcp",
    http: Annotated[bool, typer.Option("--http", help="Serve many episodes, in OpenEnv's protocol.")] = False,
    host: Annotated[str, typer.Option(help="HTTP: any but loopback needs ENVDEPLOY_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="HTTP: 0 takes a free one.")] = 8000,
    max_episodes: Annotated[int, typer.Option(help="HTTP: the most that run at once.")] = 64,
    backend: Backend = None,
    network: Network = None,
    max_steps: MaxSteps = None,
    max_seconds: MaxSeconds = None,
    command_timeout: CommandTimeout = None,
    interactive: Interactive = None,
    output_tokens: OutputTokens = None,
    breakages: Breakages = None,
    breakage_kinds: BreakageKinds = None,
    hints: Hints = None,
) -> None:
    """Serve one episode over MCP, on the standard streams, or many over HTTP. The policy never sees its score."""
    options = env_options(locals())
    if http:
        from envdeploy.serving.http import serve_http
        from envdeploy.tasks.selection import select_tasks

        if seed:
            raise UsageError("With --http, each client chooses its own seed. Leave out --seed.")
        token, chosen = os.environ.get("ENVDEPLOY_TOKEN", "").strip(), select_tasks(tasks)
        return serve_http(chosen, host=host, port=port, token=token, max_episodes=max_episodes, out=out, **options)
    if len(tasks) > 1:
        raise UsageError(f"An MCP server holds one episode, so it takes one task, not {len(tasks)}. Or add --http.")

    from envdeploy.factory.outside import outside_episode
    from envdeploy.serving.mcp import serve_mcp

    serve_mcp(outside_episode(tasks[0], seed, agent=agent_name, out=out or DEFAULT_OUT, options=options))
