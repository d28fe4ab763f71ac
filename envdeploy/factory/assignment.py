"""One source's folder in OUT/.authoring: a task whose agent is the author, with its latest draft and its outcome."""

import datetime
import os
import re
import shlex
from pathlib import Path

import tomli_w

from envdeploy.authoring.pins import pin, source_name
from envdeploy.errors import UsageError
from envdeploy.tasks import Task, load
from envdeploy.tasks.loading import KIT
from envdeploy.writing import replacing

FOLDER = ".authoring"
DRAFT = "/task"
_KIND = "assignment"
_HERE = Path(__file__).parent
_TOOLS = {
    "/usr/local/bin/try-task": _HERE / "scripts" / "try_task.py",
    f"/usr/local/share/envdeploy/{KIT}": _HERE.parent / "tasks" / KIT,
}
_LIMITS = {"steps": 100, "seconds": 3600}


def assign(source: str, out: Path, *, image: str, as_of: datetime.date, attempts: int) -> Task:
    """Pins the source, and writes the author's task."""
    if re.search("[\ud800-\udfff]", source):
        raise UsageError("its name is not text in this locale's encoding. Rename it, or set PYTHONUTF8=1.")
    pinned = pin(source)
    # A name must be fit for a Gymnasium id.
    name = re.sub(r"[^a-z0-9.]+", "-", source_name(pinned).lower().replace("+", "-plus")).strip("-.") or "source"
    folder = out / FOLDER / name
    if (folder / "task.toml").exists():
        other = load(folder).metadata["source"]
        raise UsageError(f"its task would be called {name}, as that of {other} is. Delete {folder} to drop that one.")
    if os.path.lexists(out / name):
        raise UsageError(f"{out / name} exists already")
    settings = {
        "format": 1,
        "image": image,
        "as_of": as_of,
        # Or `git checkout` would undo the change that prepare.sh makes.
        "source": pinned | ({"remove": [".git"]} if "git" in pinned else {}),
        "limits": _LIMITS | ({"qemu": True} if image == "qemu" else {}),
        "metadata": {"kind": _KIND, "source": source, "attempts": attempts},
    }
    brief = (_HERE / "brief.md").read_text().replace("{name}", name).replace("{attempts}", str(attempts))
    # task.toml comes last, since it makes the folder count.
    for file, text in {"instruction.md": brief, "prepare.sh": _tools(), "task.toml": tomli_w.dumps(settings)}.items():
        with replacing(folder / file) as partial:
            partial.write_text(text, encoding="utf-8")
    return load(folder)


def assignments(out: Path) -> dict[str, Task]:
    """Those that earlier runs made, by their source."""
    tasks = [load(file) for file in sorted(out.glob(f"{FOLDER}/*/task.toml"))]
    return {task.metadata["source"]: task for task in tasks}


def is_assignment(task: Task) -> bool:
    return task.metadata.get("kind") == _KIND and task.folder.parent.name == FOLDER


def destination(assignment: Task) -> Path:
    """Where its certified task goes."""
    return assignment.folder.parent.parent / assignment.name


def _tools() -> str:
    lines = [f"mkdir -p {DRAFT}/verifier {DRAFT}/alternatives"]
    lines += [f"printf %s {shlex.quote(file.read_text())} | install -D /dev/stdin {to}" for to, file in _TOOLS.items()]
    return "\n".join(lines) + "\n"
