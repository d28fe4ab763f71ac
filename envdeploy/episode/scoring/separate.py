"""The sandbox of a task's `[verifier]`: a fresh one, which gets nothing of the agent's but the task's artifacts."""

import contextlib
import io
import posixpath
import tarfile
from collections.abc import Iterator
from dataclasses import replace

from envdeploy.episode.task_setup import TaskSetup
from envdeploy.errors import Fault, SetupError
from envdeploy.sandbox.control.supervisor import PATH, NoResponse, quote
from envdeploy.sandbox.protocol import Layer, Sandbox, Spec
from envdeploy.sandbox.shell.session import Session
from envdeploy.sandbox.shell.state import ShellState
from envdeploy.sandbox.trees import is_excluded, read_tree
from envdeploy.tasks.schema import Artifact

_CARRIED = "envdeploy-artifacts"
_PLACING_SECONDS = 600


class BadArtifacts(Exception):
    """They are the agent's, so this is no fault."""


@contextlib.contextmanager
def separate_session(setup: TaskSetup, agent: Sandbox, notes: list[str]) -> Iterator[Session]:
    """`notes` gets a line for each thing that is left out, and at the end for each download that was refused."""
    machine = setup.separate
    assert machine
    assert setup.task.verifier
    archives, script = _collect(agent, setup.task.verifier.artifacts, notes)
    clean = machine.first_layer()
    with machine.leased() as lease:
        spec = replace(machine.online_spec(lease, machine.user), folders={"verifier": setup.verifier})
        with _placed(machine, clean, archives, script) as layer, _session(machine, layer, spec) as session:
            try:
                session.start()
            except NoResponse as no_response:
                with _session(machine, clean, spec) as control:
                    _start_untouched(control)
                raise BadArtifacts(f"the verifier does not start with the artifacts: {no_response}") from None
            yield session
            if lease:
                lease.settle()
                report = lease.report()
                if report.faults:
                    raise Fault(report.faults[0])
                notes += report.notices


def _collect(agent: Sandbox, artifacts: tuple[Artifact, ...], notes: list[str]) -> tuple[dict[str, bytes], str]:
    """An archive of each artifact that is there, and the script that puts them in place."""
    archives, lines = {}, ["set -e", "shopt -s dotglob"]
    for number, artifact in enumerate(artifacts):
        left_out: list[str] = []
        try:
            archives[str(number)], is_folder = _archive(agent, artifact, left_out)
        except OSError as error:
            notes.append(f"The artifact {artifact.path} is left out: {error.strerror or error}.")
            continue
        notes += [f"Left out of the artifact {artifact.path}: {line}." for line in left_out[:3] + left_out[3:][-1:]]
        path = quote(artifact.path)
        folder = path if is_folder else quote(posixpath.dirname(artifact.path))
        lines += [f"rm -rf {path}", f"mkdir -p {folder}", f"tar -xf /{_CARRIED}/{number} -C {folder}"]
        lines += [f"chmod a+rwx {folder}"]
    return archives, "\n".join([*lines, f"rm -rf /{_CARRIED}"])


def _archive(agent: Sandbox, artifact: Artifact, notes: list[str]) -> tuple[bytes, bool]:
    buffer, kinds = io.BytesIO(), []
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for entry, content in read_tree(
            agent, artifact.path, notes, lambda name: not is_excluded(name, artifact.exclude)
        ):
            kinds.append(entry.isdir())
            if entry.name == "." and not entry.isdir():
                entry.name = posixpath.basename(artifact.path)
            archive.addfile(entry, io.BytesIO(content))
    if not kinds:
        raise OSError(notes[0].partition(": ")[2] if notes else "it cannot be read")
    return buffer.getvalue(), kinds[0]


@contextlib.contextmanager
def _placed(machine: TaskSetup, clean: Layer, archives: dict[str, bytes], script: str) -> Iterator[Layer]:
    """Root puts them in place, whoever the verifier's user is."""
    with _session(machine, clean, Spec(resources=machine.resources, folders={_CARRIED: archives})) as root:
        _start_untouched(root)
        if root.run("hash tar rm mkdir chmod", _PLACING_SECONDS).exit_code:
            raise SetupError(f"The verifier's image of {machine.task.name} needs tar, rm, mkdir and chmod.")
        done = root.run(f"({script})", _PLACING_SECONDS)
        if done.exit_code:
            raise BadArtifacts(f"the artifacts cannot be put in place: {done.stderr.text().strip()[-300:]}")
        with root.sandbox.view() as layer:
            yield layer


def _session(machine: TaskSetup, layer: Layer, spec: Spec) -> Session:
    return Session(machine.backend.create(layer, spec), ShellState("/", {"PATH": PATH}))


def _start_untouched(session: Session) -> None:
    try:
        session.start()
    except NoResponse as no_response:
        raise Fault(f"The verifier's own sandbox does not start: {no_response}") from None
