"""What an agent is, and how one is found by its name or file."""

import hashlib
import inspect
import sys
import threading
import traceback
import types
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from pydantic import ValidationError

from envdeploy import folders
from envdeploy.errors import EnvDeployError, UsageError, suggestion
from envdeploy.tasks import Task

_PREPARE = ["task", "options", "warn"]


@dataclass(frozen=True)
class Turn:
    """An action, with a record of how the agent came to it that is stored with the step.

    The record may hold anything that JSON can. These keys have a meaning:

    - `messages`: the whole chat as the model saw it, its reply last. Exports use it as it is.
    - `tools`: the tool definitions that the model was offered.
    - `text`: what the agent said beside its action.
    - `usage`: `prompt_tokens`, `completion_tokens`, `cached_tokens` and `cost_usd`.
    - `prompt_token_ids`, `completion_token_ids`, `logprobs`: lists of numbers.
    - `model`: the model's name.
    - `stage`: the stage of the deployment that the agent meant the action for.
    - `plan`, `planned`, `level`: for the report's ablation, as docs/agents.md describes.
    """

    action: str
    record: Mapping[str, Any] = field(default_factory=dict)


class Agent(Protocol):
    """Any object with these two methods. Raising `AgentFault` in either leaves the episode unscored."""

    def reset(self, info: dict[str, Any], /) -> object: ...

    def act(self, observation: dict[str, Any], /) -> str | Turn: ...


@dataclass(frozen=True)
class AgentSpec:
    """A recipe for an agent, which can be sent to a worker."""

    name: str
    version: str
    options: Mapping[str, Any]
    source: Any  # the Path of a file, or an agent, or a callable that makes one
    attribute: str | None = None
    is_oracle: bool = False
    prepared: Mapping[str, Any] | None = None  # what the constructor gets in place of `options`

    @property
    def file(self) -> Path | None:
        return self.source if isinstance(self.source, Path) else None

    def check(self) -> None:
        """Refuse a file without an agent, or options that it does not take, before any sandbox starts."""
        maker = self._maker(self.file)
        if _is_agent(maker) and not isinstance(maker, type):
            if self.options:
                raise UsageError(f"The agent {self.name} is a ready object, so it takes no agent options.")
            return
        if not callable(maker) or (isinstance(maker, type) and not _is_agent(maker)):
            raise UsageError(f"{self.name} is not an agent: it needs the methods reset(info) and act(observation).")
        try:
            inspect.signature(maker).bind(**self._keywords(None))
        except TypeError as error:
            raise UsageError(
                f"The agent {self.name} cannot be made: {error}. Its options come from --agent-option NAME=VALUE."
            ) from None

    def for_task(self, task: Task, warn: Callable[[str], None]) -> "AgentSpec":
        """With what the class's static method `prepare`, if it has one, makes of the options for this task."""
        maker = self._maker(self.file)
        prepare = inspect.getattr_static(maker, "prepare", None) if isinstance(maker, type) else None
        if not isinstance(prepare, staticmethod) or list(inspect.signature(prepare).parameters) != _PREPARE:
            return self
        repository = task.metadata.get("repository") or (task.source.git if task.source else None)
        about = {"name": task.name, "repository": str(repository) if repository else None}
        with self.blamed():
            return replace(self, prepared=dict(prepare(about, dict(self.options), warn)))

    def build(self, env: object, local_copy: Path | None = None) -> Agent:
        """The agent for one episode. `local_copy` is the agent's file as it arrived on a worker's node."""
        maker = self._maker(local_copy or self.file)
        agent: Agent = maker
        if isinstance(maker, type) or not _is_agent(maker):
            with self.blamed():
                try:
                    agent = maker(**self._keywords(env))
                except ValidationError as error:  # Its own text would show the value, which may be a key.
                    first = error.errors()[0]
                    name = ".".join(map(str, first["loc"]))
                    raise UsageError(f"The agent {self.name} cannot be made: {name}: {first['msg']}.") from None
        if not _is_agent(agent):
            raise UsageError(f"{self.name} is not an agent: it needs the methods reset(info) and act(observation).")
        return agent

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn a bug in the agent's code into an error that stops the run. As a fault, it would hide bad episodes."""
        try:
            yield
        except EnvDeployError:
            raise
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if self.file and Path(frame.filename).name == self.file.name]
            last = (own or frames)[-1]
            place = "" if isinstance(error, SyntaxError) else f" at {last.filename}, line {last.lineno}"
            raise UsageError(f"The agent {self.name} raised {type(error).__name__}{place}: {error}") from error

    def _keywords(self, env: object) -> dict[str, Any]:
        options = self.options if self.prepared is None else self.prepared
        return {**options, "env": env} if self.is_oracle else dict(options)

    def _maker(self, file: Path | None) -> Any:
        if file is None:
            return self.source
        with self.blamed():
            module = _import(file, self.version, self.source.parent)
        return _agent_in(module, self.attribute, file)


def find_agent(agent: str | Path | Agent | Callable[..., Agent], options: Mapping[str, Any]) -> AgentSpec:
    """The recipe for a baseline's name, `FILE.py`, `FILE.py:NAME`, a PPO checkpoint, an agent, or its maker."""
    if not isinstance(agent, str | Path):
        name = getattr(agent, "__name__", type(agent).__name__)
        return AgentSpec(name=name, version="unknown", options=options, source=agent)

    text, attribute = str(agent), None
    if (folder := Path(text).expanduser().absolute()).joinpath("policy.pt").is_file():
        digest = hashlib.sha256((folder / "policy.pt").read_bytes()).hexdigest()
        return replace(
            find_agent("ppo", {**options, "checkpoint": str(folder)}), name=f"ppo:{folder.name}:{digest[:6]}"
        )
    before, _, after = text.rpartition(":")
    if before.endswith(".py") and after.isidentifier():
        text, attribute = before, after
    if text.endswith(".py") or "/" in text:
        file = Path(text).expanduser().absolute()
        if not file.is_file():
            raise UsageError(f"The agent file {text} does not exist.")
        name = f"{file.stem}:{attribute}" if attribute else file.stem
    else:
        file, name = _baseline(text), text
    code = file.read_bytes()
    return AgentSpec(
        name=name,
        version=hashlib.sha256(code).hexdigest()[:16],
        options=options,
        source=file,
        attribute=attribute,
        is_oracle=code == _baseline("oracle").read_bytes(),
    )


def _baseline(name: str) -> Path:
    folder = folders.bundled("baselines")
    file = folder / f"{name.replace('-', '_')}.py"
    if file.is_file():
        return file
    # The folder also holds training scripts, which are not agents.
    names = sorted(path.stem.replace("_", "-") for path in folder.glob("*.py") if b"def act(" in path.read_bytes())
    hint = f"{suggestion(name, names)} Give one of {', '.join(names)}, or a .py file."
    raise UsageError(f"There is no agent {name!r}. {hint.lstrip()}")


def _is_agent(value: object) -> bool:
    return callable(getattr(value, "act", None)) and callable(getattr(value, "reset", None))


_importing = threading.RLock()


def _import(file: Path, version: str, neighbours: Path) -> types.ModuleType:
    """Run the file once a process, so that a model loaded at its top is shared by the episodes there."""
    name = f"_envdeploy_agent_{version}_{hashlib.sha256(bytes(neighbours)).hexdigest()[:8]}"
    with _importing:
        if name not in sys.modules:
            if str(neighbours) not in sys.path:
                sys.path.append(str(neighbours))
            module = sys.modules[name] = types.ModuleType(name)
            module.__file__ = str(file)
            try:
                exec(compile(file.read_bytes(), file, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]


def _agent_in(module: types.ModuleType, attribute: str | None, file: Path) -> Any:
    names = vars(module)
    if attribute:
        if attribute not in names:
            raise UsageError(f"{file} defines no {attribute}.")
        return names[attribute]
    for name in ("Agent", "agent"):
        if names.get(name, Agent) is not Agent and getattr(names[name], "__module__", None) == module.__name__:
            return names[name]
    classes = {name: value for name, value in names.items() if isinstance(value, type) and value is not Agent}
    agents = [name for name, value in classes.items() if _is_agent(value)]
    found = [name for name in agents if classes[name].__module__ == module.__name__]
    if not found and _is_agent(names.get("agent")):
        return names["agent"]
    found = found or agents
    if len(found) == 1:
        return classes[found[0]]
    if found:
        raise UsageError(f"{file} defines several agents ({', '.join(found)}). Choose one, as {file.name}:{found[-1]}.")
    raise UsageError(f"{file} defines no agent: a class with the methods reset(info) and act(observation).")
