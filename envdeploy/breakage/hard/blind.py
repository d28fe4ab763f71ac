"""The repairs that need no diagnosis. A hard variant is one that they all leave as broken as it was."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Self

from pydantic import BaseModel

from envdeploy.breakage.damage import Damage
from envdeploy.breakage.inventory import Inventory, apt_install, pip_or_uv


class BlindRepairs(BaseModel):
    """Commands for one deployment. `reinstalls` has one for each file that a package owns."""

    variables: dict[str, str]
    templates: str
    reinstalls: dict[str, str]
    solution: str
    rebuild: str

    @classmethod
    def of(cls, inventory: Inventory, damages: Sequence[Damage]) -> Self:
        reinstalls = {}
        for file in inventory.files:
            if file.deb:
                reinstalls[file.path] = apt_install(["--reinstall", file.deb.name])
            elif file.dist and not file.dist.local:
                wanted = f"{file.dist.name}=={file.dist.version}"
                reinstalls[file.path] = pip_or_uv(file.dist, f"--force-reinstall --no-deps {wanted}")
        return cls(
            variables=dict(inventory.exported),
            templates="\n".join(dict.fromkeys(_undoings(damages))),
            reinstalls=reinstalls,
            solution=f"cd {shlex.quote(inventory.workspace)}\n{inventory.solution}",
            rebuild=inventory.rebuild(inventory.products),
        )

    def against(self, damages: Sequence[Damage]) -> Iterator[str]:
        """Only the packages that these damages touch are installed again."""
        paths = {path for damage in damages for path in (*damage.subjects, *(edit.path for edit in damage.edits))}
        strays = sorted(name for damage in damages for name in damage.variables)
        exports = [f"{name}={self.variables[name]}" for name in strays if name in self.variables]
        yield f"unset {shlex.join(strays)}; export {shlex.join(exports)}"
        yield self.templates
        if commands := {self.reinstalls[path] for path in paths & self.reinstalls.keys()}:
            yield "\n".join(sorted(commands))
        yield self.solution
        yield self.rebuild


def _undoings(damages: Sequence[Damage]) -> Iterator[str]:
    """The small repairs of the other kinds, which do no harm to a sound file."""
    for damage in damages:
        if damage.repair.startswith(("sed ", "chmod ", "mv ")):
            is_launcher = damage.edits[0].verb == "copy"
            yield f"grep -qI . {damage.edits[0].path} && {damage.repair}" if is_launcher else damage.repair
    yield "ldconfig"
