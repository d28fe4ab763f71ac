"""A fixed list of commands, whose blanks are filled in from what the agent has seen."""

import itertools
import re
import zlib
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import gymnasium as gym
import numpy as np

from envdeploy.adapters.rllib.clues import clues, imported, trial, trouble
from envdeploy.episode import Shell, Submit
from envdeploy.errors import UsageError

_BUCKETS = 512
_STEPS = 5
_BUILT = "find . -type f -name {} -exec grep -qa '^.ELF' {{{{}}}} ';' -print"
_PACKAGE = """$(cd / && python -c 'import {package} as p; print(p.__path__[0])')"""
_LIBRARIES = "'lib*.so*'"
# The build's own copy may be stale too, or gone. Once it looks old, the first makefile that knows how links it again.
_REMAKE = (
    "find . -type f -name {0} -exec touch -d @1 {{{{}}}} +; "
    "find . -iname makefile -execdir make -s {1} ';' -quit >/dev/null 2>&1"
)
_APT = "apt-get update -qq && apt-get install -y -qq"
_MODERN = (
    r"s/\bxrange(/range(/g; s/\bunicode(/str(/g; s/\.iter\(items\|keys\|values\)(/.\1(/g; "
    r"s/\bnp\.\(int\|float\|bool\)\b/\1/g; s/\bnp\.Inf\b/np.inf/g; s/\bnp\.NaN\b/np.nan/g; "
    r"s/\bnp\.float_\b/float/g; s/\bnp\.sometrue(/np.any(/g; s/\bnp\.alltrue(/np.all(/g; s/\bnp\.product(/np.prod(/g"
)
_COMMANDS = {
    "try": "{trial}",
    "submit": "",
    "activate": '. "$(find . /opt ~ -maxdepth 4 -path "*/bin/activate" | head -n 1)"',
    "ldconfig": "ldconfig",
    "chmod": "chmod +x {program}",
    "strip-cr": r"sed -i 's/\r$//' {program}",
    "shebang": "sed -i '1s|^#!.*|#!/bin/sh|' {program}",
    "copy-program": (
        f'{_REMAKE.format("{name}", "{name}")}; install "$({_BUILT.format("{name}")} -quit)" /usr/local/bin/'
    ),
    "copy-libraries": (
        f"{_REMAKE.format(_LIBRARIES, '')}; "
        f"install $({_BUILT.format(_LIBRARIES)}) /usr/local/lib/ && ldconfig # for {{name}}"
    ),
    "extend-path": 'export PATH="$PATH:$(find /opt ~ -type f -name {command} -printf "%h\\n" | head -n 1)"',
    "drop-line": "sed -i {line}d {file}",
    "export": 'export {variable}="$PWD"',
    "mkdir": "mkdir -p {missing}",
    "modernise": f"""find "{_PACKAGE}" -name '*.py' -print0 | xargs -0 sed -i '{_MODERN}'""",
    "mend-json": r"""sed -zi 's/,\(\s*}}\)/\1/' "$(dirname {file})"/*.json""",
    "pip-install": "python -m pip install --quiet {module}",
    "apt-install": f"{_APT} {{library}}-dev",
}


class Menu:
    """One episode's view of the commands. It reads observations and nothing else.

    Call `see` with each observation, and `choose` with each choice. `try` starts the software that the instruction
    names, and the other blanks come from the last error that it showed. A subclass may set its own `commands`.
    """

    commands: Mapping[str, str] = MappingProxyType(_COMMANDS)

    def __init__(self) -> None:
        self.error = ""
        self._blanks: dict[str, str] = {}
        self._last = ""
        self._used: set[str] = set()
        self._tried = False

    @classmethod
    def spaces(cls) -> tuple[gym.spaces.Dict, gym.spaces.Discrete[Any]]:
        """Of the observations, and of the choices."""
        sizes = {"observations": _BUCKETS + 2 * len(cls.commands) + 3 + _STEPS, "action_mask": len(cls.commands)}
        boxes: dict[str, gym.Space[Any]] = {name: gym.spaces.Box(0.0, 1.0, (size,)) for name, size in sizes.items()}
        return gym.spaces.Dict(boxes), gym.spaces.Discrete(len(cls.commands))

    def see(self, observation: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """The observation as numbers, and the mask of the commands whose blanks can be filled."""
        if self._last == "try":
            self.error, self._used, self._tried = trouble(observation["stdout"]), set(), True
        goal = observation["instruction"]
        named = {"trial": trial(goal), "package": next(iter(imported(goal)), None)}
        self._blanks = clues(self.error) | {name: value for name, value in named.items() if value}
        mask = [self._filled(name) is not None for name in self.commands]
        used = [name in self._used for name in self.commands]
        state = [self._tried, bool(self.error), observation["exit_code"] != 0]
        steps = [min(observation["steps_left"], _STEPS) == number for number in range(1, _STEPS + 1)]
        numbers = np.concatenate([_hashed(self.error), mask, used, state, steps], dtype=np.float32)
        return {"observations": numbers, "action_mask": np.array(mask, np.float32)}

    def choose(self, choice: int) -> str:
        """The action for the env. A masked choice does nothing, and costs its step."""
        if not isinstance(choice, int | np.integer) or not 0 <= choice < len(self.commands):
            raise UsageError(f"A choice is a whole number from 0 to {len(self.commands) - 1}, not {choice!r}.")
        name = list(self.commands)[choice]
        if (command := self._filled(name)) is None:
            self._last = ""
            return Shell(f"echo 'Nothing seen so far fits {name}.' >&2; false")
        self._last = name
        self._used.add(name)
        return Submit() if name == "submit" else Shell(command)

    def _filled(self, name: str) -> str | None:
        try:
            return self.commands[name].format_map(self._blanks)
        except KeyError:
            return None


def _hashed(error: str) -> np.ndarray:
    """The words and pairs of words in an error's end. Paths are left out, since they do not carry over."""
    words = re.findall(r"[a-z]+|(?<=code )\d+|\^m|\\r", re.sub(r"/[\w/.+-]+", " ", error[-400:]).lower())
    counts = np.zeros(_BUCKETS, np.float32)
    for feature in (*words, *map(" ".join, itertools.pairwise(words))):
        counts[zlib.crc32(feature.encode()) % _BUCKETS] = 1
    return counts
