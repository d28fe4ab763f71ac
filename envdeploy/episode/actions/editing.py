"""The two ways in which a patch reaches a sandbox's files: from the host as an action, and inside as a command."""

import functools
import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from envdeploy.sandbox.shell import files
from envdeploy.sandbox.shell.session import Session

# The shell stops reading at `exit`, and Python finds an archive at the end of any file.
_LAUNCHER = b"""#!/bin/sh
for python in /usr/bin/python3 /opt/conda/bin/python python3; do
  $python -ISc 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null && exec $python -ISB "$0" "$@"
done
echo "apply_patch: this command needs Python 3.10 or later. Send the patch by itself, as an action." >&2
exit 127
"""
_MAIN = "from envdeploy.episode.actions.patches.command import main\nmain()\n"


@dataclass(frozen=True)
class SandboxFiles:
    session: Session

    def read(self, path: str) -> bytes:
        return self.session.sandbox.read_file(path)

    def write(self, path: str, content: bytes) -> None:
        files.write_file(self.session, path, content)

    def remove(self, path: str) -> None:
        files.remove(self.session, path)

    def copy_mode(self, source: str, target: str) -> None:
        files.copy_mode(self.session, source, target)

    def set_executable(self, path: str, executable: bool) -> None:
        files.set_executable(self.session, path, executable)

    def check_writable(self, paths: Sequence[str]) -> None:
        files.check_writable(self.session, paths)

    def missing_folder(self, path: str) -> str | None:
        return files.missing_folder(self.session, path)


@functools.cache
def patch_command() -> tuple[str, bytes]:
    """The path and content of `apply_patch`: one program, made of the very modules that apply a patch action."""
    here = Path(__file__).parent
    top = here.parents[2]
    modules = [top / "envdeploy" / "errors.py", here / "refusal.py", *sorted(here.glob("patches/*.py"))]
    texts = {f"{folder.relative_to(top)}/__init__.py": "" for folder in (here, *here.parents[:2])}
    texts |= {str(module.relative_to(top)): module.read_text(encoding="utf-8") for module in modules}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in {**texts, "__main__.py": _MAIN}.items():
            archive.writestr(zipfile.ZipInfo(name), text)  # With no date, the same code gives the same layer.
    return "/usr/local/bin/apply_patch", _LAUNCHER + buffer.getvalue()
