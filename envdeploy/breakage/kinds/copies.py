"""Taking away the clean copies of a compiled file, one of which would mend it with no diagnosis."""

import re

from envdeploy.breakage.damage import Damage, Edit, edit, splice
from envdeploy.breakage.inventory import File, Inventory

_LOADER = re.compile(r"/lib(?:64)?/ld-[\w.-]+(?=\0)")


def without_clean_copies(damage: Damage, inventory: Inventory) -> Damage | None:
    """The same damage, under the same id. None if a copy would have to stay."""
    binaries = {file.path: file for file in inventory.files if file.own and file.is_binary}
    edits, repair = list(damage.edits), damage.repair
    for step in damage.edits:
        if not (file := binaries.get(step.path)):
            continue
        twins = [twin for twin in file.twins if twin not in binaries]  # The milestones need the others.
        if step.verb == "copy":
            if not (loader := _LOADER.search(file.text[:4096])):
                return None
            edits = [*_only_by_launcher(edits, file, step.text, loader), *(edit("delete", twin) for twin in twins)]
        elif step.verb in ("splice", "truncate") and file.twins:
            edits += [step.model_copy(update={"path": twin}) for twin in file.twins]
            repair = inventory.rebuild(file.copies)
    return damage.model_copy(update={"edits": tuple(edits), "repair": repair, "known_as": damage.id})


def _only_by_launcher(edits: list[Edit], file: File, aside: str, loader: re.Match[str]) -> list[Edit]:
    """As in a relocatable bundle, the program names a loader that is not there, and its launcher names the real one."""
    start = f"exec {loader[0]} {aside}"
    launched = [
        edit("write", step.path, step.text.replace(f"exec {aside}", start))
        if (step.verb, step.path) == ("write", file.path)
        else step
        for step in edits
    ]
    return [*launched, *splice([aside], [(loader.start(), loader.start() + len("/lib"), "/opt")])]
