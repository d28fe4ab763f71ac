"""Which local files belong to a task, which of them the agent may see, and the hash of them all."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Literal

from envdeploy.errors import TaskError
from envdeploy.inputs import decode
from envdeploy.tasks.git import GitError, git
from envdeploy.tasks.loading import KIT, field_error, local_path, read_bytes, read_text
from envdeploy.tasks.schema import Task

# A file of this name marks the tree below it as a copy of `task_files`, to which git's rules were already applied.
FILTERED_MARKER = ".envdeploy-filtered"

RECORDED = "recorded.json"
_FOLDERS = ("verifier", "judge", "shortcuts", "alternatives")
_OWN = ("task.toml", "instruction.md", "hints.md", "solution.sh", "prepare.sh", RECORDED, *_FOLDERS)
_LITTER = (".git", "__pycache__", ".DS_Store", ".ruff_cache", ".mypy_cache", ".pytest_cache", FILTERED_MARKER)


def hidden_files(task: Task, part: Literal["verifier", "judge"]) -> dict[str, bytes]:
    """The content of each file in the task's verifier/ or judge/, by relative path."""
    root = task.find(part)
    return {file.relative_to(root).as_posix(): _runnable(file.suffix, read_bytes(file)) for file in _follow(root)}


def _runnable(suffix: str, data: bytes) -> bytes:
    """Data stays as it is. A script loses what an editor on Windows added, if it would not run with that."""
    text = _as_saved_on_linux(data)
    is_script = suffix in (".sh", ".bash") or text.startswith(b"#!") or (suffix == ".py" and b"\0" in data)
    return text if is_script else data


def _as_saved_on_linux(data: bytes) -> bytes:
    """Text as UTF-8 without a BOM or CRLF. Anything else is unchanged."""
    try:
        text = decode(data)
    except UnicodeDecodeError:
        return data
    return data if "\0" in text else text.replace("\r\n", "\n").encode()


def check_files(task: Task, part: Literal["verifier", "judge"]) -> dict[str, bytes]:
    """What a check finds in /verifier or /judge: the task's own files, and the kit if a milestone runs it."""
    uses_kit = any(f"/verifier/{KIT}" in milestone.run for milestone in task.milestones)
    return ({KIT: read_bytes(Path(__file__).with_name(KIT))} if uses_kit else {}) | hidden_files(task, part)


def scripts(task: Task, part: Literal["shortcuts", "alternatives"]) -> dict[str, str]:
    """The text of each script in that folder, by its name without `.sh`."""
    return {file.stem: read_text(file) for file in sorted(task.folder.glob(f"{part}/*.sh"))}


def task_files(task: Task) -> list[Path]:
    """Every local file and link that the task is made of, with its path source and assets."""
    own = _folder_files(task)
    found = {*own, *(file.resolve() for file in own)}
    for files in _local_inputs(task):
        found.update(files.values())
    found.update(task_files(task.extends) if task.extends else ())
    return sorted(found)


def task_hash(task: Task) -> str:
    """A hash of the task's settings and files, which is the same on any machine."""
    places = {"name": True, "folder": True, "extends": True, "source": {"path"}, "assets": {"__all__": {"path"}}}
    settings = task.model_dump(mode="json", exclude_defaults=True, exclude=places)  # type: ignore[arg-type]
    own = {
        file.relative_to(task.folder).as_posix(): hashlib.sha256(_as_saved_on_linux(read_bytes(file))).hexdigest()
        for file in _folder_files(task)
    }
    return _hash([settings, own, _input_fingerprints(task), *([task_hash(task.extends)] if task.extends else [])])


def source_hash(task: Task) -> str:
    """A hash of the code and the data that an agent is given, wherever they are fetched from."""
    source = task.source
    left_out = [part for part in ("submodules", "lfs") if source and not getattr(source, part)]
    pin = source and [source.sha256 or source.commit or source.url, source.remove, *left_out]
    assets = [(asset.destination, asset.sha256) for asset in task.assets]
    return _hash([pin, assets, task.prepare, _input_fingerprints(task)])


def verifier_hash(task: Task) -> str:
    """A hash of the task's own files in verifier/."""
    return _hash({name: hashlib.sha256(data).hexdigest() for name, data in hidden_files(task, "verifier").items()})


def source_files(task: Task) -> dict[str, Path]:
    """The files and links of a path source by relative name. An archive has the name ""."""
    if task.source is None or task.source.path is None:
        return {}
    root = local_path(task, task.source.path)
    files = _visible(task, "source.path", root, _unignored(root) if root.is_dir() else [""])
    dropped = set() if root.is_file() else removed(task.source.remove, files)
    return {name: file for name, file in files.items() if name not in dropped}


def asset_files(task: Task, index: int) -> dict[str, Path]:
    """The same for a path asset. Git's rules do not apply: private data is usually ignored."""
    path = task.assets[index].path
    if path is None:
        return {}
    root = local_path(task, path)
    return _visible(task, f"assets[{index}].path", root, _walk(root) if root.is_dir() else [""])


def removed(globs: Iterable[str], names: Iterable[str]) -> set[str]:
    """The names that the globs match, read as lines of a .gitignore."""
    if not globs:
        return set()
    from pathspec import GitIgnoreSpec

    try:
        return set(GitIgnoreSpec.from_lines(globs).match_files(names))
    except ValueError as error:
        raise TaskError(f"source.remove: {error}") from None


def of_other_tasks(names: Iterable[str]) -> set[str]:
    """The names that lie in a task folder, or that make the top folder a task."""
    known = set(names)
    tops = [name.removesuffix("task.toml") for name in known if PurePosixPath(name).name == "task.toml"]
    prefixes = tuple(top for top in tops if f"{top}instruction.md" in known)
    if "" in prefixes:
        prefixes = (*filter(None, prefixes), *(f"{name}/" for name in _OWN))
    return {name for name in known if f"{name}/".startswith(prefixes)}


def file_sha256(file: Path) -> str:
    """The hash of a file's bytes."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _local_inputs(task: Task) -> list[dict[str, Path]]:
    return [source_files(task), *(asset_files(task, index) for index in range(len(task.assets)))]


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _input_fingerprints(task: Task) -> list[dict[str, str]]:
    return [{name: _fingerprint(file) for name, file in files.items()} for files in _local_inputs(task)]


def _fingerprint(file: Path) -> str:
    try:
        if file.is_symlink():
            return f"link {os.readlink(file)}"
        return f"{bool(file.stat().st_mode & 0o100)} {file_sha256(file)}"
    except OSError as error:
        raise TaskError(f"{file}: cannot be read: {error.strerror}") from None


def _folder_files(task: Task) -> list[Path]:
    """The files of the task's folder, apart from a source or asset kept there."""
    folder = task.folder.resolve()
    paths = [task.source.path if task.source else None, *(asset.path for asset in task.assets)]
    inputs = {local_path(task, path) for path in paths if path is not None}
    if folder in inputs:
        names = [*_OWN, task.verifier.build] if task.verifier and task.verifier.build else _OWN
        return [file for name in names for file in _follow(task.folder / name)]
    return list(_follow(task.folder, skip=frozenset(inputs)))


def _follow(path: Path, skip: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The files at or under `path`, through links."""
    if path.name in _LITTER or not path.exists() or path.resolve() in skip:
        return
    if path.is_file():
        yield path
    elif path.is_dir():
        for name in _names(path):
            yield from _follow(path / name, skip | {path.resolve()})


def _names(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError as error:
        raise TaskError(f"{folder}: cannot be read: {error.strerror}") from None


def _visible(task: Task, field: str, root: Path, names: Iterable[str]) -> dict[str, Path]:
    folders = [each.folder.resolve() for each in task.lineage]
    own = [name for name in _OWN if name != "hints.md" or any(each.hints for each in task.lineage)]
    own += [each.verifier.build for each in task.lineage if each.verifier and each.verifier.build]
    secret = [path for folder in folders for name in own for path in (folder / name, (folder / name).resolve())]
    if any(root.is_relative_to(path) for path in secret):
        raise field_error(task, field, f"{root} is one of the task's own files, which the agent must not see")
    secret += [folder for folder in folders if not root.is_relative_to(folder)]
    prefixes = tuple(f"{path}/" for path in secret)
    listed = set(names)
    files = {name: root / name for name in sorted(listed - of_other_tasks(listed))}
    return {name: file for name, file in files.items() if not f"{file}/".startswith(prefixes)}


def _walk(root: Path, prefix: str = "") -> Iterator[str]:
    """The files and links under `root`, never through a link."""
    for name in _names(root):
        path = root / name
        if name in (".git", FILTERED_MARKER):
            continue
        if path.is_symlink() or path.is_file():
            yield prefix + name
        elif path.is_dir():
            yield from _walk(path, f"{prefix}{name}/")


def _unignored(root: Path) -> Iterator[str]:
    """The files and links under `root` that git tracks or would offer to."""
    above = (root, *root.parents)
    if any(os.path.exists(folder / FILTERED_MARKER) for folder in above):
        yield from _walk(root)
        return
    in_repository = any(os.path.exists(folder / ".git") for folder in above)
    if not (in_repository or (root / ".gitignore").exists()):
        names = list(_walk(root))
        if not any(name.endswith("/.gitignore") for name in names):
            yield from names
            return
    for name in _git_listing(root, in_repository):
        path = root / name
        if path.parent.resolve() != path.parent:  # A tracked folder has become a link.
            continue
        if path.is_symlink() or path.is_file():
            yield name
        elif (path / ".git").exists():  # A submodule, or a repository of its own.
            yield from (f"{name.rstrip('/')}/{inner}" for inner in _unignored(path))


def _git_listing(root: Path, in_repository: bool) -> list[str]:
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names: set[str] = set()
    try:
        if in_repository:
            names = set(git(root, *listing).split("\0")) - {"", "./"}
    except GitError as error:
        if "not a git repository" not in str(error):
            raise TaskError(f"{root}: cannot tell what git ignores: {error}") from None
    if not names:  # There is no repository, or one that ignores this whole folder: the folder's own rules count.
        empty = tempfile.mkdtemp(prefix="envdeploy-git-")
        try:
            git(Path(empty), "init", "--quiet", "--bare", "--template=")
            names = set(git(root, f"--git-dir={empty}", "--work-tree=.", *listing).split("\0")) - {""}
        finally:
            shutil.rmtree(empty)
    return sorted(names)
