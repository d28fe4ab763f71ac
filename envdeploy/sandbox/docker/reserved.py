"""Space that `fallocate --keep-size` has reserved past the ends of files.

The limit on a file's size does not hold against it, the engine does not count it, and to refuse the call we would have
to replace the engine's whole seccomp profile. So it is looked for when the disk has lost much space.
"""

import contextlib
import shutil

from envdeploy.errors import Fault
from envdeploy.sandbox.control.supervisor import PATH
from envdeploy.sandbox.docker.engine import Engine

# Prints the bytes reserved, and first frees them if they exceed $1. No process may write to a file meanwhile.
# The programs are the agent's, so none is awaited for long.
_FREE = r"""
total=0 files=()
while IFS=' ' read -r -t 20 -d '' blocks size file; do
  ((blocks * 512 > size + 65536)) && ((total += blocks * 512 - size)) && files+=("${file%/}")
done < <(find / -xdev ! -newerct "@$2" -prune -o -type f -printf '%b %s %p/\0')
if ((total && total > $1)); then
  kill -KILL -1
  read -r -t 20 < <(printf '%s\0' "${files[@]}" | xargs -0 truncate --size=+0 --)
fi
echo "$total"
"""


class Reserved:
    def __init__(self, engine: Engine, limit: int) -> None:
        self._engine, self._limit = engine, limit
        self._most_free, self._found = self._free(), 0

    def is_suspected(self) -> bool:
        free = self._free()
        self._most_free = max(self._most_free, free)
        return self._found > 0 or self._most_free - free > min(self._limit, self._most_free // 2)

    def measure(self, room: int, container: str, untouched_before: int) -> int:
        """The bytes reserved. If that is more than `room`, the container's commands are ended and it is freed."""
        command = ["/proc/1/exe", "-c", _FREE, "bash", str(room), str(untouched_before)]
        said = b""
        with contextlib.suppress(Fault), self._engine.api() as api:
            run = api.exec_create(container, command, stderr=False, user="0:0", environment={"PATH": PATH})
            with contextlib.closing(api.exec_start(run["Id"], stream=True)) as output:
                said = next(output, b"")[:20].strip()
        self._most_free, self._found = self._free(), int(said) if said.isdigit() else 0
        return self._found

    def _free(self) -> int:
        return shutil.disk_usage(folder).free if (folder := self._engine.disk_folder) else 0
