"""What an agent would try first. Each is a command that fails if something is visibly wrong."""

import re
import shlex
from collections.abc import Iterable

from envdeploy.breakage.inventory import File, Inventory


def programs(inventory: Inventory) -> list[File]:
    return [file for file in inventory.files if file.own and file.is_program and file.is_binary]


def start(names: Iterable[str]) -> str:
    """A program may refuse `--help` with any status but those of a crash, or of not being started."""
    one = 'timeout 10 "$name" --help; case $? in 12[67] | 13[2-9]) exit 1 ;; esac'
    return f"for name in {shlex.join(names)}; do {one}; done"


def module_name(file: File, inventory: Inventory) -> str | None:
    """For a module in a folder of packages, or under PYTHONPATH."""
    roots = [root.rstrip("/") for root in inventory.exported.get("PYTHONPATH", "").split(":") if root]
    root = "|".join([r".*/(?:site|dist)-packages(?:/[^/]+\.egg)?", *map(re.escape, roots)])
    found = re.fullmatch(rf"(?:{root})/([\w/]+?)(?:/__init__)?\.py", file.path)
    return found[1].replace("/", ".") if found else None


def python(program: str) -> str:
    return f'"$(command -v python || command -v python3)" -Bc {shlex.quote(program)}'


def imports(inventory: Inventory) -> str | None:
    names = sorted({name for file in inventory.files if file.own and (name := module_name(file, inventory))})
    return python(f"import {', '.join(names)}") if names else None
