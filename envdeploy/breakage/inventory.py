"""What a deployment is made of, as far as its milestones use it."""

import contextlib
import json
import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from envdeploy.breakage.inside import run_script
from envdeploy.episode.scoring.checks import milestone_seed
from envdeploy.episode.sessions import verifier_session
from envdeploy.episode.task_setup import TaskSetup
from envdeploy.errors import TaskError
from envdeploy.sandbox.archives import digest
from envdeploy.sandbox.protocol import Layer, Sandbox, Spec
from envdeploy.sandbox.shell.state import ShellState

# Every reset copies the files that any variant may edit, so large ones are only ever deleted or moved.
EDITABLE_BYTES = 3 << 20


class Deb(BaseModel):
    name: str
    removed: list[str]
    kilobytes: int


class Dist(BaseModel):
    name: str
    version: str
    site: str
    python: str
    local: bool


class File(BaseModel):
    """`twins` are equal files in the workspace. `own` files are the project's, and `made` ones the solution's work.

    `text` has a character for each byte, and is empty for a file that is too large to edit.
    """

    path: str
    size: int
    mode: int
    links: list[str]
    twins: list[str]
    deb: Deb | None
    dist: Dist | None
    own: bool = False
    made: bool = False
    text: str = ""

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def copies(self) -> list[str]:
        """An edit of a source goes into all of these, or the others would be its backups."""
        return [self.path, *self.twins]

    @property
    def is_binary(self) -> bool:
        return self.text.startswith("\x7fELF")

    @property
    def is_library(self) -> bool:
        return bool(re.search(r"\.so(\.[\d.]+)?$", self.name))

    @property
    def is_program(self) -> bool:
        return bool(self.mode & 0o100) and not self.is_library and (self.is_binary or self.text.startswith("#!"))


@dataclass(frozen=True)
class Inventory:
    """`exported` holds the variables after the solution, and `inherited` those before it."""

    workspace: str
    solution: str
    exported: Mapping[str, str]
    inherited: Mapping[str, str]
    files: list[File]

    @property
    def products(self) -> list[str]:
        """What the solution compiled, with its copies."""
        return [path for file in self.files if file.own and file.made and file.is_binary for path in file.copies]

    def uses(self, pattern: str) -> bool:
        return any(re.search(pattern, file.path) for file in self.files)

    def restore(self, file: File) -> str | None:
        """A command that brings a file back without a backup, if there is one."""
        if file.twins:
            return f"cp -p --remove-destination {shlex.join([file.twins[0], file.path])}"
        if file.deb:
            return apt_install(["--reinstall", file.deb.name]) if file.deb.kilobytes < 40_000 else None
        if file.dist and not file.dist.local:
            return pip_install(file.dist)
        if file.made:
            return f"rm -f {file.path}; cd {shlex.quote(self.workspace)}\n{self.solution}"
        return None

    def rebuild(self, products: Iterable[str]) -> str:
        """A command that compiles everything again."""
        objects = r"find . \( -name '*.o' -o -name '*.lo' \) -delete"
        return f"{shlex.join(['rm', '-f', *products])}; cd {shlex.quote(self.workspace)} && {objects}\n{self.solution}"


def apt_install(words: Iterable[str]) -> str:
    install = f"apt-get install -y {shlex.join(words)}"
    return f"{install} || {{ apt-get update && {install}; }}"


def pip_install(dist: Dist) -> str:
    return f"{shlex.quote(dist.python)} -m pip install --force-reinstall --no-deps {dist.name}=={dist.version}"


def pip_or_uv(dist: Dist, arguments: str) -> str:
    """An environment that uv made may have no pip."""
    python = shlex.quote(dist.python)
    by_pip, by_uv = f"{python} -B -m pip install {arguments}", f"uv pip install --python {python} {arguments}"
    return f"if {python} -Bc 'import pip' 2>/dev/null; then {by_pip}; else {by_uv}; fi"


def some(files: Iterable[File], count: int) -> list[File]:
    """An arbitrary choice that is the same every time."""
    return sorted(files, key=lambda file: digest(file.path))[:count]


def survey(setup: TaskSetup, layer: Layer, state: ShellState) -> Inventory:
    task = setup.task
    runs = [(each.run, str(milestone_seed(setup.check_seed(0), each.name)), each.seconds) for each in task.milestones]
    variables = (setup.state if task.check_variables == "start" else state).for_programs()
    with verifier_session(setup, layer) as fork:
        done = run_script(fork, "survey", (setup.workspace, runs), variables, 300 + sum(run[2] for run in runs))
    if done.exit_code:
        reason = done.stderr.text().strip()[-500:]
        raise TaskError(f"Breakages need python3 (3.8 or later) in the deployment of {task.name}, but: {reason}")
    files = [File(**entry) for entry in json.loads(done.stdout.text())]
    with (
        contextlib.closing(setup.backend.create(layer, Spec())) as after,
        contextlib.closing(setup.backend.create(setup.first_layer(), Spec())) as before,
    ):
        for file in files:
            file.own = _is_own(file, setup.workspace)
        others = some((file for file in files if not file.own and not file.path.endswith(".py")), 60)
        for file in some((file for file in files if file.own), 200) + others:
            if file.size <= EDITABLE_BYTES:
                file.text = (_read(after, file.path) or b"").decode("latin-1")
            file.made = not file.deb and not file.dist and _read(before, file.path) is None
    return Inventory(setup.workspace, task.solution or "", state.variables, setup.state.variables, files)


def _is_own(file: File, workspace: str) -> bool:
    if file.deb or file.dist:
        return bool(file.dist and file.dist.local)
    return bool(file.twins) or file.path.startswith((workspace.rstrip("/") + "/", "/usr/local/"))


def _read(sandbox: Sandbox, path: str) -> bytes | None:
    try:
        return sandbox.read_file(path)
    except OSError:
        return None
