"""A script's deployment, made once and kept, on which edited milestones can be tried in seconds."""

import contextlib
import json
from collections.abc import Callable, Iterator, Sequence

from envdeploy.authoring.audit_sandbox import AuditSandbox, Ran
from envdeploy.episode import Options, Shell, Verdict
from envdeploy.episode.episode import LiveEpisode
from envdeploy.episode.scoring.checks import Check
from envdeploy.episode.sessions import agent_session
from envdeploy.episode.task_setup import TaskSetup
from envdeploy.errors import TaskError
from envdeploy.sandbox.archives import digest
from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.protocol import Layer, Spec
from envdeploy.sandbox.shell.files import write_file
from envdeploy.sandbox.shell.state import ShellState
from envdeploy.tasks import Milestone, Task

_NOTES = "/tmp/.envdeploy-deployed.json"

Checker = Callable[[int, Sequence[Milestone]], Verdict]
Kept = dict[str, tuple[str, Layer]]
"""Each script's latest deployment, by the script's name. These go with the dict, where the cache's would stay."""


@contextlib.contextmanager
def deployed(
    task: Task, backend: str, name: str, script: str, kept: Kept | None = None
) -> Iterator[tuple[Checker, Ran]]:
    """A way to check what the script leaves behind, and how the script ended."""
    if task.verify == "live":  # Its services are part of the deployment, and no layer keeps those.
        with contextlib.closing(AuditSandbox(task, backend)) as live:
            live.restart()
            yield live.check, live.run(script)
        return
    setup = TaskSetup(task, get_backend(backend), task.network, None)
    layer, state, ran = deployment(setup, name, script, kept)
    with agent_session(setup, layer, state, None) as session:
        session.start()
        yield lambda seed, milestones: Check(setup, milestones, seed, True).in_fork(session), ran


def deployment(setup: TaskSetup, name: str, script: str, kept: Kept | None) -> tuple[Layer, ShellState, Ran]:
    """The files and variables that the script leaves behind. It runs only if they are not kept yet."""
    task = setup.task
    hosts = task.allow_hosts, task.tunnel_hosts
    inputs = repr((setup.state, task.as_of, hosts, task.limits, task.network, setup.withheld))
    inputs += " latest" * (task.releases == "latest")
    key = digest(setup.first_layer().id, inputs, script)
    if kept is None:
        layer = setup.backend.keep(f"script-{key}", lambda: _deploy(setup, name, script))
    else:
        if name not in kept or kept[name][0] != key:
            kept[name] = key, _deploy(setup, name, script)
        layer = kept[name][1]
    with contextlib.closing(setup.backend.create(layer, Spec())) as sandbox:
        notes = json.loads(sandbox.read_file(_NOTES))
    return layer, ShellState(setup.workspace, notes["variables"]), Ran(*notes["ran"])


def _deploy(setup: TaskSetup, name: str, script: str) -> Layer:
    settings = Options(reward="final", tokenizer="bytes", output_tokens=8000).for_task(setup.task)
    with contextlib.closing(LiveEpisode(setup, settings, 0)) as episode:
        done = episode.act(Shell(script)).completed
        ran = Ran.of(done.exit_code, done.timed_out, done.seconds, done.stdout.text(), done.stderr.text())
        if ran.timed_out:
            raise TaskError(f"{setup.task.folder / name}: {ran}")
        notes = {"variables": dict(episode.session.state.variables), "ran": ran}
        write_file(episode.session, _NOTES, json.dumps(notes).encode())
        return episode.session.snapshot()
