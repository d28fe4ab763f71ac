"""The project's own source, as far as the experiments execute it."""

import collections
import contextlib
import json
import posixpath
import re
import shlex
from dataclasses import dataclass

from envdeploy.breakage.deployment import own_settings
from envdeploy.breakage.hard import compiling
from envdeploy.breakage.hard.compiling import Build, Step
from envdeploy.breakage.hard.report import Report
from envdeploy.breakage.inside import run_script
from envdeploy.breakage.inventory import EDITABLE_BYTES, File, Inventory
from envdeploy.episode.actions.parsing import Shell
from envdeploy.episode.episode import LiveEpisode
from envdeploy.episode.sessions import offline_session, verifier_session
from envdeploy.episode.task_setup import TaskSetup
from envdeploy.errors import TaskError
from envdeploy.sandbox.protocol import Layer
from envdeploy.sandbox.shell.session import Session
from envdeploy.sandbox.shell.state import ShellState

# Every reset copies them all.
_MOST_FILES = 40


@dataclass(frozen=True)
class Source:
    """`copies` are equal files, of which the first is the one in use. `executed` names each line's experiments."""

    language: str
    copies: list[str]
    text: str
    executed: dict[int, list[str]]


@dataclass(frozen=True)
class Code:
    sources: list[Source]
    build: Build


def executed_code(setup: TaskSetup, layer: Layer, state: ShellState, inventory: Inventory, report: Report) -> Code:
    # An installed file that equals none in the workspace has its clean source there.
    inside = setup.workspace.rstrip("/") + "/"
    own = (file for file in inventory.files if any(path.startswith(inside) for path in file.copies))
    scripts = {file.path: file for file in own if file.own and _language(file)}
    traced, steps = _traced(setup) if inventory.products else (layer, [])
    runs = {
        each.name: (each.run, report.cases[each.name].seed)
        for each in setup.task.milestones
        if each.name in report.cases
    }
    with verifier_session(setup, traced) as fork:
        done = run_script(fork, "lines", (setup.workspace, list(scripts), runs), state.for_programs(), 600 * report.cpu)
    if done.exit_code:
        raise TaskError(f"The lines that {setup.task.name} executes cannot be found: {done.stderr.text()[-500:]}")
    lines = json.loads(done.stdout.text())
    with offline_session(setup, layer) as fork:
        build, sources = Build(steps, _copies(setup, fork, steps, inventory)), []
        for path in sorted(lines, key=lambda path: (-len(lines[path]), path)):
            executed = {int(number): names for number, names in lines[path].items()}
            if file := scripts.get(path):
                sources.append(Source(_language(file), file.copies, file.text, executed))
            elif (
                path in build.copies
                and not set(build.after([path])[1]).isdisjoint(inventory.products)
                and len(content := fork.sandbox.read_file(path)) <= EDITABLE_BYTES
            ):
                copies = list(dict.fromkeys([path, *build.copies[path]]))
                sources.append(Source("c", copies, content.decode("latin-1"), executed))
    return Code(sources[:_MOST_FILES], build)


def _language(file: File) -> str:
    for language, endings in (("python", (".py",)), ("perl", (".pl", ".pm"))):
        if file.text and (file.name.endswith(endings) or re.match(f"#!.*{language}", file.text)):
            return language
    return ""


def _traced(setup: TaskSetup) -> tuple[Layer, list[Step]]:
    with contextlib.closing(LiveEpisode(setup, own_settings(setup), 0)) as episode:
        episode.act(Shell(compiling.TRACING + (setup.task.solution or "")))
        try:
            log = episode.session.sandbox.read_file(compiling.LOG).decode(errors="replace")
        except OSError:  # The solution has emptied /tmp.
            log = ""
        return episode.session.snapshot(), compiling.steps_in(log)


def _copies(setup: TaskSetup, fork: Session, steps: list[Step], inventory: Inventory) -> dict[str, list[str]]:
    paths = {path for step in steps for path in (*step.inputs, *step.outputs)} | set(inventory.products)
    if not steps:
        return {}
    names = [word for name in sorted(set(map(posixpath.basename, paths))) for word in ("-o", "-name", name)][1:]
    roots = [setup.workspace, "/usr/local", "/opt", "/tmp"]
    command = shlex.join(["find", *roots, "-type", "f", "(", *names, ")", "-exec", "sha256sum", "{}", "+"])
    listing = fork.execute(command, cwd="/", variables=setup.base_variables, timeout=600, keep=4 << 20).stdout.text()
    equal = collections.defaultdict(set)
    for checksum, path in re.findall(r"(?m)^(\w+)  ([\w/.+-]+)$", listing):
        # Objects that are equal by chance, as all empty ones are, are no copies of each other.
        equal[checksum, posixpath.basename(path) if path.endswith(".o") else ""].add(path)
    return {path: sorted(group) for group in equal.values() for path in group}
