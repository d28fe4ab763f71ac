"""A native layer: a stack of folders, cached ones at the bottom and live ones above."""

import contextlib
import os
import secrets
import weakref
from dataclasses import dataclass
from typing import Any

from envdeploy.sandbox.native.keeper_client import KeeperClient, KeeperError

# One mount's options must fit in a page, and every lookup that misses visits every folder.
_MAX_DEPTH = 64
MAX_UNMERGED = 190


class LiveFolder:
    """A hold on one folder in the scratch folder. The folder goes with the last hold, in whichever process."""

    def __init__(self, link: KeeperClient, existing: str | None = None) -> None:
        self.id = existing or secrets.token_hex(6)
        self.path = f"l/{self.id}/fs"
        self.host_path = f"{link.owner.scratch}/layers/{self.id}/fs"
        self.size: int | None = None
        self.is_upper = False  # It is still being written to.
        shared, hold = f"{link.owner.scratch}/layers/{self.id}.ref", f"{link.owner.folder}/{secrets.token_hex(6)}"
        if existing:
            os.link(shared, hold)
        else:
            os.mknod(hold)
            os.link(hold, shared)
            os.makedirs(self.host_path)
        self.release = weakref.finalize(self, _release, link, hold, self.id)

    def measure(self, link: KeeperClient) -> int:
        if self.size is not None:
            return self.size
        is_final, size = not self.is_upper, int(link.call("size", path=self.path))
        if is_final:
            self.size = size
        return size


def _release(link: KeeperClient, hold: str, layer: str) -> None:
    if os.getpid() == link.owner.pid:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(hold)
        link.release(layer)


@dataclass(frozen=True)
class Stack:
    cached: tuple[str, ...]
    live: tuple[LiveFolder, ...] = ()

    @property
    def id(self) -> str:
        return ":".join(self.paths())

    def paths(self) -> list[str]:
        """As the keeper knows them, lowest first."""
        return [*(f"c/{key}" for key in self.cached), *(folder.path for folder in self.live)]

    def with_top(self, folder: LiveFolder) -> "Stack":
        return Stack(self.cached, (*self.live, folder))

    def sizes(self, link: KeeperClient) -> list[int]:
        return [folder.measure(link) for folder in self.live]

    def flattened(self, link: KeeperClient) -> "Stack":
        """The same files in a stack that is not too deep. The smallest neighbours merge, so installs are not copied."""
        if len(self.live) < _MAX_DEPTH:
            return self
        sizes, width = self.sizes(link), _MAX_DEPTH // 4
        start = min(range(len(sizes) - width + 1), key=lambda first: sum(sizes[first : first + width]))
        merged = LiveFolder(link)
        try:
            link.call("merge", sources=[folder.path for folder in self.live[start : start + width]], layer=merged.id)
        except KeeperError:
            return self  # Paths too long to copy.
        return Stack(self.cached, (*self.live[:start], merged, *self.live[start + width :]))

    @property
    def ticket(self) -> tuple[Any, ...]:
        return self.cached, [folder.id for folder in self.live]
