"""What a run is asked to do, from keywords or from a YAML file."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, InstanceOf, ValidationError

from envdeploy import folders, inputs
from envdeploy.distributed.vector.problem import Problem
from envdeploy.episode.options import Options
from envdeploy.errors import UsageError, suggestion
from envdeploy.rollouts.selection import RATE_ALONE
from envdeploy.tasks import Task, bundled_ids

ENV_OPTIONS = tuple(Options.model_fields)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | os.PathLike | Task | Problem) else value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a whole number")
    return value


_Whole = Annotated[int, BeforeValidator(_not_boolean)]


class RunConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    tasks: Annotated[tuple[str | Path | InstanceOf[Problem] | Task, ...], BeforeValidator(_listed)] = ()
    where: Annotated[tuple[str, ...] | dict[str, Any], BeforeValidator(_listed)] = ()
    all: bool = False
    measured: Annotated[tuple[Path, ...] | None, BeforeValidator(_listed)] = None
    rate: Any = None
    agent: Any = None
    agent_options: dict[str, Any] = {}
    episodes: _Whole = Field(default=1, ge=1)
    group: _Whole = Field(default=1, ge=1)
    seed: _Whole = Field(default=0, ge=0)
    workers: _Whole = Field(default=1, ge=1)
    token_cap: _Whole | None = Field(default=None, ge=1)
    address: str | None = None
    out: Path | None = None
    env_options: dict[str, Any] = {}

    @classmethod
    def of(cls, settings: Mapping[str, Any], file: str | os.PathLike[str] | None = None) -> Self:
        """The file's settings, with those of `settings` that are not None laid over them."""
        merged: dict[str, Any] = {}
        if file is not None:
            path = _find(file)
            merged = _read(path)
            cls._checked(merged, f"{path}: ")
            merged = _beside(path.parent, merged)
        given = {name: value for name, value in settings.items() if value is not None}
        if isinstance(given.get("agent_options"), Mapping):
            given["agent_options"] = {**merged.get("agent_options", {}), **given["agent_options"]}
        if given.get("tasks"):
            # Tasks named outright take the place of the file's whole choice.
            merged = {name: value for name, value in merged.items() if name not in ("where", "all")}
        config = cls._checked({**merged, **given}, "")
        if config.rate is not None and config.measured is None:
            raise UsageError(RATE_ALONE)
        if not (config.tasks or config.where or config.all or config.measured):
            raise UsageError("Name a task, or choose some with --where or --all. `envdeploy tasks` lists them.")
        if config.agent is None:
            raise UsageError("Name an agent with --agent: oracle, noop, readme, react, or a .py file.")
        return config

    @classmethod
    def _checked(cls, settings: Mapping[str, Any], place: str) -> Self:
        known = [name for name in (*cls.model_fields, *ENV_OPTIONS) if name != "env_options"]
        for name in settings:
            if name not in known:
                hint = suggestion(str(name).lower(), known, f"The settings are: {', '.join(known)}.", cutoff=0.7)
                raise UsageError(f"{place}there is no setting {name!r}. {hint}")
        env_options = {name: value for name, value in settings.items() if name in ENV_OPTIONS}
        own = {name: value for name, value in settings.items() if name not in ENV_OPTIONS}
        try:
            checked = Options.model_validate(env_options).model_dump(exclude_unset=True)
            return cls.model_validate({**own, "env_options": checked})
        except ValidationError as error:
            first = error.errors()[0]
            reason = first["msg"].removeprefix("Value error, ").replace("Input", "it", 1).replace("tuple", "list")
            raise UsageError(f"{place}{first['loc'][0]} is {first['input']!r}, but {reason}.") from None


def _find(file: str | os.PathLike[str]) -> Path:
    path = Path(file).expanduser()
    if path.exists() and not path.is_dir():
        return path
    examples = {example.stem: example for example in sorted(folders.bundled("configs").glob("run-*.yaml"))}
    if path.stem in examples and path.parent in (Path(), Path("configs")):
        return examples[path.stem]
    raise UsageError(f"There is no file {path}. The bundled configurations are: {', '.join(examples)}.")


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # PyYAML lets the last of two equal keys win in silence.
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if (name := key.value.replace("-", "_")) in seen:
                    raise yaml.MarkedYAMLError(problem=f"{name} is set twice", problem_mark=key.start_mark)
                seen.add(name)
        return super().construct_mapping(node, deep)


# PyYAML follows YAML 1.1, in which 1e-3 is text.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
)


def _read(path: Path) -> dict[str, Any]:
    text = inputs.read_text(path, inputs.MAX_SETTINGS_MB)
    try:
        # A no-break space, pasted from a web page, would become part of a key or a value.
        settings = inputs.parse_yaml(text.replace("\xa0", " "), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        plainer = {"'\\t'": "YAML is indented with spaces, not tabs", "'`'": "take away the Markdown fence"}
        problem = next((words for found, words in plainer.items() if found in str(error.problem)), error.problem)
        raise UsageError(f"{path}{line}: {problem}.") from None
    except yaml.YAMLError:
        raise UsageError(f"{path} is not plain text in UTF-8. Save it in that encoding.") from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}.") from None
    if not isinstance(settings, dict):
        raise UsageError(f"{path} should hold settings, one a line, such as `agent: oracle`.")
    spelled = {str(name).replace("-", "_"): value for name, value in settings.items() if value is not None}
    if not isinstance(spelled.get("agent", ""), str):
        raise UsageError(f"{path}: agent should be a name or a file. Its options go under agent_options.")
    return spelled


def _beside(folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    """Task folders and the agent's file are looked for beside the configuration first."""
    settings = dict(settings)
    if "tasks" in settings:
        settings["tasks"] = [
            folder / name if name not in bundled_ids() and (folder / name).exists() else name
            for name in _listed(settings["tasks"])
        ]
    if "agent" in settings and (folder / settings["agent"].partition(":")[0]).is_file():
        settings["agent"] = str(folder.absolute() / settings["agent"])
    return settings
