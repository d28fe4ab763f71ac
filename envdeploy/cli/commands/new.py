"""`envdeploy new`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from envdeploy.cli.terminal import JsonFlag, print_json, say


def command(
    source: Annotated[
        str,
        typer.Argument(metavar="SOURCE", help="A folder, archive, git URL, PyPI NAME[==VERSION] or debian:NAME."),
    ],
    checks: Annotated[
        list[str],
        typer.Option("--check", metavar="COMMAND", help="Prints results for $ENVDEPLOY_SEED. Each is a milestone."),
    ],
    out: Annotated[Path | None, typer.Option(help="The task's folder, new or empty. Default: NAME-task.")] = None,
    ref: Annotated[str | None, typer.Option(help="The git branch, tag or commit to pin. Default: HEAD.")] = None,
    assets: Annotated[
        list[Path] | None, typer.Option("--asset", help="A file or folder to put in /assets. Repeatable.")
    ] = None,
    image: Annotated[str, typer.Option(help="A bundled recipe, or any OCI image that has bash.")] = "cpu",
    network: Annotated[str, typer.Option(help="packages, open or none.")] = "packages",
    compare: Annotated[
        bool, typer.Option(help="Compare what each check prints with the reference. Otherwise its exit code decides.")
    ] = True,
    as_json: JsonFlag = False,
) -> None:
    """Make a task of any repository."""
    from envdeploy.authoring import new_task

    task = new_task(source, checks, out, ref=ref, assets=assets or (), image=image, network=network, compare=compare)
    pinned = task.source.model_dump(exclude_defaults=True) if task.source else {}
    if as_json:
        names = [milestone.name for milestone in task.milestones]
        print_json({"name": task.name, "folder": task.folder, "source": pinned, "milestones": names})
        return
    # A bare name could be taken for a bundled task's.
    is_below = task.folder.is_relative_to(Path.cwd())
    folder = shlex.quote(f"./{os.path.relpath(task.folder)}" if is_below else str(task.folder))
    say(f"Made {folder} from {', '.join(f'{key} {value}' for key, value in pinned.items())}.")
    if compare:
        say("Each check must print results that depend on $ENVDEPLOY_SEED and that repeat, with no times or paths.")
    say("Read its instruction.md, then deploy it once yourself and certify it:")
    say(f"  envdeploy play {folder} --save-solution")
    if compare:
        say(f"  envdeploy record {folder}")
    say(f"  envdeploy audit {folder}")
