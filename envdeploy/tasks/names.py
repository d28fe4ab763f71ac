"""What a task's project is called in the registries."""

import functools
import re
import tarfile
from collections.abc import Callable
from pathlib import Path

from envdeploy.tasks.schema import Task

_NAME = r"([A-Za-z0-9][\w.+-]{0,99})"
_IN_SECTION = r"(?m)^\[(?:{})\]\s*\n(?:(?!\[).*\n)*?\s*name\s*[=:]\s*[\"']?" + _NAME
# Patterns, since setup.py may not be run here, and a file that does not parse may be the very thing to mend.
_DECLARATIONS = {
    "PKG-INFO": rf"(?m)^Name: *{_NAME}",
    "pyproject.toml": _IN_SECTION.replace("{}", r"project|tool\.poetry"),
    "setup.cfg": _IN_SECTION.replace("{}", "metadata"),
    "setup.py": rf"(?s)\bsetup\(.*?\bname\s*=\s*[\"']{_NAME}[\"']",
    "debian/control": rf"(?m)^Source: *{_NAME}",
    "DESCRIPTION": rf"(?m)^Package: *{_NAME}",
    "package.json": rf'"name"\s*:\s*"(?:@[^/"]+/)?{_NAME}"',
}


def own_names(task: Task, archive: Callable[[], Path | None]) -> tuple[str, ...]:
    """The name that the source is fetched by, or else those that it declares. `archive` gives the workspace's tar."""
    source = task.source
    if source is None:
        return ()
    if release := source.pypi or source.debian:
        return (release.partition("=")[0].strip(),)
    tar = archive()
    names = list(_declared(tar, task.workspace.strip("/"))) if tar else []
    if remote := re.fullmatch(rf"[^/]+:(?:.*/)?{_NAME}/?", source.git or "", re.ASCII):
        names.append(remote[1].removesuffix(".git"))
    return tuple(dict.fromkeys(names))


@functools.lru_cache(maxsize=256)
def _declared(archive: Path, workspace: str) -> tuple[str, ...]:
    found: dict[str, list[str]] = {}
    with tarfile.open(archive) as tar:
        for member in tar:
            pattern = _DECLARATIONS.get(where := member.name.removeprefix(f"{workspace}/"))
            if pattern and member.isfile() and (file := tar.extractfile(member)):
                text = file.read(1 << 17).decode("utf-8-sig", errors="replace")
                found[where] = re.findall(pattern, text, re.ASCII)[:1]
    # Beside another declaration, package.json is of the project's web pages, and has a name such as "docs".
    for_node = found.pop("package.json", [])
    names = [name for each in found.values() for name in each]
    names += [f"{prefix}{name}" for name in found.get("DESCRIPTION", []) for prefix in ("r-", "r-cran-")]
    return tuple(names or for_node)
