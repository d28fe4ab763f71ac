"""`envdeploy start`."""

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
from envdeploy.cli.commands.serve import DEFAULT_OUT, AgentName, Hints, Out, Seed
from envdeploy.cli.terminal import plain


def command(
    task: Annotated[str, typer.Argument(help="A task's name or folder.")],
    seed: Seed = 0,
    out: Out = DEFAULT_OUT,
    agent_name: AgentName = "shell",
    idle_seconds: Annotated[
        int, typer.Option(min=1, max=10**6, help="End the episode after this long without a step.")
    ] = 1800,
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
    """Start an episode in the background, to be played with `envdeploy step`. You see only observations."""
    from envdeploy.serving.held import start_held

    options = env_options(locals())
    description = {"task": task, "seed": seed, "agent": agent_name, "out": str(out), "options": options}
    name, prompt = start_held(description, idle_seconds)
    print(f"Episode {name}")
    print(f"Act with `envdeploy step {name} 'COMMAND'`, and end with `envdeploy step {name} submit`.\n")
    print(plain(prompt.rstrip()).plain)
