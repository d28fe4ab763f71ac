"""recorded.json: what the reference deployment printed for a few seeds. It stays on the host."""

import json
import shlex
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from envdeploy.errors import TaskError
from envdeploy.tasks.comparison import Values
from envdeploy.tasks.files import RECORDED, source_hash, verifier_hash
from envdeploy.tasks.loading import read_text
from envdeploy.tasks.schema import Milestone, Task

MAX_BYTES = 40_000


class NotRecorded(TaskError):
    """The task has no recorded values that fit it as it is now."""


class Printed(BaseModel):
    """One milestone's command, and its values for each seed."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    run: str
    values: list[dict[str, Any] | str]


class Recording(BaseModel):
    """`source` and `verifier` are hashes of what the values were made with. `dropped` names those a port leaves out."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    source: str
    verifier: str
    seeds: list[int] = Field(min_length=2)
    dropped: dict[str, list[str]] = {}
    milestones: dict[str, Printed]

    def pick(self, seed: int) -> int:
        """The recorded seed that an episode's seed stands for."""
        return self.seeds[seed % len(self.seeds)]

    def values_for(self, task: Task, milestone: Milestone, seed: int) -> Values:
        printed = self.milestones.get(milestone.name)
        if printed is None:
            raise _refusal(task, f"has no values for the milestone {milestone.name}")
        if printed.run != milestone.run:
            raise _refusal(task, f"was recorded before the command of {milestone.name} changed")
        return printed.values[seed % len(self.seeds)]

    def text(self) -> str:
        """The file, with a line for each seed of each milestone."""
        left_out = {"milestones"} if self.dropped else {"milestones", "dropped"}
        head = json.dumps(self.model_dump(exclude=left_out)).removesuffix("}")
        entries = []
        for name, printed in self.milestones.items():
            lines = ",\n".join(f"  {json.dumps(values, separators=(',', ':'))}" for values in printed.values)
            entries.append(f' {json.dumps(name)}: {{"run": {json.dumps(printed.run)}, "values": [\n{lines}]}}')
        return f'{head}, "milestones": {{\n' + ",\n".join(entries) + "}}\n"

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if any(len(printed.values) != len(self.seeds) for printed in self.milestones.values()):
            raise ValueError("a milestone lacks values for a seed")
        return self


def read_recording(task: Task) -> Recording:
    """The values of the task's compared milestones. Raises NotRecorded if they are absent, damaged or out of date."""
    file = task.find(RECORDED)
    if not file.exists():
        raise _refusal(task, "does not exist, and milestones with `compare` need it")
    try:
        recording = Recording.model_validate(json.loads(read_text(file)))
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] == ("format",):
            raise NotRecorded(f"{file}: has a format that this envdeploy cannot read: upgrade envdeploy.") from None
        raise _refusal(task, f"is damaged ({'.'.join(map(str, problem['loc']))}: {problem['msg']})") from None
    except (ValueError, RecursionError) as error:
        raise _refusal(task, f"is not valid JSON ({error})") from None
    if recording.source != source_hash(task):
        raise _refusal(task, "was recorded before the source, an asset or prepare.sh changed")
    if recording.verifier != verifier_hash(task):
        raise _refusal(task, "was recorded before a file in verifier/ changed")
    for milestone in task.milestones:
        if milestone.compare:
            recording.values_for(task, milestone, 0)
    return recording


def without_comparing(task: Task) -> Task:
    """The task as it can be played before it is recorded."""
    milestones = tuple(each.model_copy(update={"compare": None}) for each in task.milestones)
    return task.model_copy(update={"milestones": milestones})


def _refusal(task: Task, problem: str) -> NotRecorded:
    return NotRecorded(f"{task.find(RECORDED)}: {problem}. Run: envdeploy record {shlex.quote(str(task.folder))}")
