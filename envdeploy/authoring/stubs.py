"""Replaces a deployment's programs with ones that succeed and do nothing."""

import dataclasses
import itertools
import os
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator

from envdeploy.authoring.audit_sandbox import AuditSandbox

_LISTS = "/tmp/.envdeploy-audit"
_TEXT = f"{_LISTS}-text"
_BATCH = 2000
_COMMAND = "#!/bin/sh\nexit 0\n"
_MODULE = """#!/usr/bin/env python3
import sys


class Stub(type(sys)):
    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments, **keywords):
        return self


stub = Stub(__name__)
vars(stub).update(globals(), original=sys.modules[__name__])
sys.modules[__name__] = stub
"""
# These stay, so that the verifier really runs, and meets the stubs.
_KEPT = re.compile(r"(python|pypy|perl|ruby|lua)[\d.]*m?|(ba|da|z|t?c)?sh|env|java|jspawnhelper|node|julia|R|Rscript")
_LIBRARY = re.compile(r".*\.so(\.\d+)*")
_OTHER_CODE = re.compile(
    r".*\.(so(\.\d+)*|a|ko|jar|class|java|c|cc|cpp|cu|h|hpp|f|f90|go|rs|sh|pl|pm|r|rb|js|jl|lua|m|ipynb)", re.IGNORECASE
)
_INSTALLED_MODULE = re.compile(r".*/(?:site|dist)-packages/(?:[^/]+\.egg/)?([^/.]+)")


@dataclasses.dataclass(frozen=True)
class FileListing:
    """The regular files of a sandbox."""

    files: frozenset[str]
    executables: frozenset[str]


def list_files(sandbox: AuditSandbox) -> FileListing | None:
    """None if the image has no `find`."""
    find = "find / \\( -path /proc -o -path /sys -o -path /dev \\) -prune -o -type f"
    sandbox.run(f"{find} -print0 >|{_LISTS}-all 2>/dev/null; {find} -perm -100 -print0 >|{_LISTS}-x 2>/dev/null; true")
    try:
        lists = [os.fsdecode(sandbox.env.read_file(f"{_LISTS}-{name}")).split("\0")[:-1] for name in ("all", "x")]
    except OSError:
        return None
    return FileListing(*map(frozenset, lists)) if lists[0] else None


def plan_stubs(before: FileListing, after: FileListing, workspace: str, project: Iterable[str] = ()) -> dict[str, str]:
    """The text to put in each program: the workspace's code, its installed copies, and every command that is new."""
    markers = ("pyvenv.cfg", "conda-meta/history")
    environments = tuple(file.removesuffix(mark) for file in after.files for mark in markers if file.endswith(mark))
    top = workspace.rstrip("/") + "/"
    nested = tuple(folder for folder in environments if folder.startswith(top) and folder != top)
    own = {file for file in after.files if file.startswith(top) and not file.startswith(nested)}
    own -= {file for file in own if _INSTALLED_MODULE.match(file)}
    if top == "/":
        own -= before.files
    names = {posixpath.basename(file) for file in own}
    modules = {name for file in own if file.endswith(".py") for name in _importable(file, own)}
    modules |= {name.lower().replace("-", "_") for name in project}  # A folder `src` may be installed under that name.
    plan = {}
    for file in sorted(own | (after.files - before.files)):
        name = posixpath.basename(file)
        if name.endswith(".py"):
            if file in own or ((installed := _INSTALLED_MODULE.match(file)) and installed[1] in modules):
                plan[file] = _MODULE
        elif file in after.executables and not _LIBRARY.fullmatch(name):
            if not _KEPT.fullmatch(name):
                plan[file] = _COMMAND
        elif _OTHER_CODE.fullmatch(name) and (name in names or _is_unpackaged(file, environments)):
            plan[file] = ""
    return plan


def stub_scripts(plan: dict[str, str]) -> Iterator[str]:
    """Scripts that carry out the plan with bash alone."""
    for text in dict.fromkeys(plan.values()):
        yield from _for_each((file for file in plan if plan[file] == text), f'printf %s {shlex.quote(text)} >|"$file"')


def source_text_script(workspace: str) -> str:
    """Saves the lines of the source that tell of its version and its use, for the print-only programs."""
    return f"grep -rhIi -e usage -e version -e build {shlex.quote(workspace)} | head -c 300000 >|{_TEXT}; true"


def printing(plan: dict[str, str]) -> dict[str, str]:
    """The same plan, with programs that print that text when they are run."""
    command = f"#!/bin/sh\ncat {_TEXT}\n"
    module = f"{_MODULE}if __name__ == '__main__':\n    __import__('os').system('cat {_TEXT}')\n"
    return {file: command if text == _COMMAND else module for file, text in plan.items() if text}


def removal_scripts(plan: dict[str, str]) -> Iterator[str]:
    """Scripts that delete the stubs, which would hide another copy of the program."""
    compiled = [f"{file}c" for file in plan if file.endswith(".py")]  # Python 2 imports these without their source.
    return (f"rm -f -- {shlex.join(batch)}" for batch in _batches([*plan, *compiled]))


def _for_each(files: Iterable[str], command: str) -> Iterator[str]:
    return (f"for file in {shlex.join(batch)}; do {command} || :; done" for batch in _batches(files))


def _batches(files: Iterable[str]) -> Iterator[list[str]]:
    usable = filter(str.isprintable, files)
    while batch := list(itertools.islice(usable, _BATCH)):
        yield batch


def _importable(file: str, own: set[str]) -> Iterator[str]:
    """The top-level name under which a file of the workspace would be installed."""
    folder, name = posixpath.split(file)
    if f"{folder}/__init__.py" not in own:
        yield name.removesuffix(".py")
    elif f"{posixpath.dirname(folder)}/__init__.py" not in own:
        yield posixpath.basename(folder)


def _is_unpackaged(file: str, environments: tuple[str, ...]) -> bool:
    managed = ("/usr/lib", "/usr/share", "/usr/include", "/lib", "/etc", "/var", *environments)
    return not file.startswith(managed) and not re.search(r"/(site-packages|dist-packages|pkgs|\.cache)/|/uv/", file)
