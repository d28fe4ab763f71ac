"""What became of each source, kept beside its assignment, and the counts over all of them."""

import shutil
from collections.abc import Sequence
from typing import Literal, get_args

import tomli_w
from pydantic import BaseModel, ConfigDict, ValidationError, computed_field

from envdeploy import inputs
from envdeploy.authoring import Audit
from envdeploy.errors import UsageError
from envdeploy.factory.assignment import destination
from envdeploy.factory.draft import write_task
from envdeploy.factory.review import Reached, Review
from envdeploy.rollouts.storage.episodes import Episode
from envdeploy.tasks import Task
from envdeploy.tasks.files import RECORDED
from envdeploy.writing import replacing, staging

Ending = Literal["certified", "no source", "gave up", "out of attempts", "out of steps or time", "fault", "waiting"]
_ORDER: tuple[Reached, ...] = get_args(Reached)
_FILE = "outcome.json"


class Outcome(BaseModel):
    """One source. `attempts`, `seconds` and `tokens` add up its episodes, and `reason` explains the `ending`."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    source: str
    task: str = ""
    reached: Reached = "tried"
    ending: Ending = "waiting"
    reason: str = ""
    attempts: int = 0
    seconds: float = 0
    tokens: int = 0
    audit: Audit | None = None


class Funnel(BaseModel):
    """The outcome of a run."""

    outcomes: list[Outcome]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def counts(self) -> dict[Reached, int]:
        """How many sources came at least that far. One that still waits for its author has not been tried."""
        steps = [_ORDER.index(each.reached) for each in self.outcomes if each.ending != "waiting" or each.seconds]
        return {name: sum(step >= place for step in steps) for place, name in enumerate(_ORDER)}


def outcome_of(assignment: Task) -> Outcome:
    """A source whose task was deleted waits again."""
    file = assignment.folder / _FILE
    if not file.exists():
        return Outcome(source=assignment.metadata["source"], task=assignment.name)
    try:
        outcome = Outcome.model_validate_json(inputs.read_text(file))
    except ValidationError as error:
        raise UsageError(f"{file} is damaged: {error.errors()[0]['msg']}. Delete it to try the source again.") from None
    if outcome.ending == "certified" and not destination(assignment).exists():
        return outcome.model_copy(update={"reached": "recorded", "ending": "waiting", "audit": None})
    return outcome


def settle(assignment: Task, before: Outcome, episode: Episode, reviews: Sequence[Review]) -> Outcome:
    """Stores what an episode has come to so far: the latest draft, the outcome, and a certified task."""
    if drafts := [each.draft for each in reviews if each.draft]:
        with replacing(assignment.folder / "draft.toml") as partial:
            partial.write_text(tomli_w.dumps(drafts[-1], multiline_strings=True), encoding="utf-8")
    ending, reason = _ending(episode, reviews)
    outcome = Outcome(
        source=before.source,
        task=before.task,
        reached=max([before.reached, *(each.reached for each in reviews)], key=_ORDER.index),
        ending=ending,
        reason=" ".join(reason.split())[:600],
        attempts=before.attempts + len(reviews),
        seconds=round(before.seconds + episode.seconds, 1),
        tokens=before.tokens + episode.usage.tokens,
        audit=reviews[-1].audit if reviews else None,
    )
    # The outcome comes first: without its task it only waits again, whereas a task without it would be in the way.
    with replacing(assignment.folder / _FILE) as partial:
        partial.write_text(outcome.model_dump_json(indent=1), encoding="utf-8")
    if ending == "certified":
        _deliver(assignment, reviews[-1])
    return outcome


def _ending(episode: Episode, reviews: Sequence[Review]) -> tuple[Ending, str]:
    if reviews and reviews[-1].reached == "certified":
        return "certified", ""
    problem = "; ".join(reviews[-1].problems) if reviews else ""
    if episode.ending == "fault":
        return "fault", episode.fault
    if episode.ending != "submitted":
        return "out of steps or time" if episode.ending == "limit" else "waiting", problem
    answers = episode.steps[-1].arguments.get("answers", {})
    if sum(step.tool == "submit" for step in episode.steps) > len(reviews):
        return "gave up", str(answers.get("reason", problem))
    return "out of attempts", problem


def _deliver(assignment: Task, certified: Review) -> None:
    folder = destination(assignment)
    with staging(folder.parent, folder.name) as partial:
        try:
            write_task(partial, assignment, certified.draft, plain_install=certified.plain_install)
            (partial / RECORDED).write_text(certified.recorded)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
