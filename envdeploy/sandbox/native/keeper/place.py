"""The keeper's surroundings: its user namespace, and the short paths by which it knows the layers."""

import contextlib
import os
import stat
import subprocess
from typing import Any

from . import cgroups, system
from .watch import Watcher

# Every machine has this folder, anyone may enter it, and the keeper has no use for it. A private tmpfs over it gives
# mount points that the sandbox's user can reach, and layer paths that tell nothing of the host.
STAGE = "/dev/pts"
_NO_NESTING = "echo 0 >/proc/sys/user/max_user_namespaces"


class Place:
    """Without root, the keeper itself runs in the sandboxes' user namespace. With root it stays outside, and the
    sandboxes get one whose root is nobody on the host, so that no file of the host or of /proc is theirs."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.scratch: str = settings["scratch"]
        self.owner: str = settings["owner"]
        self.root_id: int = settings["root_id"]
        self.bwrap: str = settings["bwrap"]
        self.enter: list[str] = []
        if self.root_id:
            self._make_user_namespace(settings["ids"])
        subprocess.run([*self.enter, "sh", "-c", _NO_NESTING], capture_output=True, check=False)
        system.mount("tmpfs", STAGE, "mode=755,size=1m")
        os.chdir(STAGE)
        os.symlink(f"{self.scratch}/layers", "l")
        os.symlink(settings["cache"], "c")
        self.cgroup_parents = cgroups.find_parents()
        self.watcher = Watcher()
        self.sizes_tmpfs = b"--size" in subprocess.run([self.bwrap, "--help"], capture_output=True, check=False).stdout

    def make_folder(self, path: str) -> None:
        """A folder that belongs to the sandbox's root."""
        os.mkdir(path)
        os.chown(path, self.root_id, self.root_id)

    def device(self, path: str) -> str:
        """A node for this device that the sandbox can open, if the keeper can."""
        if not self.root_id:
            return path
        number = os.stat(path).st_rdev
        with contextlib.suppress(FileExistsError):
            os.mknod(f"device-{number}", stat.S_IFCHR, number)
        os.chmod(f"device-{number}", 0o666)
        return f"{STAGE}/device-{number}"

    def _make_user_namespace(self, ids: int) -> None:
        command = ["unshare", "--user", "sh", "-c", "echo; read _"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
            if not holder.stdout or not holder.stdout.readline():
                raise RuntimeError("user namespaces are switched off")
            for name in ("uid_map", "gid_map"):
                with open(f"/proc/{holder.pid}/{name}", "w") as file:
                    file.write(f"0 {self.root_id} {ids}")
            namespace = os.open(f"/proc/{holder.pid}/ns/user", os.O_RDONLY)
        self.enter = ["nsenter", f"--user=/proc/{os.getpid()}/fd/{namespace}"]
