"""A source that needs a small repair, and the files that a good author writes for it."""

import shlex
from pathlib import Path

WALKER = """import random
SHIFT = 1
def walk(seed, steps):
    chance = random.Random(seed + SHIFT)
    return [chance.random() for _ in xrange(steps)]
"""
REPAIR = "sed -i s/xrange/range/ walker.py"
MILESTONE = '[[milestones]]\nname = "{0}"\nstage = "setup"\nrun = "python /verifier/kit.py {0}"\ncompare = true\n{1}'
FEATURE = '@kit.feature("{0}")\ndef {0}(draw):\n    return walker.walk(draw.seed(), 3)\n'
METADATA = """[metadata]
paper = "none"
third_party = false
licence = "MIT"
domain = "walks"
type = "scientific"
difficulty = "easy"
main_language = "Python"
pre2020 = true
patch_code = true
deep_learning = false
from_checkout = false
"""
GOOD = {
    "task.toml": "".join(MILESTONE.format(name, 'needs = ["a"]\n' * (name != "a")) for name in "abc") + METADATA,
    "instruction.md": "Make `walker.walk` work.\n",
    "solution.sh": f"{REPAIR}\nexport PYTHONPATH=/workspace\n",
    "alternatives/copied.sh": f"{REPAIR}\nmkdir /opt/w && cp walker.py /opt/w && export PYTHONPATH=/opt/w\n",
    "verifier/experiment.py": "import kit\nimport walker\n" + "".join(map(FEATURE.format, "abc")),
}
AGENT = """
import os, pathlib, time

class Agent:
    def __init__(self, actions, stall=""):
        self.actions, self.stall = list(actions), stall

    def reset(self, info):
        if self.stall and info["task"] == "stalls" and not os.path.exists(self.stall):
            pathlib.Path(self.stall).touch()
            time.sleep(600)

    def act(self, observation):
        return self.actions.pop(0)
"""


def write_source(folder: Path):
    folder.mkdir()
    (folder / "walker.py").write_text(WALKER)
    return folder


def writing(files):
    return "\n".join(f"printf %s {shlex.quote(text)} >/task/{name}" for name, text in files.items())


def scripted(*actions):
    """An agent's class, whose `seen` collects the output of each step but the last."""

    class Scripted:
        seen = []  # noqa: RUF012

        def reset(self, info):
            self.left = list(actions)

        def act(self, observation):
            if len(self.left) < len(actions):
                self.seen.append(observation["stdout"] + observation["stderr"])
            return self.left.pop(0)

    return Scripted
