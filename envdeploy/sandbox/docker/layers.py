"""A Docker layer: an image, held by a tag. Docker deletes it with its last tag."""

import hashlib
import itertools
import json
import tarfile
import tempfile
import weakref
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, NamedTuple

from envdeploy.errors import UsageError
from envdeploy.sandbox.archives import tar_bytes
from envdeploy.sandbox.docker.engine import Engine, Refused
from envdeploy.sandbox.docker.leftovers import LABEL, LIVE

_MAX_DEPTH = 100  # Docker's own limit is 125.


class Lineage(NamedTuple):
    """Of a live image: the id and size of the cached one below it, and the bytes that commits would not have held."""

    origin: str
    cached_size: int
    hidden: int = 0


class DockerLayer:
    def __init__(self, engine: Engine, tag: str, lineage: Lineage | None = None) -> None:
        self.tag, self.lineage = tag, lineage
        if lineage:
            weakref.finalize(self, engine.later, lambda: engine.remove_image(tag)).atexit = False
        with engine.api() as api:
            self.details: dict[str, Any] = api.inspect_image(tag)  # type: ignore[no-untyped-call]
        self.id: str = self.details["Id"]

    @property
    def ticket(self) -> tuple[Any, ...]:
        return self.tag, *(self.lineage or ())


def commit(engine: Engine, container: str, repository: str, tag: str) -> None:
    with engine.api(slow=True) as api:
        api.commit(container, repository, tag, changes=f'LABEL {LABEL}=""')


def sizes(engine: Engine, container: str) -> tuple[int, int]:
    """The bytes of all of a container's files, and of those that it has written."""
    with engine.api() as api:
        found = api.containers(all=True, size=True, filters={"name": container})
    return sum(each.get("SizeRootFs", 0) for each in found), sum(each.get("SizeRw", 0) for each in found)


def top_size(engine: Engine, layer: DockerLayer) -> int:
    with engine.api() as api:
        return int(api.history(layer.tag)[0]["Size"])  # type: ignore[no-untyped-call]


def add(engine: Engine, below: DockerLayer, archive: IO[bytes], name: str) -> None:
    """Make a live image with one more layer. An engine does not read the layers that it has, so they are sent empty."""
    entry = tarfile.TarInfo("new.tar")
    entry.size = archive.tell()
    archive.seek(0)
    digest = hashlib.file_digest(archive, "sha256").hexdigest()  # type: ignore[call-overload]
    ids = [*below.details["RootFS"]["Layers"], f"sha256:{digest}"]
    archive.seek(0)
    created = {"created": datetime.now(UTC).isoformat()}
    config = {key.lower(): below.details[key] for key in ("Architecture", "Os", "Config")} | created
    config |= {"rootfs": {"type": "layers", "diff_ids": ids}, "history": [created] * len(ids)}
    files = {f"{number}.tar": bytes(1024) for number in range(len(ids) - 1)}
    manifest = [{"Config": "config.json", "RepoTags": [f"{LIVE}:{name}"], "Layers": [*files, entry.name]}]
    files |= {"config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    content = iter(lambda: archive.read(1 << 20), b"")
    with engine.api(slow=True) as api:
        body = itertools.chain([entry.tobuf()], content, [tar_bytes(files.items())])
        answers = list(api.load_image(body, quiet=True) or ())  # type: ignore[no-untyped-call]
    # The containerd store tells of a layer that it cannot unpack as though that were progress.
    if any("error" in answer or answer.get("stream", "").startswith("Error") for answer in answers):
        raise Refused(str(answers), None)


def live_layer(engine: Engine, lineage: Lineage, make: Callable[[str], object]) -> DockerLayer:
    """`make` tags an image with the name that it is given, in the repository of live images."""
    name = engine.new_name()
    try:
        make(name)
    except BaseException:
        engine.later(lambda: engine.remove_image(f"{LIVE}:{name}"))
        raise
    return DockerLayer(engine, f"{LIVE}:{name}", lineage)


def export(engine: Engine, container: str, archive: Path) -> None:
    with engine.api(slow=True) as api, archive.open("wb") as file:
        file.writelines(api.export(container))


def load(engine: Engine, archive: Path, repository: str, tag: str) -> None:
    with engine.api(slow=True) as api:
        answer = str(api.import_image_from_file(str(archive), f"{repository}:{tag}"))  # Podman 4 drops a separate tag.
    if '"error"' in answer:
        raise Refused(answer.strip().rpartition("\n")[2], None)


def flattened(engine: Engine, layer: DockerLayer) -> DockerLayer:
    if not layer.lineage or len(layer.details["RootFS"]["Layers"]) < _MAX_DEPTH:
        return layer
    return live_layer(engine, layer.lineage._replace(hidden=0), lambda name: flatten(engine, layer, LIVE, name))


def flatten(engine: Engine, layer: DockerLayer, repository: str, tag: str) -> None:
    """Make an image of the same files, in one layer and with no settings."""
    container = engine.create(layer.tag, ["bash"])
    try:
        with tempfile.NamedTemporaryFile(dir=engine.owner.folder) as file:
            export(engine, container, Path(file.name))
            load(engine, Path(file.name), repository, tag)
    finally:
        engine.remove_container(container)


def borrow(engine: Engine, tag: str, *lineage: Any) -> DockerLayer:
    def retag(name: str) -> None:
        with engine.api() as api:
            api.tag(tag, LIVE, name)

    try:
        return live_layer(engine, Lineage(*lineage), retag) if lineage else DockerLayer(engine, tag)
    except Refused:
        raise UsageError("its image is gone, or lies in another Docker engine") from None
