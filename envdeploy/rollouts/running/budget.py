"""The tokens that a run has spent, over all its workers and all the times that it was resumed."""

import contextlib
from pathlib import Path
from typing import Any, Protocol

from envdeploy.distributed import connect
from envdeploy.errors import SetupError, UsageError
from envdeploy.writing import replacing

_LEDGER = "tokens.txt"


class Meter(Protocol):
    def add(self, tokens: int) -> int:
        """Count `tokens`, and return the run's total."""


class _Counter:
    def __init__(self, spent: int) -> None:
        self._spent = spent

    def add(self, tokens: int) -> int:
        self._spent += tokens
        return self._spent


class _SharedCounter:
    """A `_Counter` in a Ray actor, for episodes on any node."""

    def __init__(self, spent: int, address: str | None) -> None:
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        connect(address)
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=True)
        remote: Any = ray.remote(_Counter)
        self._actor = remote.options(num_cpus=0, enable_task_events=False, scheduling_strategy=here).remote(spent)

    def add(self, tokens: int) -> int:
        import ray

        try:
            return int(ray.get(self._actor.add.remote(tokens)))
        except ray.exceptions.RayError:
            raise SetupError("The process that counts the run's tokens died. The same command resumes.") from None

    def close(self) -> None:
        import ray

        ray.kill(self._actor)


class Allowance:
    """An episode's view of the cap."""

    def __init__(self, cap: int, meter: Meter) -> None:
        self._cap, self._meter = cap, meter

    def spend(self, tokens: int) -> bool:
        """Count `tokens`, and say whether the model may be asked again."""
        return self._meter.add(tokens) < self._cap


class Budget:
    """The collector's account. Its file also remembers episodes that were interrupted, or have been played again."""

    def __init__(self, cap: int | None, folder: Path | None, stored: int) -> None:
        self.cap = cap
        self._file = folder / _LEDGER if folder else None
        self._settled = self._written = max(stored, self._read())
        self._meter: Meter = _Counter(self._settled)

    @property
    def spent(self) -> int:
        return max(self._settled, self._meter.add(0))

    @property
    def exhausted(self) -> bool:
        return self.cap is not None and self.spent >= self.cap

    @property
    def allowance(self) -> Allowance | None:
        return None if self.cap is None else Allowance(self.cap, self._meter)

    def share(self, address: str | None) -> None:
        """Call this before an allowance goes to a worker."""
        if self.cap is not None:
            self._meter = _SharedCounter(self.spent, address)

    def settle(self, tokens: int) -> None:
        """Take note of an episode that has ended."""
        self._settled += tokens
        self._write()

    def close(self) -> None:
        with contextlib.suppress(SetupError):
            self._settled = self.spent
        if isinstance(self._meter, _SharedCounter):
            self._meter.close()
        self._meter = _Counter(self._settled)
        self._write()

    def _read(self) -> int:
        try:
            return int(self._file.read_text()) if self._file else 0
        except FileNotFoundError:
            return 0
        except ValueError:
            raise UsageError(
                f"{self._file} should hold a number. Delete it to count from the stored episodes."
            ) from None

    def _write(self) -> None:
        if self._file and (spent := self.spent) != self._written:
            with replacing(self._file) as partial:
                partial.write_text(f"{spent}\n")
            self._written = spent
