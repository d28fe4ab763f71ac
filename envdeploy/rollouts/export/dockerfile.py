"""A successful episode as a Dockerfile, with a context that needs nothing of envdeploy to be built."""

import math
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from shlex import quote

from envdeploy.episode.actions.editing import patch_command
from envdeploy.episode.task_setup import image_apt_sources, preparations
from envdeploy.errors import TaskError, UsageError
from envdeploy.packages import client_settings
from envdeploy.rollouts.export.replay import step_script, whole_commands
from envdeploy.rollouts.storage.episodes import Episode
from envdeploy.rollouts.storage.store import distinct_stems, read_episode
from envdeploy.sandbox.images.dockerfile_text import env_lines, quoted
from envdeploy.sandbox.images.recipes import find_recipe
from envdeploy.sandbox.sudo import sudo_settings
from envdeploy.tasks import Task, load, task_hash, workspace_archive
from envdeploy.writing import make_folder

_HEADING = "# Exported by envdeploy"
_CONTEXT = "deployment"
_INSIDE = "/opt/envdeploy"
_UNATTENDED = {
    "DEBIAN_FRONTEND": "noninteractive",
    "GIT_TERMINAL_PROMPT": "0",
    "USER": "root",
    "SHELL": "/bin/bash",
    "TAR_OPTIONS": "--no-same-owner",
}


def export_dockerfiles(episodes: Iterable[tuple[Path, Episode]], out: Path, moved: Sequence[Task] = ()) -> list[Path]:
    """Write the shortest success of each task: into `out` if there is one task, else into a folder each below it.

    `moved` holds the tasks that are no longer where their episodes say.
    """
    best: dict[str, tuple[int, Path]] = {}
    for path, episode in episodes:
        # A repair starts from the solution's files, so its steps alone deploy nothing.
        if episode.scored and episode.success and not episode.provenance.options.get("breakages"):
            candidate = (len(episode.steps), path)
            best[episode.provenance.task] = min(candidate, best.get(episode.provenance.task, candidate))
    if not best:
        raise UsageError(
            "No episode passed every milestone, so there is no deployment to export. Those with breakages do not count."
        )
    out = out.parent if out.name == "Dockerfile" else out
    plan, stems = [], distinct_stems(best)
    for name, (_, path) in best.items():
        episode, folder = read_episode(path), out if len(best) == 1 else out / stems[name]
        _check_free(folder)
        plan.append((episode, _task_of(episode, moved), folder))
    return [_export(*item) for item in plan]


def _task_of(episode: Episode, moved: Sequence[Task]) -> Task:
    origin = episode.provenance
    advice = "Give the folder of the task as it was with --task."
    try:
        task = next((task for task in moved if task.name == origin.task), None)
        task = task or load(episode.task_folder or origin.task)
    except TaskError as error:
        raise UsageError(f"The task {origin.task} is needed for its source: {error} {advice}") from None
    if task_hash(task) != origin.task_hash:
        raise UsageError(f"{task.folder} has changed since the episode ran. {advice} Or run it again.")
    return task


def _check_free(folder: Path) -> None:
    dockerfile = folder / "Dockerfile"
    ours = dockerfile.is_file() and dockerfile.read_bytes().startswith(_HEADING.encode())
    for path in (dockerfile, folder / _CONTEXT):
        if path.exists() and not ours:
            raise UsageError(f"{path} exists, and envdeploy did not write it. Choose another --out.")


def _export(episode: Episode, task: Task, folder: Path) -> Path:
    make_folder(folder)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as staging:
        context = Path(staging, _CONTEXT)
        lines = [*_base(episode, task, context), *_workspace(task, context), *_deployment(episode, task, context)]
        for line in lines:
            if "\n" in line or "\r" in line:
                raise UsageError(f"A Dockerfile cannot hold a value of several lines, as in {line!r}.")
        Path(staging, "Dockerfile").write_text("\n".join(lines) + "\n", encoding="utf-8")
        Path(staging, "Dockerfile").replace(folder / "Dockerfile")
        shutil.rmtree(folder / _CONTEXT, ignore_errors=True)
        context.rename(folder / _CONTEXT)
    return folder / "Dockerfile"


def _base(episode: Episode, task: Task, context: Path) -> list[str]:
    if task.build or task.workspace == "image":
        raise UsageError(f'{task.name} has `build` or workspace = "image", which this export does not support.')
    recipe = find_recipe(task.image)
    base, steps = recipe.unrolled() if recipe else (task.image, ())
    settings = client_settings("open", to_publish=True)
    for path, content in (settings.files | sudo_settings([*_UNATTENDED, *settings.variables])).items():
        _put(context / "host" / path.lstrip("/"), content)
    exports = "".join(f"export {name}={quote(value)}\n" for name, value in (_UNATTENDED | settings.variables).items())
    _put(context / "host" / _INSIDE.lstrip("/") / "host.sh", exports)
    lines = [
        f"{_HEADING} from episode {episode.id!a}, which passed every milestone of {task.name!a}.",
        *([f"# It saw no release of a Python package after {task.as_of}. This build does."] if task.as_of else []),
        f"ARG BASE={base}",
        "FROM ${BASE}",
        "USER root",
        "ENV LANG=C.UTF-8",
        "",
        "# The certificates, mirrors and proxies of the machine that exported this. There are no credentials in them.",
        f"COPY {_CONTEXT}/host/ /",
        "# A mirror whose path could hold a token is left out. Give it with --build-arg.",
        "ARG PIP_INDEX_URL",
    ]
    if recipe:
        lines += ["", f"# The image {task.image}.", *env_lines(recipe.variables)]
    for number, (_, script) in enumerate(steps, start=1):
        _put(context / f"image-{number}.sh", script)
        lines += _run_script(f"image-{number}.sh", "-eu")
    return lines


def _workspace(task: Task, context: Path) -> list[str]:
    lines = ["", "# The task's source.", *env_lines(task.env), f"WORKDIR {quoted(task.workspace)}"]
    if archive := workspace_archive(task, lambda: image_apt_sources(task.image)):
        shutil.copyfile(archive, context / "workspace.tar")
        lines.append(f"ADD {_CONTEXT}/workspace.tar /")
    for name, script in preparations(task).items():
        _put(context / name, script)
        lines += _run_script(name, "-e")
    return lines


def _deployment(episode: Episode, task: Task, context: Path) -> list[str]:
    _put(context / "replay" / "replay.bash", Path(__file__).with_name("replay.bash").read_bytes())
    steps, pause = context / "replay" / "steps", 0.0
    seconds = math.ceil(episode.provenance.options.get("command_timeout") or task.limits.command_seconds)
    for number, step in enumerate(whole_commands(episode.steps), start=1):
        pause += step.agent_seconds
        if script := step_script(step):
            name = f"{number:06d}{'.failed' if step.exit_code else ''}"
            _put(steps / f"{name}.sh", script)
            _put_pause(steps / f"{name}.pause", pause)
            pause = 0
            if step.running:
                needed = step.command_seconds if step.timed_out else max(2 * step.command_seconds, seconds)
                _put(steps / f"{name}.limit", f"{math.ceil(needed)}\n")
    _put_pause(steps / "end.pause", pause)
    as_user = []
    if task.user:
        as_user = [f"RUN chown -hR {quote(task.user)} {_INSIDE} {quote(task.workspace)}", f"USER {task.user}"]
    command, program = patch_command()
    _put(context / "apply_patch", program)
    return [
        "",
        "# The agent's steps.",
        f"COPY {_CONTEXT}/apply_patch {command}",
        f"RUN chmod 755 {command}",
        f"COPY {_CONTEXT}/replay/ {_INSIDE}/",
        *as_user,
        "ARG STRICT=1",
        f'RUN bash {_INSIDE}/replay.bash {seconds} "$STRICT"',
        "",
        "# Every command gets the variables that the agent exported, such as those of an activated environment.",
        f'ENTRYPOINT ["bash", "-c", ". {_INSIDE}/environment.sh && exec \\"$@\\"", "--"]',
        'CMD ["bash"]',
    ]


def _put_pause(path: Path, seconds: float) -> None:
    """Jobs ran while the agent thought. They get twice as long, since the build may be on a slower machine."""
    if seconds >= 0.1:
        _put(path, f"{math.ceil(2 * seconds) + 1}\n")


def _run_script(name: str, flags: str) -> list[str]:
    return [f"COPY {_CONTEXT}/{name} {_INSIDE}/", f"RUN . {_INSIDE}/host.sh && bash {flags} {_INSIDE}/{name}"]


def _put(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
