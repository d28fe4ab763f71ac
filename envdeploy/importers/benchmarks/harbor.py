"""Harbor's task folders. Docker or buildah builds a task's Dockerfile at its first reset."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from shlex import join
from typing import Any

from pydantic import ValidationError

from envdeploy.errors import UsageError
from envdeploy.importers.benchmarks.harbor_config import ArtifactTable, Config, Environment
from envdeploy.importers.hidden import add_solution, read_tree, script, verifier_files
from envdeploy.importers.reading import Problems, read_text, read_toml
from envdeploy.importers.task_writer import IMPORTED, Draft
from envdeploy.inputs import MAX_SETTINGS_MB, read_bytes

_CANARY = re.compile(r"(?i)\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*(?:\n|\Z))*(?:[ \t]*\n)*")
_FROM_HOST = re.compile(r"\$\{([^}:]+)(?::-(.*))?\}")
_NETWORKS = {"public": "open", "no-network": "none", "allowlist": "packages"}
_ARTIFACTS = "/logs/artifacts"
_UNTIMED_SECONDS = 24 * 3600
# An agent that is not root could make none of these.
_PREPARE = "mkdir -p -m 777 /logs /logs/agent /logs/artifacts /logs/verifier /tests /solution\n"


def read(path: Path, *, build: bool = False, reward_key: str | None = None, skip_refused: bool = False) -> list[Draft]:
    """`path` is a task or a folder of them. `build` prefers a task's Dockerfile to the image that it names."""
    drafts, skipped = [], []
    with Problems() as problems:
        for folder in _task_folders(path.parent if path.name == "task.toml" else path):
            with problems.at(folder):
                config = _config(folder / "task.toml")
                if not (features := ", ".join(dict.fromkeys(_refused(folder, config)))):
                    drafts.append(_draft(folder, config, build, reward_key))
                elif skip_refused:
                    skipped.append(f"{folder.resolve().name} is left out, since it uses {features}.")
                else:
                    raise UsageError(f"uses what envdeploy cannot honour: {features}. --skip-refused leaves it out")
    if skipped and not drafts:
        raise UsageError("\n".join([*skipped, "No task is left."]))
    if drafts:
        drafts[0].general_notes += skipped
    return drafts


def _task_folders(folder: Path, depth: int = 3) -> list[Path]:
    if (folder / "task.toml").exists():
        return [] if _is_ours(folder / "task.toml") else [folder]
    inner = sorted(folder.glob("[!.]*/")) if depth else []
    return [found for child in inner for found in _task_folders(child, depth - 1)]


def _is_ours(file: Path) -> bool:
    """An earlier import may lie among its own input."""
    return file.is_file() and read_bytes(file, MAX_SETTINGS_MB).startswith(IMPORTED.encode())


def _config(file: Path) -> Config:
    table = read_toml(file)
    if "format" in table:
        raise UsageError(f"{file}: is in envdeploy's own format, so it needs no import")
    try:
        return Config.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        raise UsageError(f"{file}: {'.'.join(map(str, first['loc']))}: {reason}") from None


def _refused(folder: Path, config: Config) -> Iterator[str]:
    """The features that would change what the task means if they were passed over."""
    verifier, hosts = config.verifier, config.network(config.agent)[1] + config.network(config.verifier)[1]
    used: dict[str, object] = {
        f"schema_version {config.schema_version}": config.schema_version.partition(".")[0] not in ("0", "1"),
        "steps": config.steps,
        "trajectory.json": (folder / "trajectory.json").exists(),
        "verifier.collect": verifier.collect,
        "a range of addresses in allowed_hosts": any("/" in host for host in hosts),
    }
    used |= _unfit("environment", config.environment) | _unfit_context(folder / "environment", "")
    if verifier.is_separate:
        own = config.verifier_environment
        used |= _unfit("verifier.environment", own) if verifier.environment else {}
        used |= _unfit_context(folder / "tests", " in tests/")
        used["a verifier with more GPUs than the agent"] = (own.gpus or 0) > (config.environment.gpus or 0)
        used["an artifact of another service"] = any(each.service not in (None, "main") for each in config.artifacts)
        used["an artifact with a relative path"] = any(not each.source.startswith("/") for each in config.artifacts)
    else:
        used["a verifier.user other than agent.user"] = _user(verifier.user) != _user(config.agent.user)
        used["a verifier.network_mode other than the agent's"] = config.network(verifier) != config.network(
            config.agent
        )
    yield from (feature for feature, is_used in used.items() if is_used)
    yield from (f"the host's variable {name} in verifier.env" for name in _from_host(verifier.env))


def _unfit(table: str, environment: Environment) -> dict[str, object]:
    return {
        f"{table}.os = {environment.os}": environment.os.lower() != "linux",
        **{f"{table}.{key}": getattr(environment, key) for key in ("tpu", "mcp_servers", "skills_dir", "healthcheck")},
        **{f"the host's variable {name} in {table}.env": True for name in _from_host(environment.env)},
    }


def _unfit_context(context: Path, where: str) -> dict[str, object]:
    dockerfile = (context / "Dockerfile").read_bytes() if (context / "Dockerfile").is_file() else b""
    return {
        f"docker-compose.yaml{where}": any(context.glob("docker-compose.y*ml")),
        # Harbor runs it, and it may start services. A sandbox has a process 1 of its own.
        f"ENTRYPOINT{where}": re.search(rb"(?m)^ENTRYPOINT\s+(?!\[\s*\])", dockerfile),
    }


def _verifier_image(config: Config) -> str | None:
    return config.verifier.environment.docker_image if config.verifier.environment else None


def _user(user: str | int | None) -> str:
    """No user means the image's, which is nearly always root."""
    return "root" if user in (None, 0, "0") else str(user)


def _from_host(variables: Mapping[str, str]) -> list[str]:
    matches = map(_FROM_HOST.fullmatch, variables.values())
    return [found[1] for found in matches if found and found[2] is None]


def _with_defaults(variables: Mapping[str, str]) -> dict[str, str]:
    """The host's variables may be secrets, which have no place in a task's folder or in stored episodes."""
    return {name: found[2] if (found := _FROM_HOST.fullmatch(value)) else value for name, value in variables.items()}


def _command(variables: Mapping[str, str], *words: str) -> str:
    settings = [f"{name}={value}" for name, value in _with_defaults(variables).items()]
    return join([*(["env", *settings] if settings else []), *words])


def _draft(folder: Path, config: Config, build: bool, reward_key: str | None) -> Draft:
    is_separate = config.verifier.is_separate
    # An image of the verifier's own holds the tests already.
    is_bundled = is_separate and bool(_verifier_image(config) or (folder / "tests" / "Dockerfile").is_file())
    tests = {} if is_bundled else _selected(folder, "tests")
    if "test.sh" not in tests and not is_bundled:
        raise UsageError("tests/test.sh is missing")
    instruction = _CANARY.sub("", read_text(folder / "instruction.md"))
    environment, (mode, hosts) = config.environment, config.network(config.agent)
    seconds = config.agent.timeout_sec
    user = config.agent.user if config.agent.user is not None or is_separate else config.verifier.user
    table: dict[str, Any] = {
        "network": _NETWORKS[mode],
        "tunnel_hosts": hosts or None,
        **({} if is_separate else {"verify": "live", "check_variables": "start"}),
        "workspace": environment.workdir or "image",
        "user": None if user is None else str(user),
        "env": _with_defaults(environment.env) or None,
        "limits": {
            "steps": 500,
            **dict.fromkeys(("seconds", "command_seconds"), seconds or _UNTIMED_SECONDS),
            "wall_seconds": seconds or None,
            **_resources(environment),
        },
        "milestones": [
            {
                "name": "tests",
                "stage": "evaluation",
                "seconds": config.verifier.timeout_sec,
                "when": "end" if is_separate else None,
                "run": _command(config.verifier.env, "bash", "/verifier/run.sh", *["separate"] * is_separate),
                "judge": join(["bash", "/judge/reward.sh", *([reward_key] if reward_key else [])]),
            }
        ],
        "metadata": config.metadata | {"harbor_task": config.task or None, "harbor_source": config.source},
    }
    draft = Draft(folder.resolve().name, str(folder), table, verifier_files("harbor_run.sh", tests))
    draft.files |= {
        "instruction.md": instruction,
        "prepare.sh": _PREPARE,
        "judge/reward.sh": script("harbor_reward.sh"),
    }
    _add_image(draft, folder / "environment", config, build)
    if is_separate:
        _add_verifier(draft, folder / "tests" if is_bundled else None, config, build)
    _add_solution(draft, folder, config)
    draft.notes += _notes(config)
    return draft


def _add_image(draft: Draft, context: Path, config: Config, build: bool) -> None:
    image, has_dockerfile = config.environment.docker_image, (context / "Dockerfile").is_file()
    if has_dockerfile and (build or not image):
        draft.config["build"], draft.files["environment"] = "environment", context
        return
    if not image:
        raise UsageError("has neither environment/Dockerfile nor a docker_image")
    draft.config["image"] = _tagged(image)
    if not has_dockerfile and any(context.glob("*")):  # Harbor then uploads the folder to the working directory.
        draft.config["assets"] = [{"path": "environment", "to": "/opt/harbor-upload"}]
        draft.files["environment"] = context
        draft.files["prepare.sh"] = _PREPARE + script("harbor_upload.sh")


def _add_verifier(draft: Draft, context: Path | None, config: Config, build: bool) -> None:
    """`context` is None if the verifier starts from the agent's image."""
    own, user, (mode, hosts) = config.verifier.environment, config.verifier.user, config.network(config.verifier)
    table: dict[str, Any] = {"artifacts": _artifacts(config), "user": None if user is None else str(user)}
    if (mode, hosts) != config.network(config.agent):
        table |= {"network": _NETWORKS[mode], "tunnel_hosts": hosts}
    if own:
        table |= {"workspace": own.workdir or "image", "env": _with_defaults(own.env), "limits": _resources(own)}
    if context:
        table["prepare"] = f"{_PREPARE}chmod 777 /logs/verifier\nchmod +x /tests/test.sh\n"
        if (image := _verifier_image(config)) and not (build and (context / "Dockerfile").is_file()):
            table["image"] = _tagged(image)
        else:
            table["build"], draft.files["tests"] = "tests", context
    draft.config["verifier"] = table


def _artifacts(config: Config) -> list[dict[str, Any]]:
    """Harbor adds its own folder, and of two that overlap in its trial's folder it collects the first."""
    listed = config.artifacts
    if not any(each.source.rstrip("/") == _ARTIFACTS for each in listed):
        listed = [ArtifactTable(source=_ARTIFACTS), *listed]
    kept: dict[PurePosixPath, ArtifactTable] = {}
    for each in listed:
        place = PurePosixPath("/", each.destination or each.source)
        if not any(place.is_relative_to(other) or other.is_relative_to(place) for other in kept):
            kept[place] = each
    return [{"path": each.source, "exclude": each.exclude or None} for each in kept.values()]


def _resources(environment: Environment) -> dict[str, float | None]:
    return {
        "cpus": environment.cpus or None,
        "memory_mb": environment.memory_mb or None,
        "disk_mb": environment.storage_mb or None,
        "gpus": environment.gpus or None,
    }


def _tagged(image: str) -> str:
    """A bare name could be taken for a recipe's."""
    return image if re.search("[:/@]", image) else f"{image}:latest"


def _add_solution(draft: Draft, folder: Path, config: Config) -> None:
    files = _selected(folder, "solution")
    if needed := _from_host(config.solution.env):
        draft.notes.append(f"the solution needs the host's variable {needed[0]}, so there is no oracle.")
    elif "solve.sh" in files:
        add_solution(draft, files, "/solution", _command(config.solution.env, "/solution/solve.sh"))


def _selected(folder: Path, part: str) -> dict[str, bytes]:
    """The files of tests/ or solution/ that no .harborignore leaves out."""
    from pathspec import GitIgnoreSpec

    files = read_tree(folder / part, folder) if (folder / part).is_dir() else {}
    ignores = sorted((name for name in files if posixpath.basename(name) == ".harborignore"), key=len)
    rules = [
        (name.removesuffix(".harborignore"), GitIgnoreSpec.from_lines(read_text(folder / part / name).split("\n")))
        for name in ignores
    ]

    def is_kept(name: str) -> bool:
        said = [spec.check_file(name.removeprefix(top)).include for top, spec in rules if name.startswith(top)]
        return not next((ignored for ignored in reversed(said) if ignored is not None), False)

    return {name: data for name, data in files.items() if name not in ignores and is_kept(name)}


def _notes(config: Config) -> list[str]:
    tables = (config.environment, config.verifier_environment, config.verifier, config.solution)
    templates = [value for table in tables for value in table.env.values()]
    modes = [config.network(phase)[0] for phase in (config.agent, config.verifier)]
    is_separate = config.verifier.is_separate
    notes = {
        "artifacts are not collected. They play no part in the reward.": config.artifacts and not is_separate,
        "gpu_types is not checked: the task gets the GPUs that there are.": config.environment.gpu_types,
        "the package cache can be reached as well as allowed_hosts.": "allowlist" in modes,
        "${NAME:-default} is its default, whatever the host has.": any(map(_FROM_HOST.fullmatch, templates)),
        f"unknown keys are passed over, as by Harbor: {', '.join(config.unknown_keys())}.": config.unknown_keys(),
    }
    return [note for note, applies in notes.items() if applies]
