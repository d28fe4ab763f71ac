"""`envdeploy run`."""

import contextlib
import json
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from envdeploy.cli.commands.tasks import MeasuredOption, RateOption, WhereOption
from envdeploy.cli.terminal import JsonFlag, console, plain, print_json, say, warn
from envdeploy.errors import UsageError


def _agent(help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Agent")


def _env(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Environment")


AgentOptions = Annotated[
    list[str] | None,
    _agent("A keyword for the agent's constructor. Repeatable.", "--agent-option", metavar="NAME=VALUE"),
]
Model = Annotated[str | None, _agent("Short for --agent-option model=...")]
BaseUrl = Annotated[str | None, _agent("Short for --agent-option base_url=...")]
TokenCap = Annotated[int | None, _agent("Stop when the whole run has used this many model tokens.")]
Backend = Annotated[str | None, _env("native, docker or auto (the default).")]
Network = Annotated[str | None, _env("packages, open or none. Default: the task's.")]
MaxSteps = Annotated[int | None, _env("Steps in an episode. Default: the task's.")]
MaxSeconds = Annotated[float | None, _env("Seconds for all of an episode's commands. Default: the task's.")]
CommandTimeout = Annotated[float | None, _env("Seconds for one command. Default: the task's.")]
Interactive = Annotated[
    bool | None, _env("A command that outlasts its time goes on, and can be awaited, answered or interrupted.")
]
Breakages = Annotated[int | None, _env("Start from the working deployment, broken in this many ways.")]
BreakageKinds = Annotated[str | None, _env("train (the default), test, all, hard, or names of kinds joined by commas.")]
OutputTokens = Annotated[int | None, _env("Tokens of a step's output that are shown. Default: 2000.")]


def env_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's arguments that are options of the env, and were given."""
    from envdeploy.episode import Options

    return {name: arguments[name] for name in Options.model_fields if arguments.get(name) is not None}


def agent_keywords(options: list[str] | None, model: str | None, base_url: str | None) -> dict[str, Any]:
    shorthands = {name: value for name, value in {"model": model, "base_url": base_url}.items() if value is not None}
    return dict(map(_keyword, options or ())) | shorthands


def command(
    tasks: Annotated[
        list[str] | None, typer.Argument(metavar="TASK", help="Names, task folders, or folders of task folders.")
    ] = None,
    where: WhereOption = None,
    measured: MeasuredOption = None,
    rate: RateOption = None,
    everything: Annotated[bool, typer.Option("--all", help="Run every bundled task.")] = False,
    episodes: Annotated[int | None, typer.Option(help="Seeds to play each task with. Default: 1.")] = None,
    group: Annotated[int | None, typer.Option(help="Rollouts of each task and seed. Default: 1.")] = None,
    seed: Annotated[int | None, typer.Option(help="The first seed. Default: 0.")] = None,
    workers: Annotated[int | None, typer.Option(help="Episodes at once; more than 1 uses Ray. Default: 1.")] = None,
    address: Annotated[str | None, typer.Option(help="The Ray cluster to join.")] = None,
    out: Annotated[Path | None, typer.Option(help="Store episodes here. The same command again resumes.")] = None,
    config: Annotated[Path | None, typer.Option(help="A YAML file of these settings. Flags win over it.")] = None,
    as_json: JsonFlag = False,
    agent: Annotated[
        str | None, _agent("A baseline, such as oracle, readme or react, a .py file, or a PPO checkpoint.")
    ] = None,
    agent_options: AgentOptions = None,
    model: Model = None,
    base_url: BaseUrl = None,
    token_cap: TokenCap = None,
    backend: Backend = None,
    reward: Annotated[str | None, _env("milestones (the default), or final to check only at the end.")] = None,
    network: Network = None,
    max_steps: MaxSteps = None,
    max_seconds: MaxSeconds = None,
    command_timeout: CommandTimeout = None,
    interactive: Interactive = None,
    output_tokens: OutputTokens = None,
    tokenizer: Annotated[str | None, _env("A tiktoken encoding, hf:NAME, or auto (the default).")] = None,
    step_cost: Annotated[float | None, _env("Taken off every step's reward. Default: 0.")] = None,
    false_claim_cost: Annotated[float | None, _env("Taken off a false claim's reward. Default: 0.")] = None,
    breakages: Breakages = None,
    breakage_kinds: BreakageKinds = None,
    hints: Annotated[bool | None, _env("Show the task's hints.md after its instruction. Default: yes.")] = None,
) -> None:
    """Run an agent on tasks, and show which milestones it reached."""
    given = dict(locals())
    from envdeploy.cli.progress import LiveProgress, show_summary
    from envdeploy.rollouts.running.collect import Collector
    from envdeploy.rollouts.running.config import RunConfig

    given = {name: given[name] for name in RunConfig.model_fields if name in given} | env_options(given)
    given |= {"tasks": tasks or None, "where": where or None, "all": everything or None, "measured": measured or None}
    given["agent_options"] = agent_keywords(agent_options, model, base_url)
    settings = RunConfig.of(given, config)
    progress = LiveProgress(show_steps=settings.episodes * settings.group == 1)
    try:
        # Whatever an agent prints must not end up in the JSON.
        with contextlib.redirect_stdout(sys.stderr), contextlib.closing(progress):
            summary = Collector(settings, progress, warn).collect()
    except KeyboardInterrupt:
        resume = f" Finished episodes are in {settings.out}, and the same command resumes." if settings.out else ""
        console(stderr=True).print(plain(f"Interrupted.{resume}"), soft_wrap=True)
        raise typer.Exit(128 + signal.SIGINT) from None
    if as_json:
        print_json(summary.model_dump(mode="json"))
        return
    show_summary(summary)
    if settings.out:
        retry = " The same command runs the faulted ones again." if summary.faults else ""
        say(f"`envdeploy report {settings.out}` shows the stored episodes.{retry}")


def _keyword(text: str) -> tuple[str, Any]:
    """NAME=VALUE, where a value that is JSON is taken as such."""
    name, equals, value = text.partition("=")
    name = name.strip().replace("-", "_")
    if not equals or not name.isidentifier():
        raise UsageError("--agent-option takes NAME=VALUE, such as temperature=0.7.")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
