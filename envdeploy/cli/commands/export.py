"""`envdeploy export`."""

import enum
from pathlib import Path
from typing import Annotated

import typer

from envdeploy.cli.terminal import JsonFlag, print_json, say, warn
from envdeploy.errors import UsageError


class Format(enum.StrEnum):
    sft = "sft"
    dpo = "dpo"
    dockerfile = "dockerfile"
    harbor = "harbor"


def command(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE", help="Folders of episodes, or single files. For harbor: tasks.")
    ],
    format: Annotated[
        Format, typer.Option(help="Chats, preference pairs, a Dockerfile with its context, or Harbor tasks.")
    ],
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
    self_contained: Annotated[
        bool, typer.Option("--self-contained", help="Harbor: include the base image, so that no registry is needed.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Harbor: replace an earlier export that differs.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Turn episodes into training data or a Dockerfile, or tasks into Harbor's format."""
    from envdeploy.cli.progress import counted
    from envdeploy.rollouts.export.dockerfile import export_dockerfiles
    from envdeploy.rollouts.export.training_data import export_dpo, export_sft
    from envdeploy.rollouts.storage.store import of_tasks, read_episodes
    from envdeploy.tasks import load

    if format is Format.harbor:
        if task or min_score is not None:
            raise UsageError("--task and --min-score choose episodes. For harbor, name the tasks as arguments.")
        return _export_harbor(sources, out or Path("harbor"), self_contained, force, as_json)
    if self_contained or force:
        raise UsageError("--self-contained and --force are for --format harbor.")
    if out is None:
        raise UsageError(f"--format {format} needs --out.")
    moved = [load(Path(name)) for name in task or () if Path(name, "task.toml").is_file()]
    names = {*(name for name in task or () if not Path(name, "task.toml").is_file()), *(found.name for found in moved)}
    episodes = of_tasks(read_episodes(sources, warn), names)
    if format is Format.dockerfile:
        if min_score is not None:
            raise UsageError("--min-score is for sft and dpo. A Dockerfile always comes from a successful episode.")
        files = export_dockerfiles(episodes, out, moved)
        result: dict[str, object] = {"files": files}
        lines = [f"Wrote {file}. Build it with: docker build {file.parent}" for file in files]
    else:
        export = export_sft if format is Format.sft else export_dpo
        rows = export(episodes, out) if min_score is None else export(episodes, out, min_score)
        result = {"files": [out], "rows": rows}
        lines = [f"Wrote {counted(rows, 'row')} to {out}."]
    if as_json:
        print_json({"format": format, **result})
    else:
        say("\n".join(lines))


def _export_harbor(names: list[str], out: Path, self_contained: bool, force: bool, as_json: bool) -> None:
    from envdeploy.importers import export_harbor
    from envdeploy.tasks.selection import select_tasks

    written = export_harbor(select_tasks(names), out, self_contained=self_contained, force=force)
    if as_json:
        print_json({"format": Format.harbor, "files": written.folders, "notes": written.notes})
        return
    for note in written.notes:
        warn(note)
    say("\n".join(f"Wrote {folder}." for folder in written.folders))
