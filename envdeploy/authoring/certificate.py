"""What an audit finds."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict, computed_field

Status = Literal["passed", "warning", "failed", "skipped"]


class ProbeResult(BaseModel):
    """The outcome of one probe."""

    model_config = ConfigDict(frozen=True)

    probe: str
    status: Status
    detail: str


class Audit(BaseModel):
    """One task's audit. The times are those of the reference solution, and of one full check of its result."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    task: str
    task_hash: str = ""
    backend: str = ""
    milestones: int
    experiments: int
    shortcuts: tuple[str, ...] = ()
    alternatives: tuple[str, ...] = ()
    oracle_seconds: float | None = None
    check_seconds: float | None = None
    findings: tuple[ProbeResult, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def certified(self) -> bool:
        """Whether every probe ran and none failed. A warning does not count against it."""
        return all(finding.status in ("passed", "warning") for finding in self.findings)

    @property
    def outcome(self) -> str:
        """The result in a word or three."""
        statuses = {finding.status for finding in self.findings}
        if not self.certified:
            return "failed" if "failed" in statuses else "skipped"
        return "certified, with warnings" if "warning" in statuses else "certified"


def markdown_table(audits: Iterable[Audit]) -> str:
    """One row for each task."""
    rows = [
        ["Task", "Result", "Milestones", "Experiments", "Shortcuts tried", "Oracle (s)", "Check (s)"],
        ["---", "---", "--:", "--:", "---", "--:", "--:"],
    ]
    for each in audits:
        times = ["" if seconds is None else f"{seconds:.1f}" for seconds in (each.oracle_seconds, each.check_seconds)]
        counts = [str(each.milestones), str(each.experiments)]
        rows.append([each.task, each.outcome, *counts, ", ".join(each.shortcuts), *times])
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in rows)
