"""One way to break one deployment, and the edits that it is made of."""

import json
from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ConfigDict

from envdeploy.sandbox.archives import digest


class Edit(BaseModel):
    """`text` is the content, the other path or the number that the verb takes."""

    model_config = ConfigDict(frozen=True)

    verb: Literal["chmod", "copy", "delete", "link", "move", "splice", "truncate", "write"]
    path: str
    text: str = ""


class Damage(BaseModel):
    """`repair` uses only what an agent could find out. `command` runs a package manager, on the `subjects` named.

    `build` compiles what the edits have changed.
    `known_as` is the id of the damage that this one was made from. Seeds draw by id.
    """

    model_config = ConfigDict(frozen=True)

    target: str
    repair: str
    edits: tuple[Edit, ...] = ()
    variables: dict[str, str | None] = {}
    command: str = ""
    subjects: tuple[str, ...] = ()
    build: str = ""
    kind: str = ""
    held_out: bool = False
    known_as: str = ""

    @cached_property
    def id(self) -> str:
        return self.known_as or digest(self.model_dump_json(exclude={"build", "held_out", "known_as"}))

    def clashes_with(self, other: "Damage") -> bool:
        """Each use of a package manager is kept as a layer, so a variant has one at most."""
        return bool(self.command and other.command) or not self._claims.isdisjoint(other._claims)

    @cached_property
    def _claims(self) -> frozenset[str]:
        return frozenset((self.id, *self.subjects, *self.variables, *(edit.path for edit in self.edits)))


def edit(verb: str, path: str, text: object = "") -> Edit:
    return Edit.model_validate({"verb": verb, "path": path, "text": str(text)})


def splice(paths: Iterable[str], pieces: Iterable[tuple[int, int, str]]) -> tuple[Edit, ...]:
    """In each of these equal files, replace ranges of bytes. A character stands for one byte."""
    text = json.dumps(sorted(pieces))
    return tuple(Edit(verb="splice", path=path, text=text) for path in paths)
