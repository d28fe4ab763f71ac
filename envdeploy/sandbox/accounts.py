"""Looking up a user in a layer's /etc/passwd."""

import contextlib
from typing import NamedTuple

from envdeploy.sandbox.protocol import Backend, Layer, Sandbox, Spec


class Account(NamedTuple):
    name: str
    ids: str  # "user:group", as numbers
    home: str


def find_account(backend: Backend, layer: Layer, user: str) -> Account | None:
    """`user` is a name or a number. A number needs no entry."""
    with contextlib.closing(backend.create(layer, Spec())) as sandbox:
        return read_account(sandbox, user)


def read_account(sandbox: Sandbox, user: str) -> Account | None:
    with contextlib.suppress(OSError):
        for line in sandbox.read_file("/etc/passwd").decode(errors="replace").splitlines():
            row = line.split(":")
            if len(row) == 7 and user in (row[0], row[2]):
                return Account(row[0], f"{row[2]}:{row[3]}", row[5])
    return Account(f"{user}:{user}", f"{user}:{user}", "/tmp") if user.isdecimal() else None
