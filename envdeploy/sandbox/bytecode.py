"""Compiling a wheel's modules for the package cache, by an image's own Python, in a sandbox of its own.

As a program, this reads the modules and writes their bundle. The rest is in envs/cpu/faster_pip.py.
"""

import sys

from envdeploy.errors import SetupError
from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.images.recipes import archive_path, find_recipe, get_image, is_built
from envdeploy.sandbox.protocol import Spec
from envdeploy.sandbox.shell.session import Session
from envdeploy.sandbox.shell.state import ShellState

_COMMAND = "/usr/bin/python3 -I -m _envdeploy_pip bundle /wheel/modules /tmp/bundle"
_SECONDS = 600


def compiler(backend: str, image: str) -> tuple[str, ...]:
    """A name for the built image's Python, and then the command that runs this module for it. Only recipes have one."""
    if (recipe := find_recipe(image)) is None:
        return ()
    return archive_path(recipe).with_suffix(".id").read_text(), sys.executable, "-P", "-m", __name__, backend, image


def _bundle(backend_name: str, image: str, modules: bytes) -> bytes:
    if not ((recipe := find_recipe(image)) and is_built(recipe)):
        raise SetupError(f"The image {image} is not built.")
    backend = get_backend(backend_name)
    sandbox = backend.create(get_image(backend, image).layer, Spec(folders={"wheel": {"modules": modules}}))
    with Session(sandbox, ShellState("/", {})) as session:
        done = session.run(_COMMAND, _SECONDS, keep=1000)
        if done.exit_code:
            raise SetupError(f"The compiler exited with {done.exit_code}: {done.stderr.text()}")
        return sandbox.read_file("/tmp/bundle")


if __name__ == "__main__":
    sys.stdout.buffer.write(_bundle(sys.argv[1], sys.argv[2], sys.stdin.buffer.read()))
