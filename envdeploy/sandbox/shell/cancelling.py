"""Interrupting another thread's wait for a sandbox, as Ctrl-C does the main thread's."""

import threading
from contextvars import ContextVar

wanted: ContextVar[threading.Event | None] = ContextVar("wanted", default=None)


class Cancelled(BaseException):
    """No handler of errors may take this for one."""


def raise_if_wanted() -> None:
    if (event := wanted.get()) and event.is_set():
        event.clear()  # Cleaning up may have to wait for a sandbox too.
        raise Cancelled
