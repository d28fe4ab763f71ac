"""`envdeploy import`."""

import enum
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from envdeploy.cli.terminal import JsonFlag, print_json, say, warn


class Kind(enum.StrEnum):
    deploybench = "deploybench"
    csr_bench = "csr-bench"
    researchenvbench = "researchenvbench"
    core_bench = "core-bench"
    harbor = "harbor"


def _of(panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False)


def command(
    kind: Annotated[Kind, typer.Argument(metavar="KIND", case_sensitive=False, help=f"One of: {', '.join(Kind)}.")],
    path: Annotated[Path, typer.Argument(help="Your copy of the benchmark: its folder, or the file that lists it.")],
    out: Annotated[Path, typer.Option(help="Gets one folder for each task.")],
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A key of every task.toml, like limits.gpus=0. Repeatable."),
    ] = None,
    attach: Annotated[
        Path | None, typer.Option(help="Holds TASK/milestones.toml and the files that those milestones need.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace tasks of an earlier import that differ.")] = False,
    only_passing: Annotated[
        bool, typer.Option("--only-passing", help="Play each task's reference here, and keep the tasks that it passes.")
    ] = False,
    as_json: JsonFlag = False,
    code: Annotated[str | None, _of("DeployBench", "A task's archive or folder of code, with {task} in it.")] = None,
    user: Annotated[str | None, _of("DeployBench", "Who the agent and the checks run as. Default: vm.")] = None,
    workspace: Annotated[str | None, _of("DeployBench", "The working folder. Default: as the task names it.")] = None,
    parser_command: Annotated[
        str | None, _of("DeployBench", 'Default: `python3 "$TASK_DIR/task_parser.py" output.log`.')
    ] = None,
    verdict_file: Annotated[str | None, _of("DeployBench", "Where the parser writes. Default: its output.")] = None,
    verdict_key: Annotated[str | None, _of("DeployBench", "The verdict's key, with dots if it is nested.")] = None,
    verdict_pass: Annotated[str | None, _of("DeployBench", "The one value of it that means a pass.")] = None,
    verify_seconds: Annotated[
        int | None, _of("DeployBench", "The verifier's time limit. Default: verify_time.")
    ] = None,
    level: Annotated[list[str] | None, _of("CORE-Bench", "easy, medium or hard. Repeatable. Default: all.")] = None,
    capsules: Annotated[Path | None, _of("CORE-Bench", "Your copies of the capsules, packed or not.")] = None,
    build: Annotated[bool, _of("Harbor", "Prefer a task's Dockerfile to the image that it names.", "--build")] = False,
    reward_key: Annotated[str | None, _of("Harbor", "The key of reward.json that counts. Default: reward.")] = None,
    skip_refused: Annotated[bool, _of("Harbor", "Leave out the tasks that are refused.", "--skip-refused")] = False,
) -> None:
    """Turn your copy of an outside benchmark into task folders. By default nothing is downloaded or built."""
    from envdeploy.cli.progress import counted
    from envdeploy.importers import import_benchmark
    from envdeploy.importers.passing import drop_failing

    options = {
        "code": code,
        "user": user,
        "workspace": workspace,
        "parser_command": parser_command,
        "verdict_file": verdict_file,
        "verdict_key": verdict_key,
        "verdict_pass": verdict_pass,
        "verify_seconds": verify_seconds,
        "level": level or None,
        "capsules": capsules,
        "build": build or None,
        "reward_key": reward_key,
        "skip_refused": skip_refused or None,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    written = import_benchmark(kind.value, path, out, settings=settings or (), attach=attach, force=force, **given)
    for note in () if as_json else written.notes:
        warn(note)
    dropped = {}
    for folder, reason in drop_failing(written.folders) if only_passing else ():
        dropped[folder.name] = reason
        warn(f"{folder.name} is left out. {reason}")
    tasks = [folder.name for folder in written.folders if folder.name not in dropped]
    if as_json:
        extra = {"left_out": dropped} if only_passing else {}
        print_json({"kind": kind, "out": out, "tasks": tasks, "notes": written.notes, **extra})
        return
    say(f"Imported {counted(len(tasks), 'task')} into {out}.")
    say(f"List them with: envdeploy tasks {shlex.quote(str(out if out.is_absolute() else f'./{out}'))}")
