"""Breakages of what a compiler made."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from envdeploy.breakage.damage import Damage, Edit, edit, splice
from envdeploy.breakage.inventory import File, Inventory, some

_FILES = 4
_MACHINE = slice(18, 20)  # In an ELF header.
_X86_64, _ARM64 = "\x3e\0", "\xb7\0"


def missing_library(inventory: Inventory) -> Iterator[Damage]:
    libraries = [file for file in inventory.files if file.is_library or file.name.endswith((".h", ".a", ".jar"))]
    own = some((file for file in libraries if file.own), _FILES)
    for file in own + some((file for file in libraries if file.deb and file.is_library), _FILES):
        if repair := inventory.restore(file):
            yield Damage(target=file.path, edits=(edit("delete", file.path),), repair=repair)
        for link in file.links:
            yield Damage(target=link, edits=(edit("delete", link),), repair=f"ln -sf {shlex.join([file.name, link])}")
        folder = posixpath.dirname(file.path)
        if file.own and folder.endswith("/lib"):
            for other in (f"{folder}64", f"/opt/{file.name.partition('.')[0].removeprefix('lib')}/lib"):
                moves = {path: f"{other}/{posixpath.basename(path)}" for path in (file.path, *file.links)}
                yield Damage(
                    target=f"{file.path} in {other}",
                    edits=tuple(edit("move", old, new) for old, new in moves.items()),
                    repair=shlex.join(["mv", *moves.values(), folder]),
                )


def stale_build(inventory: Inventory) -> Iterator[Damage]:
    products = (file for file in inventory.files if file.own and (file.is_binary or file.name.endswith(".jar")))
    for file in some(products, _FILES):
        if file.text and (repair := inventory.restore(file)):
            for how, edits in ways_to_be_stale(file):
                yield Damage(target=f"{file.path}, {how}", edits=edits, repair=repair)


def ways_to_be_stale(file: File) -> Iterator[tuple[str, tuple[Edit, ...]]]:
    yield "left by an interrupted build", (edit("truncate", file.path, file.size // 16),)
    if not file.is_binary:
        return
    machine = _ARM64 if file.text[_MACHINE] == _X86_64 else _X86_64
    yield "built for another processor", splice([file.path], [(_MACHINE.start, _MACHINE.stop, machine)])
    if needs := re.search(r"\0GLIBC_2\.(\d\d)\0", file.text):
        yield "built against a newer C library", splice([file.path], [(*needs.span(1), "43")])
    for needs in list(re.finditer(r"\0(lib[\w+-]+\.so\.)([1-9])\0", file.text))[:2]:
        older = str(int(needs[2]) - 1)
        yield f"linked with {needs[1]}{older}", splice([file.path], [(*needs.span(2), older)])
    if (other := re.sub(r"\.cpython-3\d+m?-", ".cpython-35m-", file.path)) != file.path:
        yield "built for another Python", (edit("move", file.path, other),)
