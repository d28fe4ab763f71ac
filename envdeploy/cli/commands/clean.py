"""`envdeploy clean`."""

import shutil
from typing import Annotated

import typer

from envdeploy import folders, packages, sandbox
from envdeploy.cli.terminal import JsonFlag, print_json, say

# Downloaded sources, their unpacked forms, the tasks that Ray brought to this node, and certified variants.
_SOURCE_CACHES = ("sources", "workspaces", "shipped", "breakages")


def command(
    caches: Annotated[
        bool, typer.Option("--caches", help="Also remove cached images, sources and packages. Do so between runs.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Remove what dead processes left behind. Running episodes are not touched."""
    removed = [*sandbox.clean(caches=caches), *packages.clean(caches=caches)]
    for folder in (folders.home() / name for name in _SOURCE_CACHES):
        if caches and folder.exists():
            shutil.rmtree(folder)
            removed.append(str(folder))
    if as_json:
        print_json({"removed": removed})
        return
    for item in removed:
        say(f"Removed {item}")
    if not removed:
        say("Nothing to remove.")
