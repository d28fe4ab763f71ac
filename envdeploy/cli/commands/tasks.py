"""`envdeploy tasks`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from envdeploy.cli.terminal import JsonFlag, console, plain, print_json, say, table, warn
from envdeploy.errors import UsageError

if TYPE_CHECKING:
    from envdeploy.distributed.vector.problem import Problem
    from envdeploy.tasks import Task

WhereOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=VALUE", help="Only tasks with this metadata. Also KEY=ONE,OTHER and KEY!=VALUE. Repeatable."
    ),
]
MeasuredOption = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="RUN", help="Only the tasks and variants that this run solved sometimes but not always. Repeatable."
    ),
]
RateOption = Annotated[
    str | None, typer.Option(metavar="LOW,HIGH", help="With --measured: the success rates to keep, bounds included.")
]
_SHOWN = {"type": "type", "difficulty": "difficulty", "main_language": "language", "split": "split"}


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="TASK", help="Names, task folders or folders of them. Default: the bundled tasks."),
    ] = None,
    where: WhereOption = None,
    measured: MeasuredOption = None,
    rate: RateOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List tasks and their metadata, or their measured success rates."""
    from envdeploy.rollouts.selection import RATE_ALONE, select_problems
    from envdeploy.rollouts.storage.redaction import storable
    from envdeploy.tasks.selection import select_tasks

    if measured:
        return _show_rates(select_problems(measured, names or (), where or (), rate, warn), as_json)
    if rate is not None:
        raise UsageError(RATE_ALONE)
    tasks = select_tasks(names or (), where or ())
    if as_json:
        print_json(storable([_facts(task) for task in tasks]))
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


def _facts(task: "Task") -> dict[str, Any]:
    from envdeploy.tasks import STAGES

    own = {
        "name": task.name,
        "version": task.version,
        "folder": task.folder,
        "image": task.image,
        "milestones": [milestone.name for milestone in task.milestones],
        "stages": [stage for stage in STAGES if any(goal.stage == stage for goal in task.milestones)],
    }
    return {**own, **task.metadata, "name": task.name}


def _show_rates(problems: list["Problem"], as_json: bool) -> None:
    from envdeploy.rollouts.metrics.rates import Rate
    from envdeploy.rollouts.storage.redaction import storable

    rows, listing = [], table("task", "seed", "breakages", "solved", "rate", "95% interval")
    for problem in problems:
        rate = Rate.of([count < problem.successes for count in range(problem.episodes)])
        fields = ("seed", "breakages", "breakage_kinds", "variant", "successes", "episodes", "rate", "options")
        numbers = {name: getattr(problem, name) for name in fields} | {"interval": [rate.low, rate.high]}
        rows.append({**_facts(problem.task), "measured": numbers})
        start = ["any", ""] if problem.seed is None else [problem.seed, f"{problem.breakages} {problem.breakage_kinds}"]
        cells = [
            f"{problem.successes} of {problem.episodes}",
            f"{rate.value:.0%}",
            f"{rate.low:.0%} to {rate.high:.0%}",
        ]
        listing.add_row(plain(problem.task.name, "bold"), *map(plain, [*start, *cells]))
    if as_json:
        print_json(storable(rows))
    else:
        console().print(listing)
