"""Making tasks, and certifying them."""

from envdeploy.authoring.certificate import Audit, Finding, markdown_table
from envdeploy.authoring.probes import audit
from envdeploy.authoring.recorder import record
from envdeploy.authoring.scaffold import new_task

__all__ = ["Audit", "Finding", "audit", "markdown_table", "new_task", "record"]
