"""A task as a Harbor task folder, which needs nothing of envdeploy to be built, solved and tested."""

import inspect
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from shlex import quote
from typing import Any

from envdeploy.episode.actions.editing import patch_command
from envdeploy.episode.task_setup import build_access, image_apt_sources, preparations
from envdeploy.errors import UsageError
from envdeploy.importers.hidden import script
from envdeploy.importers.reading import Problems
from envdeploy.importers.task_writer import EXPORTED, Content, Draft, Written, write_folders
from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.images import recipes
from envdeploy.sandbox.images.dockerfile_text import env_lines, quoted
from envdeploy.tasks import Task, check_files, comparison, hidden_files, load, sealing, task_hash, workspace_archive
from envdeploy.tasks.exported import SUBMISSION_FILE, VARIABLES_FILE
from envdeploy.tasks.recording import read_recording

_SAVE_VARIABLES = f"export -p >{VARIABLES_FILE}"
_VARIABLES = {
    "LANG": "C.UTF-8",
    "DEBIAN_FRONTEND": "noninteractive",
    "GIT_TERMINAL_PROMPT": "0",
    "TAR_OPTIONS": "--no-same-owner",
}
_READ_STARTUP = "for file in /etc/bash.bashrc ~/.bashrc; do [[ ! -f $file ]] || source $file; done"
_ABOUT_VARIABLES = f"""
The checks run in a new shell. If they need variables that you exported, such as those of an activated environment,
save these last with `{_SAVE_VARIABLES}`.
"""
_ABOUT_SUBMISSION = f"""
There is no `submit` here. Write any JSON that you would give it to {SUBMISSION_FILE}.
"""


def export_harbor(
    tasks: Iterable[str | os.PathLike[str] | Task],
    out: str | os.PathLike[str],
    *,
    self_contained: bool = False,
    force: bool = False,
    hints: bool = True,
) -> Written:
    """Write a Harbor folder in `out` for each task.

    With `self_contained`, it holds the files of the task's recipe image, so that building it needs no registry.
    Without `hints`, its instruction leaves out hints.md.
    """
    drafts = []
    with Problems() as problems:
        for task in map(load, tasks):
            with problems.at(task.folder):
                drafts.append(_draft(task, self_contained, hints))
    return write_folders(drafts, Path(out), EXPORTED, force=force)


def _draft(task: Task, self_contained: bool, hints: bool) -> Draft:
    refusals = {
        "has no milestones, and a Harbor task needs tests": not task.milestones,
        "was imported from Harbor. Use the original": task.metadata.get("benchmark") == "harbor",
        "has a [verifier], and the export's tests run in the agent's container": task.verifier,
        "needs limits.qemu, and Harbor has no way to ask for /dev/kvm": task.limits.qemu,
    }
    for reason, applies in refusals.items():
        if applies:
            raise UsageError(reason)
    draft = Draft(task.name, str(task.folder), _config(task), _environment(task, self_contained) | _tests(task))
    inherits = task.check_variables == "agent"
    reads_submission = any(b"ENVDEPLOY_SUBMISSION" in data for data in hidden_files(task, "judge").values())
    reads_submission |= any("ENVDEPLOY_SUBMISSION" in (milestone.judge or "") for milestone in task.milestones)
    draft.files["instruction.md"] = (
        f"{task.told(hints=hints).rstrip()}\n{_ABOUT_VARIABLES * inherits}{_ABOUT_SUBMISSION * reads_submission}"
    )
    if task.solution is not None:
        draft.files["solution/reference.sh"] = task.solution
        draft.files["solution/solve.sh"] = (
            f"#!/bin/bash\n{_READ_STARTUP}\nsource /solution/reference.sh\n{_SAVE_VARIABLES}\n"
        )
    if task.network == "packages":
        draft.notes.append("Harbor has no package cache, so the network is public and as_of hides no release.")
    if task.network == "packages" and task.releases == "latest":
        draft.notes.append("Harbor refuses no older release, so old libraries would pass without a port.")
    if task.network != "none" and task.source and task.withhold is not None:
        draft.notes.append("Harbor withholds nothing, so a registry's copy of this same release would pass.")
    return draft


def _config(task: Task) -> dict[str, Any]:
    limits = task.limits
    name = re.sub(r"[^A-Za-z0-9_.-]|\.(?=\.)", "-", task.name).lstrip("._-") or "task"
    # A judge has at least 20 seconds, after those of its milestone.
    check_seconds = sum(each.seconds + (max(each.seconds, 20) if each.judge else 0) for each in task.milestones)
    return {
        "schema_version": "1.4",
        "task": {"name": f"envdeploy/{name}", "version": str(task.version)},
        "metadata": task.metadata | {"envdeploy_task_hash": task_hash(task)},
        "agent": {"timeout_sec": float(limits.wall_seconds or limits.seconds), "user": task.user},
        "verifier": {"timeout_sec": check_seconds + 60.0, "user": task.user},
        "environment": {
            "build_timeout_sec": 3600.0,
            "network_mode": "no-network" if task.network == "none" else "public",
            "workdir": None if task.workspace == "image" else task.workspace,
            "cpus": limits.cpus,
            "memory_mb": limits.memory_mb,
            "storage_mb": limits.disk_mb if "disk_mb" in limits.model_fields_set else None,
            "gpus": limits.gpus or None,
        },
    }


def _tests(task: Task) -> dict[str, Content]:
    plan = {
        "workspace": "." if task.workspace == "image" else task.workspace,
        "variables_file": VARIABLES_FILE if task.check_variables == "agent" else None,
        "submission_file": SUBMISSION_FILE,
        "milestones": [milestone.model_dump(mode="json") for milestone in task.milestones],
        **_seals(task),
    }
    files: dict[str, Content] = {
        "tests/test.sh": script("exported_test.sh"),
        "tests/check.py": script("exported_check.py"),
        "tests/plan.json": json.dumps(plan, separators=(",", ":")) + "\n",
        "tests/envdeploy/__init__.py": "",
        "tests/envdeploy/tasks/__init__.py": "",
        "tests/envdeploy/tasks/comparison.py": inspect.getsource(comparison),
        "tests/envdeploy/tasks/sealing.py": inspect.getsource(sealing),
    }
    for part in ("verifier", "judge"):
        files |= {f"tests/{part}/{name}": data for name, data in check_files(task, part).items()}
    return files


def _seals(task: Task) -> dict[str, Any]:
    """Harbor runs tests in the agent's container, where recorded values must never be."""
    tolerances = {each.name: each.compare.model_dump() for each in task.milestones if each.compare}
    if not tolerances:
        return {"seeds": [], "seals": {}}
    recording = read_recording(task)
    seals = {
        name: [sealing.seal(values, **tolerance) for values in recording.milestones[name].values]
        for name, tolerance in tolerances.items()
    }
    return {"seeds": recording.seeds, "seals": seals}


def _environment(task: Task, self_contained: bool) -> dict[str, Content]:
    """The Dockerfile and its context. It holds none of this machine's mirrors or certificates, since it is shared."""
    files: dict[str, Content] = {}
    lines = [*_base(task, self_contained, files), "", "# The task.", *env_lines(_VARIABLES | task.env)]
    if task.workspace != "image":
        lines.append(f"WORKDIR {quoted(task.workspace)}")
    if archive := workspace_archive(task, lambda: image_apt_sources(task.image)):
        files["environment/workspace.tar"] = archive
        lines.append("ADD workspace.tar /")
    for name, text in preparations(task).items():
        lines += _run(name, text, "-e", files)
    if task.user:
        owned = " ".join(
            map(quote, ["/verifier", "/judge", *[task.workspace] * (task.workspace not in ("/", "image"))])
        )
        lines.append(f"RUN mkdir -p {owned} && chown -R {quote(task.user)} {owned}")
    command, files["environment/apply_patch"] = patch_command()
    lines += [f"COPY apply_patch {command}", f"RUN chmod 755 {command}"]
    lines += ["", "# The tests need it.", "RUN python3 -c 'import sys; assert sys.version_info >= (3, 8)'"]
    return files | {"environment/Dockerfile": "\n".join(lines) + "\n"}


def _base(task: Task, self_contained: bool, files: dict[str, Content]) -> list[str]:
    if task.build:
        files["environment"] = task.find(task.build)
        return [(task.find(task.build) / "Dockerfile").read_text(), "USER root"]
    recipe = recipes.find_recipe(task.image)
    if recipe is None:
        if self_contained or task.image.startswith(("oci-archive:", "docker-archive:")):
            raise UsageError(f"its image {task.image} can be exported only as a name that Docker pulls")
        return [f"FROM {task.image}", "USER root"]
    if self_contained:
        recipes.get_image(get_backend("auto"), task.image, build_access)
        files["environment/image.tar"] = recipes.archive_path(recipe)
        return ["FROM scratch", "ADD image.tar /", *env_lines(recipe.variables)]
    base, steps = recipe.unrolled()
    lines = [f"ARG BASE={base}", "FROM ${BASE}", *env_lines(_VARIABLES | dict(recipe.variables))]
    for number, (title, text) in enumerate(steps, start=1):
        lines += ["", f"# The image {task.image}: {title}.", *_run(f"image-{number}.sh", text, "-eu", files)]
    return lines


def _run(name: str, text: str, flags: str, files: dict[str, Content]) -> list[str]:
    files[f"environment/{name}"] = text
    return [f"COPY {name} /tmp/", f"RUN bash {flags} /tmp/{name} && rm /tmp/{name}"]
