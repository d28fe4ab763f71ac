"""The command `apply_patch`. It runs inside a sandbox, so this folder keeps to Python 3.10 and its own library."""

import errno
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from envdeploy.episode.actions.patches.writing import apply_patch, describe
from envdeploy.episode.actions.refusal import MAX_ACTION_BYTES, BadAction

_USAGE = """usage: apply_patch <<'EOF'
*** Begin Patch
*** Update File: PATH
@@
-old line
+new line
*** End Patch
EOF
The patch may also be the only argument, or a unified diff. Its paths are relative to the current directory."""


class _OwnFiles:
    def read(self, path: str) -> bytes:
        if os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path):
            raise OSError(errno.EINVAL, "Not a file")
        return Path(path).read_bytes()

    def write(self, path: str, content: bytes) -> None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content)

    def remove(self, path: str) -> None:
        shutil.rmtree(path) if os.path.isdir(path) and not os.path.islink(path) else os.unlink(path)

    def copy_mode(self, source: str, target: str) -> None:
        shutil.copymode(source, target)

    def set_executable(self, path: str, executable: bool) -> None:
        mode = os.stat(path).st_mode
        os.chmod(path, mode | (mode & 0o444) >> 2 if executable else mode & ~0o111)

    def check_writable(self, paths: Sequence[str]) -> None:
        seen: dict[tuple[int, int], str] = {}
        for path in filter(os.path.lexists, paths):
            if not os.path.exists(path):
                raise OSError(f"{path} is a link to nothing")
            status = os.stat(path)
            if (other := seen.setdefault((status.st_dev, status.st_ino), path)) != path:
                raise OSError(f"{path} and {other} are one file")

    def missing_folder(self, path: str) -> str | None:
        return next((str(folder) for folder in reversed(Path(path).parents) if not os.path.lexists(folder)), None)


def main() -> None:
    arguments = sys.argv[1:]
    if len(arguments) > 1 or arguments in (["-h"], ["--help"]):
        sys.exit(_USAGE)
    given = sys.stdin.buffer.read(MAX_ACTION_BYTES + 1) if arguments in ([], ["-"]) else os.fsencode(arguments[0])
    if not given.strip():
        sys.exit(_USAGE)
    try:
        changes = apply_patch(_OwnFiles(), given.decode(), os.getcwd(), confined=False)
    except (BadAction, OSError, UnicodeDecodeError) as error:
        sys.exit(f"apply_patch: {error}")
    sys.stdout.buffer.write(describe(changes, os.getcwd()).encode(errors="replace"))
