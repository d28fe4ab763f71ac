"""A Docker layer: an image, held by a tag. Docker deletes it with its last tag."""

import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from envdeploy.errors import UsageError
from envdeploy.sandbox.docker.engine import Engine, Refused
from envdeploy.sandbox.docker.leftovers import LABEL, LIVE

_MAX_DEPTH = 100  # Docker's own limit is 125.


class DockerLayer:
    def __init__(self, engine: Engine, tag: str, cached_size: int | None = None) -> None:
        """`cached_size` is the size of the cached image below, and is given for live images only."""
        self.tag = tag
        if cached_size is not None:
            weakref.finalize(self, engine.later, lambda: engine.remove_image(tag)).atexit = False
        with engine.api() as api:
            self.details: dict[str, Any] = api.inspect_image(tag)  # type: ignore[no-untyped-call]
        self.id: str = self.details["Id"]
        self.is_live = cached_size is not None
        self.cached_size = cached_size

    @property
    def ticket(self) -> tuple[Any, ...]:
        return self.tag, self.cached_size


def commit(engine: Engine, container: str, repository: str, tag: str) -> None:
    with engine.api(slow=True) as api:
        api.commit(container, repository, tag, changes=f'LABEL {LABEL}=""')


def live_layer(engine: Engine, cached_size: int, make: Callable[[str], object]) -> DockerLayer:
    """`make` tags an image with the name that it is given, in the repository of live images."""
    name = engine.new_name()
    try:
        make(name)
    except BaseException:
        engine.later(lambda: engine.remove_image(f"{LIVE}:{name}"))
        raise
    return DockerLayer(engine, f"{LIVE}:{name}", cached_size)


def export(engine: Engine, container: str, archive: Path) -> None:
    with engine.api(slow=True) as api, archive.open("wb") as file:
        file.writelines(api.export(container))


def load(engine: Engine, archive: Path, repository: str, tag: str) -> None:
    with engine.api(slow=True) as api:
        answer = str(api.import_image_from_file(str(archive), f"{repository}:{tag}"))  # Podman 4 drops a separate tag.
    if '"error"' in answer:
        raise Refused(answer.strip().rpartition("\n")[2], None)


def flattened(engine: Engine, layer: DockerLayer) -> DockerLayer:
    if layer.cached_size is None or len(layer.details["RootFS"]["Layers"]) < _MAX_DEPTH:
        return layer
    return live_layer(engine, layer.cached_size, lambda name: flatten(engine, layer, LIVE, name))


def flatten(engine: Engine, layer: DockerLayer, repository: str, tag: str) -> None:
    """Make an image of the same files, in one layer and with no settings."""
    container = engine.create(layer.tag, ["bash"])
    try:
        with tempfile.NamedTemporaryFile(dir=engine.owner.folder) as file:
            export(engine, container, Path(file.name))
            load(engine, Path(file.name), repository, tag)
    finally:
        engine.remove_container(container)


def borrow(engine: Engine, tag: str, cached_size: int | None) -> DockerLayer:
    def retag(name: str) -> None:
        with engine.api() as api:
            api.tag(tag, LIVE, name)

    try:
        return DockerLayer(engine, tag) if cached_size is None else live_layer(engine, cached_size, retag)
    except Refused:
        raise UsageError("its image is gone, or lies in another Docker engine") from None
