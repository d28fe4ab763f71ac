"""Base images: a recipe in envs/, built once into an archive that serves both backends, or any OCI image."""

import contextlib
import functools
import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from envdeploy import folders
from envdeploy.errors import SetupError
from envdeploy.sandbox.archives import archive_of, digest
from envdeploy.sandbox.control.supervisor import PATH, NoResponse, quote
from envdeploy.sandbox.protocol import Backend, Image, Spec
from envdeploy.sandbox.shell.files import remove
from envdeploy.sandbox.shell.session import Session
from envdeploy.sandbox.shell.state import ShellState
from envdeploy.upstreams import offline
from envdeploy.writing import replacing

_BUILD_SECONDS = 3600


@dataclass(frozen=True)
class Access:
    """What a build needs to reach the registries as the host does. None of it stays in the image."""

    files: Mapping[str, bytes] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Recipe:
    """`base` is another recipe or an OCI image. `bootstrap` is the Debian release to use if no registry has that."""

    key: str
    steps: tuple[tuple[str, str], ...]
    base: str
    bootstrap: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)

    def unrolled(self) -> tuple[str, tuple[tuple[str, str], ...]]:
        """The OCI image at the bottom, and every step from there."""
        base, steps = parent.unrolled() if (parent := find_recipe(self.base)) else (self.base, ())
        return base, steps + self.steps


@functools.cache
def find_recipe(name: str) -> Recipe | None:
    folder = folders.bundled("envs") / name
    if "/" in name or not (folder / "recipe.toml").is_file():
        return None
    text = (folder / "recipe.toml").read_text()
    table = tomllib.loads(text)
    steps = tuple((step["title"], _script(folder, step)) for step in table.pop("steps"))
    parent = find_recipe(table["base"])
    variables = {**(parent.variables if parent else {}), **table.pop("variables", {})}
    key = digest(text, os.uname().machine, parent.key if parent else "", *(script for _, script in steps))
    return Recipe(f"{name}-{key}", steps, variables=variables, **table)


def _script(folder: Path, step: Mapping[str, Any]) -> str:
    """A step as one text, which first writes its `files` to /tmp."""
    files = (f"cat >/tmp/{name} <<'END'\n{(folder / name).read_text()}END\n" for name in step.get("files", ()))
    return "".join([*files, (folder / step["script"]).read_text()])


def is_built(recipe: Recipe) -> bool:
    return archive_path(recipe).exists()


def get_image(backend: Backend, name: str, access: Callable[[], Access] = Access) -> Image:
    recipe = find_recipe(name)
    if recipe is None:
        return backend.pull(name)
    archive = archive_path(recipe)
    if not archive.exists():
        archive.parent.mkdir(exist_ok=True)
        with _progress(name, len(recipe.steps) + 3) as advance, FileLock(archive.with_suffix(".lock")):
            if not archive.exists():
                _build(backend, recipe, archive, access, advance)
    return Image(backend.cached(archive.with_suffix(".id").read_text(), lambda: archive), recipe.variables)


def apt_sources(backend: Backend, image: Image) -> str:
    """The text of the image's apt sources. They say where its distribution's packages come from."""
    path = folders.home() / "images" / f"{digest(image.layer.id)}.sources"
    if not path.exists():
        listing = 'for f in /etc/apt/sources.list{,.d/*.list,.d/*.sources}; do say_lines <"$f"; say L; done'
        with Session(backend.create(image.layer, Spec()), ShellState("/", {})) as session:
            try:
                text = session.ask(listing)
            except NoResponse as no_response:
                raise SetupError(f"The image cannot be started. It needs bash 4.4 or later. ({no_response})") from None
        with replacing(path) as partial:
            partial.write_bytes(text)
    return path.read_text(errors="replace")


def archive_path(recipe: Recipe) -> Path:
    return folders.home() / "images" / f"{recipe.key}.tar"


def _build(
    backend: Backend, recipe: Recipe, archive: Path, get_access: Callable[[], Access], advance: Callable[[str], None]
) -> None:
    if offline():
        raise SetupError(f"The image {recipe.key} is not built, and ENVDEPLOY_OFFLINE is set. Copy a warm cache here.")
    advance("fetching the base")
    base, access = _base(backend, recipe, get_access), get_access()
    files = dict(access.files)
    if sys.platform == "linux" and (micromamba := shutil.which("micromamba")):
        files["/usr/local/src/micromamba"] = Path(micromamba).read_bytes()
    extras = archive_of(files)
    layer = backend.cached(extras.stem, lambda: extras, base.layer)
    variables = {"PATH": PATH, "HOME": "/root", "DEBIAN_FRONTEND": "noninteractive", **base.variables}
    state = ShellState("/", variables | dict(access.variables))
    with Session(backend.create(layer, Spec(network="build")), state) as session:
        for title, script in recipe.steps:
            advance(title)
            done = session.run(f"bash -euc {quote(script)} 2>&1", _BUILD_SECONDS, keep=2000)
            if done.exit_code:
                output = done.stdout.text()[-2000:] + done.stderr.text()
                raise SetupError(f"Building the image {recipe.key} failed while {title}:\n{output}")
        advance("saving")
        for path in files:
            remove(session, path)
        with replacing(archive) as partial:
            session.sandbox.export(partial)
            with partial.open("rb") as file:
                archive.with_suffix(".id").write_text(f"image-{hashlib.file_digest(file, 'sha256').hexdigest()[:20]}")


def _base(backend: Backend, recipe: Recipe, access: Callable[[], Access]) -> Image:
    try:
        return get_image(backend, recipe.base, access)
    except SetupError as error:
        if not recipe.bootstrap:
            raise
        if not shutil.which("mmdebstrap"):
            raise SetupError(f"{error}\nTo do without a registry: sudo apt-get install mmdebstrap") from error
    archive = folders.home() / "images" / f"{recipe.bootstrap}.partial.tar"

    def bootstrap() -> Path:
        command = ["mmdebstrap", "--variant=minbase", "--include=ca-certificates", "--format=tar", recipe.bootstrap]
        if Path(keyring := "/usr/share/keyrings/debian-archive-keyring.gpg").exists():
            command.insert(1, f"--keyring={keyring}")
        with archive.open("wb") as file:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=file, stderr=subprocess.PIPE, check=False)
        if done.returncode:
            reason = done.stderr.decode(errors="replace")[-1500:]
            raise SetupError(f"No image registry answers, and bootstrapping Debian failed too:\n{reason}")
        return archive

    try:
        return Image(backend.cached(f"bootstrap-{recipe.bootstrap}", bootstrap))
    finally:
        archive.unlink(missing_ok=True)


@contextlib.contextmanager
def _progress(name: str, steps: int) -> Iterator[Callable[[str], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = TextColumn("Building the image {task.fields[name]} (once)"), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, TextColumn("{task.description}"), console=console, transient=True) as progress:
        bar = progress.add_task("waiting for another process that builds it", total=steps, name=name)

        def advance(title: str) -> None:
            progress.update(bar, advance=1, description=title)
            if not console.is_terminal:
                console.print(f"Building the image {name} (once): {title}", highlight=False)

        yield advance
