"""Runs in a copy of a deployment. It edits files or runs a package manager, and leaves file times as they were."""

from __future__ import annotations

import json
import os
import sys

SKIPPED = ("/proc", "/sys", "/dev")


def edit(edits: list[dict[str, str]], decoys: list[str], build: str, disguise: bool) -> None:
    """No program can set a change time or a birth time, so every file that any variant may edit gets new ones.

    Without `disguise` that is left to a later run, and no file is touched that need not be.
    """
    before = {path: os.lstat(path) for path in decoys if os.path.lexists(path)}
    settle(before if disguise else {})
    for path in decoys if disguise else ():
        if path.endswith(".py"):  # The compiled file would be a backup.
            folder, name = os.path.split(path)
            cache = folder + "/__pycache__/"
            compiled = os.listdir(cache) if os.path.isdir(cache) else []
            for each in [path + "c", *(cache + each for each in compiled if each.startswith(name[:-2]))]:
                if os.path.exists(each):
                    before.setdefault(os.path.dirname(each), os.lstat(os.path.dirname(each)))
                    os.unlink(each)
    for step in edits:
        path, verb, text = step["path"], step["verb"], step["text"]
        made = text if verb in ("copy", "move") else path
        # What is new gets the time of what it came from, or else of the folder that it is in.
        for each in (path, made, os.path.dirname(path)):
            if each not in before and os.path.lexists(each):
                before[each] = os.lstat(each)
        make_folders(os.path.dirname(made), before)
        before.setdefault(made, before.get(path) or before[os.path.dirname(made)])
        apply(path, verb, text)
    if build:
        import subprocess

        if subprocess.call(["bash", "-ec", build]):
            sys.exit("it does not compile")
    settle({path: was for path, was in before.items() if disguise or is_newer(path, was)})


def is_newer(path: str, was: os.stat_result) -> bool:
    return os.path.lexists(path) and os.lstat(path).st_mtime_ns != was.st_mtime_ns


def make_folders(folder: str, before: dict[str, os.stat_result]) -> None:
    if not os.path.isdir(folder):
        make_folders(os.path.dirname(folder), before)
        os.mkdir(folder)
        before[folder] = before[os.path.dirname(folder)]
    before.setdefault(folder, os.lstat(folder))


def apply(path: str, verb: str, text: str) -> None:
    if verb == "delete":
        os.unlink(path)
    elif verb == "link":
        os.unlink(path)
        os.symlink(text, path)
    elif verb == "move":
        os.rename(path, text)
    elif verb == "chmod":
        os.chmod(path, int(text))
    elif verb == "truncate":
        os.truncate(path, int(text))
    elif verb == "write":
        write(path, text.encode())
    else:
        with open(path, "rb") as file:
            content = file.read()
        if verb == "copy":
            write(text, content)
            os.chmod(text, os.stat(path).st_mode)
        else:
            for start, end, new in reversed(json.loads(text)):
                content = content[:start] + new.encode("latin-1") + content[end:]
            write(path, content)


def write(path: str, content: bytes) -> None:
    with open(path, "wb") as file:
        file.write(content)


def settle(times: dict[str, os.stat_result]) -> None:
    for path, status in sorted(times.items()):
        if os.path.lexists(path) and os.geteuid() in (0, os.lstat(path).st_uid):
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns), follow_symlinks=False)


def listing(folder: str, found: dict[str, os.stat_result]) -> dict[str, os.stat_result]:
    found[folder] = os.lstat(folder)
    if os.access(folder, os.R_OK | os.X_OK):
        for entry in os.scandir(folder):
            if not entry.is_dir(follow_symlinks=False):
                found[entry.path] = entry.stat(follow_symlinks=False)
            elif entry.path not in SKIPPED:
                listing(entry.path, found)
    return found


def run(command: str) -> None:
    import subprocess

    before = listing("/", {})
    status = subprocess.call(["bash", "-ec", command])
    times: dict[str, os.stat_result] = {}
    for path, now in listing("/", {}).items():
        if path not in before:
            parent = os.path.dirname(path)
            times[path] = times.get(parent) or before[parent]
        elif now.st_mtime_ns != before[path].st_mtime_ns:
            times[path] = before[path]
    settle(times)
    sources = [path for path in times if path.endswith(".py")]
    if sources:  # Compiled files hold their sources' times, so they are made last.
        subprocess.run([sys.executable, "-Im", "compileall", "-qqi", "-"], input="\n".join(sources).encode())
        for path in listing("/", {}):
            if path not in before and path not in times:
                times[path] = times.get(os.path.dirname(path)) or before[os.path.dirname(path)]
        settle(times)
    sys.exit(status)


if __name__ == "__main__":
    order = json.loads(sys.argv[1])
    run(order["command"]) if "command" in order else edit(**order)
