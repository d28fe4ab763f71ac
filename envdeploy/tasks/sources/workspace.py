"""Turns a task's source and assets into the one tar that a sandbox starts from."""

import contextlib
import dataclasses
import hashlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from envdeploy import folders, upstreams
from envdeploy.errors import TaskError
from envdeploy.tasks.files import asset_files, file_sha256, of_other_tasks, removed, source_files
from envdeploy.tasks.git import GitError, NoSuchCommit
from envdeploy.tasks.loading import field_error, local_path
from envdeploy.tasks.schema import Asset, Source, Task
from envdeploy.tasks.sources.archives import BadArchive, Member, local_member, read_archive, write_tar
from envdeploy.tasks.sources.downloads import (
    NotFound,
    WrongHash,
    debian_urls,
    download,
    git_archive,
    locked,
    pypi_urls,
)
from envdeploy.writing import staging

_LAYOUT = 1  # Raise it when the same inputs should give another tar.


def workspace_archive(task: Task, debian_sources: Callable[[], str]) -> Path | None:
    """A cached tar of the source and assets, relative to /, named by the hash of its content. None if there are none.

    `debian_sources` gives the image's apt sources. It is called only on a host that has no Debian mirror of its own.
    """
    if task.source is None and not task.assets:
        return None
    local = [source_files(task), *(asset_files(task, index) for index in range(len(task.assets)))]
    states = [[(name, _state(file)) for name, file in files.items()] for files in local]
    recipe = ascii((_LAYOUT, task.workspace, task.source, task.assets, states))
    folder = folders.home() / "workspaces"
    pointer = folder / f"{hashlib.sha256(recipe.encode()).hexdigest()}.name"
    if archive := _pointed_at(pointer):
        return archive
    with staging(folder) as partial, locked(pointer):
        if archive := _pointed_at(pointer):
            return archive
        field = f"source.{task.source.kind}" if task.source else "assets"
        with _blaming(task, field), contextlib.ExitStack() as stack:
            members = _source_members(task, local[0], debian_sources, stack)
            for index, asset in enumerate(task.assets):
                with _blaming(task, f"assets[{index}].{'url' if asset.url else 'path'}"):
                    members += _asset_members(asset, local[index + 1])
            write_tar(members, partial)
        archive = partial.replace(folder / f"{file_sha256(partial)}.tar")
        partial.write_text(archive.name)
        partial.replace(pointer)
    return archive


def _pointed_at(pointer: Path) -> Path | None:
    try:
        archive = pointer.parent / pointer.read_text()
    except OSError:
        return None
    return archive if archive.is_file() else None


def _state(file: Path) -> tuple[int, ...]:
    try:
        status = file.lstat()
    except OSError as error:
        raise TaskError(f"{file}: cannot be read: {error.strerror}") from None
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextlib.contextmanager
def _blaming(task: Task, field: str) -> Iterator[None]:
    """Names the task's file and the field in what goes wrong."""
    table = field.split(".")[0]
    try:
        yield
    except WrongHash as error:
        raise field_error(task, f"{table}.sha256", str(error)) from None
    except NoSuchCommit as error:
        raise field_error(task, f"{table}.commit", str(error)) from None
    except (NotFound, BadArchive) as error:
        raise field_error(task, field, str(error)) from None
    except GitError as error:
        raise GitError(f"{task.folder / 'task.toml'}: {field}: cannot be fetched: {error}") from None


def _source_members(
    task: Task, files: dict[str, Path], debian_sources: Callable[[], str], stack: contextlib.ExitStack
) -> list[Member]:
    source = task.source
    if source is None:
        return []
    _check_local_hash(files, source)
    if source.path is not None and "" not in files:
        members = [local_member(name, file) for name, file in files.items()]
    else:
        archive = files.get("") or _fetch(task, source, debian_sources)
        members = _pruned(task, source, stack.enter_context(read_archive(archive, task.limits.disk_mb << 20)))
    top = task.workspace.lstrip("/")
    newest = max((member.mtime for member in members), default=0)
    return [Member(top, "folder", newest), *(dataclasses.replace(m, name=f"{top}/{m.name}") for m in members)]


def _fetch(task: Task, source: Source, debian_sources: Callable[[], str]) -> Path:
    what = str(getattr(source, source.kind))
    if source.commit:
        url = what if re.match(r"[^/]+:", what) else os.fspath(local_path(task, what))
        return git_archive(url, source.commit, submodules=source.submodules, lfs=source.lfs)
    if source.pypi:
        return download(what, source.sha256, lambda: pypi_urls(what, source.sha256))
    if source.debian:
        return download(what, source.sha256, lambda: debian_urls(what, debian_sources))
    return download(upstreams.without_credentials(what), source.sha256, lambda: [what])


def _pruned(task: Task, source: Source, members: list[Member]) -> list[Member]:
    names = {member.name + "/" * (member.kind == "folder"): member for member in members}
    for glob in source.remove:
        # A misspelt glob would leave an answer in the workspace without a word.
        if not glob.startswith("!") and not removed([glob], names):
            raise field_error(task, "source.remove", f"{glob!r} matches nothing in the source")
    dropped = removed(source.remove, names) | of_other_tasks(names)
    if dropped:  # Git would give them back.
        dropped |= removed([".git"], names)
    return [member for name, member in names.items() if name not in dropped]


def _asset_members(asset: Asset, files: dict[str, Path]) -> list[Member]:
    _check_local_hash(files, asset)
    if url := asset.url:
        file = download(upstreams.without_credentials(url), asset.sha256, lambda: [url])
        members = [dataclasses.replace(local_member("", file), mtime=0)]
    else:
        members = [local_member(name, file) for name, file in files.items()] or [Member("", "folder")]
    top = asset.destination
    return [dataclasses.replace(m, name=f"{top}/{m.name}".strip("/"), writable=False) for m in members]


def _check_local_hash(files: dict[str, Path], table: Source | Asset) -> None:
    if table.path is None or table.sha256 is None:
        return
    if "" not in files:
        raise WrongHash(f"{table.path} is a folder, and only a file has a hash")
    if (actual := file_sha256(files[""])) != table.sha256:
        raise WrongHash(f"{table.path} has the hash {actual}, not {table.sha256}")
