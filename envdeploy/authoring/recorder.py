"""Records what a task's reference prints, and refuses values that would make a wrong reward."""

import contextlib
import itertools
import os
import secrets
from collections.abc import Callable, Iterator, Sequence

from envdeploy.authoring.audit_sandbox import Ran
from envdeploy.authoring.deployed import Kept, deployed
from envdeploy.episode import Verdict
from envdeploy.errors import TaskError, UsageError
from envdeploy.tasks import Milestone, Task, load, scripts
from envdeploy.tasks.comparison import Values, differences, summary, values_of
from envdeploy.tasks.files import RECORDED, source_hash, verifier_hash
from envdeploy.tasks.recording import MAX_BYTES, Printed, Recording, without_comparing
from envdeploy.writing import replacing

MAX_SEEDS = 100
_SOLUTION = "solution.sh"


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
) -> Recording:
    """Writes the task's recorded.json, with values for that many fresh seeds."""
    task = load(task)
    compared = [milestone for milestone in task.milestones if milestone.compare]
    _require_recordable(task, compared, seeds)
    hashes, plain = (source_hash(task), verifier_hash(task)), without_comparing(task)
    # Without `needs`, one run shows all that is wrong.
    milestones = [each.model_copy(update={"needs": ()}) for each in plain.milestones]
    alternatives = {f"alternatives/{name}.sh": script for name, script in scripts(task, "alternatives").items()}
    drawn = [secrets.randbits(31) for _ in range(seeds)]
    values: dict[str, list[Values]] = {milestone.name: [] for milestone in compared}
    with contextlib.ExitStack() as stack:
        checkers = {}
        for name, script in {_SOLUTION: task.solution or "", **alternatives}.items():
            on_progress(f"deploying {name}")
            checkers[name] = stack.enter_context(deployed(plain, backend, name, script, kept))
        for number, seed in enumerate(drawn, 1):
            check, ran = checkers[_SOLUTION]
            verdict = check(seed, milestones)
            on_progress(f"seed {number}: " + ", ".join(f"{r.name} {r.seconds:.1f} s" for r in verdict.results))
            _refuse(task, list(failures(_SOLUTION, ran, verdict)))
            for result in verdict.results:
                if result.name in values:
                    values[result.name].append(values_of(result.stdout))
            problems = [*_excess(values, seeds), *_constants(compared, values)]
            for name, (check, ran) in checkers.items():
                again = check(seed, milestones)
                problems += [*failures(name, ran, again), *_disagreements(name, compared, values, again)]
            _refuse(task, problems)
    printed = {each.name: Printed(run=each.run, values=values[each.name]) for each in compared}
    recording = Recording(source=hashes[0], verifier=hashes[1], seeds=drawn, milestones=printed)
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
    if task.solution is None:
        raise UsageError(f"{task.name} has no solution.sh. Make one with: envdeploy play {task.folder} --save-solution")
    if not os.access(task.folder, os.W_OK):
        raise UsageError(f"{task.folder} is not writable. Record a copy of the task.")


def _refuse(task: Task, problems: Sequence[str]) -> None:
    if problems:
        raise Unrecordable(task, problems)


def failures(name: str, ran: Ran, verdict: Verdict) -> Iterator[str]:
    """What fails after the script of that name."""
    yield from (f"after {name}, {each.name} fails: {each.reason}" for each in verdict.results if not each.passed)
    if ran.exit_code and not verdict.success:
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
    name: str, compared: Sequence[Milestone], values: dict[str, list[Values]], verdict: Verdict
) -> Iterator[str]:
    outputs = {result.name: result.stdout for result in verdict.results if result.passed}
    for milestone in (each for each in compared if each.name in outputs):
        recorded = values[milestone.name][-1]
        if found := _differences(milestone, recorded, values_of(outputs[milestone.name], like=recorded)):
            what = "does not repeat with the same seed" if name == _SOLUTION else f"has other values after {name}"
            yield f"{milestone.name} {what}: {summary(found, most=30)}"


def _differences(milestone: Milestone, recorded: Values, printed: Values) -> dict[str, str]:
    assert milestone.compare
    return differences(recorded, printed, milestone.compare.rtol, milestone.compare.atol)
