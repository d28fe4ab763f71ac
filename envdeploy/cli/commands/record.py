"""`envdeploy record`."""

from typing import Annotated

import typer

from envdeploy.cli.terminal import complain, say
from envdeploy.errors import TaskError, Unsupported


def command(
    tasks: Annotated[list[str], typer.Argument(metavar="TASK...", help="Names, task folders, or folders of those.")],
    seeds: Annotated[int, typer.Option(help="How many fresh seeds to record.")] = 4,
    backend: Annotated[str, typer.Option(help="native, docker or auto.")] = "auto",
) -> None:
    """Store what the reference prints, for the milestones that compare with it."""
    from envdeploy.authoring import record
    from envdeploy.tasks.files import RECORDED
    from envdeploy.tasks.selection import select_tasks

    chosen, failed = select_tasks(tasks, ()), False
    for task in chosen:
        say(task.name, "bold")
        if len(chosen) > 1 and not any(milestone.compare for milestone in task.milestones):
            say("  has no milestone with `compare`")
            continue
        try:
            recording = record(task, seeds=seeds, backend=backend, on_progress=lambda text: say(f"  {text}"))
        except (TaskError, Unsupported) as error:  # One bad task must not cost the others' values.
            complain(str(error))
            failed = True
        else:
            say(f"Wrote {task.folder / RECORDED}: {seeds} seeds, {len(recording.text()) / 1000:.1f} kB.")
    if failed:
        raise typer.Exit(1)
