"""Which task, seed and snapshot each env of a vector env starts from."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from envdeploy.distributed.vector.problem import Problem
from envdeploy.episode import Snapshot
from envdeploy.errors import UsageError
from envdeploy.tasks import Task, load

TaskName = str | os.PathLike[str] | Task


@dataclass(frozen=True)
class Start:
    """One env's next reset. Without a `task` it keeps the one it has, or takes the snapshot's."""

    seed: int | None = None
    task: Task | None = None
    snapshot: Snapshot | None = None
    options: dict[str, Any] | None = None
    breakage_options: dict[str, Any] | None = None  # in place of the env's own


class Schedule:
    """Neighbouring envs form groups, whose members meet the same tasks and seeds in the same order.

    With no more tasks than groups, each group keeps one. With more, each reset moves on, so that all are played.
    """

    def __init__(self, tasks: Sequence[Task], num_envs: int, group_size: int) -> None:
        if num_envs % group_size:
            raise UsageError(f"num_envs ({num_envs}) must be a multiple of group_size ({group_size}).")
        self._tasks = tasks
        self._num_envs = num_envs
        self._group_size = group_size
        self._groups = num_envs // group_size
        self._next = [index // group_size for index in range(num_envs)]
        self._rotating = [len(tasks) > self._groups] * num_envs
        self._random = [np.random.default_rng() for _ in range(self._groups)] if group_size > 1 else []

    def first_task(self, index: int) -> Task | None:
        return self._tasks[index // self._group_size % len(self._tasks)] if self._tasks else None

    def autoreset(self, index: int) -> Start:
        return Start(task=self._rotate(index))

    def reset(self, indices: Sequence[int], seed: Any, options: dict[str, Any] | None) -> dict[int, Start]:
        """Read the arguments of a vector reset, whose mask has already become `indices`."""
        seeds = self._seeds(seed)
        rest = None if options is None else dict(options)
        names = self._spread("options['task']", rest.pop("task", None) if rest else None)
        snapshots = self._spread("options['snapshot']", rest.pop("snapshot", None) if rest else None)
        for snapshot in snapshots:
            if not isinstance(snapshot, Snapshot | None):
                raise UsageError(f"options['snapshot'] takes what snapshot() returns, not {type(snapshot).__name__}.")
        distinct = {id(names[index]): names[index] for index in indices if names[index] is not None}
        tasks = {identity: load(name) for identity, name in distinct.items()}

        self._align(indices, seeds, [snapshot is not None for snapshot in snapshots])
        starts = {}
        for index in indices:
            task = tasks.get(id(names[index]))
            if task is not None:
                self._rotating[index] = False
            elif snapshots[index] is None:
                task = self._rotate(index)
            starts[index] = Start(seeds[index], task, snapshots[index], rest)
        return starts

    def _align(self, indices: Sequence[int], seeds: list[int | None], restored: list[bool]) -> None:
        """Bring a group's members together again, however many episodes each has played since."""
        groups: dict[int, list[int]] = {}
        for index in indices:
            groups.setdefault(index // self._group_size, []).append(index)
        for group, members in groups.items():
            ahead = max(self._next[index] for index in members)
            if self._random and (given := seeds[members[0]]) is not None:
                self._random[group] = np.random.default_rng([given, 1])
            drawn = int(self._random[group].integers(2**31)) if self._random else None
            for index in members:
                # A seed also picks the task: a seeded reset repeats, and yet a loop over seeds meets every task.
                self._next[index] = ahead if (seed := seeds[index]) is None else seed
                if seed is None and not restored[index]:
                    seeds[index] = drawn

    def _rotate(self, index: int) -> Task | None:
        if not self._rotating[index]:
            return None
        position = self._next[index]
        self._next[index] += self._groups
        return self._tasks[position % len(self._tasks)]

    def _seeds(self, seed: Any) -> list[int | None]:
        if isinstance(seed, int | np.integer):
            seed = [int(seed) + group for group in range(self._groups)]
        seeds = self._spread("seed", seed)
        for each in seeds:
            if each is not None and not (isinstance(each, int | np.integer) and each >= 0):
                raise UsageError(f"A seed must be a whole number of at least 0, or None, not {each!r}.")
        return [None if each is None else int(each) for each in seeds]

    def _spread(self, name: str, value: Any) -> list[Any]:
        """One value for each env, out of one for all, one for each group, or one for each env."""
        if not isinstance(value, list | tuple | range | np.ndarray):
            return [value] * self._num_envs
        if len(value) == self._num_envs:
            return list(value)
        if len(value) == self._groups:
            return [value[index // self._group_size] for index in range(self._num_envs)]
        groups = f", or one for each of the {self._groups} groups" if self._group_size > 1 else ""
        raise UsageError(f"{name} has {len(value)} values. Give one for each of the {self._num_envs} envs{groups}.")


class ProblemSchedule(Schedule):
    """The same order, over measured problems. A variant starts from its own seed, whatever seed picked it."""

    def __init__(self, problems: Sequence[Problem], num_envs: int, group_size: int) -> None:
        super().__init__([problem.task for problem in problems], num_envs, group_size)
        self._problems = problems
        self._current = [problems[index // group_size % len(problems)] for index in range(num_envs)]
        # An env's own generator will not do: after each variant it would draw the same seed again.
        self._fresh = [np.random.default_rng() for _ in range(num_envs)]

    def autoreset(self, index: int) -> Start:
        return self._posed(index, super().autoreset(index))

    def reset(self, indices: Sequence[int], seed: Any, options: dict[str, Any] | None) -> dict[int, Start]:
        starts = super().reset(indices, seed, options)
        for index, start in starts.items():
            if start.seed is not None:
                self._fresh[index] = np.random.default_rng([start.seed, 2])
            if start.task is not None and not self._rotating[index]:  # The caller has named it.
                self._current[index] = Problem(start.task)
        return {index: start if start.snapshot else self._posed(index, start) for index, start in starts.items()}

    def _rotate(self, index: int) -> Task | None:
        if self._rotating[index]:
            self._current[index] = self._problems[self._next[index] % len(self._problems)]
        return super()._rotate(index)

    def _posed(self, index: int, start: Start) -> Start:
        problem = self._current[index]
        seed = start.seed if problem.seed is None else problem.seed
        seed = int(self._fresh[index].integers(2**31)) if seed is None else seed
        return replace(start, seed=seed, task=problem.task, breakage_options=problem.breakage_options)
