"""The task format: what task.toml may say."""

import datetime
import json
import math
import os
import posixpath
import re
import reprlib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator
from pydantic_core import to_jsonable_python

Stage = Literal["setup", "download", "training", "inference", "evaluation"]
Network = Literal["packages", "open", "none"]
STAGES: tuple[Stage, ...] = get_args(Stage)
FORMAT = 1
SOURCE_KINDS = ("pypi", "debian", "git", "url", "path")

# Mount points, and folders that most images keep as links: a real folder laid over one would break the image.
_RESERVED = ("proc", "sys", "dev", "verifier", "judge", "bin", "sbin", "lib", "lib64")


def _text(value: str) -> str:
    if not value.strip() or "\0" in value:
        raise ValueError("must not be blank or hold a NUL")
    return value


def _matching(pattern: str, wanted: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"must be {wanted}, not {value!r}")
        return value

    return AfterValidator(check)


def _sandbox_path(value: str) -> str:
    parts = [part for part in value.split("/") if part not in ("", ".")]
    if not value.startswith("/") or ".." in parts:
        raise ValueError(f"must be an absolute path without '..', not {value!r}")
    if parts and parts[0] in _RESERVED:
        raise ValueError(f"must not lie in /{parts[0]}, which the sandbox needs for itself")
    return "/" + "/".join(parts)


def _workspace(value: str) -> str:
    return value if value == "image" else _sandbox_path(value)


def _inner_path(value: str) -> str:
    if value.startswith(("/", "~")) or posixpath.normpath(value).split("/")[0] in (".", ".."):
        raise ValueError(f"must be a folder inside the task's own, not {value!r}")
    return value


def _day(value: Any) -> Any:
    if value is not None and not isinstance(value, str | datetime.date):
        raise ValueError(f"must be a date such as 2026-01-31, not {value!r}")
    return value


def _as_table(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


def _switch(on: Any) -> BeforeValidator:
    """For a key that takes true or false as well as its details."""
    return BeforeValidator(lambda value: on if value is True else None if value is False else value)


_Text = Annotated[str, AfterValidator(_text)]
_Count = Annotated[int, Field(strict=True, gt=0, lt=2**31)]
_Natural = Annotated[int, Field(strict=True, ge=0, lt=2**31)]
_Amount = Annotated[float, Field(strict=True, gt=0, le=1e9, allow_inf_nan=False)]
_Bound = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_Sha256 = Annotated[str, _matching(r"[0-9a-fA-F]{64}", "64 hexadecimal digits"), AfterValidator(str.lower)]
_Commit = Annotated[str, _matching(r"(?i)[0-9a-f]{40}", "a full commit hash of 40 digits"), AfterValidator(str.lower)]
_Url = Annotated[str, _matching(r"(https?://[^\s/]|file:///)\S*", "an http, https or file URL")]
_SandboxPath = Annotated[_Text, AfterValidator(_sandbox_path)]
_Variable = Annotated[str, _matching(r"[A-Za-z_][A-Za-z0-9_]*", "a variable's name")]
_Margin = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)]
_Package = Annotated[str, _matching(r"(?a)!?(?=.*[A-Za-z0-9])[\w*][\w.+*-]{0,99}", "a package's name")]
_Host = Annotated[str, _matching(r"[\w*.:\[\]-]+", "a host name, without a scheme or a path")]

_ImageName = Annotated[_Text, _matching(r"\S+", "the name of a recipe or of an OCI image")]
_InnerPath = Annotated[_Text, AfterValidator(_inner_path)]
_Workspace = Annotated[_Text, AfterValidator(_workspace)]
_User = Annotated[str, _matching(r"\w[\w.$-]*(:\w[\w.$-]*)?", "a user's name or number")]
_Variables = dict[_Variable, Annotated[str, _matching(r"[^\0]*", "text without a NUL")]]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def _one_of(self, *keys: str) -> str:
        given = [key for key in keys if getattr(self, key) is not None]
        if len(given) != 1:
            raise ValueError(f"needs exactly one of {', '.join(keys)}; it has {' and '.join(given) or 'none'}")
        return given[0]


class Source(_Table):
    """The code that is unpacked in the workspace, pinned by `sha256` or `commit` unless it is a local `path`."""

    pypi: Annotated[str, _matching(r"[A-Za-z0-9][\w.-]* *== *[\w.!+-]+", "like 'name==1.0'")] | None = None
    debian: Annotated[str, _matching(r"[a-z0-9][a-z0-9.+-]+=[0-9][\w.+~:-]*", "like 'name=1.0'")] | None = None
    git: Annotated[_Text, _matching(r"[^-].*", "a repository's URL or folder")] | None = None
    url: _Url | None = None
    path: _Text | None = None
    commit: _Commit | None = None
    sha256: _Sha256 | None = None
    unpinned: Annotated[bool, Field(strict=True)] = False
    remove: tuple[_Text, ...] = ()
    submodules: Annotated[bool, Field(strict=True)] = True
    lfs: Annotated[bool, Field(strict=True)] = True

    @property
    def kind(self) -> str:
        """Which of the five keys is set."""
        return self._one_of(*SOURCE_KINDS)

    @model_validator(mode="after")
    def _pinned(self) -> Self:
        kind = self.kind
        if kind == "git" and (self.commit is None or self.sha256):
            raise ValueError("a git source needs `commit`, and takes no `sha256`")
        if kind != "git" and self.commit:
            raise ValueError(f"`commit` belongs to a git source, not to a {kind} one")
        if kind != "git" and not (self.submodules and self.lfs):
            raise ValueError(f"`submodules` and `lfs` belong to a git source, not to a {kind} one")
        if self.unpinned and (kind != "url" or self.sha256):
            raise ValueError("`unpinned` belongs to a url source without `sha256`")
        if kind not in ("git", "path") and self.sha256 is None and not self.unpinned:
            raise ValueError(f"a {kind} source needs `sha256`, the hash of its archive")
        return self


class Asset(_Table):
    """A read-only file or folder beside the source: the paper, or a data set."""

    path: _Text | None = None
    url: _Url | None = None
    sha256: _Sha256 | None = None
    to: _SandboxPath | None = None

    @property
    def destination(self) -> str:
        """Its absolute path in the sandbox."""
        name = posixpath.basename(posixpath.normpath(self.path or unquote(urlsplit(self.url or "").path)))
        return self.to or posixpath.normpath(f"/assets/{name}")

    @model_validator(mode="after")
    def _pinned(self) -> Self:
        if self._one_of("path", "url") == "url" and self.sha256 is None:
            raise ValueError("an asset from a url needs `sha256`")
        if self.destination == "/" or (self.to is None and self.destination == "/assets"):
            raise ValueError("needs `to`, the full path that it gets in the sandbox")
        return self


class Limits(_Table):
    """What one episode may use. None means the sandbox's default, and asks nothing of Ray."""

    steps: _Count = 50
    seconds: _Amount = 1800
    command_seconds: _Amount = 600
    wall_seconds: _Amount | None = None
    memory_mb: _Count | None = None
    shm_mb: _Count = 512
    disk_mb: _Count = 16384
    processes: _Count = 1024
    cpus: _Amount | None = None
    gpus: _Natural = 0
    qemu: Annotated[bool, Field(strict=True)] = False


class Expectation(_Table):
    """What one value in a check's JSON must be. Bounds are inclusive."""

    equals: Any = None
    min: _Bound | None = None
    max: _Bound | None = None

    def unmet(self, value: Any) -> str | None:
        """Why `value` does not meet this, or None if it does. It takes whatever an agent's program printed."""
        if self.equals is not None and not _same(self.equals, value):
            return f"is {_show(value)}, not {_show(self.equals)}"
        if self.min is None and self.max is None:
            return None
        if not _is_number(value):
            return f"is {_show(value)}, not a finite number"
        if self.min is not None and value < self.min:
            return f"is {_show(value)}, below {self.min}"
        if self.max is not None and value > self.max:
            return f"is {_show(value)}, above {self.max}"
        return None

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.equals is None and self.min is None and self.max is None:
            raise ValueError("needs `equals`, `min` or `max`")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"`min` ({self.min}) is above `max` ({self.max})")
        try:
            json.dumps(self.equals, allow_nan=False)
        except (TypeError, ValueError):
            raise ValueError(f"`equals` must be a value that JSON can hold, not {self.equals}") from None
        if self.equals is not None and (reason := self.unmet(self.equals)):
            raise ValueError(f"can never be met: `equals` {reason}")
        return self


def _is_number(value: Any) -> bool:
    # True is an int to Python, and an int may be too large for isfinite.
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, int) and not isinstance(value, bool)


def _same(wanted: Any, value: Any) -> bool:
    if isinstance(wanted, list | tuple):
        return isinstance(value, list | tuple) and len(value) == len(wanted) and all(map(_same, wanted, value))
    if isinstance(wanted, dict):
        keys_agree = isinstance(value, dict) and value.keys() == wanted.keys()
        return keys_agree and all(_same(wanted[key], value[key]) for key in wanted)
    return isinstance(wanted, bool) == isinstance(value, bool) and bool(wanted == value)


def _show(value: Any) -> str:
    try:
        return reprlib.repr(value)[:200]
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        return "a huge number"


class Tolerance(_Table):
    """A number agrees with the recorded one if they differ by at most atol + rtol * |recorded|."""

    rtol: Annotated[_Margin, Field(lt=1)] = 1e-6
    atol: _Margin = 1e-9


class Milestone(_Table):
    """One thing that a check verifies: `run` exits 0, and its output satisfies `compare`, `expect` and `judge`."""

    name: Annotated[_Text, _matching(r"\S([^\n\r]*\S)?", "one line, with no space at either end")]
    stage: Stage
    run: _Text
    needs: tuple[str, ...] = ()
    weight: _Amount = 1
    seconds: _Amount = 120
    when: Literal["change", "end"] = "change"
    compare: Annotated[Tolerance | None, _switch({})] = None
    expect: dict[str, Expectation] = {}
    judge: _Text | None = None


class Artifact(_Table):
    """A file or folder that a separate verifier gets from the agent's sandbox. `exclude` is as for `tar`."""

    path: Annotated[_SandboxPath, _matching(r"/[^\0]+", "a file or a folder below /")]
    exclude: tuple[_Text, ...] = ()


class Verifier(_Table):
    """A fresh sandbox for the milestones. What is None here is as in the task, except that `user` is the image's."""

    artifacts: tuple[Annotated[Artifact, BeforeValidator(_as_table)], ...]
    image: _ImageName | None = None
    build: _InnerPath | None = None
    prepare: _Text | None = None
    network: Network | None = None
    allow_hosts: tuple[_Host, ...] | None = None
    tunnel_hosts: tuple[_Host, ...] | None = None
    workspace: _Workspace | None = None
    user: _User | None = None
    env: _Variables | None = None
    limits: Limits | None = None

    @model_validator(mode="after")
    def _one_image(self) -> Self:
        if self.build and self.image:
            raise ValueError("`build` takes the place of `image`; give only one")
        return self


class Task(_Table):
    """A repository to deploy, and how to tell that it was. `load` fills the first six fields from its folder."""

    name: _Text
    folder: Path
    instruction: _Text
    hints: str | None = None
    solution: str | None = None
    prepare: str | None = None
    format: _Count
    version: _Natural = 0
    extends: "Task | None" = None
    image: _ImageName = "cpu"
    build: _InnerPath | None = None
    network: Network = "packages"
    allow_hosts: tuple[_Host, ...] = ()
    tunnel_hosts: tuple[_Host, ...] = ()
    withhold: Annotated[tuple[_Package, ...] | None, _switch(())] = ()
    as_of: Annotated[datetime.date | None, BeforeValidator(_day)] = None
    releases: Literal["all", "latest"] = "all"
    verify: Literal["fork", "live"] = "fork"
    check_variables: Literal["agent", "start"] = "agent"
    workspace: _Workspace = "/workspace"
    user: _User | None = None
    env: _Variables = {}
    source: Source | None = None
    assets: tuple[Asset, ...] = ()
    limits: Limits = Limits()
    verifier: Verifier | None = None
    milestones: tuple[Milestone, ...] = ()
    metadata: dict[str, Any] = {}

    @property
    def lineage(self) -> tuple["Task", ...]:
        """This task, the one that it extends, and so on."""
        return (self, *(self.extends.lineage if self.extends else ()))

    @property
    def is_port(self) -> bool:
        """Whether its results must be those of another task's reference."""
        return self.extends is not None and self.metadata.get("kind") == "port"

    def find(self, name: str) -> Path:
        """A file or folder that is inherited: the task's own, or else that of the nearest one that it extends."""
        return next((path for task in self.lineage if os.path.lexists(path := task.folder / name)), self.folder / name)

    def told(self, *, hints: bool) -> str:
        """What the agent is told: the instruction, and after it any hints, if they are wanted."""
        return f"{self.instruction.rstrip()}\n\n{self.hints.strip()}\n" if hints and self.hints else self.instruction

    @field_validator("format")
    @classmethod
    def _known_format(cls, value: int) -> int:
        if value > FORMAT:
            raise ValueError(f"this task has format {value}, and this envdeploy reads {FORMAT}: upgrade envdeploy")
        return value

    @field_validator("metadata")
    @classmethod
    def _storable(cls, metadata: dict[str, Any]) -> Any:
        # TOML has dates, which the JSON of a stored episode has not.
        return to_jsonable_python(metadata, inf_nan_mode="null")

    @field_validator("milestones")
    @classmethod
    def _in_order(cls, milestones: tuple[Milestone, ...]) -> tuple[Milestone, ...]:
        earlier: dict[str, Milestone] = {}
        for milestone in milestones:
            if milestone.name in earlier:
                raise ValueError(f"two have the name {milestone.name!r}")
            for need in milestone.needs:
                if need not in earlier:
                    raise ValueError(f"{milestone.name!r} needs {need!r}, which is not an earlier milestone")
                if milestone.when == "change" and earlier[need].when == "end":
                    raise ValueError(f'{milestone.name!r} needs {need!r}, which has when = "end"; give it that too')
            earlier[milestone.name] = milestone
        return milestones

    @model_validator(mode="after")
    def _room_for_source(self) -> Self:
        if self.source and self.workspace == "/":
            raise ValueError("workspace: a source cannot be unpacked at /")
        if self.source and self.workspace == "image":
            raise ValueError('workspace: a source needs a path, not "image"')
        if self.build and self.image != "cpu":
            raise ValueError("build: takes the place of `image`; give only one")
        return self

    @model_validator(mode="after")
    def _verifier_fits(self) -> Self:
        if (own := self.verifier) is None:
            return self
        if self.verify == "live":
            raise ValueError('verifier: is a sandbox apart from the agent\'s, so `verify` cannot be "live"')
        if own.limits and own.limits.gpus > self.limits.gpus:
            raise ValueError("verifier.limits.gpus: it uses the episode's GPUs, so it cannot have more")
        if self.source and not (own.image or own.build) and own.workspace in ("/", "image"):
            raise ValueError("verifier.workspace: the source needs a folder of its own")
        return self

    @model_validator(mode="after")
    def _latest_is_pinned(self) -> Self:
        if self.releases == "latest" and self.as_of is None:
            raise ValueError('releases: "latest" needs `as_of`, the date on which they are the latest')
        if self.releases == "latest" and self.network == "open":
            raise ValueError('releases: only the package cache can refuse older ones, so `network` cannot be "open"')
        return self
