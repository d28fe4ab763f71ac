"""Starting the keeper, and talking to it."""

import contextlib
import errno
import json
import os
import pwd
import shutil
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from envdeploy.errors import MORE_DESCRIPTORS, Fault, SetupError
from envdeploy.sandbox.owner import Owner

PACKAGES = "sudo apt-get install bubblewrap uidmap slirp4netns"
_IDS = 65536
_ROOT_ID = 1_900_000_000  # Above the ranges that useradd and systemd hand out.
_START = "import sys; sys.path.insert(0, sys.argv.pop(1)); from keeper.serve import main; main()"
_LOST = "The sandbox runtime was killed"


class KeeperError(Fault):
    """A request failed."""

    def __init__(self, message: str, errno: int | None = None, reason: str = "") -> None:
        super().__init__(message)
        self.errno, self.reason = errno, reason


class Connection:
    """A line to one thread of the keeper. Closing it ends the sandbox that was started on it."""

    def __init__(self, line: socket.socket) -> None:
        self._line = line

    def call(self, name: str, *, fds: Sequence[int] = (), timeout: float = 60, **arguments: object) -> Any:
        try:
            if self._line.gettimeout() != timeout:
                self._line.settimeout(timeout)
            socket.send_fds(self._line, [json.dumps([name, arguments]).encode()], fds)
            message, received, _, _ = socket.recv_fds(self._line, 1 << 16, 1)
        except BaseException as error:
            self.close()  # Its reply would be taken for the next request's.
            if isinstance(error, OSError):
                raise Fault(f"{_LOST} or does not answer ({error})") from error
            raise
        if not message:
            raise Fault(_LOST)
        reply = json.loads(message)
        if "error" in reply:
            where = f"{reply['where']}: " if reply.get("where") else ""
            text = f"The native backend failed: {where}{reply['error']}"
            if reply.get("errno") == errno.EMFILE:
                text += f". {MORE_DESCRIPTORS}"
            raise KeeperError(text, reply.get("errno"), reply["error"])
        if received:
            os.set_inheritable(received[0], False)
            return received[0]
        return reply["result"]

    def close(self, *, wait: bool = False) -> None:
        with contextlib.suppress(OSError):
            self._line.shutdown(socket.SHUT_WR)  # A forked child may hold a copy, so closing is not enough.
            if wait:
                self._line.settimeout(20)
                self._line.recv(1)
        self._line.close()


class KeeperClient:
    """This process's keeper, started whenever one is needed and none runs."""

    def __init__(self, owner: Owner, cache: Path) -> None:
        self.owner = owner
        self._cache = cache
        self._lock = threading.Lock()
        self._control: socket.socket | None = None

    def connect(self) -> Connection:
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs, self._lock:
            try:
                if self._control is None:
                    raise BrokenPipeError
                socket.send_fds(self._control, [b"+"], [theirs.fileno()])
            except OSError:
                old, self._control = self._control, self._start()
                if old:
                    old.close()
                socket.send_fds(self._control, [b"+"], [theirs.fileno()])
        return Connection(ours)

    def call(self, name: str, *, fds: Sequence[int] = (), **arguments: object) -> Any:
        with contextlib.closing(self.connect()) as connection:
            return connection.call(name, fds=fds, timeout=3600, **arguments)

    def release(self, layer: str) -> None:
        """Takes no lock, since the garbage collector calls it. If no keeper hears it, the next one sweeps."""
        if control := self._control:
            with contextlib.suppress(OSError):
                control.send(layer.encode())

    def _start(self) -> socket.socket:
        is_root = os.getuid() == 0
        programs = {name: _program(name) for name in ("bwrap", "unshare", "nsenter")}
        for folder in (self._cache, self.owner.scratch / "layers"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        settings = {
            "control": theirs.fileno(),
            "owner_pid": os.getpid(),
            "owner": str(self.owner.folder),
            "scratch": str(self.owner.scratch),
            "cache": str(self._cache),
            "bwrap": programs["bwrap"],
            "root_id": _ROOT_ID if is_root else 0,
            "ids": _IDS,
        }
        command = [programs["unshare"], "--mount", "--propagation=slave"]
        if not is_root:
            # Python must start after the ids are mapped, or it would have no capabilities.
            command += ["--user", "sh", "-c", 'echo; read _ && exec "$@"', "sh"]
        command += [sys.executable, "-I", "-S", "-c", _START, str(Path(__file__).parent), json.dumps(settings)]
        pipe = subprocess.PIPE
        searched = {
            "PATH": ["/usr/bin", "/bin", "/usr/sbin", "/sbin", *os.get_exec_path()],
            "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "").split(":"),
        }
        # Some of its programs start among an agent's files, which an empty or relative entry would have them load.
        variables = {name: ":".join(filter(os.path.isabs, folders)) for name, folders in searched.items()}
        with theirs:
            process = subprocess.Popen(
                command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                pass_fds=[theirs.fileno()],
                env=variables,
                cwd="/",
                start_new_session=True,
            )
        assert process.stdin and process.stdout and process.stderr
        try:
            with process.stdin, process.stdout, process.stderr:
                if not is_root and process.stdout.readline():
                    _map_ids(process.pid)
                    process.stdin.write(b"\n")
                    process.stdin.flush()
                ours.settimeout(60)
                if not ours.recv(16):
                    reason = process.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
                    raise SetupError(f"The native backend cannot make its namespaces: {reason}. {namespace_remedy()}")
        except BaseException:
            ours.close()
            raise
        finally:
            threading.Thread(target=process.wait, name="envdeploy-keeper", daemon=True).start()
        return ours


def namespace_remedy() -> str:
    restriction = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
    if restriction.exists() and restriction.read_text().strip() == "1":
        return "Ubuntu restricts user namespaces: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
    return "It needs Linux 5.11 with user namespaces, which a container has only when it is privileged."


def _program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise SetupError(f"The native backend needs the program {name}: {PACKAGES}")


def _map_ids(pid: int) -> None:
    """Root inside is the user; the other ids, which apt needs, are the user's subordinate ones."""
    try:
        user = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        user = str(os.getuid())
    for program, table, own in (("newuidmap", "/etc/subuid", os.getuid()), ("newgidmap", "/etc/subgid", os.getgid())):
        rows = [line.split(":") for line in Path(table).read_text().splitlines()] if Path(table).exists() else []
        starts = [row[1] for row in rows if row[0] in (user, str(os.getuid())) and int(row[2]) >= _IDS - 1]
        if not starts:
            raise SetupError(
                f"The native backend needs {_IDS} subordinate ids for {user} in {table}: "
                f"sudo usermod --add-subuids 1000000-1065535 --add-subgids 1000000-1065535 {user}"
            )
        mapping = [str(number) for number in (pid, 0, own, 1, 1, starts[0], _IDS - 1)]
        done = subprocess.run([_program(program), *mapping], capture_output=True, text=True, check=False)
        if done.returncode:
            raise SetupError(f"The native backend cannot map user ids: {done.stderr.strip()}. {namespace_remedy()}")
