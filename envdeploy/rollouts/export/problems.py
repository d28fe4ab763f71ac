"""Tasks and seeds as the table of prompts that RL trainers load."""

from collections.abc import Sequence
from pathlib import Path

from envdeploy.errors import UsageError
from envdeploy.rollouts.storage.recorder import task_folder
from envdeploy.tasks import Task
from envdeploy.writing import replacing


def export_problems(tasks: Sequence[Task], seeds: range, out: Path) -> int:
    """Write a row for each task with each seed, and return how many there are."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    if out.suffix.lower() != ".parquet":
        raise UsageError(f"{out} should end in .parquet.")
    if seeds.stop > 2**63:
        raise UsageError("A seed must fit in 63 bits.")
    if unscored := [task.name for task in tasks if not task.milestones]:
        raise UsageError(f"The task {unscored[0]} has no milestones, so it has no reward to train on.")
    rows = [
        {
            "prompt": [{"role": "user", "content": task.instruction}],
            "task": task_folder(task) or task.name,
            "env_class": "envdeploy",
            "data_source": f"envdeploy/{task.name}",
        }
        for task in tasks
    ]
    table = pa.Table.from_pylist([row | {"seed": seed} for seed in seeds for row in rows])
    with replacing(out) as partial:
        pq.write_table(table, partial, compression="zstd")
    return len(table)
