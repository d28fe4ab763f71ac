"""Working out which files a patch means, and what each holds afterwards."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from envdeploy.episode.actions.patches.apply import apply_hunks
from envdeploy.episode.actions.patches.locate import Effort
from envdeploy.episode.actions.patches.parse import Section, parse_patch, shown
from envdeploy.episode.actions.refusal import BadAction, check_text

# Each file is a round trip to the sandbox.
MAX_FILES = 2000


@dataclass(frozen=True, slots=True)
class FileChange:
    """One file's content before and after; None where it does not exist. `executable` None leaves the mode alone.

    A rename is two changes: the old path is deleted, and the new one should take the mode of `renamed_from`.
    """

    path: str
    before: bytes | None
    after: bytes | None
    executable: bool | None = None
    renamed_from: str | None = None


def plan_patch(
    diff: str, read: Callable[[str], bytes | None], workspace: str, *, confined: bool = True
) -> list[FileChange]:
    """Every change that `diff` makes, one for each path, in the order to make them. Raises `BadAction`.

    `read` gives the content at an absolute path, or None if there is no such file. Unless `confined`, paths may
    lead out of the workspace.
    """
    check_text(diff)
    plan = _Planner(read, posixpath.normpath(workspace), confined)
    for section in parse_patch(diff):
        plan.add(section)
    return plan.changes()


def _folders(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


class _Planner:
    def __init__(self, read: Callable[[str], bytes | None], workspace: str, confined: bool) -> None:
        self._read = read
        self._root = workspace.rstrip("/") + "/"
        self._bound = self._root if confined else "/"
        self._files: dict[str, FileChange] = {}
        self._effort = Effort()
        self._under_a_file: set[str] = set()

    def add(self, section: Section) -> None:
        if section.kind in ("rename", "copy"):
            self._move(section, self._absolute(section.old), self._absolute(section.new))
            return
        paths = self._candidates(section)
        path = paths[0] if section.kind == "add" else next((p for p in paths if self._exists(p)), paths[0])
        if target := self._implied_rename(section, path):
            self._move(section, path, target)
            return
        file, name = self._file(path), self._relative(path)
        if section.kind == "add" and file.after:
            raise BadAction(f"{name}: the patch creates this file, but it exists. Change it, or delete it first.")
        only_adds = (
            bool(section.hunks) and not section.exact and all(not h.old() and not h.start for h in section.hunks)
        )
        if file.after is None and section.kind != "add" and not (section.kind == "update" and only_adds):
            raise self._missing(path)
        if section.kind == "update" and not section.hunks and section.executable is None:
            raise BadAction(f"{name}: the patch has no hunk for this file.")
        after = apply_hunks(file.after or b"", section, name, self._effort)
        if section.kind != "delete":
            executable = file.executable if section.executable is None else section.executable
            self._files[path] = replace(file, after=after, executable=executable)
        elif after and section.hunks:
            raise BadAction(f"{name}: the patch deletes this file, but its hunks do not remove every line.")
        else:
            self._files[path] = FileChange(path, file.before, None)

    def changes(self) -> list[FileChange]:
        changes = [
            file
            for file in self._files.values()
            if file.before != file.after or (file.after is not None and file.executable is not None)
        ]
        if not changes:
            raise BadAction("The patch changes nothing. Mark removed lines with `-` and added lines with `+`.")
        return self._ordered(changes)

    def _ordered(self, changes: list[FileChange]) -> list[FileChange]:
        """Deletions last, so that a renamed file's mode can be read; but first those that make room for a folder."""
        by_path = {change.path: change for change in changes}
        first: dict[str, FileChange] = {}
        for path in (change.path for change in changes if change.after is not None):
            above = [by_path[folder] for folder in _folders(path) if folder in by_path]
            if any(file.after is not None for file in above) or (path in self._under_a_file and not above):
                raise BadAction(f"{self._relative(path)}: a part of this path would be both a file and a folder.")
            first |= {file.path: file for file in above}
        rest = [replace(c, renamed_from=None) if c.renamed_from in first else c for c in changes if c.path not in first]
        return [*first.values(), *sorted(rest, key=lambda change: change.after is None)]

    def _move(self, section: Section, source: str, target: str) -> None:
        old = self._file(source)
        # git describes a copy against its source as it was before the whole patch.
        content = old.before if section.kind == "copy" and old.before is not None else old.after
        if content is None:
            raise self._missing(source)
        if source != target and self._exists(target):
            raise BadAction(f"{self._relative(target)}: {self._relative(source)} cannot go here, as this file exists.")
        after = apply_hunks(content, section, self._relative(source), self._effort)
        if section.kind != "copy":
            self._files[source] = FileChange(source, old.before, None)
        executable = old.executable if section.executable is None else section.executable
        origin = old.renamed_from or (source if old.before is not None and source != target else None)
        self._files[target] = FileChange(target, self._file(target).before, after, executable, origin)

    def _implied_rename(self, section: Section, path: str) -> str | None:
        """`--- a/x` and `+++ b/y`, where only x exists. Not so for `x.new`, which is how `diff -u` is used."""
        if section.kind != "update" or section.exact or (section.old[:2], section.new[:2]) != ("a/", "b/"):
            return None
        old, new = self._absolute(section.old[2:]), self._absolute(section.new[2:])
        return new if path == old and not new.startswith(old) and not self._exists(new) else None

    def _candidates(self, section: Section) -> list[str]:
        """The paths that the section may mean, likeliest first."""
        if section.exact:
            return [self._absolute(section.new)]
        names = sorted(dict.fromkeys(name for name in (section.old, section.new) if name), key=len)
        if section.kind == "add":
            names.sort(key=lambda name: name != section.new)
        (old_top, _, old_rest), (new_top, _, new_rest) = section.old.partition("/"), section.new.partition("/")
        stripped = [name[2:] if name.startswith(("a/", "b/")) else name for name in names]
        if section.old == section.new:  # Prefixes would differ, so this is a real folder if there is one.
            likely, fallback = names, stripped
        elif old_top and new_top and old_rest and old_rest == new_rest and ".." not in (old_top, new_top):
            likely, fallback = [old_rest], names  # Any two prefixes: a and b, i and w, x.orig and x.
            if (old_top, new_top) != ("a", "b") and len(old_top) + len(new_top) > 2 and section.kind != "add":
                likely, fallback = names, [old_rest]
        else:
            likely, fallback = stripped, names
        # `git diff --no-index` drops the first slash of an absolute path.
        fallback = fallback + [f"/{name}" for name in stripped if f"/{name}".startswith(self._root)]
        paths = [self._absolute(name) for name in likely]
        paths += [path for name in fallback if (path := self._join(name)).startswith(self._root)]
        return list(dict.fromkeys(paths))

    def _join(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self._root, name))

    def _absolute(self, name: str) -> str:
        path = self._join(name)
        if not path.startswith(self._bound) or path == self._bound:
            raise BadAction(f"{shown(name)}: a patch can only change files under {self._bound}. Use a shell command.")
        if name.endswith("/") or "\0" in name:
            raise BadAction(f"{shown(name)!r} is not a name that a file can have.")
        if len(path.encode()) > 4000 or any(len(part.encode()) > 255 for part in path.split("/")):
            raise BadAction(f"{shown(name)}: the name is too long.")
        return path

    def _relative(self, path: str) -> str:
        return shown(path.removeprefix(self._root))

    def _missing(self, path: str) -> BadAction:
        return BadAction(f"{self._relative(path)}: no such file. A patch's paths are relative to {self._root}.")

    def _exists(self, path: str) -> bool:
        return self._file(path).after is not None

    def _file(self, path: str) -> FileChange:
        if path not in self._files:
            if len(self._files) >= MAX_FILES:
                raise BadAction(f"The patch names more than {MAX_FILES} files. Split it into several.")
            try:
                content = self._read(path)
            except NotADirectoryError:
                content = None
                self._under_a_file.add(path)
            except OSError as error:
                raise BadAction(f"{self._relative(path)}: cannot be patched: {error.strerror or error}.") from None
            self._files[path] = FileChange(path, content, content)
        return self._files[path]
