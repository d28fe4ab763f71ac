"""Who replays the episodes. `play` gives each episode's times and score, by task."""

import hashlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from tests import vocabulary
from tests.benchmarks.released import COMMIT, Checkout, current_checkout, released_checkout
from tests.benchmarks.throughput import on_harbor
from tests.venvs import PACKAGES, ROOT


def fingerprint(*values):
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def _state_of(*folders):
    commands = (["git", "ls-tree", "HEAD"], ["git", "diff", "HEAD", "--"])
    return [subprocess.check_output([*command, *folders], cwd=ROOT) for command in commands]


@dataclass(frozen=True)
class Native:
    title: str
    code: Callable[[], Checkout]
    tasks: Callable[[], Checkout]
    reward: str = "milestones"

    @property
    def cache(self):
        return "released" if self.code is released_checkout else "ours"

    def version(self):
        return COMMIT if self.code is released_checkout else _state_of("envdeploy", "envs", "tasks")

    def warm(self, recordings, at_once):
        replace(self, reward="final").play(recordings, at_once)

    def play(self, recordings, at_once):
        code, tasks = self.code(), str(self.tasks().folder / "tasks")
        with tempfile.TemporaryDirectory() as folder:
            plan, result = Path(folder, "plan.json"), Path(folder, "result.json")
            settings = {"tasks": tasks, "reward": self.reward, "at_once": at_once}
            plan.write_text(json.dumps(settings | {"recordings": recordings}))
            variables = code.variables | {"TIKTOKEN_CACHE_DIR": str(vocabulary.fill())}
            if subprocess.run(
                [*code.python, Path(__file__).with_name("replay.py"), plan, result], env=variables
            ).returncode:
                sys.exit(f"The replay failed for: {self.title}")
            return json.loads(result.read_text())


class Harbor:
    title = "Harbor on Docker"
    cache = None
    play = staticmethod(on_harbor.play)

    def version(self):
        return PACKAGES["harbor"], _state_of("envs", "tasks")


CONTESTANTS = {
    "dense": Native("envdeploy, dense", current_checkout, current_checkout),
    "final": Native('envdeploy, `reward="final"`', current_checkout, current_checkout, "final"),
    "old-tasks": Native(f"envdeploy, dense, on {COMMIT}'s tasks", current_checkout, released_checkout),
    "released": Native(f"{COMMIT}, dense", released_checkout, released_checkout),
    "harbor": Harbor(),
}
