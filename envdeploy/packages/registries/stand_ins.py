"""Empty packages in place of withheld ones, so that whatever depends on the task's project can still be installed."""

import bz2
import functools
import hashlib
import io
import json
import re
import shlex
import tarfile
import zipfile
from collections.abc import Iterable, Mapping

import zstandard
from packaging.version import InvalidVersion, Version

from envdeploy.packages.registries.simple import File, version_of
from envdeploy.packages.withholding import Withheld

# A local version meets any requirement that the release meets, and gives way when the source is installed.
_WHEEL_ENDING = "+withheld-py2.py3-none-any.whl"

# apt's indexes are signed, so no other file can take a package's place. One installed package provides them all.
_DEBIAN = r"""
command -v apt-cache >/dev/null && command -v dpkg-deb >/dev/null || exit 0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/package/DEBIAN"
chmod -R 755 "$work"
options=(-o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
if ! compgen -G '/var/lib/apt/lists/*_Packages*' >/dev/null; then
  options+=(-o Dir::State::lists="$work/lists")
  apt-get "${options[@]}" update || true
fi
provides=$(apt-cache "${options[@]}" dumpavail | awk -v named="^$named\$" -v excepted="^$excepted\$" '
  /^Package: / { package = source = $2 }
  /^Source: / { source = $2 }
  /^Version: / { version = $2 }
  /^Filename: / && (package ~ named || source ~ named) && package !~ excepted && source !~ excepted {
    printf "%s%s (= %s)", comma, package, version; comma = ", "
  }') || true
[ -n "$provides" ] || exit 0
cat >"$work/package/DEBIAN/control" <<END
Package: envdeploy-withheld
Version: 1
Architecture: all
Multi-Arch: foreign
Maintainer: envdeploy
Provides: $provides
Description: empty stand-in for the packages of the project that is to be deployed from source
END
dpkg-deb --build "$work/package" "$work/package.deb"
dpkg --install "$work/package.deb"
"""


def debian_stand_ins(names: Iterable[str]) -> str:
    """A bash script that tells dpkg that the withheld packages are there. It does nothing in an image without apt."""
    withheld = Withheld(names)
    return f"named={shlex.quote(withheld.pattern)} excepted={shlex.quote(withheld.exceptions)}{_DEBIAN}"


def wheel_listing(project: str, files: Iterable[File]) -> list[File]:
    """One empty wheel for each release among the files."""
    listed: dict[str, File] = {}
    for file in files:
        name = f"{project.replace('-', '_')}-{version_of(file)}{_WHEEL_ENDING}"
        if name not in listed and (content := wheel(project, name)):
            listed[name] = {"filename": name, "hashes": {"sha256": hashlib.sha256(content).hexdigest()}}
            listed[name] |= {key: file[key] for key in ("upload-time", "yanked") if key in file}
    return list(listed.values())


def wheel(project: str, filename: str) -> bytes | None:
    """The stand-in of that name, or None if the name is not a stand-in's."""
    stem = project.replace("-", "_")
    try:
        version = f"{Version(filename.removeprefix(f'{stem}-').removesuffix(_WHEEL_ENDING)).public}+withheld"
    except InvalidVersion:
        return None
    folder = f"{stem}-{version}.dist-info"
    files = {
        f"{folder}/METADATA": f"Metadata-Version: 2.1\nName: {project}\nVersion: {version}\nSummary: Empty stand-in\n",
        f"{folder}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py2-none-any\nTag: py3-none-any\n",
    }
    files[f"{folder}/RECORD"] = "".join(f"{name},,\n" for name in (*files, f"{folder}/RECORD"))
    return _zip({name: text.encode() for name, text in files.items()})


@functools.lru_cache(maxsize=4096)
def conda_package(filename: str) -> bytes:
    """The stand-in of that name. Raises ValueError if it is not of the form NAME-VERSION-BUILD."""
    stem = filename.removesuffix(".conda").removesuffix(".tar.bz2")
    name, version, build = stem.rsplit("-", 2)
    index = {"name": name, "version": version, "build": build, "build_number": 0, "depends": []}
    paths = b'{"paths": [], "paths_version": 1}'
    info = _tar({"info/index.json": json.dumps(index).encode(), "info/paths.json": paths, "info/files": b""})
    if not filename.endswith(".conda"):
        return bz2.compress(info)
    parts = {f"pkg-{stem}.tar.zst": zstandard.compress(_tar({})), f"info-{stem}.tar.zst": zstandard.compress(info)}
    return _zip({"metadata.json": b'{"conda_pkg_format_version": 2}', **parts})


def conda_index(block: bytes, withheld: Withheld) -> bytes:
    """A piece of a channel's index, with each withheld package's hashes and size replaced by its stand-in's."""

    def replace(match: re.Match[bytes]) -> bytes:
        if not withheld.covers(match["name"].decode()):
            return match[0]
        content = conda_package(match["file"].decode())
        fields = {name: hashlib.new(name, content).hexdigest() for name in ("md5", "sha256")} | {"size": len(content)}
        return b'"%s":%s' % (match["file"], json.dumps(json.loads(match["record"]) | fields).encode())

    name = withheld.pattern.replace(".*", '[^"]*')
    entry = rf'"(?P<file>(?P<name>{name})-[^"-]+-[^"-]+\.(conda|tar\.bz2))"\s*:\s*(?P<record>\{{[^{{}}]*\}})'
    return re.sub(entry.encode(), replace, block)


def _zip(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def _tar(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()
