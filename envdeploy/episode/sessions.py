"""The sandboxes of one episode: the agent's, and those without a network in which it is checked and judged."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from envdeploy.episode.task_setup import TaskSetup
from envdeploy.packages import Lease
from envdeploy.sandbox.protocol import Layer, Spec
from envdeploy.sandbox.shell.agent import AgentSession
from envdeploy.sandbox.shell.interactive import InteractiveSession
from envdeploy.sandbox.shell.session import Session
from envdeploy.sandbox.shell.state import ShellState


def agent_session(
    setup: TaskSetup, layer: Layer, state: ShellState, lease: Lease | None, *, interactive: bool = False
) -> AgentSession:
    sandbox = setup.backend.create(layer, setup.online_spec(lease, setup.user))
    kind = InteractiveSession if interactive else AgentSession
    return kind(sandbox, state, goes_on=state is not setup.state, reads_bashrc=setup.reads_bashrc)


@contextlib.contextmanager
def untouched_session(setup: TaskSetup) -> Iterator[Session]:
    """As an agent finds the task."""
    with setup.leased() as lease, agent_session(setup, setup.first_layer(), setup.state, lease) as session:
        yield session


def verifier_session(setup: TaskSetup, layer: Layer, *, traced: bool = False) -> Session:
    spec = replace(setup.offline_spec(setup.user), folders={"verifier": setup.verifier}, traced=traced)
    return _offline(setup, layer, spec)


def offline_session(setup: TaskSetup, layer: Layer) -> Session:
    return _offline(setup, layer, setup.offline_spec(setup.user))


def judge_session(setup: TaskSetup) -> Session:
    return _offline(setup, setup.image.layer, Spec(folders={"judge": setup.judge}))


def _offline(setup: TaskSetup, layer: Layer, spec: Spec) -> Session:
    return Session(setup.backend.create(layer, spec), ShellState("/", {}))
