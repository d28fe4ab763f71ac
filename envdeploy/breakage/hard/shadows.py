"""Things left on the machine that come before the right ones. The source is whole, so it says what is right."""

import posixpath
import shlex
import struct
from collections.abc import Iterator

from packaging.version import InvalidVersion, Version

from envdeploy.breakage.damage import Damage, edit, splice
from envdeploy.breakage.inventory import File, Inventory, pip_or_uv, some
from envdeploy.breakage.kinds import builds, packages, symptoms
from envdeploy.sandbox.archives import digest

_FILES, _SYMBOLS = 4, 6
_COMPILERS = ("cc", "gcc", "c++", "g++")
_DYNSYM, _GLOBAL_FUNCTION = 11, 0x12


def stale_copy(inventory: Inventory) -> Iterator[Damage]:
    path = inventory.exported.get("PATH", "").split(":")
    for file in some(symptoms.programs(inventory), _FILES):
        folder = posixpath.dirname(file.path)
        if folder in path and (earlier := [each for each in path[: path.index(folder)] if each.startswith("/")]):
            stale = f"{earlier[-1]}/{file.name}"
            for how, edits in builds.ways_to_be_stale(file.model_copy(update={"path": stale})):
                yield Damage(
                    target=f"{stale}, {how}",
                    edits=(edit("copy", file.path, stale), *edits),
                    repair=f"rm {stale}; hash -r",
                    symptom=symptoms.start([file.name]) + f'; ! {file.name} --help 2>&1 | grep -q "version .GLIBC"',
                )
    for file in some((file for file in inventory.files if file.own and file.is_library and file.is_binary), _FILES):
        yield from _older_libraries(file, inventory)


def _older_libraries(file: File, inventory: Inventory) -> Iterator[Damage]:
    """Each lacks a function that one of the project's programs calls."""
    word = file.name.partition(".")[0].removeprefix("lib")
    folder, config = f"/usr/local/{word}/lib", f"/etc/ld.so.conf.d/00-{word}.conf"
    stale, users = f"{folder}/{file.name}", symptoms.programs(inventory)
    called = [(name, end) for name, end in _functions(file) if any(f"\0{name}\0" in user.text for user in users)]
    for name, end in sorted(called, key=lambda pair: digest(pair[0]))[:_SYMBOLS]:
        yield Damage(
            target=f"{stale}, without {name}",
            command=f"mkdir -p {folder}; cp {file.path} {stale}; echo {folder} >{config}; ldconfig",
            edits=splice([stale], [(end - 1, end, "0" if name.endswith("_") else "_")]),
            repair=f"rm -r {config} {folder}; ldconfig",
            subjects=(file.path,),
            symptom=f"! ldd -r {shlex.join(user.path for user in users)} 2>&1 | grep 'undefined symbol'",
        )


def _functions(file: File) -> list[tuple[str, int]]:
    """Those that a 64-bit library exports, each with the place where its name ends."""
    data, found = file.text.encode("latin-1"), []
    try:
        table, size, count = struct.unpack_from("<Q10xHH", data, 0x28)
        sections = [struct.unpack_from("<4xI16xQQI", data, table + size * index) for index in range(count)]
        for _, start, length, names in (section for section in sections if section[0] == _DYNSYM):
            for name, info, section in struct.iter_unpack("<IBxH16x", data[start : start + length]):
                if info == _GLOBAL_FUNCTION and section:
                    end = data.index(0, first := sections[names][1] + name)
                    found.append((file.text[first:end], end))
    except (struct.error, IndexError, ValueError, OverflowError):
        return []
    return found


def shadowed_dependency(inventory: Inventory) -> Iterator[Damage]:
    """Another release lies among Python's own modules, where no installer replaces it."""
    if not (symptom := symptoms.imports(inventory)):
        return
    for dist in packages.dependencies(inventory):
        try:
            version = Version(dist.version)
        except InvalidVersion:
            continue
        folder = f"\"$({shlex.quote(dist.python)} -Bc 'import os; print(os.path.dirname(os.__file__))')\""
        owned = rf"cut -d, -f1 {dist.name}-*.dist-info/RECORD | cut -d/ -f1 | grep -v '^\.\.$\|^__pycache__$'"
        bounds = [f">{version}", f"<{version.major}", f"<{version.major}.{version.minor}"]
        bounds += [f"<{version.major}.{version.minor - back}" for back in (2, 4) if version.minor > back]
        for wanted in (dist.name + bound for bound in bounds if bound not in ("<0", f"<{version.major}.0")):
            yield Damage(
                target=wanted,
                command=pip_or_uv(dist, f"--no-deps --only-binary :all: --target {folder} {shlex.quote(wanted)}"),
                repair=f"(cd {folder} && {owned} | sort -u | xargs rm -rf)",
                subjects=tuple(file.path for file in inventory.files if file.dist == dist),
                symptom=symptom,
            )


def wrong_build_flag(inventory: Inventory) -> Iterator[Damage]:
    """The compilers on PATH define a macro that the source tests, and the project has been built with them."""
    if not (programs := symptoms.programs(inventory)):
        return
    wrappers = [f"/usr/local/bin/{name}" for name in _COMPILERS]
    rebuild = inventory.rebuild(inventory.products)
    for macro in inventory.macros:
        script = f'#!/bin/sh\\nexec /usr/bin/%s -D{macro} "$@"\\n'
        write = f"printf '{script}' $name >/usr/local/bin/$name; chmod +x /usr/local/bin/$name"
        yield Damage(
            target=f"-D{macro}",
            command=f"for name in {' '.join(_COMPILERS)}; do {write}; done\nbash -c {shlex.quote(rebuild)} || :",
            # CMake remembers where it found the compiler.
            repair=f"rm {' '.join(wrappers)}; hash -r\n"
            f"find {shlex.quote(inventory.workspace)} -name CMakeCache.txt -delete\n{rebuild}",
            subjects=tuple(inventory.products),
            symptom=symptoms.start(file.path for file in programs),
        )
