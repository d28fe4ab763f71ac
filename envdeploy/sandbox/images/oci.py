"""Getting an OCI image as a file, in the format of `docker save`, and reading that file."""

import contextlib
import json
import shutil
import subprocess
import tarfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from filelock import FileLock

from envdeploy import folders
from envdeploy.errors import SetupError
from envdeploy.inputs import open_tar
from envdeploy.sandbox.archives import digest
from envdeploy.sandbox.protocol import Image, Layer
from envdeploy.upstreams import offline
from envdeploy.writing import replacing

_FILE_TRANSPORTS = ("docker-archive:", "oci-archive:")


@dataclass(frozen=True)
class SavedImage:
    """`id` is the digest of its configuration, and `tags` are the names that it was saved under."""

    path: Path
    id: str
    settings: dict[str, Any]
    layers: tuple[str, ...]
    tags: tuple[str, ...]

    def open_layers(self) -> Iterator[IO[bytes]]:
        """Each layer's archive, lowest first."""
        with tarfile.open(self.path) as archive:
            for name in self.layers:
                yield _member(archive, name)


def is_file(reference: str) -> bool:
    return reference.startswith(_FILE_TRANSPORTS)


def image_of(layer: Layer, settings: Mapping[str, Any]) -> Image:
    """The layer with what an image's configuration says of it."""
    pairs = (setting.partition("=") for setting in settings.get("Env") or ())
    variables = {name: value for name, _, value in pairs if name.isascii() and name.isidentifier()}
    return Image(layer, variables, settings.get("WorkingDir") or "", settings.get("User") or "")


def from_file_or_registry(reference: str) -> SavedImage:
    """Cached by name, as Docker does it. A file is read again when it has changed."""
    if not is_file(reference):
        return _saved(reference, digest(reference), lambda path: _copy(f"docker://{reference}", path))
    transport, _, name = reference.partition(":")
    try:
        status = (file := Path(name).expanduser().absolute()).stat()
    except OSError as error:
        raise SetupError(f"Cannot read the image {reference}: {error.strerror}.") from None
    if transport == "docker-archive":
        return _read(reference, file)
    key = digest(str(file), f"{status.st_size} {status.st_mtime_ns}")
    return _saved(reference, key, lambda path: _copy(f"{transport}:{file}", path))


def from_engine(reference: str) -> SavedImage | None:
    """The image by this name in a local Docker engine, if there is one."""
    import docker
    import docker.errors
    import requests

    with (
        contextlib.suppress(docker.errors.DockerException, requests.RequestException),
        contextlib.closing(docker.from_env(timeout=600)) as client,
    ):
        image = client.images.get(reference)

        def save(path: Path) -> None:
            with path.open("wb") as file:
                file.writelines(image.save())

        return _saved(reference, digest(str(image.id)), save)
    return None


def _saved(reference: str, key: str, save: Callable[[Path], None]) -> SavedImage:
    path = folders.home() / "images" / f"oci-{key}.tar"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with replacing(path) as partial:
                    save(partial)
    return _read(reference, path)


def _copy(source: str, path: Path) -> None:
    name = source.removeprefix("docker://")
    if name != source and offline():
        raise SetupError(f"The image {name} is not cached, and ENVDEPLOY_OFFLINE is set.")
    if not shutil.which("skopeo"):
        raise SetupError(f"Getting the image {name} without Docker needs skopeo: sudo apt-get install skopeo")
    command = ["skopeo", "copy", "--quiet", source, f"docker-archive:{path}"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SetupError(f"Cannot get the image {name}: {done.stderr.strip().rpartition('msg=')[2]}")


def _read(reference: str, path: Path) -> SavedImage:
    try:
        with open_tar(path) as archive:
            manifest = json.load(_member(archive, "manifest.json"))[0]
            settings = json.load(_member(archive, manifest["Config"])).get("config") or {}
        identity = f"sha256:{Path(manifest['Config']).stem}"
        return SavedImage(path, identity, settings, tuple(manifest["Layers"]), tuple(manifest.get("RepoTags") or ()))
    except (tarfile.TarError, LookupError, ValueError) as error:
        raise SetupError(f"The image {reference} is not in the format of `docker save` ({error}).") from None


def _member(archive: tarfile.TarFile, name: str) -> IO[bytes]:
    if file := archive.extractfile(name):
        return file
    raise KeyError(name)
