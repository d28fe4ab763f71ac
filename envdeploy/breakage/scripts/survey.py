"""Runs in a fork of a deployment. It runs the milestones, and says which files they open and where those came from."""

from __future__ import annotations

import contextlib
import ctypes
import filecmp
import glob
import json
import os
import re
import select
import struct
import subprocess
import sys
import tempfile
import time
from typing import Any

IN_OPEN, IN_ISDIR = 0x20, 0x40000000
UNWATCHED = re.compile(r"/(proc|sys|dev|run|verifier|var/(lib|cache|log)|usr/share/(doc|man|info|locale|zoneinfo))$")
# Whatever these need is left whole, or there would be nothing to repair with.
TOOLS = ("apt", "ca-certificates", "procps", "python3")


def opened(workspace: str, runs: list[tuple[str, str, float]]) -> set[str]:
    libc = ctypes.CDLL(None)
    events, folders = libc.inotify_init1(os.O_CLOEXEC), {}
    # Watches may run out, so the likeliest places come first.
    for root in (workspace, "/opt", "/usr/local", os.path.expanduser("~"), "/"):
        for folder, below, _ in os.walk(root):
            below[:] = [name for name in below if not UNWATCHED.match(os.path.join(folder, name))]
            folders[libc.inotify_add_watch(events, os.fsencode(folder), IN_OPEN)] = folder
    found = set()

    def drain(seconds: float) -> None:
        while select.select([events], [], [], seconds)[0]:
            data, at = os.read(events, 1 << 20), 0
            while at < len(data):
                watch, mask, _, size = struct.unpack_from("iIII", data, at)
                if mask & IN_OPEN and not mask & IN_ISDIR:
                    found.add(os.path.join(folders[watch], os.fsdecode(data[at + 16 : at + 16 + size].rstrip(b"\0"))))
                at += 16 + size

    drain(0)
    for command, seed, seconds in runs:
        variables, deadline = dict(os.environ, ENVDEPLOY_SEED=seed), time.monotonic() + seconds
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(["bash", "-c", command], cwd=workspace, env=variables, stdout=quiet, stderr=quiet)
        while process.poll() is None and time.monotonic() < deadline:
            drain(0.01)
        process.kill()
    drain(0)
    # Python opens the compiled file in place of its source.
    return {re.sub(r"/(?:__pycache__/)?([^/.]+)(\.[\w.-]+)?\.pyc$", r"/\1.py", path) for path in found}


def read(path: str) -> str:
    with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
    return ""


def debian_packages(paths: list[str]) -> dict[str, dict[str, Any]]:
    """For each file that a package owns: its name, what would be removed with it, and whether it must stay."""
    needs, offers, sizes, vital = {}, {}, {}, set(TOOLS)
    for stanza in read("/var/lib/dpkg/status").split("\n\n"):
        fields = dict(re.findall(r"^([\w-]+): (.*)", stanza, re.MULTILINE))
        if fields.get("Status", "").endswith(" installed"):
            name, depends = fields["Package"], fields.get("Depends", "") + "," + fields.get("Pre-Depends", "")
            groups = [group for group in depends.split(",") if group.strip()]
            needs[name] = [set(re.findall(r"(?:^|\|)\s*([\w.+-]+)", group)) for group in groups]
            offers[name] = {name, *re.findall(r"(?:^|,)\s*([\w.+-]+)", fields.get("Provides", ""))}
            sizes[name] = int(fields.get("Installed-Size", 0))
            if fields.get("Essential") == "yes":
                vital.add(name)

    def describe(name: str) -> dict[str, Any]:
        gone, more = set(), {name}
        while more:
            gone |= more
            left = {offer for other in needs if other not in gone for offer in offers[other]}
            more = {other for other in needs if other not in gone and not all(group & left for group in needs[other])}
        kilobytes = sum(sizes.get(each, 0) for each in gone)
        return {"name": name, "removed": sorted(gone), "kilobytes": kilobytes, "vital": bool(gone & vital)}

    owners, wanted = {}, set(paths)
    for listing in sorted(glob.glob("/var/lib/dpkg/info/*.list")):
        lines = read(listing).splitlines()
        if owned := wanted & {*lines, *("/usr" + line for line in lines)}:
            owners.update(dict.fromkeys(owned, describe(re.sub(r"(:\w+)?\.list$", "", os.path.basename(listing)))))
    return owners


def distributions(paths: list[str]) -> dict[str, dict[str, Any]]:
    owners = {}
    for site in {match[0] for path in paths if (match := re.match(r".*/(site|dist)-packages", path))}:
        python = re.sub(r"/lib/python[\d.]+/.*", "/bin/python", site)
        for info in glob.glob(glob.escape(site) + "/*.dist-info"):
            name, _, version = os.path.basename(info)[: -len(".dist-info")].partition("-")
            about = {"name": name, "version": version, "site": site, "local": os.path.exists(info + "/direct_url.json")}
            about["python"] = python if os.path.exists(python) else sys.executable
            for line in read(info + "/RECORD").splitlines():
                owners[os.path.normpath(os.path.join(site, line.rsplit(",", 2)[0]))] = about
    return owners


def main(workspace: str, runs: list[tuple[str, str, float]]) -> None:
    with tempfile.TemporaryFile() as new:  # Files get their times from a clock that lags behind the system's.
        began = os.fstat(new.fileno()).st_ctime_ns
    used = [
        path for path in sorted(opened(workspace, runs)) if os.path.isfile(path) and re.fullmatch(r"[\w/.+-]+", path)
    ]
    used = [path for path in used if os.stat(path).st_ctime_ns < began and os.access(path, os.W_OK)]
    by_size: dict[int, list[str]] = {}
    for folder, _, names in os.walk(workspace if workspace != "/" else "/nonexistent"):
        for path in (os.path.join(folder, name) for name in names):
            if os.path.isfile(path) and not os.path.islink(path) and os.stat(path).st_ctime_ns < began:
                by_size.setdefault(os.path.getsize(path), []).append(path)
    debs, dists, files = debian_packages(used), distributions(used), []
    for path in used:
        if debs.get(path, {}).get("vital"):
            continue
        status, folder = os.stat(path), os.path.dirname(path)
        alike = by_size.get(status.st_size, []) if status.st_size else []
        twins = [other for other in alike if not os.path.samefile(other, path) and filecmp.cmp(other, path, False)]
        links = [entry.path for entry in os.scandir(folder) if entry.is_symlink() and os.path.realpath(entry) == path]
        entry = {"path": path, "size": status.st_size, "mode": status.st_mode & 0o7777, "links": sorted(links)}
        files.append({**entry, "twins": sorted(twins), "deb": debs.get(path), "dist": dists.get(path)})
    print(json.dumps(files))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
