"""One boot of one sandbox: an overlay, its control groups, and bubblewrap."""

import contextlib
import errno
import json
import os
import select
import shlex
import signal
import socket
import stat
import subprocess
import threading
from collections.abc import Callable, Sequence
from typing import Any

from . import cgroups, layers, nftables, seccomp, system
from .allocating import Allocations
from .holding import hold_calls
from .place import STAGE, Place
from .renaming import Renames
from .tracing import mounts
from .watch import Watch, maps_files


class Box:
    """Its public methods are the requests that the owner may make. All run on one thread, which outlives bubblewrap,
    because `--die-with-parent` follows the thread that started it."""

    def __init__(self, place: Place, layer: str) -> None:
        self._place = place
        self._layer = layer
        self._point = f"{STAGE}/{layer}"
        self._group = cgroups.Group(place.cgroup_parents, layer)
        self._record = f"{place.owner}/{layer}.{os.getpid()}.cgroups"
        self._undo = contextlib.ExitStack()
        self._watch: Watch | None = None
        self._renames: Renames | None = None
        self._bwrap: subprocess.Popen[bytes] | None = None
        self._slirp: subprocess.Popen[bytes] | None = None
        self._tracer: subprocess.Popen[bytes] | None = None
        self._root = self._pid = self._pidfd = -1
        self._mapped = False
        self._live: list[str] = []

    def mount(self, lower: list[str], hidden: list[str], fds: Sequence[int] = ()) -> None:
        """`hidden` names top-level folders that the owner has put in the upper folder, to replace the layers' own.

        Given a file, it writes a trail to it.
        """
        path, root_id = f"l/{self._layer}", self._place.root_id
        self._live = [folder for folder in lower if folder.startswith("l/")]
        os.chown(f"{path}/fs", root_id, root_id)
        os.chmod(f"{path}/fs", 0o755)
        for name in hidden:
            os.setxattr(f"{path}/fs/{name}", layers.OPAQUE, b"y")
            for folder, _, files in os.walk(f"{path}/fs/{name}"):
                for entry in (folder, *(f"{folder}/{file}" for file in files)):
                    os.chown(entry, root_id, root_id)
                    os.chmod(entry, 0o755)
        os.mkdir(f"{path}/work")
        os.mkdir(self._point)
        self._undo.callback(os.rmdir, self._point)
        self._undo.callback(self.detach)
        if fds:
            self._overlay_traced(lower, fds[0])
        else:
            self._overlay(lower)
        self._root = self._own(os.open(self._point, os.O_PATH))
        self._watch = self._place.watcher.add(f"{path}/fs")
        self._undo.callback(self._place.watcher.remove, self._watch)

    def await_renames(self) -> None:
        """With every process paused or ended, no folder is half rebuilt after this."""
        if self._renames:
            with self._renames.busy:
                pass

    def launch(self, arguments: list[str], devices: list[list[str]], limits: dict[str, Any], fds: list[int]) -> None:
        place = self._place
        with open(self._record, "w") as record:
            record.write("\n".join(self._group.folders))
        self._undo.callback(self._remove_group)
        self._group.create(limits)
        if self._live:
            self._renames = Renames(self._root)
            self._undo.callback(self._renames.release)
        allocations = Allocations(limits["disk_mb"] << 20, self._live, f"l/{self._layer}/fs")
        refusals = seccomp.program(holding=hold_calls(allocations, self._renames))
        for descriptor in fds:
            os.fchown(descriptor, place.root_id, place.root_id)
            os.fchmod(descriptor, 0o666)
        with contextlib.ExitStack() as passed:
            info, info_end = os.pipe()
            passed.callback(os.close, info)
            handed = [info_end]
            split = arguments.index("--")
            options = ["--bind", self._point, "/", *arguments[:split], "--info-fd", str(info_end)]
            for host, inside in devices:
                options += ["--dev-bind", place.device(host), inside]
            options += ["--size", str(limits["shm_mb"] << 20)] * place.sizes_tmpfs
            options += ["--perms", "1777", "--tmpfs", "/dev/shm"]
            if refusals:
                handed.append(os.memfd_create("seccomp"))
                os.pwrite(handed[-1], refusals, 0)
                options += ["--seccomp", str(handed[-1])]
            # The shell joins the groups before anything forks.
            join = "".join(f"echo 0 >{shlex.quote(entry)};" for entry in self._group.entries())
            try:
                self._bwrap = subprocess.Popen(
                    ["sh", "-ec", f'{join}exec "$@"', "sh", *place.enter, place.bwrap, *options, *arguments[split:]],
                    stdin=fds[0],
                    stdout=fds[1],
                    stderr=fds[2],
                    pass_fds=handed,
                    env={"PATH": os.environ["PATH"]},
                )
            finally:
                for descriptor in handed:
                    os.close(descriptor)
            self._undo.callback(self._kill)
            text = b""
            while b"}" not in text and (data := os.read(info, 4096)):
                text += data
        with contextlib.suppress(ValueError, ProcessLookupError):  # The owner then reads the reason from stderr.
            self._pid = json.loads(text)["child-pid"]
            self._pidfd = os.pidfd_open(self._pid)

    def detach(self) -> None:
        """Bubblewrap has its own copy of the mount. Ours would only slow down the start of every later sandbox."""
        with contextlib.suppress(OSError):
            system.detach(self._point)

    def listen(self, port: int) -> int:
        """A listening socket inside the sandbox's network, whose only interface is its loopback."""
        return int(self._in_network(lambda: socket.create_server(("0.0.0.0", port), backlog=512).detach()))

    def fence(self, rules: str) -> None:
        self._in_network(lambda: nftables.load(bytes.fromhex(rules)))

    def connect(self, slirp: str) -> None:
        """Give the sandbox the host's network, but not its loopback. `fence` comes first."""
        ready, ready_end = os.pipe()
        leash_end, leash = os.pipe()
        command = [slirp, "--configure", "--mtu=65520", "--disable-host-loopback", f"--ready-fd={ready_end}"]
        command += [f"--exit-fd={leash_end}", "--netns-type=path", f"/proc/{self._pid}/ns/net", "tap0"]
        process = subprocess.Popen(
            command, pass_fds=(ready_end, leash_end), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        self._slirp = process
        self._undo.callback(process.wait)
        self._undo.callback(process.kill)
        self._own(leash)
        os.close(ready_end)
        os.close(leash_end)
        with open(ready, "rb", buffering=0) as answer:
            if not answer.read(1):
                raise ProcessLookupError(errno.ESRCH, "slirp4netns did not start; it needs to open /dev/net/tun")

    def changed(self, jobs: bool) -> bool:
        assert self._watch
        if self._slirp and self._slirp.poll() in (-signal.SIGKILL, -signal.SIGTERM):  # A crash might be the agent's.
            raise RuntimeError("slirp4netns was killed")
        was_mapped, self._mapped = self._mapped, jobs and self.maps_files()
        return self._place.watcher.changed(self._watch) or self._mapped or was_mapped

    def maps_files(self) -> bool:
        try:
            return self._pid > 0 and maps_files(self._pid)
        except OSError as error:
            return error.errno not in (errno.ENOENT, errno.ESRCH)

    def is_traced(self) -> bool:
        """Whether the tracer still answers. It is asked for a name, since one that is ending has no status yet."""
        try:
            os.lstat(f"never-{os.urandom(6).hex()}", dir_fd=self._root)
        except OSError as error:
            return self._tracer is not None and error.errno == errno.ENOENT
        return False

    def open(self, path: str) -> int:
        descriptor = system.open_inside(self._root, path)
        mode = os.fstat(descriptor).st_mode
        if not stat.S_ISREG(mode):
            os.close(descriptor)
            raise OSError(*((errno.EISDIR, "Is a directory") if stat.S_ISDIR(mode) else (errno.EINVAL, "Not a file")))
        return descriptor

    def pack(self, path: str) -> int:
        """The end of a pipe. Its writer ends when that is closed."""
        with contextlib.ExitStack() as held:
            held.callback(os.close, folder := system.open_inside(self._root, path))
            name = "."
            if not stat.S_ISDIR(os.fstat(folder).st_mode):
                above, name = os.path.split(path)
                held.callback(os.close, folder := system.open_inside(self._root, above))
            reader, writer = os.pipe()
            held.callback(os.close, writer)
            options = ["--create", "--numeric-owner", "--hard-dereference", "--no-unquote", f"--add-file={name}"]
            cwd = f"/proc/{os.getpid()}/fd/{folder}"
            tar = subprocess.Popen(
                [*self._place.enter, "tar", *options], cwd=cwd, stdout=writer, stderr=subprocess.DEVNULL
            )
        threading.Thread(target=tar.wait, daemon=True).start()
        return reader

    def export(self, fds: list[int]) -> None:
        command = [*self._place.enter, "tar", "--create", "--numeric-owner", "."]
        cwd = f"/proc/{os.getpid()}/fd/{self._root}"
        subprocess.run(command, cwd=cwd, stdout=fds[0], stderr=subprocess.DEVNULL, check=True)

    def freeze(self, frozen: bool) -> bool:
        return self._group.freeze(frozen)

    def counts(self) -> dict[str, int]:
        return self._group.counts()

    def killed(self) -> bool:
        """Whether bubblewrap was killed from outside. No process of the sandbox can signal it."""
        if self._bwrap is None:
            return False
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._bwrap.wait(0.2)
        status = self._bwrap.returncode or 0
        return status < 0 and not (status == -signal.SIGKILL and self.counts().get("memory"))

    def stop(self) -> None:
        """End every process. The files stay readable."""
        self._kill()
        self.await_renames()

    def close(self) -> None:
        self._undo.close()

    def _overlay(self, lower: list[str], more: str = "") -> None:
        # Without `volatile`, every unmount would flush the whole disk that holds the scratch folder.
        options = f"lowerdir={':'.join(reversed(lower))},upperdir=l/{self._layer}/fs,workdir=l/{self._layer}/work"
        system.mount("overlay", self._point, f"{options},userxattr,volatile,index=off{more}")

    def _overlay_traced(self, lower: list[str], log: int) -> None:
        with mounts.empty_layer(lower, log) as (top, self._tracer):
            self._undo.callback(self._tracer.wait)
            self._undo.callback(self._tracer.kill)
            self._overlay([*lower, top], ",xino=on")  # So that all files are still on one device.
        # A kernel that cannot copy a folder up from that layer must say so now, and not in a milestone.
        os.utime(f"{self._point}/dev", follow_symlinks=False)

    def _in_network(self, function: Callable[[], Any]) -> Any:
        results: list[Any] = []

        def run() -> None:
            with contextlib.suppress(OSError), open(f"/proc/{self._pid}/ns/net") as network:
                system.enter_network(network.fileno())
                try:
                    results.append(function())
                except OSError as error:
                    results.append(error)

        thread = threading.Thread(target=run)  # A thread cannot come back from a namespace without root.
        thread.start()
        thread.join()
        result = results[0] if results else ProcessLookupError(errno.ESRCH, "the sandbox has ended")
        if isinstance(result, OSError):
            raise result
        return result

    def _kill(self) -> None:
        if self._pidfd >= 0:
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(self._pidfd, signal.SIGKILL)
            self._group.freeze(False)
            ended = select.poll()
            ended.register(self._pidfd, select.POLLIN)
            ended.poll(10_000)
            os.close(self._pidfd)
            self._pid = self._pidfd = -1
        if self._bwrap:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._bwrap.wait(1)  # It reaps process 1, and ends.
            self._bwrap.kill()
            self._bwrap.wait()
            self._bwrap = None

    def _remove_group(self) -> None:
        cgroups.remove(self._group.folders)
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self._record)

    def _own(self, descriptor: int) -> int:
        self._undo.callback(os.close, descriptor)
        return descriptor
