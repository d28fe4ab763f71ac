"""`envdeploy export`."""

import enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from envdeploy.cli.commands.tasks import MeasuredOption, RateOption, WhereOption
from envdeploy.cli.terminal import JsonFlag, print_json, say, warn
from envdeploy.errors import UsageError

if TYPE_CHECKING:
    from envdeploy.distributed.vector.problem import Problem


class Format(enum.StrEnum):
    sft = "sft"
    dpo = "dpo"
    dockerfile = "dockerfile"
    harbor = "harbor"
    rl = "rl"


def command(
    format: Annotated[
        Format, typer.Option(help="Chats, preference pairs, a Dockerfile, Harbor tasks, or a table of prompts for RL.")
    ],
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="SOURCE", help="Folders of episodes, or single files. For harbor and rl: tasks."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="A .jsonl or .parquet file; for dockerfile and harbor, a folder. For harbor it is ./harbor by default."
        ),
    ] = None,
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, help="The least score to learn from. Default: 1 for sft, 0 for dpo.")
    ] = None,
    task: Annotated[
        list[str] | None,
        typer.Option(help="Only this task's episodes. A folder also says where the task is now. Repeatable."),
    ] = None,
    where: WhereOption = None,
    measured: MeasuredOption = None,
    rate: RateOption = None,
    episodes: Annotated[int | None, typer.Option(min=1, max=100_000, help="RL: seeds for each task (1).")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="RL: the first seed (0).")] = None,
    self_contained: Annotated[
        bool, typer.Option("--self-contained", help="Harbor: include the base image, so that no registry is needed.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Harbor: replace an earlier export that differs.")] = False,
    hints: Annotated[bool, typer.Option(help="Harbor and RL: put each task's hints.md after its instruction.")] = True,
    as_json: JsonFlag = False,
) -> None:
    """Turn episodes into training data or a Dockerfile, or tasks into Harbor's format or a table for RL."""
    from envdeploy.cli.progress import counted
    from envdeploy.distributed.vector.problem import Problem
    from envdeploy.rollouts.export.dockerfile import export_dockerfiles
    from envdeploy.rollouts.export.problems import export_problems
    from envdeploy.rollouts.export.training_data import export_dpo, export_sft
    from envdeploy.rollouts.selection import RATE_ALONE, select_episodes, select_problems
    from envdeploy.rollouts.storage.store import of_tasks, read_episodes
    from envdeploy.tasks import load
    from envdeploy.tasks.selection import condition, select_tasks

    if rate is not None and not measured:
        raise UsageError(RATE_ALONE)
    if not (sources or measured) and not (where and format in (Format.harbor, Format.rl)):
        raise UsageError("Name what to export: folders of episodes, or for harbor and rl some tasks or --where.")
    if format is not Format.rl and (episodes, seed) != (None, None):
        raise UsageError("--episodes and --seed are for --format rl.")
    if not hints and format not in (Format.harbor, Format.rl):
        raise UsageError("--no-hints is for harbor and rl. A stored episode keeps what its agent was told.")
    if format in (Format.harbor, Format.rl):
        if task or min_score is not None:
            raise UsageError(f"--task and --min-score choose episodes. For {format}, name the tasks as arguments.")
        if measured:
            problems = select_problems(measured, sources or (), where or (), rate, warn)
        elif not (problems := [Problem(each) for each in select_tasks(sources or (), where or ())]):
            raise UsageError("No task meets the conditions. `envdeploy tasks --json` shows their metadata.")
    if format is Format.harbor:
        return _export_harbor(problems, out or Path("harbor"), self_contained, force, hints, as_json)
    if self_contained or force:
        raise UsageError("--self-contained and --force are for --format harbor.")
    if out is None:
        raise UsageError(f"--format {format} needs --out.")
    if format is Format.rl:
        rows = export_problems(problems, range(seed or 0, (seed or 0) + (episodes or 1)), out, hints=hints)
        if problems[0].breakages:
            options = ", ".join(f"{name}={value!r}" for name, value in problems[0].breakage_options.items())
            warn(f"These seeds give the measured variants only if the trainer's env has {options}.")
        if as_json:
            return print_json({"format": format, "files": [out], "rows": rows})
        return say(f"Wrote {counted(rows, 'row')} to {out}.")
    moved = [load(Path(name)) for name in task or () if Path(name, "task.toml").is_file()]
    names = {*(name for name in task or () if not Path(name, "task.toml").is_file()), *(found.name for found in moved)}
    stored = of_tasks(read_episodes(sources or measured or (), warn), names)
    if where:
        meets = condition(where)
        stored = (pair for pair in stored if meets({"name": pair[1].provenance.task, **pair[1].metadata}))
    if measured:
        stored = select_episodes(stored, measured, names, moved, rate, warn)
    if format is Format.dockerfile:
        if min_score is not None:
            raise UsageError("--min-score is for sft and dpo. A Dockerfile always comes from a successful episode.")
        files = export_dockerfiles(stored, out, moved)
        result: dict[str, object] = {"files": files}
        lines = [f"Wrote {file}. Build it with: docker build {file.parent}" for file in files]
    else:
        export = export_sft if format is Format.sft else export_dpo
        rows = export(stored, out) if min_score is None else export(stored, out, min_score)
        result = {"files": [out], "rows": rows}
        lines = [f"Wrote {counted(rows, 'row')} to {out}."]
    if as_json:
        print_json({"format": format, **result})
    else:
        say("\n".join(lines))


def _export_harbor(
    problems: list["Problem"], out: Path, self_contained: bool, force: bool, hints: bool, as_json: bool
) -> None:
    from envdeploy.importers import export_harbor

    tasks = [problem.task for problem in problems if not problem.breakages]
    if not tasks:
        raise UsageError("Only variants were chosen, and a Harbor task cannot start broken. Use --format rl.")
    if variants := len(problems) - len(tasks):
        warn(f"A Harbor task cannot start broken. Variants left out: {variants}.")
    written = export_harbor(tasks, out, self_contained=self_contained, force=force, hints=hints)
    if as_json:
        print_json({"format": Format.harbor, "files": written.folders, "notes": written.notes})
        return
    for note in written.notes:
        warn(note)
    say("\n".join(f"Wrote {folder}." for folder in written.folders))
