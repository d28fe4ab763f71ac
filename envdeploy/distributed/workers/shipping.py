"""Carry a task's files and an agent's file to nodes that share no disk with the driver."""

import hashlib
import os
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from envdeploy.distributed.cluster.connection import require_connection
from envdeploy.errors import SetupError, UsageError
from envdeploy.folders import home
from envdeploy.tasks import FILTERED_MARKER, Asset, Source, Task, task_files
from envdeploy.tasks.files import asset_files, source_files
from envdeploy.tasks.loading import local_path

_CHUNK_BYTES = 32 << 20


@dataclass(frozen=True)
class Shipment:
    """A tar of files under their absolute paths, named by its hash, in pieces in Ray's object store."""

    key: str
    chunks: tuple[Any, ...]

    def unpack(self) -> None:
        """Put the files on this node, unless a worker already has."""
        import ray

        target = _place(self.key, Path("/"))
        if target.exists():
            return
        draft = target.with_suffix(".draft")
        try:
            target.parent.mkdir(exist_ok=True)
            with FileLock(target.with_suffix(".lock")), tempfile.TemporaryFile(dir=target.parent) as archive:
                if target.exists():
                    return
                for chunk in self.chunks:
                    archive.write(ray.get(chunk))
                archive.seek(0)
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                with tarfile.open(fileobj=archive) as tar:
                    # The driver wrote it, and a source's links and modes must stay as they are.
                    tar.extraction_filter = lambda member, _: member
                    tar.extractall(draft)
                (draft / FILTERED_MARKER).touch()
                draft.rename(target)
        except OSError as error:
            raise SetupError(f"Cannot put the driver's files in {target.parent}: {error}") from error


@dataclass(frozen=True)
class ShippedTask:
    """A task on its way, with absolute paths. Without a `key`, the node has the driver's own files."""

    task: Task
    key: str | None = None

    def open(self) -> Task:
        if (key := self.key) is None:
            return self.task
        return _moved(self.task, lambda _, path: _place(key, Path(path)))


@dataclass(frozen=True)
class ShippedFile:
    path: Path
    key: str | None = None

    def open(self) -> Path:
        return self.path if self.key is None else _place(self.key, self.path)


class Shipper:
    """Packs each task and file once, as it is when first needed."""

    def __init__(self) -> None:
        self._shipments: dict[object, Shipment] = {}

    def task(self, task: Task) -> tuple[ShippedTask, Shipment]:
        task = task.model_copy(update={"folder": task.folder.resolve()})
        absolute = _moved(task, local_path)
        source, assets, folders = absolute.source, absolute.assets, tuple(each.folder for each in task.lineage)
        identity = (folders, source, assets)
        if identity not in self._shipments:
            inputs = {*source_files(task).values()}
            inputs.update(file for index in range(len(assets)) for file in asset_files(task, index).values())
            # The task's own files are read through links, whereas a source's links are part of it.
            own = {file: file.resolve() for file in task_files(task) if any(map(file.is_relative_to, folders))}
            roots = [*folders, *(Path(part.path) for part in (source, *assets) if part and part.path)]
            self._shipments[identity] = _pack(own | {file: file for file in inputs}, filter(Path.is_dir, roots))
        shipment = self._shipments[identity]
        return ShippedTask(absolute, shipment.key), shipment

    def file(self, path: Path) -> tuple[ShippedFile, Shipment]:
        path = Path(os.path.abspath(path))
        if path not in self._shipments:
            self._shipments[path] = _pack({path: path.resolve()}, ())
        return ShippedFile(path, self._shipments[path].key), self._shipments[path]

    def clear(self) -> None:
        self._shipments.clear()


def _moved(task: Task, place: Callable[[Task, str], Path]) -> Task:
    """The task and those that it extends, with each of their paths put in another `place`."""

    def moved(part: Source | Asset | None) -> Source | Asset | None:
        if part is None or part.path is None:
            return part
        return part.model_copy(update={"path": str(place(task, part.path))})

    parts = {"source": moved(task.source), "assets": tuple(map(moved, task.assets))}
    base = task.extends and _moved(task.extends, place)
    return task.model_copy(update={"folder": place(task, str(task.folder)), "extends": base, **parts})


def _place(key: str, path: Path) -> Path:
    return home() / "shipped" / key / path.relative_to("/")


def _pack(files: Mapping[Path, Path], folders: Iterable[Path]) -> Shipment:
    """`files` maps where each belongs to where it is read."""
    import ray

    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        if member.isdir():
            member.mode, member.mtime = 0o755, 0
        return member

    require_connection()
    with tempfile.TemporaryFile() as archive:
        try:
            with tarfile.open(fileobj=archive, mode="w") as tar:
                for place, origin in sorted({**{folder: folder.resolve() for folder in folders}, **files}.items()):
                    tar.add(origin, str(place.relative_to("/")), recursive=False, filter=anonymous)
        except OSError as error:
            raise UsageError(f"Cannot send {error.filename or 'files'} to the nodes: {error.strerror}") from error
        archive.seek(0)
        digest, chunks = hashlib.sha256(), []
        while chunk := archive.read(_CHUNK_BYTES):
            digest.update(chunk)
            chunks.append(ray.put(chunk))
    return Shipment(digest.hexdigest()[:32], tuple(chunks))
