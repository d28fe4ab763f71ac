"""The sandboxes of one episode: the agent's, and those without a network in which it is checked and judged."""

import contextlib
from collections.abc import Iterator

from envdeploy.episode.task_setup import TaskSetup
from envdeploy.packages import Lease
from envdeploy.sandbox.protocol import Layer, Spec
from envdeploy.sandbox.shell.session import Session
from envdeploy.sandbox.shell.state import ShellState


def agent_session(setup: TaskSetup, layer: Layer, state: ShellState, lease: Lease | None) -> Session:
    return Session(setup.backend.create(layer, setup.online_spec(lease, setup.user)), state)


@contextlib.contextmanager
def untouched_session(setup: TaskSetup) -> Iterator[Session]:
    """As an agent finds the task."""
    with setup.leased() as lease, agent_session(setup, setup.first_layer(), setup.state, lease) as session:
        yield session


def verifier_session(setup: TaskSetup, layer: Layer) -> Session:
    return _offline(
        setup, layer, Spec(resources=setup.resources, user=setup.user, folders={"verifier": setup.verifier})
    )


def offline_session(setup: TaskSetup, layer: Layer) -> Session:
    return _offline(setup, layer, Spec(resources=setup.resources, user=setup.user))


def judge_session(setup: TaskSetup) -> Session:
    return _offline(setup, setup.image.layer, Spec(folders={"judge": setup.judge}))


def _offline(setup: TaskSetup, layer: Layer, spec: Spec) -> Session:
    return Session(setup.backend.create(layer, spec), ShellState("/", {}))
