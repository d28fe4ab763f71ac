"""The status of a container's files at one moment, and what differs between two such moments."""

import re
import secrets
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

WHITEOUT = b".wh."
_BYTES_A_FILE = 16 << 10  # An engine copies this much in the time that one more file takes it.

# For each folder that was opened, its entries as `reader.bash` prints them, with names in place of paths. They stay
# joined, since few folders ever differ. The root is b"".
Folders = Mapping[bytes, bytes]


class Unreadable(Exception):
    """Only the engine can copy these files."""


@dataclass
class Changes:
    """What a layer must hold. `size` is the bytes of its files."""

    paths: set[bytes] = field(default_factory=set)
    deleted: list[bytes] = field(default_factory=list)
    size: int = 0

    @property
    def cost(self) -> int:
        return self.size + _BYTES_A_FILE * (len(self.paths) + len(self.deleted))


class Listing:
    """`written` is the bytes of the files that are younger than `created`, and `cost` what a commit of them takes."""

    def __init__(self, said: bytes, created: float) -> None:
        mount_table, maps, *records = said.split(b"\0")[:-1]
        mounts = {_unescaped(line.split(b" ")[4])[1:] for line in mount_table.split(b"\n") if line}
        # Without fractions of a second, a later write could leave the same status.
        if b"" not in mounts or re.search(rb"\.0+ $", records[0]):
            raise Unreadable("its root is no ordinary one")
        # A write through memory leaves no timestamp. Some kernels name the inode below the overlay, hence the paths.
        rows = [line.split(None, 5) for line in maps.split(b"\n") if line]
        mapped_inodes, mapped_paths = {row[4] for row in rows}, {_unescaped(row[-1])[1:] for row in rows}
        folders: dict[bytes, list[bytes]] = {b"": []}
        sizes: dict[bytes, int] = {}
        self._names: dict[bytes, list[bytes]] = defaultdict(list)  # Of inodes that have several.
        self._has_whiteout = False
        for record in records[1:]:
            if record.startswith(b"/"):
                if record[1:] not in mounts:
                    folders[record[1:]] = []
                continue
            kind, inode, links, size, changed, path = record.split(b" ", 5)
            folder, _, name = path.rpartition(b"/")
            if path in mounts or folder not in folders:
                continue
            self._has_whiteout |= name.startswith(WHITEOUT)
            if kind == b"d":
                size = b"0"
            elif links != b"1":
                self._names[inode].append(path)
            if float(changed) > created:
                sizes[inode] = int(size)
            if kind == b"f" and (inode in mapped_inodes or path in mapped_paths):
                changed = secrets.token_hex(8).encode()
            folders[folder].append(b" ".join((kind, inode, size, changed, name)))
        self._folders = {folder: b"\0".join(entries) for folder, entries in folders.items()}
        self.written = sum(sizes.values())
        self.cost = self.written + _BYTES_A_FILE * len(sizes)

    @property
    def folders(self) -> Folders:
        if self._has_whiteout:
            raise Unreadable("a name has a meaning in layers")
        return self._folders

    def changes_since(self, earlier: Folders, untouched: Folders) -> Changes:
        """`untouched` gives the folders that were not opened for `earlier`."""
        changes = Changes()
        new_folders: set[bytes] = set()
        sizes: dict[bytes, int] = {}
        for folder, entries in self.folders.items():  # Each comes before those inside it.
            before = b"" if folder in new_folders else earlier.get(folder, untouched.get(folder))
            if before is None:
                raise Unreadable("a folder was never listed")
            if before == entries:
                continue
            old, prefix = _by_name(before), folder and folder + b"/"
            for name, status in _by_name(entries).items():
                if (was := old.pop(name, None)) == status:
                    continue
                kind, inode, size, _ = status
                if kind == b"d" and prefix + name not in self.folders:
                    raise Unreadable("a folder of the image has moved")
                if kind == b"d" and (was is None or was[0] != b"d"):
                    new_folders.add(prefix + name)
                # A hard link cannot point into another layer.
                changes.paths.update([prefix + name], () if inode in sizes else self._names.get(inode, ()))
                sizes[inode] = int(size)
            changes.deleted += [prefix + name for name in old]
        for path in [*changes.paths, *changes.deleted]:
            while (path := path.rpartition(b"/")[0]) and path not in changes.paths:
                changes.paths.add(path)
        changes.size = sum(sizes.values())
        return changes


def _by_name(entries: bytes) -> dict[bytes, list[bytes]]:
    rows = (entry.split(b" ", 4) for entry in entries.split(b"\0") if entry)
    return {row[4]: row[:4] for row in rows}


def _unescaped(path: bytes) -> bytes:
    return re.sub(rb"\\([0-3][0-7]{2})", lambda match: bytes([int(match[1], 8)]), path)
