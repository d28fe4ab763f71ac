"""Breakages that a package manager makes."""

import shlex
from collections.abc import Iterator

from packaging.version import InvalidVersion, Version

from envdeploy.breakage.damage import Damage
from envdeploy.breakage.inventory import Dist, Inventory, apt_install, pip_install

_INSTALLERS = ("pip", "setuptools", "wheel")
_LARGEST_REMOVAL_KB = 60_000


def missing_dependency(inventory: Inventory) -> Iterator[Damage]:
    for dist in dependencies(inventory):
        yield _by_pip(inventory, dist, dist.name, f"uninstall -y {dist.name}")


def wrong_version(inventory: Inventory) -> Iterator[Damage]:
    for dist in dependencies(inventory):
        try:
            version = Version(dist.version)
        except InvalidVersion:
            continue
        older = f"{version.major}" if version.major > 1 else f"{version.major}.{version.minor}"
        for wanted in (f"{dist.name}>{version}", f"{dist.name}<{older}"):
            install = f"install --no-deps --no-compile --only-binary :all: {shlex.quote(wanted)}"
            yield _by_pip(inventory, dist, wanted, install)


def missing_system_package(inventory: Inventory) -> Iterator[Damage]:
    for deb in {file.deb.name: file.deb for file in inventory.files if file.deb}.values():
        if deb.kilobytes <= _LARGEST_REMOVAL_KB:
            paths = [file.path for file in inventory.files if file.deb and file.deb.name in deb.removed]
            command = f"apt-get purge -y {deb.name}"
            yield Damage(target=deb.name, command=command, repair=apt_install(deb.removed), subjects=tuple(paths))


def dependencies(inventory: Inventory) -> list[Dist]:
    dists = {file.dist.name: file.dist for file in inventory.files if file.dist and not file.dist.local}
    return [dist for name, dist in dists.items() if name not in _INSTALLERS]


def _by_pip(inventory: Inventory, dist: Dist, target: str, arguments: str) -> Damage:
    paths = tuple(file.path for file in inventory.files if file.dist == dist)
    command = f"{shlex.quote(dist.python)} -B -m pip {arguments}"
    return Damage(target=target, command=command, repair=pip_install(dist), subjects=paths)
