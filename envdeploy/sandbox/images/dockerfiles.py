"""Images from Dockerfiles. Docker or buildah builds them: envdeploy never interprets one."""

import hashlib
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from filelock import FileLock

from envdeploy import folders
from envdeploy.errors import SetupError, TaskError
from envdeploy.sandbox.archives import digest
from envdeploy.sandbox.images.recipes import Access
from envdeploy.upstreams import offline
from envdeploy.writing import replacing

_BUILD_SECONDS = 3600
# The repository of the Docker backend's cached layers, so that `envdeploy clean --caches` removes these too.
_REPOSITORY = "envdeploy-cache"
_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")


def build_image(folder: Path, backend: str, access: Callable[[], Access] = Access) -> str:
    """A reference by which `backend` can pull the image of the Dockerfile in `folder`.

    It is built once for each content of the folder, however many processes ask.
    """
    if not (folder / "Dockerfile").is_file():
        raise TaskError(f"{folder} has no Dockerfile.")
    key = f"build-{digest(folder_digest(folder), os.uname().machine)}"
    tag, archive = f"{_REPOSITORY}:{key}", folders.home() / "images" / f"{key}.tar"

    def is_ready() -> bool:
        return _succeeds("docker", "image", "inspect", tag) if backend == "docker" else archive.exists()

    if not is_ready():
        archive.parent.mkdir(exist_ok=True)
        with FileLock(archive.with_suffix(".lock")):
            if not is_ready():
                _build(folder, tag, None if backend == "docker" else archive, access())
    return tag if backend == "docker" else f"docker-archive:{archive}"


def folder_digest(folder: Path) -> str:
    """A hash of the names, contents, links and executable bits under a folder."""
    return digest(*(part for entry in _entries(folder, b"") for part in entry))


def _entries(folder: Path, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
    for path in sorted(folder.iterdir()):
        name = prefix + os.fsencode(path.name)
        if path.is_symlink():
            yield name, b"link " + os.fsencode(os.readlink(path))
        elif path.is_dir():
            yield name, b"folder"
            yield from _entries(path, name + b"/")
        elif path.is_file():
            with path.open("rb") as file:
                yield name, b"%d " % (path.stat().st_mode & 0o100) + hashlib.file_digest(file, "sha256").digest()


def _build(folder: Path, tag: str, archive: Path | None, access: Access) -> None:
    """Leave the image in the engine, or else in `archive`."""
    if offline():
        raise SetupError(f"The image of {folder} is not built, and ENVDEPLOY_OFFLINE is set. Run it once without that.")
    tool = _choose_tool(folder, for_engine=archive is None)
    if archive:  # A name of its own, since it is removed again while the Docker backend may be using the other.
        tag = f"{tag}-{secrets.token_hex(4)}"
    proxies = [f"--build-arg={name}={value}" for name, value in access.variables.items() if name.lower() in _PROXIES]
    print(f"Building the image of {folder} with {tool} (once)", file=sys.stderr)
    tidy = ["--force-rm"] * (tool == "docker")  # Or a step that fails leaves its container. buildah leaves none.
    _run([tool, "build", *tidy, f"--tag={tag}", *proxies, str(folder.absolute())], folder)
    if archive is None:
        return
    try:
        with replacing(archive) as partial:
            saving = ["save", f"--output={partial}", tag]
            _run([tool, *(saving if tool == "docker" else ["push", tag, f"docker-archive:{partial}:{tag}"])], folder)
    finally:
        _succeeds(tool, "rmi", tag)


def _choose_tool(folder: Path, *, for_engine: bool) -> str:
    if _succeeds("docker", "version"):
        return "docker"
    if not for_engine and shutil.which("buildah"):
        return "buildah"
    wanted = "the docker command" if for_engine else "Docker, or buildah (sudo apt-get install buildah)"
    raise SetupError(f"Building {folder / 'Dockerfile'} needs {wanted}. `docker version` fails here.")


def _succeeds(*command: str) -> bool:
    try:
        return not subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=120).returncode
    except (OSError, subprocess.TimeoutExpired):
        return False


def _run(command: Sequence[str], folder: Path) -> None:
    with tempfile.TemporaryFile() as log:
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, timeout=_BUILD_SECONDS)
            if not done.returncode:
                return
            problem = f"exited with {done.returncode}"
        except subprocess.TimeoutExpired:
            problem = f"took more than {_BUILD_SECONDS} s"
        log.seek(max(0, log.seek(0, os.SEEK_END) - 2000))
        output = log.read().decode(errors="replace").strip()
    raise SetupError(f"Cannot build {folder / 'Dockerfile'}: `{command[0]} {command[1]}` {problem}:\n{output}")
