"""One source's folder in OUT/.authoring: a task whose agent is the author, with its latest draft and its outcome."""

import datetime
import os
import re
from pathlib import Path
from typing import Any

import tomli_w

from envdeploy.authoring.pins import pin, source_name
from envdeploy.errors import TaskError, UsageError
from envdeploy.tasks import Task, hidden_files, load, scripts
from envdeploy.tasks.catalogue import reference_to
from envdeploy.tasks.loading import KIT
from envdeploy.writing import replacing

FOLDER = ".authoring"
DRAFT = "/task"
PORT = "port:"
TRY_TASK = "/usr/local/bin/try-task"
_ORIGINAL = "/original"
_KIND = "assignment"
_HERE = Path(__file__).parent
_TOOLS = {
    TRY_TASK: _HERE / "scripts" / "try_task.py",
    f"/usr/local/share/envdeploy/{KIT}": _HERE.parent / "tasks" / KIT,
}
_LIMITS = {"steps": 100, "seconds": 3600}


def assign(source: str, out: Path, *, image: str, as_of: datetime.date, attempts: int) -> Task:
    """Pins the source, and writes the author's task."""
    if re.search("[\ud800-\udfff]", source):
        raise UsageError("its name is not text in this locale's encoding. Rename it, or set PYTHONUTF8=1.")
    settings: dict[str, Any]
    if source.startswith(PORT):
        base = _to_port(source.removeprefix(PORT))
        name, brief = f"{base.name}-port", "port_brief.md"
        # Old releases are served here, so that the author can see what the original computes.
        settings = {"extends": reference_to(base, out / FOLDER / name), "user": "root", "milestones": []}
        settings["limits"] = _LIMITS
    else:
        pinned = pin(source)
        # A name must be fit for a Gymnasium id.
        name = re.sub(r"[^a-z0-9.]+", "-", source_name(pinned).lower().replace("+", "-plus")).strip("-.") or "source"
        brief = "brief.md"
        # Without .git, or `git checkout` would undo the change that prepare.sh makes.
        settings = {"image": image, "source": pinned | ({"remove": [".git"]} if "git" in pinned else {})}
        settings["limits"] = _LIMITS | ({"qemu": True} if image == "qemu" else {})
    folder = out / FOLDER / name
    if (folder / "task.toml").exists():
        other = load(folder).metadata["source"]
        raise UsageError(f"its task would be called {name}, as that of {other} is. Delete {folder} to drop that one.")
    if os.path.lexists(out / name):
        raise UsageError(f"{out / name} exists already")
    settings |= {"format": 1, "as_of": as_of, "metadata": {"kind": _KIND, "source": source, "attempts": attempts}}
    brief = (_HERE / brief).read_text().replace("{name}", name).replace("{attempts}", str(attempts))
    # task.toml comes last, since it makes the folder count.
    for file, text in {"instruction.md": brief, "task.toml": tomli_w.dumps(settings)}.items():
        with replacing(folder / file) as partial:
            partial.write_text(text, encoding="utf-8")
    return load(folder)


def _to_port(name: str) -> Task:
    try:
        base = load(name)
    except TaskError as error:
        raise UsageError(str(error)) from None
    if base.is_port:
        raise UsageError(f"{base.name} is a port already")
    if base.solution is None:
        raise UsageError(f"{base.name} has no solution.sh, which a port takes its values from")
    if base.network != "packages":
        raise UsageError(f'a port gets current releases from the cache, and {base.name} has network="{base.network}"')
    return base


def assignments(out: Path) -> dict[str, Task]:
    """Those that earlier runs made, by their source."""
    tasks = [load(file) for file in sorted(out.glob(f"{FOLDER}/*/task.toml"))]
    return {task.metadata["source"]: task for task in tasks}


def is_assignment(task: Task) -> bool:
    return task.metadata.get("kind") == _KIND and task.folder.parent.name == FOLDER


def destination(assignment: Task) -> Path:
    """Where its certified task goes."""
    return assignment.folder.parent.parent / assignment.name


def supplies(assignment: Task) -> dict[str, bytes]:
    """What the author's sandbox holds beside the source, by path."""
    files = {to: file.read_bytes() for to, file in _TOOLS.items()}
    if base := assignment.extends:
        milestones = [each.model_dump(mode="json", exclude_defaults=True) for each in base.milestones]
        texts = {f"alternatives/{name}.sh": script for name, script in scripts(base, "alternatives").items()}
        texts |= {"instruction.md": base.instruction, "solution.sh": base.solution or ""}
        texts |= {"prepare.sh": base.prepare or "", "task.toml": tomli_w.dumps({"milestones": milestones})}
        files |= {f"{_ORIGINAL}/{name}": text.encode() for name, text in texts.items()}
        files |= {f"{_ORIGINAL}/verifier/{name}": data for name, data in hidden_files(base, "verifier").items()}
    return files
