"""Choosing tasks and variants by how often an agent solved them in stored runs."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from envdeploy.distributed.vector.problem import Problem
from envdeploy.errors import TaskError, UsageError
from envdeploy.rollouts.metrics.difficulty import Band, Play, ProblemKey, evidence, listed
from envdeploy.rollouts.storage.episodes import Episode
from envdeploy.rollouts.storage.store import Warn, issue_warning, read_episodes
from envdeploy.tasks import Task, load, task_hash
from envdeploy.tasks.selection import TaskLike, Where, select_tasks

Run = str | os.PathLike[str]
Bounds = str | Sequence[float] | None
RATE_ALONE = "--rate bounds the success rate in stored runs. Name those with --measured."


def measured(
    runs: Run | Iterable[Run], tasks: TaskLike | Iterable[TaskLike] = (), *, where: Where = (), rate: Bounds = None
) -> list[Problem]:
    """The tasks and variants that the agent of these runs solved sometimes but not always, for `run` and `make_vec`.

    Args:
        runs: Folders of one agent's episodes, or single files.
        tasks: Only these, as in `run`. A folder also says where a task is now.
        where: Conditions on the tasks' metadata.
        rate: The least and the greatest success rate to keep, both included.
    """
    runs = [runs] if isinstance(runs, str | os.PathLike) else runs
    return select_problems(runs, [tasks] if isinstance(tasks, str | os.PathLike | Task) else tasks, where, rate)


def select_problems(
    runs: Iterable[Run],
    names: Iterable[TaskLike],
    where: Where,
    rate: Bounds,
    warn: Warn = issue_warning,
    out: Path | None = None,
) -> list[Problem]:
    """`out` is the folder of the run that will play them. It is no evidence, or resuming would choose anew."""
    band, plays = Band.parse(rate), _plays(runs, warn, out)
    gone: dict[str, str] = {}
    if names := list(names):
        found = select_tasks(names, where)
        if unplayed := [task.name for task in found if task.name not in plays]:
            warn(f"The measured runs have no episode of {_some(unplayed)}.")
    else:
        present, gone = _locate(plays)
        found = select_tasks(present, where) if present else []
        if gone:
            places = _some([f"{name} ({place})" for name, place in gone.items()])
            warn(f"These tasks are gone or cannot be read: {places}. If they have moved, name their folders as tasks.")
    tasks = {task.name: task for task in found if task.name in plays}
    hashes = {name: task_hash(task) for name, task in tasks.items()}
    chosen = _choose([play for name in (*tasks, *gone) for play in plays[name]], hashes, band, warn)
    return [
        Problem(
            tasks[key.task],
            key.seed,
            key.breakages,
            key.breakage_kinds,
            key.variant,
            successes=sum(play.success for play in kept),
            episodes=len(kept),
            options=kept[0].options,
        )
        for key, kept in chosen.items()
    ]


def select_episodes(
    episodes: Iterable[tuple[Path, Episode]],
    runs: Iterable[Run],
    names: set[str],
    moved: Sequence[Task],
    rate: Bounds,
    warn: Warn,
) -> Iterator[tuple[Path, Episode]]:
    """Those episodes, of any agent, that faced a chosen problem. A task that is gone counts as it was last played."""
    band = Band.parse(rate)
    plays = {name: own for name, own in _plays(runs, warn, None).items() if name in names or not names}
    hashes = {name: max(own, key=lambda play: play.started).key.task_hash for name, own in plays.items()}
    present, _ = _locate({name: own for name, own in plays.items() if all(name != task.name for task in moved)})
    hashes |= {task.name: task_hash(task) for task in (*present, *moved)}
    chosen = _choose([play for own in plays.values() for play in own], hashes, band, warn)
    none = True
    for path, episode in episodes:
        if ProblemKey.of(episode.provenance) in chosen:
            none = False
            yield path, episode
    if none:
        tasks = _some(sorted({key.task for key in chosen}))
        raise UsageError(f"No episode to export is of a measured task or variant in its version. Those are of {tasks}.")


def _plays(runs: Iterable[Run], warn: Warn, out: Path | None) -> dict[str, list[Play]]:
    folders = [Path(run).expanduser() for run in runs]
    if not folders:
        raise UsageError("Name at least one run to measure: a folder that `envdeploy run --out` wrote.")
    own = out.resolve() if out else None
    if own and any(folder.resolve().is_relative_to(own) for folder in folders):
        raise UsageError(f"{out} is, or holds, a measured run. Choose another --out.")
    plays = defaultdict(list)
    for path, episode in read_episodes(folders, warn):
        if path.parent.resolve() != own:
            plays[episode.provenance.task].append(Play.of(path, episode))
    return dict(plays)


def _locate(plays: Mapping[str, Sequence[Play]]) -> tuple[list[Task], dict[str, str]]:
    """Each task where it was last played and still is, and the place of each that is nowhere."""
    present, gone = [], {}
    for name, own in plays.items():
        places = list(dict.fromkeys(play.task_folder for play in sorted(own, key=lambda play: play.started)[::-1]))
        for place in places:
            with suppress(TaskError):
                if (task := load(Path(place) if place else name)).name == name:
                    present.append(task)
                    break
        else:
            gone[name] = places[0] or "bundled"
    return present, gone


def _choose(
    plays: Sequence[Play], hashes: Mapping[str, str], band: Band, warn: Warn
) -> dict[ProblemKey, Sequence[Play]]:
    if not plays:
        raise UsageError("The measured runs have no episode of the chosen tasks.")
    problems, left_out = evidence(plays, hashes)
    if not problems:
        raise UsageError(f"None of the measured episodes is evidence of a rate: {listed(left_out)}.")
    if left_out:
        warn(f"The rates leave out {left_out.total():,} of {len(plays):,} episodes: {listed(left_out)}.")
    return band.choose(problems)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
