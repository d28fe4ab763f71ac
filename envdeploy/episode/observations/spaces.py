"""The observation and action spaces, and what Gymnasium's vector envs need to carry real text."""

import ctypes
import multiprocessing
from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import create_shared_memory, read_from_shared_memory, write_to_shared_memory
from numpy.typing import NDArray

from envdeploy.episode.actions.refusal import MAX_ACTION_BYTES

MAX_TEXT = 131_072
MAX_STEPS = 100_000

_PADDING = 0x110000  # One past the last code point, as Gymnasium pads with one past its charset.
_WORDS = ("apple", "birch", "cedar", "daisy", "elder", "fern", "grape", "hazel")


class UnicodeText(spaces.Text):
    """Any text up to a length. Gymnasium's own `Text` lists its characters, which for Unicode takes 400 MB."""

    def __init__(self, max_length: int, seed: int | np.random.Generator | None = None) -> None:
        super().__init__(max_length, min_length=0, seed=seed)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        """A harmless command, since `check_env` and random policies run what they draw."""
        if mask is not None or probability is not None:
            raise ValueError("This space cannot be sampled with a mask or probabilities.")
        return f"echo {self.np_random.choice(_WORDS)} {self.np_random.integers(1_000_000)}"[: self.max_length]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, UnicodeText) and other.max_length == self.max_length

    def __repr__(self) -> str:
        return f"UnicodeText({self.max_length})"


def observation_space() -> spaces.Dict:
    """The same for every task and every option, so that any envs can share a batch."""
    texts = ("instruction", "stdout", "stderr", "cwd", "file_tree")
    fields: dict[str, spaces.Space[Any]] = {name: UnicodeText(MAX_TEXT) for name in texts}
    return spaces.Dict({**fields, "exit_code": spaces.Discrete(256), "steps_left": spaces.Discrete(MAX_STEPS + 1)})


def action_space() -> UnicodeText:
    return UnicodeText(MAX_ACTION_BYTES)


class SharedTexts(Sequence[str]):
    """A live view of one text for each env.

    `AsyncVectorEnv` reads its shared memory once, when it is built, and after each step hands out that same object or
    a deep copy of it. So this decodes on access, and its copies are plain tuples.
    """

    def __init__(self, rows: NDArray[np.int32]) -> None:
        self._rows = rows

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Gymnasium's `Tuple` space admits only what passes for a tuple. A real subclass could not stay live."""
        return tuple

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[str, ...]: ...
    def __getitem__(self, index: int | slice) -> str | tuple[str, ...]:
        if isinstance(index, slice):
            return tuple(self)[index]
        row = self._rows[index]
        return _decode(row[1 : 1 + row[0]])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple) and tuple(self) == tuple(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(tuple(self), dtype=dtype)

    def __repr__(self) -> str:
        return repr(tuple(self))


def _encode(space: UnicodeText, text: str) -> NDArray[np.int32]:
    if len(text) > space.max_length:
        raise ValueError(f"A text of {len(text)} characters is not in {space}.")
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")


def _decode(codes: NDArray[Any]) -> str:
    return codes.astype("<i4").tobytes().decode("utf-32-le", "surrogatepass")


def _rows(space: UnicodeText, memory: Any) -> NDArray[np.int32]:
    """One row an env: the text's length, then its code points."""
    return np.frombuffer(memory.get_obj(), np.int32).reshape(-1, 1 + space.max_length)


@spaces.flatten.register(UnicodeText)
def _flatten(space: UnicodeText, x: str) -> NDArray[np.int32]:  # type: ignore[misc]
    flat = np.full(space.max_length, _PADDING, np.int32)
    flat[: len(x)] = _encode(space, x)
    return flat


@spaces.unflatten.register(UnicodeText)
def _unflatten(space: UnicodeText, x: NDArray[Any]) -> str:  # type: ignore[misc]
    return _decode(x[x < _PADDING])


@spaces.flatten_space.register(UnicodeText)
def _flatten_space(space: UnicodeText) -> spaces.Box:
    return spaces.Box(0, _PADDING, (space.max_length,), np.int32)


@create_shared_memory.register(UnicodeText)
def _create_shared(space: UnicodeText, n: int = 1, ctx: Any = multiprocessing) -> Any:
    return ctx.Array(ctypes.c_int32, n * (1 + space.max_length))


@read_from_shared_memory.register(UnicodeText)
def _read_shared(space: UnicodeText, shared_memory: Any, n: int = 1) -> Any:
    return SharedTexts(_rows(space, shared_memory))


@write_to_shared_memory.register(UnicodeText)
def _write_shared(space: UnicodeText, index: int, value: str, shared_memory: Any) -> None:
    row = _rows(space, shared_memory)[index]
    row[1 : 1 + len(value)] = _encode(space, value)
    row[0] = len(value)
