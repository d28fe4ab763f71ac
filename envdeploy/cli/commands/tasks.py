"""`envdeploy tasks`."""

from typing import Annotated

import typer

from envdeploy.cli.terminal import JsonFlag, console, plain, print_json, say, table

WhereOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=VALUE", help="Only tasks with this metadata. Also KEY=ONE,OTHER and KEY!=VALUE. Repeatable."
    ),
]
_SHOWN = {"type": "type", "difficulty": "difficulty", "main_language": "language", "split": "split"}


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="TASK", help="Names, task folders or folders of them. Default: the bundled tasks."),
    ] = None,
    where: WhereOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List tasks and their metadata."""
    from envdeploy.rollouts.storage.redaction import storable
    from envdeploy.tasks import STAGES
    from envdeploy.tasks.selection import select_tasks

    tasks = select_tasks(names or (), where or ())
    if as_json:
        rows = []
        for task in tasks:
            own = {
                "name": task.name,
                "version": task.version,
                "folder": task.folder,
                "image": task.image,
                "milestones": [milestone.name for milestone in task.milestones],
                "stages": [stage for stage in STAGES if any(goal.stage == stage for goal in task.milestones)],
            }
            rows.append({**own, **task.metadata, "name": task.name})
        print_json(storable(rows))
        return
    if not tasks:
        say("No task meets the conditions.")
        return
    keys = [key for key in _SHOWN if any(key in task.metadata for task in tasks)]
    listing = table("task", *(_SHOWN[key] for key in keys), "milestones", "paper")
    for task in tasks:
        cells = [*(task.metadata.get(key, "") for key in keys), len(task.milestones), task.metadata.get("paper", "")]
        listing.add_row(plain(task.name, "bold"), *map(plain, cells))
    console().print(listing)
