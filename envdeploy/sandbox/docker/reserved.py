"""The disk limit for `fallocate`, which claims space far quicker than a sandbox can be measured and stopped.

To refuse the call we would have to replace the engine's whole seccomp profile, and could still not add up a loop. So
what passes the limit is taken back. The engine does not count what `--keep-size` reserves past the ends of files, which
is looked for when the disk has lost much space, or always if the disk is another machine's.
"""

import contextlib
from collections.abc import Callable

from envdeploy.errors import Fault
from envdeploy.sandbox.control.supervisor import PATH, script
from envdeploy.sandbox.docker.engine import Engine
from envdeploy.sandbox.shell.quota import SLACK, free_bytes


class Reserved:
    def __init__(self, engine: Engine, limit: int, times: Callable[[], tuple[int, float]]) -> None:
        """`times` gives the last two arguments of `reserved.bash`."""
        self._engine, self._limit, self._times = engine, limit, times
        self._most_free, self._found, self._written = free_bytes(self._engine.disk_folder), 0, 0

    def enforce(self, container: str, inherited: int, written: int) -> int:
        """The bytes reserved besides those that the engine counts. Past the limit, commands are ended and cut back."""
        allowed = self._limit - inherited
        is_over = written > max(allowed, self._written + SLACK)
        if is_over or self._is_suspected():
            said = self._run(container, int(is_over), allowed - written, allowed, *self._times())
            if not said.isdigit():
                return 0
            self._most_free, self._found = free_bytes(self._engine.disk_folder), int(said)
        self._written = written
        return self._found

    def _is_suspected(self) -> bool:
        free = free_bytes(self._engine.disk_folder)
        self._most_free = max(self._most_free, free)
        has_fallen = self._most_free - free > min(self._limit, self._most_free // 2)
        return has_fallen or self._found > 0 or not self._engine.disk_folder

    def _run(self, container: str, *arguments: float) -> bytes:
        command = ["/proc/1/exe", "-c", script("docker/reserved.bash"), "bash", *map(str, arguments)]
        with contextlib.suppress(Fault), self._engine.api() as api:
            run = api.exec_create(container, command, stderr=False, user="0:0", environment={"PATH": PATH})
            with contextlib.closing(api.exec_start(run["Id"], stream=True)) as output:
                return bytes(next(output, b"")[:20].strip())
        return b""
