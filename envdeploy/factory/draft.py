"""An author's files, and the task folder that is made of them. The author chooses nothing that reaches the host."""

import hashlib
import os
import re
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from envdeploy import inputs
from envdeploy.env import DeployEnv
from envdeploy.errors import TaskError
from envdeploy.factory.assignment import DRAFT
from envdeploy.tasks import Task, hidden_files, load
from envdeploy.tasks.catalogue import reference_to
from envdeploy.tasks.loading import local_path

Draft = dict[str, str]
"""The text of each file, by its path in the task's folder."""

MAX_BYTES = 100_000
_REQUIRED = ("task.toml", "instruction.md", "solution.sh", "verifier/experiment.py")
_NAME = r"[A-Za-z0-9][\w.+-]{0,60}"
_ALLOWED = (
    rf"task\.toml|instruction\.md|(solution|prepare|original|alternatives/{_NAME})\.sh|verifier/(?!kit\.py$){_NAME}"
)
_MAX_MILESTONE_SECONDS = 600
_CHANGED = "This copy differs in small ways from the published release, and no packaged or downloaded copy counts."
_FREEDOM = """You may change the source and install any tools or versions, but keep the algorithms, constants and output
formats as they are: the results must be the ones that this source computes. Leave alone a mistake that the source has
always had, if all that it does is change a result."""
_PORT = """This is a port. The package sources serve only current interpreters and libraries, so change the source
until it works with those. Its results must stay the ones that it computed with the software of its day, so keep the
algorithms, constants and output formats as they are. Leave alone a mistake that the source has always had, if all that
it does is change a result. What never worked need not work now."""
_INTERPRETERS = {
    "python": "`python`, found on your PATH, and the current folder is not on their import path",
    "/usr/bin/python3": "`/usr/bin/python3`",
}
_CHECKS = """They have the variables that your shell has exported, so leave your environment active, but not its
aliases, functions or background jobs. They have no network, and work in an empty folder. Submit when all would pass."""
_RUN = re.compile(rf"({'|'.join(_INTERPRETERS)}) /verifier/kit\.py [\w-]+")


class _Metadata(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, str_min_length=1, str_max_length=300)

    paper: str
    third_party: bool
    licence: str
    domain: str
    type: Literal["ai", "sys", "scientific"]
    difficulty: Literal["easy", "medium", "hard"]
    main_language: str
    pre2020: bool
    patch_code: bool
    deep_learning: bool
    from_checkout: bool


class _Choices(BaseModel):
    """What the author may put in task.toml."""

    model_config = ConfigDict(extra="forbid")

    withhold: list[str] = []
    milestones: list[dict[str, Any]] = Field(min_length=3, max_length=8)
    metadata: _Metadata


class _PortChoices(BaseModel):
    """The same for a port. `moved` gives the reason for each key that `record` may drop."""

    model_config = ConfigDict(extra="forbid")

    milestones: list[dict[str, Any]] = Field(min_length=3, max_length=8)
    moved: dict[str, str] = {}


def read_draft(env: DeployEnv, listing: str) -> Draft:
    """The files that `listing` names, each as `SIZE PATH` and a NUL."""
    sizes = {name: size for size, _, name in (entry.partition(" ") for entry in listing.split("\0")[:-1])}
    if unwanted := [name for name in sizes if not re.fullmatch(_ALLOWED, name, re.ASCII)]:
        raise TaskError(f"{DRAFT} holds what a task has no use for: {', '.join(sorted(unwanted))[:300]}")
    draft = {}
    for name in sorted(sizes):
        try:
            is_small = sizes[name].isdecimal() and int(sizes[name]) <= MAX_BYTES
            draft[name] = inputs.decode(env.read_file(f"{DRAFT}/{name}")).replace("\r\n", "\n") if is_small else ""
        except (OSError, UnicodeDecodeError) as error:
            raise TaskError(f"{DRAFT}/{name} cannot be read as text: {error}") from None
        if not is_small or sum(map(len, draft.values())) > MAX_BYTES:
            raise TaskError(f"{DRAFT} holds more than {MAX_BYTES} bytes. Draw data from the seed instead.")
    return draft


def stored_draft(assignment: Task) -> Draft:
    """What an earlier episode left."""
    file = assignment.folder / "draft.toml"
    return inputs.parse_toml(inputs.read_text(file)) if file.exists() else {}


def write_task(folder: Path, assignment: Task, draft: Draft, *, plain_install: bool) -> Task:
    """Raises TaskError if the draft makes no task."""
    missing = [name for name in _REQUIRED if not draft.get(name, "").strip()]
    if not (base := assignment.extends):
        missing += ["alternatives/NAME.sh"] * (not any(name.startswith("alternatives/") for name in draft))
        missing += ["prepare.sh"] * (is_public(assignment) and not draft.get("prepare.sh", "").strip())
    if (unwanted := "prepare.sh" if base else "original.sh") in draft:
        raise TaskError(
            f"{'a port' if base else 'a task that is no port'} has no {unwanted}: remove {DRAFT}/{unwanted}"
        )
    if missing:
        raise TaskError(f"{DRAFT} lacks {', '.join(missing)}")
    choices = _choices(assignment, draft)
    made = {
        "task.toml": _settings(folder, assignment, choices, plain_install),
        "instruction.md": _instruction(assignment, draft, choices),
    }
    verifier = {name.removeprefix("verifier/"): text.encode() for name, text in draft.items() if "verifier/" in name}
    if base and verifier == hidden_files(base, "verifier"):
        draft = {name: text for name, text in draft.items() if "verifier/" not in name}
    for name, text in (draft | made).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    task = load(folder)
    for milestone in task.milestones:
        if not milestone.compare or milestone.judge or milestone.seconds > _MAX_MILESTONE_SECONDS:
            raise TaskError(f"{milestone.name} needs `compare`, no judge and at most {_MAX_MILESTONE_SECONDS} seconds")
    return task


def is_public(assignment: Task) -> bool:
    """Whether others may know the source, as far as its kind tells."""
    is_local = bool(assignment.source and assignment.source.path)
    # A port cannot make up for a change that its task lacks.
    return not is_local and not (assignment.extends and not assignment.prepare)


def moved(assignment: Task, draft: Draft) -> list[str]:
    """The keys whose values, in the author's word, a port's newer dependencies change."""
    choices = _choices(assignment, draft)
    return list(choices.moved) if isinstance(choices, _PortChoices) else []


def _choices(assignment: Task, draft: Draft) -> _Choices | _PortChoices:
    try:
        choices = (_PortChoices if assignment.extends else _Choices).model_validate(
            inputs.parse_toml(draft["task.toml"])
        )
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:12])
        raise TaskError(f"task.toml: {'; '.join(problems)}") from None
    except ValueError as error:
        raise TaskError(f"task.toml: not valid TOML: {error}") from None
    for milestone in choices.milestones:
        if not _RUN.fullmatch(str(milestone.get("run"))):
            raise TaskError(f"task.toml: each `run` must be {' or '.join(_INTERPRETERS)}, then /verifier/kit.py GROUP")
    return choices


def _settings(folder: Path, assignment: Task, choices: _Choices | _PortChoices, plain_install: bool) -> str:
    milestones = [("[[milestones]]\n", milestone) for milestone in choices.milestones]
    measured = {
        "needs_external_artifact": any(each.get("stage") == "download" for each in choices.milestones),
        "plain_install": plain_install,
    }
    if isinstance(choices, _PortChoices):
        assert assignment.extends
        port = {"extends": reference_to(assignment.extends, folder), "releases": "latest", "as_of": assignment.as_of}
        metadata = {"kind": "port", "patch_code": True, **measured}
        reasons = "".join(
            f"# Not compared: {' '.join(f'{key}: {why}'.split())}\n" for key, why in choices.moved.items()
        )
        return reasons + _toml([("", {"format": 1, **port}), *milestones, ("[metadata]\n", metadata)])
    assert assignment.source
    source = assignment.source.model_dump(exclude_defaults=True)
    for key in ("path", "git"):
        if source.get(key, "").startswith("/"):
            source[key] = os.path.relpath(local_path(assignment, source[key]), folder.resolve())
    top = {"format": 1, **assignment.model_dump(include={"image", "as_of"}, exclude_defaults=True)}
    derived = {
        "gpu": False,
        "qemu": assignment.limits.qemu,
        **measured,
        # By its name alone, so that a task that is made again stays on its side.
        "split": "train" if hashlib.sha256(assignment.name.encode()).digest()[0] % 5 else "test",
    }
    tables: list[tuple[str, Mapping[str, Any]]] = [
        ("", top | choices.model_dump(include={"withhold"}, exclude_defaults=True)),
        ("[source]\n", source),
        *[("[limits]\n", {"qemu": True})] * assignment.limits.qemu,
        *milestones,
        ("[metadata]\n", choices.metadata.model_dump() | derived),
    ]
    return _toml(tables)


def _toml(tables: Sequence[tuple[str, Mapping[str, Any]]]) -> str:
    return "\n".join(heading + "".join(map(_line, table.items())) for heading, table in tables)


def _line(pair: tuple[str, Any]) -> str:
    quoted_key = tomli_w.dumps({pair[0]: 0}).rpartition(" = ")[0]
    return f"{quoted_key} = {_inline(pair[1])}\n"


def _inline(value: Any) -> str:
    """tomli_w would spread an array over lines, and give an inner table a heading of its own."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_line(pair).strip() for pair in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").strip()


def _instruction(assignment: Task, draft: Draft, choices: _Choices | _PortChoices) -> str:
    used = dict.fromkeys(_INTERPRETERS[each["run"].split()[0]] for each in choices.milestones)
    is_changed = assignment.prepare if assignment.extends else draft.get("prepare.sh")
    paragraphs = [
        f"{_CHANGED if is_changed else ''} {_PORT if assignment.extends else _FREEDOM}",
        f"The checks are scripts, run by {' or by '.join(used)}. {_CHECKS}",
    ]
    added = [textwrap.fill(" ".join(each.split()), 120) for each in paragraphs]
    return "\n\n".join([draft["instruction.md"].strip(), *added]) + "\n"
