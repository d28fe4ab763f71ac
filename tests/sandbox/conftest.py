import contextlib

import pytest

from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.control.supervisor import PATH
from envdeploy.sandbox.images.recipes import get_image
from envdeploy.sandbox.protocol import Spec
from envdeploy.sandbox.shell.session import Session
from envdeploy.sandbox.shell.state import ShellState


class Shell(Session):
    def out(self, command):
        done = self.run(command, 60)
        assert done.exit_code == 0, done.stderr.text()
        return done.stdout.text().strip()

    def fails(self, command):
        return self.run(command, 60).exit_code != 0


@pytest.fixture
def start(backend):
    """Starts sessions on the cpu image, or on a given layer."""
    chosen = get_backend(backend)
    with contextlib.ExitStack() as stack:

        def start(layer=None, **spec):
            sandbox = chosen.create(layer or get_image(chosen, "cpu").layer, Spec(**spec))
            return stack.enter_context(Shell(sandbox, ShellState("/", {"PATH": PATH, "HOME": "/root"})))

        yield start
