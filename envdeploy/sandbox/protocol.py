"""What a backend offers. The shell session, the images and the episode are written against this alone."""

import socket
from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol, runtime_checkable

from envdeploy.errors import SetupError
from envdeploy.sandbox.control.supervisor import Supervisor

HOSTNAME = "sandbox"
# Enough for apt, pip and conda, and for nothing that reaches beyond the sandbox's files and processes.
CAPABILITIES = "CHOWN DAC_OVERRIDE FOWNER FSETID KILL NET_BIND_SERVICE SETGID SETUID SYS_CHROOT".split()  # noqa: SIM905
MAX_FILE_BYTES = 256 << 20


class Layer(Protocol):
    """A whole filesystem that never changes. It is deleted when its last holder, in any process, lets go."""

    @property
    def id(self) -> str: ...

    @property
    def ticket(self) -> tuple[Any, ...]:
        """Plain values, with which another process of this node can borrow it."""


@dataclass(frozen=True)
class Image:
    """A filesystem, the variables that its programs expect, and its WORKDIR and USER if it names them."""

    layer: Layer
    variables: Mapping[str, str] = field(default_factory=dict)
    workdir: str = ""
    user: str = ""


class Service(Protocol):
    def serve(self, listener: socket.socket) -> None: ...

    def connect(self) -> socket.socket: ...


@dataclass(frozen=True)
class Gateway:
    """A service of the host, on a port of the sandbox's own loopback. A backend may relay to it from `toolbox`, an
    image with Python."""

    port: int
    service: Service
    toolbox: Callable[[], Image]


@dataclass(frozen=True)
class Firewall:
    """What `firewall.rules` gives. A backend may load it from `toolbox`, an image with Python."""

    rules: bytes
    toolbox: Callable[[], Image]


def no_firewall(reason: str) -> SetupError:
    return SetupError(
        f'network="open" needs nftables in the kernel, to close the local network, and cannot use it: {reason}. '
        'Run `sudo modprobe -a nf_tables nft_reject_inet`, or use network="packages" with allow_hosts.'
    )


@dataclass(frozen=True)
class Resources:
    memory_mb: int = 8192
    shm_mb: int = 512
    disk_mb: int = 16384
    processes: int = 1024
    cpus: float | None = None
    gpus: tuple[str, ...] = ()
    kvm: bool = False


@dataclass(frozen=True)
class Spec:
    """How to start a sandbox."""

    # A Firewall stands for the open network behind it. "build" may be the host's own, so it is for recipes only.
    network: Literal["none", "build"] | Firewall = "none"
    gateway: Gateway | None = None
    resources: Resources = Resources()
    user: str | None = None
    # Top-level folders that replace whatever the layer has there: name -> relative path -> content.
    folders: Mapping[str, Mapping[str, bytes]] = field(default_factory=dict)
    # A command line with which root becomes `user`, in place of the backend's way, which drops all capabilities.
    become: tuple[str, ...] = ()
    traced: bool = False  # Only for a view of a sandbox that `can_trace`.


class Sandbox(Protocol):
    """A writable filesystem over a layer, and the processes that run in it. Its methods raise Fault."""

    spec: Spec
    disk_folder: Path | None
    """A folder on the disk that its files go to, if that disk is this machine's."""

    def boot(self) -> Supervisor:
        """End every process, keep the files, and start process 1. Raises Silence if it does not start."""

    def check_runtime(self) -> None:
        """Raise Fault on proof, of a kind that no command can forge, that the sandbox was ended from outside."""

    def changed(self, *, hurry: bool = False) -> bool:
        """Whether a file changed since the last call. Yes when unsure, or in a hurry when looking takes time."""

    def snapshot(self, *, prepare_restart: Callable[[], bool]) -> Layer:
        """The files as they are. It may end process 1, but only if `prepare_restart` has answered yes."""

    def view(self) -> AbstractContextManager[Layer]:
        """The files as they are, valid inside the block only. No process is lost."""

    def read_file(self, path: str) -> bytes:
        """A regular file's content. Raises OSError as `open` would."""

    def pack(self, path: str) -> Generator[bytes]:
        """A tar archive of what lies there, under one top name. Follows a link only to a folder. Raises OSError."""

    def export(self, archive: Path) -> None:
        """Write all files as a tar archive."""

    def limit_counts(self) -> dict[str, int]:
        """How often, since the last boot, the kernel has enforced the limits "memory" and "processes"."""

    def disk_used(self) -> tuple[int, int]:
        """Bytes over the cached layers that it started with, and written since. Another thread may call this."""

    def await_deletions(self) -> None:
        """Until the files of the sandboxes that this process has closed are gone."""

    def close(self, *, wait: bool = True) -> None:
        """End every process and drop the files. Never raises."""


@runtime_checkable
class Traceable(Protocol):
    """A sandbox whose forks can keep a trail: all that they use, list or look for in vain in its files."""

    def view(self) -> AbstractContextManager[Layer]: ...

    def can_trace(self) -> bool:
        """During a view: whether a fork can keep a trail, against which every later change would show."""

    def take_trail(self) -> bytes | None:
        """Of a traced fork: what has been added since the last call. None if the tracing has failed."""

    def unchanged(self, trail: bytes) -> int:
        """During a view: how many of a trail's first bytes still hold. Trails may be joined."""


class Backend(Protocol):
    name: str

    def pull(self, reference: str) -> Image:
        """An OCI image, cached. Raises SetupError."""

    def cached(self, key: str, archive: Callable[[], Path], base: Layer | None = None) -> Layer:
        """The layer cached under `key`. The first time, it is made by unpacking a tar archive over `base`."""

    def keep(self, key: str, make: Callable[[], Layer]) -> Layer:
        """The layer cached under `key`. The first time, it is made from a snapshot."""

    def borrow(self, ticket: tuple[Any, ...]) -> Layer:
        """One more hold on a layer that some process still has. Raises UsageError."""

    def create(self, layer: Layer, spec: Spec) -> Sandbox:
        """A sandbox, not yet booted."""

    def unenforced(self) -> list[str]:
        """Those of the limits "memory", "processes" and "cpus" that this machine cannot enforce."""

    def clean(self, *, caches: bool = False) -> list[str]:
        """Remove what dead processes left, and with `caches` the cached layers. Says what went."""
