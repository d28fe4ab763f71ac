"""Things left on the machine that come before the right ones. The source is whole, so it says what is right."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence

from envdeploy.breakage.hard.code import Code
from envdeploy.breakage.hard.damage import HardDamage
from envdeploy.breakage.hard.edits import is_held_out
from envdeploy.breakage.hard.flags import likely_flags
from envdeploy.breakage.hard.slips import Slip
from envdeploy.breakage.inventory import Dist, Inventory, pip_or_uv
from envdeploy.breakage.kinds import hosts
from envdeploy.breakage.kinds.packages import dependencies

_COMPILERS = ("cc", "gcc", "c++", "g++")


def stale_copies(slips: Sequence[Slip], code: Code, inventory: Inventory) -> Iterator[HardDamage]:
    """A copy from before a slip was mended is found first: a program on PATH, or a package among Python's own."""
    for slip in (slip for slip in slips if not slip.loud):
        path, sed = slip.source.copies[0], slip.exchange(slip.right, slip.wrong)
        if slip.source.language == "c":
            build, written = code.build.after([path])
            if not (stale := _earlier_on_path(written, inventory)):
                continue
            copying = "\n".join(shlex.join(["cp", *pair]) for pair in stale.items())
            command = f"LC_ALL=C {hosts.sed(sed, [path])}\n{build}\n{copying}\n{slip.mending}\n{build}"
            repair, subjects = f"rm {shlex.join(stale.values())}; hash -r", [*written, path]
        elif found := re.fullmatch(r"((.*)/lib/python[\d.]+/(?:site|dist)-packages)/(\w+)/(.*\.py)", path):
            site, prefix, package, module = found.groups()
            copy = f"{_standard_library(f'{prefix}/bin/python')}/{package}"
            command = (
                f"test ! -e {copy}; cp -r {site}/{package} {copy}; find {copy} -name '*.pyc' -delete\n"
                f"LC_ALL=C {hosts.sed(sed, [])} {copy}/{module}"
            )
            repair, subjects = f"rm -r {copy}", [file.path for file in inventory.files if file.own]
        else:
            continue
        yield HardDamage(
            kind="stale-copy",
            target=f"a copy with {slip.target}",
            command=command,
            repair=repair,
            subjects=tuple(subjects),
            experiments=slip.experiments[:1],
            held_out=is_held_out(slip.target),
        )


def _earlier_on_path(written: Sequence[str], inventory: Inventory) -> dict[str, str]:
    folders, places = inventory.exported.get("PATH", "").split(":"), {}
    for file in inventory.files:
        if file.path in written and (folder := posixpath.dirname(file.path)) in folders[1:]:
            places[file.path] = f"{folders[folders.index(folder) - 1]}/{file.name}"
    return places


def _standard_library(python: str) -> str:
    return f"\"$({shlex.quote(python)} -Bc 'import os; print(os.path.dirname(os.__file__))')\""


def shadowed_dependencies(inventory: Inventory) -> Iterator[HardDamage]:
    """Another release lies among Python's own modules, where no installer replaces it.

    A near release mostly gives the same results, so it is the newest or the oldest that has a wheel. First come the
    newest of those that the solution holds back, which it does for a reason, and then the dependencies most in use.
    """
    used = {dist.name: [file.path for file in inventory.files if file.dist == dist] for dist in dependencies(inventory)}
    dists = sorted(dependencies(inventory), key=lambda dist: -len(used[dist.name]))
    held = [dist for dist in dists if re.search(rf"(?i)\b{dist.name.replace('_', '.')} *(==|<|~=)", inventory.solution)]
    others = [dist for dist in dists if dist not in held]
    for sign, some in ((">", held), ("<", others), ("<", held), (">", others)):
        for dist in some:
            folder, wanted = _standard_library(dist.python), f"{dist.name}{sign}{dist.version}"
            owned = r"cut -d, -f1 *.dist-info/RECORD | cut -d/ -f1 | grep -v '^\.\.$\|^__pycache__$'"
            yield HardDamage(
                kind="shadowed-dependency",
                target=wanted,
                command=_install_farthest(dist, sign, folder),
                repair=f"(cd {folder} && {owned} | sort -u | xargs rm -rf)",
                subjects=tuple(used[dist.name][:200]),
                held_out=is_held_out(wanted),
            )


def _install_farthest(dist: Dist, sign: str, folder: str) -> str:
    options, wanted = f"--no-deps --only-binary :all: --target {folder}", shlex.quote(dist.name + sign + dist.version)
    if sign == ">":
        return pip_or_uv(dist, f"{options} {wanted}")
    # uv can be asked for the oldest. pip lists those with a wheel only when it finds none that fits.
    listing = f"{shlex.quote(dist.python)} -B -m pip install {options} '{dist.name}<0' 2>&1"
    oldest = rf"$({listing} | sed -n 's/.*from versions: \([0-9][^,)]*\).*/,==\1/p')"
    return f"export UV_RESOLUTION=lowest\n{pip_or_uv(dist, f'{options} {wanted}{oldest}')}"


def wrong_build_flags(code: Code, inventory: Inventory) -> Iterator[HardDamage]:
    """The compilers on PATH add a flag, and the project has been built with them."""
    build, written = code.build.after(path for step in code.build.steps for path in step.inputs)
    if set(written).isdisjoint(inventory.products):
        return
    wrappers = [f"/usr/local/bin/{name}" for name in _COMPILERS]
    for flag in likely_flags(code):
        script = f'#!/bin/sh\\nexec /usr/bin/%s "$@" {flag}\\n'
        write = f"printf '{script}' $name >/usr/local/bin/$name; chmod +x /usr/local/bin/$name"
        yield HardDamage(
            kind="wrong-build-flag",
            target=flag,
            command=f"for name in {' '.join(_COMPILERS)}; do {write}; done\n{build}",
            repair=f"rm {' '.join(wrappers)}; hash -r\n{build}",
            subjects=tuple(written),
            held_out=is_held_out(f"{flag} {written}"),
        )
