"""The Gymnasium vector env."""

import copy
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ClosedEnvironmentError
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate
from numpy.typing import NDArray

from envdeploy.distributed.cluster.connection import connect
from envdeploy.distributed.vector import worker_envs
from envdeploy.distributed.vector.driver import VectorDriver
from envdeploy.distributed.vector.problem import Problem, check_options
from envdeploy.distributed.vector.remote_env import RemoteEnv, Transition
from envdeploy.distributed.vector.schedule import ProblemSchedule, Schedule, Start, TaskName
from envdeploy.distributed.workers.pool import Pool, check_count, worker_size
from envdeploy.env.deploy_env import ResetNeeded
from envdeploy.episode import Snapshot
from envdeploy.episode.observations.tokens import resolve_tokenizer
from envdeploy.errors import UsageError
from envdeploy.tasks import Task, load

Step = tuple[Any, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]
Received = tuple[NDArray[np.int64], Any, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]


class RayVectorEnv(VectorEnv[Any, Any, Any]):
    """Many envs in Ray workers, equal to `SyncVectorEnv` step for step. Nothing starts before the first reset.

    Args:
        task: one task, or a list that the envs share out, such as `measured` returns. Without any, the first reset
            must name them.
        num_envs: how many envs.
        autoreset_mode: as for Gymnasium's own vector envs.
        group_size: so many neighbouring envs get the same task and seed.
        wrappers: applied to each env in its worker, innermost first.
        address: the Ray cluster, as for `connect`.
        envs_per_worker: how many envs share one process, and so its death. By default 16, and up to 64 where one
            machine has more than 32 envs to a core.
        wait_seconds: how long to wait for resources that other work holds, or for a new node.
        options: those of `gym.make`, for each env.
    """

    def __init__(
        self,
        task: TaskName | Problem | Iterable[TaskName | Problem] | None = None,
        num_envs: int = 1,
        *,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        group_size: int = 1,
        wrappers: Sequence[Callable[[worker_envs.Env], worker_envs.Env]] = (),
        address: str | None = None,
        envs_per_worker: int | None = None,
        wait_seconds: float = 60,
        **options: Any,
    ) -> None:
        self._started: VectorDriver | None = None
        check_count("num_envs", num_envs)
        check_count("group_size", group_size)
        if envs_per_worker is not None:
            check_count("envs_per_worker", envs_per_worker)
        if not isinstance(wait_seconds, int | float) or not wait_seconds > 0:
            raise UsageError(f"wait_seconds must be a positive number, not {wait_seconds!r}.")
        if "gpu_ids" in options:
            raise UsageError("Ray assigns each env its GPUs. Leave out gpu_ids, and set gpus in the task's [limits].")
        tasks = [] if task is None else _load_all(task)
        self.num_envs, self.group_size = int(num_envs), int(group_size)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self._schedule = _schedule(tasks, self.num_envs, self.group_size, options)
        self._recipe = worker_envs.EnvRecipe(options, tuple(wrappers))
        self._address, self._envs_per_worker, self._wait_seconds = address, envs_per_worker, wait_seconds

        with self._recipe.make(self._schedule.first_task(0), ()) as sample:
            self.metadata = {**sample.metadata, "autoreset_mode": self.autoreset_mode}
            self.render_mode = sample.render_mode
            self.single_observation_space, self.single_action_space = sample.observation_space, sample.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset all envs, or those of `options["reset_mask"]`. A step that they were sent is finished and dropped.

        `seed`, `options["task"]` and `options["snapshot"]` may be lists, with one value for each env or each group.
        """
        indices = list(range(self.num_envs))
        if options is not None and "reset_mask" in options:
            options = dict(options)
            indices = self._masked(options.pop("reset_mask"))
        starts = self._schedule.reset(indices, seed, options)
        driver = self._driver(starts)
        driver.settle(indices)
        for index in indices:
            driver.ready.pop(index, None)
        driver.reset(starts)
        infos = self._infos(indices, self._take_all(indices))
        return self._observations([env.last.observation for env in driver.envs if env.last]), infos

    def step(self, actions: Any) -> Step:
        """Step every env, side by side, and wait for them all."""
        indices = list(range(self.num_envs))
        self._send(actions, indices, together=True)
        return self._batch(indices, self._take_all(indices))

    def send(self, actions: Any, env_ids: Iterable[int] | None = None) -> None:
        """Start a step in each of these envs (by default all), and return at once."""
        self._send(actions, self._indices(env_ids), together=False)

    def recv(self, min_ready: int = 1, timeout: float | None = None) -> Received:
        """Return the ids of whichever envs have finished their steps, then what `step` returns, one row for each.

        Waits for `min_ready` of them, or for all that were sent a step if those are fewer. After `timeout` seconds it
        returns what there is, which may be nothing. If an env raised, so does this, and the others' results stay.
        """
        check_count("min_ready", min_ready)
        if timeout is not None and not (isinstance(timeout, int | float) and timeout >= 0):
            raise UsageError(f"timeout must be a number of seconds, or None, not {timeout!r}.")
        self._check_open()
        if (driver := self._started) is None or not (driver.busy or driver.ready):
            raise UsageError("No env was sent a step, so recv has nothing to wait for. Call send first.")
        driver.wait(lambda: len(driver.ready) >= min_ready, timeout)
        for index, result in driver.ready.items():
            if isinstance(result, BaseException):
                del driver.ready[index]
                raise _from_env(result, index)
        indices = sorted(driver.ready)
        *batch, infos = self._batch(indices, self._take_all(indices))
        return np.array(indices, dtype=np.int64), *batch, _rows(infos, indices)  # type: ignore[return-value]

    def snapshot(self, env_id: int) -> Snapshot:
        """A snapshot of one env, for `reset(options={"snapshot": ...})`. The envs that start from it go to its node."""
        indices = self._indices([env_id])
        return self._driver().snapshot(indices)[0]

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of every env, or read an attribute."""
        if name in ("reset", "step", "close"):
            raise UsageError(f"Use the vector env's own {name}(), so that it knows what its envs are doing.")
        if name == "fork":
            raise UsageError("An env cannot leave its worker. Use snapshot(), and reset other envs from that.")
        if name == "snapshot":
            return tuple(self._driver().snapshot(range(self.num_envs)))
        return tuple(self._driver().call(worker_envs.call, dict.fromkeys(range(self.num_envs), (name, args, kwargs))))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Read an attribute of every env."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of every env, to one value or from a list. An env that is replaced keeps it."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise UsageError(f"Got {len(values)} values of {name} for {self.num_envs} envs.")
        driver = self._driver()
        driver.call(worker_envs.assign, {index: (name, value) for index, value in enumerate(values)})
        for env, value in zip(driver.envs, values, strict=True):
            env.carried.attributes[name] = value

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    @property  # type: ignore[misc]
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        return self.get_attr("np_random")

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.get_attr("np_random_seed")

    def close_extras(self, **kwargs: Any) -> None:
        driver, self._started = self._started, None
        if driver is not None:
            driver.close()

    def __enter__(self) -> "RayVectorEnv":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        """Gymnasium's would call Ray from the garbage collector, perhaps from inside another call to Ray."""

    def _driver(self, starts: dict[int, Start] | None = None) -> VectorDriver:
        self._check_open()
        if self._started is None:
            tasks = [self._first_task(index, (starts or {}).get(index, Start())) for index in range(self.num_envs)]
            # Left at "auto", each node would choose for itself, and cut the same output differently.
            options = self._recipe.options
            options["tokenizer"] = resolve_tokenizer(options.get("tokenizer", "auto"))
            connect(self._address)
            pool = Pool(self._address, int(self._envs_per_worker or worker_size(self.num_envs)))
            envs = [RemoteEnv(pool, self._recipe, task) for task in tasks]
            self._started = VectorDriver(pool, envs, self._schedule, self.autoreset_mode, self._wait_seconds)
        return self._started

    def _first_task(self, index: int, start: Start) -> Task:
        restored = start.snapshot.task if start.snapshot else None
        if (task := self._schedule.first_task(index) or start.task or restored) is None:
            raise UsageError(f'Env {index} has no task. Pass task=..., or call reset(options={{"task": ...}}).')
        return task

    def _check_open(self) -> None:
        if self.closed:
            raise ClosedEnvironmentError("This vector env was closed.")

    def _send(self, actions: Any, indices: list[int], *, together: bool) -> None:
        self._check_open()
        if isinstance(actions, str | bytes) or not isinstance(actions, Iterable):
            raise UsageError(f"Give a list of {len(indices)} actions, one for each env, not {type(actions).__name__}.")
        listed = list(iterate(self.action_space, actions) if isinstance(actions, dict) else actions)
        if len(listed) != len(indices):
            raise UsageError(f"Got {len(listed)} actions for {len(indices)} envs.")
        if (driver := self._started) is None:
            raise ResetNeeded("Call reset before the first step.")
        for index in indices:
            env = driver.envs[index]
            if index in driver.busy or index in driver.ready:
                raise UsageError(f"Env {index} has a step whose result was not taken. Call recv or reset first.")
            if env.last is None:
                raise ResetNeeded(f"Env {index} was never reset. Call reset before the first step.")
            if not env.running and self.autoreset_mode == AutoresetMode.DISABLED:
                raise ResetNeeded(f"Env {index} has ended, and autoreset is off. Reset it with options['reset_mask'].")
        driver.step(dict(zip(indices, listed, strict=True)), together=together)

    def _take_all(self, indices: list[int]) -> list[Transition]:
        driver = self._driver()
        if not driver.busy.keys().isdisjoint(indices):  # Or recv would take in more than it returns.
            driver.settle(indices, together=True)
        results = [driver.ready.pop(index) for index in indices]
        for index, result in zip(indices, results, strict=True):
            if isinstance(result, BaseException):
                raise _from_env(result, index)
        return [result for result in results if isinstance(result, Transition)]

    def _batch(self, indices: list[int], transitions: list[Transition]) -> Step:
        return (
            self._observations([each.observation for each in transitions]),
            np.array([each.reward for each in transitions], dtype=np.float64),
            np.array([each.terminated for each in transitions], dtype=np.bool_),
            np.array([each.truncated for each in transitions], dtype=np.bool_),
            self._infos(indices, transitions),
        )

    def _observations(self, observations: list[Any]) -> Any:
        empty: Any = create_empty_array(self.single_observation_space, n=len(observations), fn=np.zeros)
        return concatenate(self.single_observation_space, observations, empty) if observations else empty

    def _infos(self, indices: list[int], transitions: list[Transition]) -> dict[str, Any]:
        infos: dict[str, Any] = {}
        for index, each in zip(indices, transitions, strict=True):
            if each.final is not None:
                final = {"final_obs": copy.copy(each.final.observation), "final_info": each.final.info}
                infos = self._add_info(infos, final, index)
            infos = self._add_info(infos, each.info, index)
        return infos

    def _indices(self, env_ids: Iterable[int] | None) -> list[int]:
        if env_ids is None:
            return list(range(self.num_envs))
        given = list(env_ids) if isinstance(env_ids, Iterable) else [None]
        valid = all(
            isinstance(i, int | np.integer) and not isinstance(i, bool) and 0 <= i < self.num_envs for i in given
        )
        if not valid or len(set(given)) < len(given):
            raise UsageError(f"Env ids must be a list of different numbers from 0 to {self.num_envs - 1}: {env_ids!r}.")
        return [int(index) for index in given if index is not None]

    def _masked(self, mask: Any) -> list[int]:
        mask = np.asarray(mask)
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_ or not mask.any():
            raise UsageError(f"options['reset_mask'] must be {self.num_envs} booleans, at least one true: {mask!r}.")
        driver = self._started
        if not all(mask[index] or (driver and driver.envs[index].last) for index in range(self.num_envs)):
            raise ResetNeeded("The first reset must cover every env. Leave out options['reset_mask'].")
        return [int(index) for index in np.flatnonzero(mask)]


def make_vec(
    tasks: TaskName | Problem | Iterable[TaskName | Problem], num_envs: int | None = None, **options: Any
) -> RayVectorEnv:
    """A `RayVectorEnv` over these tasks, by default with one env or group for each."""
    loaded = _load_all(tasks)
    check_count("group_size", group_size := options.get("group_size", 1))
    return RayVectorEnv(loaded, len(loaded) * group_size if num_envs is None else num_envs, **options)


def _schedule(tasks: list[Task | Problem], num_envs: int, group_size: int, options: dict[str, Any]) -> Schedule:
    if len(plain := [task for task in tasks if isinstance(task, Task)]) == len(tasks):
        return Schedule(plain, num_envs, group_size)
    problems = [task if isinstance(task, Problem) else Problem(task) for task in tasks]
    check_options(problems, options, warnings.warn)
    return ProblemSchedule(problems, num_envs, group_size)


def _load_all(tasks: Any) -> list[Task | Problem]:
    if isinstance(tasks, str | Task) or not isinstance(tasks, Iterable):
        tasks = [tasks]
    if not (loaded := [task if isinstance(task, Problem) else load(task) for task in tasks]):
        raise UsageError("A vector env needs at least one task: a name, a folder or a Task.")
    return loaded


def _autoreset_mode(mode: str | AutoresetMode) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        known = ", ".join(repr(each.value) for each in AutoresetMode)
        raise UsageError(f"autoreset_mode must be one of {known}, not {mode!r}.") from None


def _from_env(error: BaseException, index: int) -> BaseException:
    error.add_note(f"This came from env {index} of the vector env.")
    return error


def _rows(infos: dict[str, Any], indices: list[int]) -> dict[str, Any]:
    return {key: _rows(value, indices) if isinstance(value, dict) else value[indices] for key, value in infos.items()}
