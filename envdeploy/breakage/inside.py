"""Running this package's scripts in a sandbox."""

import functools
import json
from collections.abc import Mapping
from pathlib import Path

from envdeploy.sandbox.control.supervisor import quote
from envdeploy.sandbox.shell.session import Completed, Session

# The system's Python is the one that no breakage touches.
_PYTHON = '"$(command -v /usr/bin/python3 || command -v python3 || echo python3)" -ISBc'
# Logs and caches that would tell what was installed before.
FORGET = (
    "rm -rf /var/lib/dpkg/*-old /var/cache/debconf/*-old /var/cache/ldconfig/aux-cache /var/cache/apt/*.bin "
    "/var/log/{dpkg.log,alternatives.log} /var/log/apt/* ~/.cache/{pip,uv} ~/.bash_history 2>/dev/null || :"
)


def run_script(
    session: Session, name: str, argument: object, variables: Mapping[str, str], seconds: float
) -> Completed:
    """The script travels as an argument, so that no file of it is ever in the sandbox."""
    command = f"{_PYTHON} {quote(_source(name))} {quote(json.dumps(argument))}"
    return session.execute(command, cwd="/", variables=variables, timeout=seconds, keep=16 << 20)


@functools.cache
def _source(name: str) -> str:
    return (Path(__file__).parent / "scripts" / f"{name}.py").read_text()
