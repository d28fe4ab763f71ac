"""The answer to a submitted draft. Only `record` and the audit decide, and no model."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from envdeploy.authoring import Audit, audit, record
from envdeploy.authoring.deployed import Kept, deployed
from envdeploy.authoring.recorder import failures
from envdeploy.errors import Fault, SetupError, TaskError
from envdeploy.factory.draft import Draft, is_public, moved, write_task
from envdeploy.factory.fairness import unfair
from envdeploy.tasks import Task
from envdeploy.tasks.recording import without_comparing

Reached = Literal["tried", "deployed", "recorded", "certified"]
_PLAIN_INSTALL = Path(__file__).parent / "scripts" / "plain_install.sh"


@dataclass(frozen=True)
class Review:
    """How far a draft came. A `fault` is not the author's doing. The last three fields complete a certified task."""

    draft: Draft
    reached: Reached = "tried"
    problems: Sequence[str] = ()
    fault: str = ""
    recorded: str = ""
    plain_install: bool = False
    audit: Audit | None = None


def review(assignment: Task, draft: Draft, backend: str, kept: Kept) -> Review:
    """The cheapest tests come first."""
    found = Review(draft)
    with tempfile.TemporaryDirectory(prefix="envdeploy-draft-") as temporary:
        folder = Path(temporary).resolve() / assignment.name
        try:
            task = write_task(folder, assignment, draft, plain_install=False)
            if problems := list(unfair(task, draft)) or _undeployed(task, backend, kept):
                return replace(found, problems=problems)
            found = replace(found, reached="deployed")
            recording = record(task, backend=backend, kept=kept, may_drop=moved(assignment, draft))
            found = replace(found, reached="recorded", recorded=recording.text())
            if installs_plainly(task, backend, kept):
                if task.is_port:
                    return replace(found, problems=["a plain install passes every milestone: nothing needs porting"])
                found, task = (
                    replace(found, plain_install=True),
                    write_task(folder, assignment, draft, plain_install=True),
                )
            done = audit(task, backend=backend, public=is_public(assignment), kept=kept)
        except TaskError as error:
            return replace(found, problems=[str(error).replace(f"{folder}/", "")])
        except (Fault, SetupError) as error:
            return replace(found, fault=str(error))
    failed = {each.probe: each.detail for each in done.findings if each.status in ("failed", "skipped")}
    if "fault" in failed:
        return replace(found, fault=failed["fault"])
    problems = [f"{probe}: {detail}" for probe, detail in failed.items()]
    return replace(found, reached="certified" if done.certified else "recorded", problems=problems, audit=done)


def installs_plainly(task: Task, backend: str, kept: Kept) -> bool:
    """Whether the usual commands of its build system pass every milestone of a recorded task."""
    # Choosing torch's build for the CPU is no obstacle, and saves gigabytes.
    pins = re.findall(r"\btorch==[\d.]+", task.solution or "")[:1]
    script = f"pins=({' '.join(pins)})\n{_PLAIN_INSTALL.read_text()}"
    try:
        with deployed(task, backend, "a plain install", script, kept) as (check, _):
            return check(0, task.milestones).success
    except TaskError:  # It timed out.
        return False


def _undeployed(task: Task, backend: str, kept: Kept) -> list[str]:
    unrecorded = without_comparing(task)
    alone = [milestone.model_copy(update={"needs": ()}) for milestone in unrecorded.milestones]
    with deployed(unrecorded, backend, "solution.sh", task.solution or "", kept) as (check, ran):
        return list(failures("solution.sh", ran, check(0, alone)))
