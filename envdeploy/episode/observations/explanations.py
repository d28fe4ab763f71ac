"""Naming the sandbox as the cause of a failure, where a program's own message does not."""

import contextlib
import signal

from envdeploy.episode.task_setup import TaskSetup
from envdeploy.sandbox.control.supervisor import NoResponse
from envdeploy.sandbox.shell.session import Completed, Session

_BUS_ERROR = (b"bus error", b"sigbus")
_NO_SPACE = (b"no space left on device", b"enospc")
_SHARED_MEMORY = (b"shm", b"shared memory", b"shared_memory", b"sharedmemory", b"/torch_")
# As the C library, curl, git, wget, Java, Maven, Node, Go and Rust put it.
_NO_ROUTE = (
    *(b"failure in name resolution", b"name or service not known", b"network is unreachable", b"no route to host"),
    *(b"could not resolve host", b"couldn't resolve host", b"unable to resolve host", b"unable to look up"),
    *(b"unknownhostexception", b"unknown host", b"unresolvedaddressexception", b"dns error", b"dial tcp: lookup"),
    *(b"eai_again", b"getaddrinfo enotfound", b"enetunreach", b"fetch failed"),
)


def explain(done: Completed, command: str, session: Session, setup: TaskSetup) -> Completed:
    """The result, with a note on each limit that its output points to."""
    text = b"\n".join([done.stdout.head, done.stdout.tail, done.stderr.head, done.stderr.tail]).lower()
    notes = []
    crashed = done.exit_code == 128 + signal.SIGBUS or _has(text, _BUS_ERROR)
    if crashed or _has(text, _NO_SPACE):
        size = setup.resources.shm_mb
        if _is_shm_full(session):
            notes.append(f"/dev/shm is full. Shared memory is limited to {size} MB, so use less of it.")
        elif crashed or _has(text + command.encode(), _SHARED_MEMORY):  # A program that dies frees what it held.
            notes.append(f"/dev/shm may have been full. Shared memory is limited to {size} MB.")
    if setup.network != "open" and _has(text, _NO_ROUTE):
        notes.append(_closed_hosts(setup))
    return done.with_notes(notes)


def _has(text: bytes, signs: tuple[bytes, ...]) -> bool:
    return any(sign in text for sign in signs)


def _is_shm_full(session: Session) -> bool:
    with contextlib.suppress(NoResponse):
        return bool(session.ask("say_shm_full"))
    return False


def _closed_hosts(setup: TaskSetup) -> str:
    closed = "Outside hosts cannot be reached from this sandbox"
    if setup.network == "none":
        return f"{closed}, which has no network."
    hosts = ", ".join(setup.task.allow_hosts + setup.task.tunnel_hosts)
    others = f", and {hosts} can be reached over HTTP" if hosts else ""
    return f"{closed}, except through $https_proxy. There, package downloads work with their preset sources{others}."
