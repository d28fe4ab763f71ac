"""PyPI's older JSON API, made from a project's files. Poetry and pipenv find files and hashes there."""

import contextlib
from typing import Any

from packaging.version import InvalidVersion, Version

from envdeploy.packages.refusals import Absent
from envdeploy.packages.registries import simple
from envdeploy.packages.registries.simple import File


def describe(project: str, files: list[File], version: str | None) -> dict[str, Any]:
    """Of one release, or else of the project and its newest. With no dependencies here, a client reads the files'."""
    releases: dict[Version, list[dict[str, Any]]] = {}
    for file in files:
        with contextlib.suppress(InvalidVersion):
            if "sha256" in file["hashes"]:
                number = Version(simple.name_and_version(file["filename"])[1])
                releases.setdefault(number, []).append(_file(file))
    try:
        chosen = Version(version) if version else max(releases, key=lambda each: (not each.is_prerelease, each))
        urls = releases[chosen]
    except (ValueError, KeyError):
        raise Absent(f"That release of {project}") from None
    info = {"name": project, "version": str(chosen), "summary": "", "platform": None, "requires_dist": None}
    page = {
        "info": info | {name: urls[0][name] for name in ("requires_python", "yanked", "yanked_reason")},
        "urls": urls,
    }
    return page if version else page | {"releases": {str(number): each for number, each in releases.items()}}


def _file(file: File) -> dict[str, Any]:
    name, yanked = file["filename"], file.get("yanked", False)
    return {
        "filename": name,
        "url": file["url"],
        "packagetype": {"whl": "bdist_wheel", "egg": "bdist_egg"}.get(name.rpartition(".")[2], "sdist"),
        "digests": file["hashes"],
        "size": file.get("size"),
        "upload_time_iso_8601": file.get("upload-time"),
        "requires_python": file.get("requires-python"),
        "yanked": bool(yanked),
        "yanked_reason": yanked if isinstance(yanked, str) else None,
    }
