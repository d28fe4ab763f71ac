"""The environment as TRL's GRPO trainers take it. Nothing here imports TRL."""

import asyncio
import functools
import logging
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from numbers import Integral
from typing import Any, Self, TypeVar

import gymnasium as gym

from envdeploy.adapters.trl.remote import EnvOnRay
from envdeploy.adapters.trl.tokens import ControlTokens
from envdeploy.distributed.vector.worker_envs import Env, EnvRecipe
from envdeploy.distributed.workers.pool import Pool
from envdeploy.episode import Options, Patch, Shell, Submit, render, render_opening
from envdeploy.episode.observations.tokens import resolve_tokenizer
from envdeploy.errors import Fault, UsageError
from envdeploy.tasks import Task, load

ENDED = "The episode has ended. Call no more tools."

_T = TypeVar("_T")
_log = logging.getLogger("envdeploy")


class EnvironmentFactory:
    """For `GRPOTrainer(environment_factory=...)`, with a data set whose rows have a `task` and a `seed`.

    Args:
        processing_class: the model's tokenizer, whose control tokens are escaped in all that a sandbox prints.
        address: the Ray cluster that runs the episodes, as for `connect`. Without it they run in this process.
        wrappers: applied to each env, innermost first. They must leave the form of observations as it is.
        wait_seconds: how long to wait for resources on that cluster, or for a new node.
        options: those of `gym.make`. `reward` is "final" by default, since TRL takes only an episode's total.
    """

    def __init__(
        self,
        processing_class: Any,
        /,
        *,
        address: str | None = None,
        wrappers: Sequence[Callable[[Env], Env]] = (),
        wait_seconds: float = 60,
        **options: Any,
    ) -> None:
        if "task" in options:
            raise UsageError("Each row of the data set names its task. Leave out task=, and use task_dataset(tasks).")
        if address is not None and "gpu_ids" in options:
            raise UsageError("Ray assigns each env its GPUs. Leave out gpu_ids, and set gpus in the task's [limits].")
        if not isinstance(wait_seconds, int | float) or not wait_seconds > 0:
            raise UsageError(f"wait_seconds must be a positive number, not {wait_seconds!r}.")
        options = {"reward": "final", **options}
        gym.make("envdeploy/Deploy-v0", **options).close()  # Refuses a wrong option before a model is loaded.
        # Left at "auto", each node would choose for itself, and cut the same output differently.
        options["tokenizer"] = resolve_tokenizer(options.get("tokenizer", "auto"))
        self._tokens = ControlTokens(processing_class)
        self._recipe, self._address, self._wait_seconds = EnvRecipe(options, tuple(wrappers)), address, wait_seconds
        self._begin()

    def _begin(self) -> None:
        self._made: weakref.WeakSet[Deployment] = weakref.WeakSet()
        self._pool: Pool | None = None
        self._lock = threading.Lock()

    def __call__(self) -> "Deployment":
        deployment = Deployment(self._make_env, self._tokens, self._recipe.options)
        self._made.add(deployment)
        return deployment

    def close(self) -> None:
        """End the episodes that a stopped trainer left open, and the Ray workers. The factory can be used again."""
        for deployment in list(self._made):
            deployment._abandon()
        with self._lock:
            pool, self._pool = self._pool, None
        if pool is not None:
            pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> tuple[Any, ...]:
        """AsyncGRPOTrainer sends its factory to another process."""
        return self._tokens, self._recipe, self._address, self._wait_seconds

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._tokens, self._recipe, self._address, self._wait_seconds = state
        self._begin()

    def _make_env(self, task: Task) -> Env | EnvOnRay:
        if self._address is None:
            env = gym.make("envdeploy/Deploy-v0", task=task, **self._recipe.options)
            return functools.reduce(lambda inner, wrapper: wrapper(inner), self._recipe.wrappers, env)
        with self._lock:
            self._pool = self._pool or Pool(self._address)
            return EnvOnRay(self._pool, self._recipe, task, self._wait_seconds)


class Deployment:
    """One rollout at a time. TRL offers every public method but `reset` and `get_reward` to the model as a tool.

    It never closes this object, so the sandbox is given up as soon as the episode ends.
    """

    def __init__(
        self, make_env: Callable[[Task], Env | EnvOnRay], tokens: ControlTokens, options: Mapping[str, Any]
    ) -> None:
        self.info: dict[str, Any] = {}
        self._make_env, self._tokens = make_env, tokens
        self._hints = Options.parse({"hints": options.get("hints", True)}).hints
        self._env: Env | EnvOnRay | None = None
        self._total = 0.0
        self._error: Exception | None = UsageError("There is no episode. Call reset(task=..., seed=...) first.")
        self._latest: Future[Any] = Future()
        self._latest.set_result(None)

    def reset(self, task: Any = None, seed: Any = None, **_: Any) -> str:
        """Start the episode of a row of the data set, and return its prompt."""
        if task is None or isinstance(seed, bool) or not isinstance(seed, Integral) or int(seed) < 0:
            raise UsageError(
                "Each row of train_dataset needs a task and a whole-number seed of at least 0, so that a group's "
                f"rollouts face the same problem. This one has {task=} and {seed=}. Use task_dataset(tasks)."
            )
        task = load(task)
        if not task.milestones:
            raise UsageError(f"The task {task.name} has no milestones, so it has no reward to train on.")
        wait([self._latest])
        self._release()
        self.info, self._total, self._error = {"task": task.name, "success": False, "fault": ""}, 0.0, None
        self._env = self._make_env(task)
        try:
            opening, self.info = self._env.reset(seed=int(seed))
        except Fault as fault:
            self._end_unscored(str(fault))
            return self._tokens.escape(task.told(hints=self._hints))
        except BaseException:
            self._release()
            raise
        return self._tokens.escape(render_opening(opening))

    async def shell(self, command: str) -> str:
        """Run a command in bash. The directory, variables and background jobs last from call to call.

        Args:
            command: The command.
        """
        return await self._act(Shell(command))

    async def patch(self, diff: str) -> str:
        """Change files with a unified diff. It applies whole or not at all.

        Args:
            diff: The diff, with paths relative to the workspace.
        """
        return await self._act(Patch(diff))

    async def submit(self, answers: dict[str, Any] | None = None) -> str:
        """End the episode as done.

        Args:
            answers: Answers to the task, or {"success": false} to give up.
        """
        return await self._act(Submit(answers))

    async def get_reward(self) -> float | None:
        """The episode's total, or None after a fault. A model that has not submitted is taken to give up."""
        await self._act(Submit({"success": False}))
        if self._error is not None:
            raise self._error
        return None if self.info["fault"] else self._total

    async def _act(self, action: str) -> str:
        return await asyncio.wrap_future(self._in_turn(functools.partial(self._step, action)))

    def _step(self, action: str) -> str:
        if self._env is None:
            return ENDED
        try:
            observation, reward, terminated, truncated, self.info = self._env.step(action)
            self._total += float(reward)
            if self.info["fault"]:
                raise Fault(self.info["fault"])
            if terminated or truncated:
                self._release()
        except Fault as fault:
            self._end_unscored(str(fault))
            return ENDED
        except Exception as error:  # Raised from a tool, it would go to the model and training would carry on.
            self._error = error
            self._release()
            return ENDED
        output = self._tokens.escape(render(observation))
        return ENDED if terminated else f"{output}\n{ENDED}" if truncated else output

    def _end_unscored(self, reason: str) -> None:
        _log.warning("A rollout of %s is left unscored: %s", self.info["task"], reason)
        self.info = {**self.info, "fault": reason}
        self._release()

    def _release(self) -> None:
        env, self._env = self._env, None
        if env is not None:
            env.close()

    def _abandon(self) -> None:
        """A command that is still running is not waited for. The sandbox goes when that ends, or this process does."""

        def end() -> None:
            if self._env is not None:
                self._end_unscored("Its factory was closed.")

        idle, ended = self._latest.done(), self._in_turn(end)
        if idle:
            ended.result()

    def _in_turn(self, work: Callable[[], _T]) -> Future[_T]:
        """TRL starts all the calls of one reply at once, but they must run in order.

        An executor's threads would hold up the exit after Ctrl-C, and asyncio's has too few for a batch.
        """
        result: Future[_T] = Future()
        result.set_running_or_notify_cancel()
        previous, self._latest = self._latest, result

        def run() -> None:
            wait([previous])
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)

        threading.Thread(target=run, name="envdeploy-trl", daemon=True).start()
        return result


async def settle_together(
    environments: Sequence[Any], log_metric: Callable[[str, float], None], **_: Any
) -> list[None]:
    """For GRPOTrainer's `reward_funcs`. It adds no reward, but runs the last checks side by side, and logs rates."""
    ours = [each for each in environments if isinstance(each, Deployment)]
    await asyncio.gather(*(each.get_reward() for each in ours))
    scored = [each for each in ours if not each.info["fault"]]
    # Every process must log the same names, whatever its share of the batch holds.
    log_metric("envdeploy/faults", float(len(ours) - len(scored)) / max(1, len(ours)))
    log_metric("envdeploy/success", sum(each.info["success"] for each in scored) / max(1, len(scored)))
    return [None] * len(environments)
