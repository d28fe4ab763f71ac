"""The episodes that the benchmark replays. A frontier model played them through `envdeploy start`.

    python -m tests.benchmarks.throughput.recordings FOLDER...

replaces them with the submitted episodes that are stored in those folders. Each must be of a task that the released
commit has too.
"""

import sys
import tomllib
from pathlib import Path

import tomli_w

from envdeploy.rollouts.storage.store import read_episodes

FILE = Path(__file__).with_name("episodes.toml")


def read():
    """By task, with the slowest first, so that no core waits long at the end of a run."""
    return tomllib.loads(FILE.read_text())


def _seconds(episode):
    return sum(step.command_seconds + step.check_seconds for step in episode.steps)


def _recording(episode):
    actions = [{step.tool: step.arguments.get("command") or step.arguments["diff"]} for step in episode.steps[:-1]]
    return {"seed": episode.provenance.seed, "score": episode.score, "actions": actions}


if __name__ == "__main__":
    played = [episode for _, episode in read_episodes(sys.argv[1:]) if episode.ending == "submitted"]
    played.sort(key=_seconds, reverse=True)
    FILE.write_text(tomli_w.dumps({each.provenance.task: _recording(each) for each in played}, multiline_strings=True))
