"""Records what a task's reference prints, and refuses values that would make a wrong reward."""

import contextlib
import itertools
import os
import secrets
from collections.abc import Callable, Collection, Iterator, Sequence

from envdeploy.authoring import dropping
from envdeploy.authoring.audit_sandbox import Ran
from envdeploy.authoring.deployed import Kept, deployed
from envdeploy.episode import Verdict
from envdeploy.errors import TaskError, UsageError
from envdeploy.tasks import Milestone, Task, load, scripts
from envdeploy.tasks.comparison import Values, differences, summary, values_of
from envdeploy.tasks.files import RECORDED, source_hash, verifier_hash
from envdeploy.tasks.loading import read_text
from envdeploy.tasks.recording import MAX_BYTES, Printed, Recording, without_comparing
from envdeploy.writing import replacing

MAX_SEEDS = 100
_ORIGINAL = "original.sh"
_SOLUTION = "solution.sh"
_DOWNLOADS = ("network", "allow_hosts", "tunnel_hosts", "as_of", "releases", "withhold")
_MACHINE = ("image", "build", "env", "limits", *_DOWNLOADS)


class Unrecordable(TaskError):
    """The experiment or a deployment must change first. Nothing was written."""

    def __init__(self, task: Task, problems: Sequence[str]) -> None:
        super().__init__("\n  ".join([f"{task.name} cannot be recorded:", *problems]))


def record(
    task: str | os.PathLike[str] | Task,
    *,
    seeds: int = 4,
    backend: str = "auto",
    on_progress: Callable[[str], object] = lambda _: None,
    kept: Kept | None = None,
    may_drop: Collection[str] | None = None,
) -> Recording:
    """Writes the task's recorded.json, with values for that many fresh seeds.

    A port's values are those of its original.sh, or else of the reference that it extends, less any that its own
    deployments do not repeat. With `may_drop`, only the keys that it names may differ.
    """
    task = load(task)
    compared = [milestone for milestone in task.milestones if milestone.compare]
    _require_recordable(task, compared, seeds)
    hashes, plain = (source_hash(task), verifier_hash(task)), without_comparing(task)
    # Without `needs`, one run shows all that is wrong.
    milestones = [each.model_copy(update={"needs": ()}) for each in plain.milestones]
    alternatives = {f"alternatives/{name}.sh": script for name, script in scripts(task, "alternatives").items()}
    drawn = [secrets.randbits(31) for _ in range(seeds)]
    values: dict[str, list[Values]] = {milestone.name: [] for milestone in compared}
    dropped: dict[str, set[dropping.Place]] = {milestone.name: set() for milestone in compared}
    deployments = {name: (plain, script) for name, script in {_SOLUTION: task.solution or "", **alternatives}.items()}
    reference = _SOLUTION
    if task.is_port:
        original = _original(task)
        file = own if (own := task.folder / _ORIGINAL).exists() else original.folder / _SOLUTION
        reference = os.path.relpath(file, task.folder)
        machine = plain.model_copy(update={key: getattr(original, key) for key in _MACHINE})
        deployments = {reference: (machine, read_text(file)), **deployments}
    with contextlib.ExitStack() as stack:
        checkers = {}
        for name, (where, script) in deployments.items():
            on_progress(f"deploying {name}")
            checkers[name] = stack.enter_context(deployed(where, backend, name, script, kept))
        for number, seed in enumerate(drawn, 1):
            check, ran = checkers[reference]
            verdict = check(seed, milestones)
            on_progress(f"seed {number}: " + ", ".join(f"{r.name} {r.seconds:.1f} s" for r in verdict.results))
            _refuse(task, list(failures(reference, ran, verdict)))
            for result in verdict.results:
                if result.name in values:
                    values[result.name].append(values_of(result.stdout))
            problems = [*_excess(values, seeds), *_constants(compared, values)]
            for name, (check, ran) in checkers.items():
                again = check(seed, milestones)
                if task.is_port and name != reference:
                    _note_moved(compared, values, again, dropped, may_drop)
                left = _without(values, dropped) if name != reference else values
                what = "does not repeat with the same seed" if name == reference else f"has other values after {name}"
                problems += [*failures(name, ran, again), *_disagreements(what, compared, left, again)]
            _refuse(task, problems)
    if named := {name: dropping.names(places) for name, places in dropped.items() if places}:
        _refuse(task, list(_too_many(values, dropped)))
        values = _without(values, dropped)
        _refuse(task, [f"without the values that the port moves, {each}" for each in _constants(compared, values)])
        for name, places in named.items():
            on_progress(f"dropped from {name}, since the port computes other values: {', '.join(places)}")
    printed = {each.name: Printed(run=each.run, values=values[each.name]) for each in compared}
    recording = Recording(source=hashes[0], verifier=hashes[1], seeds=drawn, dropped=named, milestones=printed)
    if (size := len(recording.text())) >= MAX_BYTES:
        _refuse(task, [f"{RECORDED} would take {size} bytes, and must stay under {MAX_BYTES}: print fewer values"])
    with replacing(task.folder / RECORDED) as partial:
        partial.write_text(recording.text())
    return recording


def _require_recordable(task: Task, compared: Sequence[Milestone], seeds: int) -> None:
    if not 2 <= seeds <= MAX_SEEDS:
        raise UsageError(f"The number of seeds must be from 2 to {MAX_SEEDS}, not {seeds}.")
    if not compared:
        raise UsageError(f"The task {task.name} has nothing to record: none of its milestones has `compare`.")
    for each in (task, _original(task)):
        if each.solution is None:
            remedy = f"Make one with: envdeploy play {each.folder} --save-solution"
            raise UsageError(f"{each.name} has no solution.sh. {remedy}")
    if not os.access(task.folder, os.W_OK):
        raise UsageError(f"{task.folder} is not writable. Record a copy of the task.")


def _original(task: Task) -> Task:
    """The task whose solution.sh gives this one's values."""
    return next(each for each in task.lineage if not each.is_port)


def _note_moved(
    compared: Sequence[Milestone],
    values: dict[str, list[Values]],
    verdict: Verdict,
    dropped: dict[str, set[dropping.Place]],
    may_drop: Collection[str] | None,
) -> None:
    outputs = {result.name: result.stdout for result in verdict.results if result.passed}
    for each in compared:
        if each.compare and each.name in outputs:
            moved = dropping.moved(values[each.name][-1], values_of(outputs[each.name]), each.compare)
            dropped[each.name] |= {place for place in moved if may_drop is None or ".".join(place) in may_drop}


def _without(values: dict[str, list[Values]], dropped: dict[str, set[dropping.Place]]) -> dict[str, list[Values]]:
    return {name: [dropping.without(each, dropped[name]) for each in printed] for name, printed in values.items()}


def _too_many(values: dict[str, list[Values]], dropped: dict[str, set[dropping.Place]]) -> Iterator[str]:
    for name, places in dropped.items():
        if dropping.is_most(places, values[name]):
            yield (
                f"the port moves most values of {name}: {', '.join(dropping.names(places))}; "
                "mend the port, or give it milestones that its dependencies leave alone"
            )


def _refuse(task: Task, problems: Sequence[str]) -> None:
    if problems:
        raise Unrecordable(task, problems)


def failures(name: str, ran: Ran, verdict: Verdict) -> Iterator[str]:
    """What fails after the script of that name."""
    yield from (f"after {name}, {each.name} fails: {each.reason}" for each in verdict.results if not each.passed)
    # A script goes on after a failed command, so its exit code alone can hide the cause.
    if (ran.exit_code or ran.last_words) and not verdict.success:
        yield f"{name} itself {ran}"


def _excess(values: dict[str, list[Values]], seeds: int) -> Iterator[str]:
    """Said after the first seed, where it is already certain enough."""
    sizes = {name: len(Printed(run="", values=printed[-1:]).model_dump_json()) for name, printed in values.items()}
    if sum(sizes.values()) * seeds > 1.2 * MAX_BYTES:
        each = ", ".join(f"{name} {size}" for name, size in sizes.items())
        yield f"{seeds} seeds must take under {MAX_BYTES} bytes, and one takes: {each}; print fewer values"


def _constants(compared: Sequence[Milestone], values: dict[str, list[Values]]) -> Iterator[str]:
    for milestone in compared:
        if not all(_differences(milestone, *pair) for pair in itertools.permutations(values[milestone.name], 2)):
            yield (
                f"{milestone.name} prints the same for two seeds, so a program that prints that answer would pass; "
                "draw its input from ENVDEPLOY_SEED, and print what the source computes from it"
            )


def _disagreements(
    what: str, compared: Sequence[Milestone], values: dict[str, list[Values]], verdict: Verdict
) -> Iterator[str]:
    outputs = {result.name: result.stdout for result in verdict.results if result.passed}
    for milestone in (each for each in compared if each.name in outputs):
        recorded = values[milestone.name][-1]
        if found := _differences(milestone, recorded, values_of(outputs[milestone.name], like=recorded)):
            yield f"{milestone.name} {what}: {summary(found, most=30)}"


def _differences(milestone: Milestone, recorded: Values, printed: Values) -> dict[str, str]:
    assert milestone.compare
    return differences(recorded, printed, milestone.compare.rtol, milestone.compare.atol)
