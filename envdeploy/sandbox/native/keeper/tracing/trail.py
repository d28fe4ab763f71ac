"""A trail: paths, each with a stamp of what was there. A path that ends in a slash stands for a folder's listing."""

import os
import stat


def record(path: bytes, stamp: bytes) -> bytes:
    return b"%b\0%b\0" % (path, stamp)


def look(path: bytes) -> tuple[os.stat_result | None, bytes]:
    """What is there, and its stamp. A folder's times are left out, since every new file in it would change them."""
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return None, b""
    if stat.S_ISDIR(status.st_mode):
        return status, b"%d %d %d %d" % (status.st_mode, status.st_uid, status.st_gid, has_attributes(path))
    # No program can set the time of the last change. Two files may share it, but not their inode too.
    return status, b"%d %d %d" % (status.st_ino, status.st_size, status.st_ctime_ns)


def has_attributes(folder: bytes) -> bool:
    return any(not name.startswith("security.") for name in os.listxattr(folder, follow_symlinks=False))


def listing(folder: bytes) -> bytes:
    with os.scandir(folder) as entries:
        return b"/".join(_kind(entry) + entry.name for entry in entries)


def unchanged(root: bytes, trail: bytes) -> int:
    """The length of the trail up to its first record that does not hold under `root`.

    A folder's record comes before those of its entries, so no path leads through a link.
    """
    fields, length = trail.split(b"\0"), 0
    for path, stamp in zip(fields[::2], fields[1::2], strict=False):
        if stamp != (listing(root + path) if path.endswith(b"/") else look(root + path)[1]):
            break
        length += len(path) + len(stamp) + 2
    return length


def _kind(entry: os.DirEntry[bytes]) -> bytes:
    return b"l" if entry.is_symlink() else b"f" if entry.is_file() else b"d" if entry.is_dir() else b"?"
