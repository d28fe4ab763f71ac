"""Tasks: their format, the bundled catalogue, and their sources."""

from envdeploy.tasks.catalogue import bundled_ids, bundled_tasks, load
from envdeploy.tasks.files import FILTERED_MARKER, check_files, hidden_files, scripts, task_files, task_hash
from envdeploy.tasks.schema import STAGES, Asset, Expectation, Limits, Milestone, Network, Source, Stage, Task
from envdeploy.tasks.sources.workspace import workspace_archive

__all__ = [
    "FILTERED_MARKER",
    "STAGES",
    "Asset",
    "Expectation",
    "Limits",
    "Milestone",
    "Network",
    "Source",
    "Stage",
    "Task",
    "bundled_ids",
    "bundled_tasks",
    "check_files",
    "hidden_files",
    "load",
    "scripts",
    "task_files",
    "task_hash",
    "workspace_archive",
]
