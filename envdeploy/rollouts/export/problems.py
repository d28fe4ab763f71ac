"""Tasks and seeds as the table of prompts that RL trainers load."""

from collections.abc import Sequence
from pathlib import Path

from envdeploy.distributed.vector.problem import Problem
from envdeploy.errors import UsageError
from envdeploy.rollouts.storage.recorder import task_folder
from envdeploy.writing import replacing


def export_problems(problems: Sequence[Problem], seeds: range, out: Path, *, hints: bool = True) -> int:
    """Write a row for each task with each seed, and return how many there are. A variant repeats its own seed."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    if out.suffix.lower() != ".parquet":
        raise UsageError(f"{out} should end in .parquet.")
    if seeds.stop > 2**63 or any((problem.seed or 0) >= 2**63 for problem in problems):
        raise UsageError("A seed must fit in 63 bits.")
    if unscored := [problem.name for problem in problems if not problem.task.milestones]:
        raise UsageError(f"The task {unscored[0]} has no milestones, so it has no reward to train on.")
    # A trainer sets the env's options once, for all rows.
    if len(settings := {(problem.breakages, problem.breakage_kinds) for problem in problems}) > 1:
        mixed = "; ".join(f"breakages={count}, breakage_kinds={kinds}" for count, kinds in sorted(settings))
        raise UsageError(
            f"A table is played with one setting of breakages, but these have: {mixed}. Export each run alone."
        )
    rows = [
        {
            "prompt": [{"role": "user", "content": problem.task.told(hints=hints)}],
            "task": task_folder(problem.task) or problem.task.name,
            "env_class": "envdeploy",
            "data_source": f"envdeploy/{problem.task.name}",
            **({} if problem.seed is None else {"seed": problem.seed, **problem.breakage_options}),
        }
        for problem in problems
    ]
    table = pa.Table.from_pylist([row | {"seed": row.get("seed", seed)} for seed in seeds for row in rows])
    with replacing(out) as partial:
        pq.write_table(table, partial, compression="zstd")
    return len(table)
