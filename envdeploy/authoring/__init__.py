"""Making tasks, and certifying them."""

from envdeploy.authoring.certificate import Audit, ProbeResult, markdown_table
from envdeploy.authoring.probes import audit
from envdeploy.authoring.recorder import record
from envdeploy.authoring.scaffold import new_task

__all__ = ["Audit", "ProbeResult", "audit", "markdown_table", "new_task", "record"]
