"""The pieces of small benchmarks in the outside formats."""

import functools
import hashlib
import io
import json
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

from envdeploy.sandbox.archives import tar_bytes

_PROGRAMS = (
    "base64 bash cat chmod chown chroot cp env find grep gzip head id ln ls mkdir rm sed sh sleep stat tail tar touch "
    "truncate"
)


def write(folder, files):
    for name, content in files.items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def repository(folder, files):
    """A git repository's URL and commit."""
    write(folder, files)
    git = ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
        subprocess.run([*git, *command], check=True)
    return folder.as_uri(), subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


@functools.cache
def small_root():
    """A tar of this machine's bash and a few of its programs. It has no Python, like many a Harbor image."""
    programs = {f"bin/{name}": shutil.which(name, path="/usr/bin:/bin:/usr/sbin") for name in _PROGRAMS.split()}
    libraries = re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", *programs.values()], text=True))
    files = {name: Path(path).read_bytes() for name, path in (programs | {path: path for path in libraries}).items()}
    files["etc/passwd"] = b"root:x:0:0::/root:/bin/bash\nann:x:1234:1234::/app:/bin/bash\n"
    files["etc/group"] = b"root:x:0:\nann:x:1234:\n"
    buffer = io.BytesIO(tar_bytes(sorted(files.items()), mode=0o755))
    with tarfile.open(fileobj=buffer, mode="a") as archive:
        for name, mode, owner in (("tmp", 0o1777, 0), ("app", 0o750, 1234)):
            entry = tarfile.TarInfo(name)
            entry.type, entry.mode, entry.uid, entry.gid = tarfile.DIRTYPE, mode, owner, owner
            archive.addfile(entry)
    return buffer.getvalue()


def small_image(folder, **settings):
    """The reference of an image of `small_root`, with these keys in its configuration."""
    layers = {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(small_root()).hexdigest()}"]}
    config = json.dumps({"os": "linux", "config": settings, "rootfs": layers}).encode()
    name = f"{hashlib.sha256(config).hexdigest()}.json"
    manifest = json.dumps([{"Config": name, "Layers": ["layer.tar"]}]).encode()
    write(
        folder, {name + ".tar": tar_bytes([("manifest.json", manifest), (name, config), ("layer.tar", small_root())])}
    )
    return f"docker-archive:{folder / name}.tar"
