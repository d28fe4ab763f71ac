"""The Docker backend: layers are images."""

import contextlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from envdeploy.errors import Fault, SetupError
from envdeploy.sandbox.archives import digest
from envdeploy.sandbox.docker import layers, leftovers
from envdeploy.sandbox.docker.engine import Engine, Refused
from envdeploy.sandbox.docker.layers import DockerLayer
from envdeploy.sandbox.docker.leftovers import CACHED
from envdeploy.sandbox.docker.relay import Relays
from envdeploy.sandbox.docker.sandbox import DockerSandbox
from envdeploy.sandbox.images import oci
from envdeploy.sandbox.owner import Owner
from envdeploy.sandbox.protocol import Image, Layer, Sandbox, Spec
from envdeploy.upstreams import offline


class DockerBackend:
    name = "docker"

    def __init__(self, owner: Owner) -> None:
        self.engine = Engine(owner)
        self._relays = Relays(self.engine)
        self._swept = self._sweep()

    def pull(self, reference: str) -> Image:
        layer = self._load(oci.from_file_or_registry(reference)) if oci.is_file(reference) else self._find(reference)
        if layer is None:
            if offline():
                raise SetupError(f"The image {reference} is not in the Docker engine, and ENVDEPLOY_OFFLINE is set.")
            try:
                with self.engine.api(slow=True) as api:
                    api.pull(reference)
                layer = DockerLayer(self.engine, reference)
            except Refused as refusal:
                raise SetupError(f"Cannot pull the image {reference}: {refusal.reason}") from refusal
        settings = layer.details["Config"]
        return oci.image_of(self._flat(layer) if self._cannot_be_committed(layer) else layer, settings)

    def cached(self, key: str, archive: Callable[[], Path], base: Layer | None = None) -> Layer:
        def make(tag: str) -> None:
            if base is None:
                return layers.load(self.engine, archive(), CACHED, tag)
            container = self.engine.create(_docker(base).tag, ["bash"])
            try:
                with self.engine.api(slow=True) as api, archive().open("rb") as file:
                    api.put_archive(container, "/", file)
                layers.commit(self.engine, container, CACHED, tag)
            finally:
                self.engine.remove_container(container)

        return self._once(digest(key, base.id) if base else key, make)

    def keep(self, key: str, make: Callable[[], Layer]) -> Layer:
        def retag(tag: str) -> None:
            layer = _docker(make())
            with self.engine.api() as api:
                api.tag(layer.tag, CACHED, tag)

        return self._once(key, retag)

    def borrow(self, ticket: tuple[Any, ...]) -> Layer:
        return layers.borrow(self.engine, *ticket)

    def create(self, layer: Layer, spec: Spec) -> Sandbox:
        return DockerSandbox(self.engine, self._relays, _docker(layer), spec)

    def unenforced(self) -> list[str]:
        supports = {"memory": "MemoryLimit", "processes": "PidsLimit", "cpus": "CpuCfsQuota"}
        return [limit for limit, key in supports.items() if not self.engine.info.get(key)]

    def clean(self, *, caches: bool = False) -> list[str]:
        removed, self._swept = self._swept + self._sweep(), []
        if caches:
            with self.engine.api() as api:
                removed += leftovers.remove_tags(api, leftovers.tags(api, CACHED))
        return removed

    def _cannot_be_committed(self, layer: DockerLayer) -> bool:
        """What is written to a volume is in no commit, and Podman refuses one over an image that has no history."""
        if layer.details["Config"].get("Volumes"):
            return True
        with self.engine.api() as api:
            return self.engine.is_podman and not api.history(layer.tag)  # type: ignore[no-untyped-call]

    def _flat(self, layer: DockerLayer) -> DockerLayer:
        return self._once(f"flat-{digest(layer.id)}", lambda tag: layers.flatten(self.engine, layer, CACHED, tag))

    def _load(self, saved: oci.SavedImage) -> DockerLayer:
        def load(tag: str) -> None:
            with self.engine.api(slow=True) as api, saved.path.open("rb") as file:
                answers = list(api.load_image(file) or ())  # type: ignore[no-untyped-call]
            # The containerd store knows an image only by a tag, or by the digest of a manifest that it may make itself.
            said = re.findall(r"Loaded image ID: (\S+)", "".join(answer.get("stream", "") for answer in answers))
            errors = [answer["error"] for answer in answers if "error" in answer]
            found = None if errors else next(filter(None, map(self._find, [saved.id, *saved.tags, *said])), None)
            if found is None:
                raise SetupError(f"The Docker engine cannot load {saved.path}: {' '.join(errors) or answers}")
            with self.engine.api() as api:
                api.tag(found.id, CACHED, tag)

        return self._once(f"oci-{digest(saved.id)}", load)

    def _sweep(self) -> list[str]:
        with contextlib.suppress(Fault), self.engine.api() as api:
            return leftovers.sweep(api, self.engine.owner.scratch)
        return []

    def _find(self, tag: str) -> DockerLayer | None:
        try:
            return DockerLayer(self.engine, tag)
        except Refused:
            return None

    def _once(self, tag: str, make: Callable[[str], None]) -> DockerLayer:
        if layer := self._find(f"{CACHED}:{tag}"):
            return layer
        with FileLock(self.engine.owner.scratch / f"docker-{tag}.lock"):
            if not self._find(f"{CACHED}:{tag}"):
                make(tag)
        return DockerLayer(self.engine, f"{CACHED}:{tag}")


def _docker(layer: Layer) -> DockerLayer:
    assert isinstance(layer, DockerLayer)
    return layer
