"""What `envdeploy doctor` and `envdeploy clean` know of the cache."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from envdeploy import folders, upstreams
from envdeploy.errors import EnvDeployError, Fault
from envdeploy.findings import Finding
from envdeploy.packages import host
from envdeploy.packages.client import dates
from envdeploy.packages.client.process import CacheProcess
from envdeploy.packages.fetch.store import Store


@dataclass(frozen=True)
class CacheUsage:
    """The cache's folder, its files, their size and the cap on it, in bytes."""

    folder: Path
    files: int
    bytes: int
    cap: int


@dataclass(frozen=True)
class Traffic:
    """The running cache's process id, and the requests and bytes that it has exchanged with registries."""

    pid: int
    requests: int
    bytes: int


def usage() -> CacheUsage:
    store = Store(folders.home())
    files = store.scan()
    return CacheUsage(store.folder.parent, len(files), sum(size for _, size, _ in files), host.size_cap())


def traffic() -> Traffic | None:
    """None if no cache is running for this process's settings."""
    try:
        with CacheProcess.current().dial({"role": "traffic"}) as connection:
            connection.settimeout(60)
            return Traffic(**json.loads(connection.recv(4096)))
    except (OSError, ValueError):
        return None


def clean(caches: bool = False) -> list[str]:
    """Remove unfinished downloads of dead processes, and with `caches` every package. Safe while episodes run."""
    store, removed = Store(folders.home()), []
    if count := store.sweep():
        removed.append(f"{count} unfinished package download{'s' * (count != 1)}")
    if unpacked := [folder for folder in folders.scratch().glob("packages-*.git/[1-9]*") if _has_ended(folder.name)]:
        for folder in unpacked:
            shutil.rmtree(folder, ignore_errors=True)
        removed.append("the git repositories that a dead package cache had unpacked")
    if caches and (files := store.scan()):
        store.trim(0)
        removed.append(f"the package cache ({len(files)} files, {sum(size for _, size, _ in files) / 1e6:.0f} MB)")
    return removed


def diagnose() -> list[Finding]:
    """The cache's size, and whether it starts and can get one page of the Python index."""
    try:
        used = usage()
        size = f"{used.files} files, {used.bytes / 1e9:.1f} of {used.cap / 1e9:g} GB, in {used.folder}"
        if not upstreams.offline():
            return [Finding("package cache", True, size), _try_index()]
    except (EnvDeployError, OSError, ValueError) as error:
        return [Finding("package cache", False, str(error), "Mend that, or run with network set to open or none.")]
    remedy = "" if used.files else "Copy the packages folder of a warm ENVDEPLOY_HOME here, or unset ENVDEPLOY_OFFLINE."
    return [Finding("package cache", used.files > 0, f"offline; {size}", remedy)]


def _has_ended(pid: str) -> bool:
    try:
        os.kill(int(pid), 0)
    except (OSError, ValueError) as error:
        return isinstance(error, ProcessLookupError)
    return False


def _try_index() -> Finding:
    name = "Python index"
    try:
        if dates.has_dates(90):
            return Finding(name, True, "reachable, with upload dates")
    except Fault as error:
        remedy = "Check pip's index, proxy and certificate settings, or set ENVDEPLOY_OFFLINE=1 with a warm cache."
        return Finding(name, False, str(error), remedy)
    return Finding(name, False, "reachable, but it gives no upload dates, which a task's as_of needs", dates.REMEDY)
