"""`envdeploy play`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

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
from envdeploy.cli.commands.serve import Hints
from envdeploy.cli.keyboard import is_valid_bash, read_action
from envdeploy.cli.terminal import console, plain, say, table, warn
from envdeploy.errors import Fault, UsageError
from envdeploy.tasks import Task, load
from envdeploy.tasks.recording import NotRecorded, read_recording, without_comparing

if TYPE_CHECKING:
    from envdeploy.env import DeployEnv
    from envdeploy.rollouts.storage.episodes import Episode, Step
    from envdeploy.rollouts.storage.recorder import Recorder

_HELP = """Type shell commands, or paste a diff and end it with a line that holds one dot.
  submit   end the episode as done       :check   show why each milestone passes or fails
  exit     end it with no such claim     :tree    show the files"""


def command(
    task: Annotated[str, typer.Argument(help="A task's name or folder.")],
    seed: Annotated[int, typer.Option(min=0, help="The episode's seed.")] = 0,
    save_solution: Annotated[
        bool, typer.Option("--save-solution", help="Keep your commands as the task's solution.sh, if they succeed.")
    ] = False,
    out: Annotated[Path | None, typer.Option(help="Store the episode in this folder.")] = None,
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
    """Be the agent yourself. Unlike one, you see your rewards."""
    from envdeploy.env import DeployEnv
    from envdeploy.rollouts.running.attempt import options_for
    from envdeploy.rollouts.storage.episodes import AgentIdentity
    from envdeploy.rollouts.storage.recorder import Recorder
    from envdeploy.rollouts.storage.redaction import known_secrets
    from envdeploy.rollouts.storage.store import add_episode
    from envdeploy.writing import make_folder

    options = env_options(locals())
    if breakages and save_solution:
        raise UsageError("--save-solution cannot go with --breakages: a repair does not deploy the untouched task.")
    if out:
        make_folder(out)
    loaded, is_unrecorded = _playable(load(task))
    with DeployEnv(loaded, **options_for(loaded, options)) as env:
        folder = env.task.folder
        if save_solution and not os.access(folder, os.W_OK):
            raise UsageError(f"{folder} is not writable, so no solution can be saved. Play a copy of the task.")
        observation, _ = env.reset(seed=seed)
        say(f"{observation['instruction'].rstrip()}\n\n{observation['file_tree'].rstrip()}\n")
        say(_HELP + "\n", "dim")
        recorder = Recorder(env, AgentIdentity(name="person"), known_secrets({}))
        ended = None
        try:
            ended = _play(env, recorder)
        finally:
            # Ctrl-C during a command must not cost the work before it.
            episode = ended or recorder.finish("unfinished")
            if ended and not ended.fault:
                _show_verdict(env, fresh=False)
            if out and episode.steps:
                say(f"Stored {add_episode(out, episode)}.")
            saved = save_solution and _save(folder, episode, is_unrecorded)
    if episode.fault:
        raise Fault(episode.fault)
    if save_solution and not saved:
        raise typer.Exit(1)


def _playable(task: Task) -> tuple[Task, bool]:
    """The task, and whether it lacks its values. A reference is played before anything can be recorded from it."""
    try:
        if any(milestone.compare for milestone in task.milestones):
            read_recording(task)
    except NotRecorded as error:
        warn(f"No values are compared in this episode. {error}")
        return without_comparing(task), True
    return task, False


def _play(env: "DeployEnv", recorder: "Recorder") -> "Episode":
    from envdeploy.cli.progress import milestone_changes, reward_text
    from envdeploy.episode.actions.parsing import Submit

    while True:
        seen, passed = env.history[-1].observation, env.history[-1].info["milestones"]
        action = read_action(plain(f"[{seen['steps_left']} left] {seen['cwd']}$ ").plain)
        word = "exit" if action is None else action.strip()
        if word == ":check":
            _show_verdict(env, fresh=True)
        elif word == ":tree":
            say(seen["file_tree"])
        elif word == ":help":
            say(_HELP, "dim")
        else:
            observation, reward, terminated, truncated, info = env.step(
                Submit({"success": False}) if word in ("exit", "quit") else str(action)
            )
            recorder.note({}, 0)
            for stream, style in (("stdout", ""), ("stderr", "yellow")):
                if observation[stream]:
                    say(observation[stream].removesuffix("\n"), style)
            if observation["exit_code"]:
                say(f"exit {observation['exit_code']}", "yellow")
            if reward or info["milestones"] != passed:
                line = Text.assemble("reward ", reward_text(float(reward)), f", score {info['score']:.2f}")
                console().print(line + milestone_changes(passed, info["milestones"]), soft_wrap=True)
            if truncated and not info["fault"]:
                say("The episode has reached its limit of steps or time.", "yellow")
            if terminated or truncated:
                return recorder.finish("submitted" if terminated else "limit")


def _show_verdict(env: "DeployEnv", fresh: bool) -> None:
    if fresh and env.task.verify == "live":
        say("This task is checked only once, after the episode.")
        return
    verdict = env.verify() if fresh else env.verdict
    if verdict is None or not verdict.results:
        return
    listing = table("", "milestone", "stage", "why")
    for result in verdict.results:
        mark = plain("pass", "green") if result.passed else plain("FAIL", "red")
        listing.add_row(mark, plain(result.name), plain(result.stage), plain(result.reason))
    console().print(listing)
    say(f"Score {verdict.score:.2f}", "bold green" if verdict.success else "bold")


def _save(folder: Path, episode: "Episode", is_unrecorded: bool) -> bool:
    """Write the commands down, as the solution if they solved the task and else as a draft. Say which."""
    from envdeploy.writing import replacing

    script, solved = _script(episode.steps), episode.success and episode.scored
    if not script and not solved:
        warn("Nothing was run, so nothing is saved.")
        return False
    path = folder / ("solution.sh" if solved else "solution.draft.sh")
    if path.exists():
        names = (path.with_name(f"{path.name}.{number}.old") for number in range(1, 10**6))
        kept = path.rename(next(name for name in names if not name.exists()))
        say(f"The earlier {path.name} is now {kept.name}.")
    with replacing(path) as partial:
        partial.write_text(script or "true\n", encoding="utf-8")
    if not solved:
        warn(f"Not every milestone passed, so your commands are in {path} and not in solution.sh.")
        return False
    record = f"envdeploy record {folder} && " * is_unrecorded
    say(f"Saved {path}. Trim it, then certify the task with: {record}envdeploy audit {folder}")
    if episode.steps[-1].arguments.get("answers", {}).keys() - {"success"}:
        warn("The answers that you submitted are not part of the solution.")
    return True


def _script(steps: Sequence["Step"]) -> str:
    from envdeploy.rollouts.export.replay import step_script, whole_commands

    parts = []
    for step in whole_commands(steps):
        text = step_script(step)
        # A command that failed may still have changed something, so it stays. These would stop or stall the script.
        if text and (step.timed_out or not is_valid_bash(text) or text.split()[:1] in (["exit"], ["exec"])):
            text = "".join(f"# left out: {line}\n" for line in text.removesuffix("\n").split("\n"))
        parts.append(text)
    return "".join(parts)
