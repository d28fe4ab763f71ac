"""Turns outside benchmarks into task folders, and task folders into Harbor's."""

from envdeploy.importers.harbor_export import export_harbor
from envdeploy.importers.importing import KINDS, import_benchmark
from envdeploy.importers.task_writer import Written

__all__ = ["KINDS", "Written", "export_harbor", "import_benchmark"]
