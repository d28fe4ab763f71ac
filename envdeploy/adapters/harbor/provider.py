"""The environment provider."""

import asyncio
import re
import secrets
import tempfile
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities, EnvironmentResourceCapabilities
from harbor.environments.definition import require_agent_environment_definition, should_use_prebuilt_docker_image
from harbor.utils.path_filter import filter_paths_by_patterns

from envdeploy.adapters.harbor import transfers
from envdeploy.adapters.harbor.originals import find_original
from envdeploy.adapters.harbor.trial import TrialEpisode
from envdeploy.episode.task_setup import build_access
from envdeploy.errors import Fault, Unsupported, UsageError
from envdeploy.sandbox.images.dockerfiles import build_image
from envdeploy.sandbox.trees import is_excluded
from envdeploy.tasks import Network, Task
from envdeploy.tasks.schema import FORMAT

# The agent's sandbox of each trial, by the trial's folder. A separate verifier's mounts /logs/verifier alone.
_agents: "weakref.WeakValueDictionary[Path, NativeEnvironment]" = weakref.WeakValueDictionary()


class NativeEnvironment(BaseEnvironment):  # type: ignore[misc]
    """Plays a Harbor task in a native sandbox. An exported task starts as its original does.

    `tasks` is where the originals lie that are not bundled, `network` is what Harbor's "public" stands for, and `seed`
    fixes the inputs of ForkVerifier's check.
    """

    def __init__(
        self,
        *args: Any,
        tasks: str | Path | None = None,
        network: Network | None = None,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        if network not in (None, *get_args(Network)):
            raise UsageError(f"network must be one of {', '.join(get_args(Network))}, not {network!r}.")
        if seed is not None and (not isinstance(seed, int) or seed < 0):
            raise UsageError(f"seed must be a whole number from 0 up, not {seed!r}.")
        self.seed = secrets.randbits(31) if seed is None else seed
        self.original: Task | None = None
        self._tasks = None if tasks is None else Path(tasks).expanduser()
        self._public = network
        self._episode: TrialEpisode | None = None
        self._fault = ""
        super().__init__(*args, **kwargs)

    @staticmethod
    def type() -> str:
        return "envdeploy"

    @property
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities(disable_internet=True)

    @classmethod
    def resource_capabilities(cls) -> EnvironmentResourceCapabilities:
        return EnvironmentResourceCapabilities(cpu_limit=True, memory_limit=True, fractional_cpus=True)

    @property
    def episode(self) -> TrialEpisode:
        if self._episode is None:
            raise UsageError(f"The sandbox of {self.environment_name} is not running.")
        return self._episode

    def _validate_definition(self) -> None:
        folder = self.environment_dir
        require_agent_environment_definition(folder, docker_image=self.task_env_config.docker_image)
        dockerfile = (folder / "Dockerfile").read_bytes() if (folder / "Dockerfile").is_file() else b""
        used = {
            "docker-compose.yaml": any(folder.glob("docker-compose.y*ml")),
            "ENTRYPOINT": re.search(rb"(?m)^ENTRYPOINT\s+(?!\[\s*\])", dockerfile),
            "mounts": any(not target.startswith("/logs/") for target in self._mount_targets()),
        }
        if features := ", ".join(feature for feature, is_used in used.items() if is_used):
            raise Unsupported(f"{self.environment_name} uses what a native sandbox cannot honour: {features}.")

    async def start(self, force_build: bool) -> None:
        await self.stop(delete=True)
        if self._mount_targets() != ["/logs/verifier"]:
            _agents[self.trial_paths.trial_dir] = self
        elif (agent := _agents.get(self.trial_paths.trial_dir)) and agent._fault:
            raise Fault(agent._fault)  # Harbor has passed over it, and would score what is left of the artifacts.
        self._episode = TrialEpisode()
        with tempfile.TemporaryDirectory() as empty:
            await self._episode.start(lambda: self._task(Path(empty), force_build), self.seed)
        await self.ensure_dirs(self._mount_targets(writable_only=True))
        await self._upload_environment_dir_after_start()

    async def stop(self, delete: bool) -> None:
        episode, self._episode = self._episode, None
        if episode:
            self._fault = episode.fault
            await episode.close()

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        user = self._resolve_user(user)
        running = self.episode.run(
            command, cwd=cwd, variables=self._merge_env(env), user=None if user is None else str(user)
        )
        try:
            done = await asyncio.wait_for(running, timeout_sec or None)
        except TimeoutError:
            raise RuntimeError(f"Command timed out after {timeout_sec} seconds") from None  # As Docker's provider.
        result = ExecResult(stdout=done.stdout.text(), stderr=done.stderr.text(), return_code=done.exit_code)
        for stream in ("stdout", "stderr"):
            if (callback := self._output_callback()) and (text := getattr(result, stream)):
                await callback(text, stream)
        return result

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        await self.episode.with_session(lambda session: transfers.upload(session, Path(source_path), target_path))

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        await self.upload_file(source_dir, target_dir)

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        await self.episode.with_session(lambda own: transfers.download_file(own, source_path, Path(target_path)))

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        await self._download(source_dir, target_dir, bool)

    # Harbor's own versions of the next two unpack an archive that the sandbox made, whatever its size.
    async def download_dir_with_exclusions(
        self, *, source_dir: str, target_dir: Path | str, exclude: list[str]
    ) -> None:
        await self._download(source_dir, target_dir, lambda name: not is_excluded(name, exclude))

    async def download_dir_filtered(
        self,
        *,
        source_dir: str,
        target_dir: Path | str,
        include: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        protect: Sequence[str] | None = None,
    ) -> None:
        def wanted(name: str) -> bool:
            is_kept = filter_paths_by_patterns([name], include=include, exclude=exclude) or name in (protect or ())
            return bool(is_kept) and not name.endswith("/")

        await self._download(source_dir, target_dir, wanted)

    async def _download(self, source: str, target: Path | str, wanted: Callable[[str], bool]) -> None:
        notes = await self.episode.with_session(
            lambda session: transfers.download_folder(session, source, Path(target), wanted)
        )
        if notes:
            self.logger.warning("Left out of the download of %s: %s", source, "; ".join(notes[:5] + notes[5:][-1:]))

    def _task(self, empty: Path, force_build: bool) -> Task:
        self.original = find_original(self.environment_dir.parent, self._tasks)
        task = self.original or self._plain_task(empty, force_build)
        given = {
            "cpus": self._effective_cpus,
            "memory_mb": self._effective_memory_mb,
            "disk_mb": self._effective_storage_mb,
        }
        limits = task.limits.model_copy(update={name: value for name, value in given.items() if value})
        network = "none" if self._network_disabled else self._public or task.network
        return task.model_copy(update={"limits": limits, "network": network})

    def _plain_task(self, empty: Path, force_build: bool) -> Task:
        """Its folder is empty, since Harbor itself brings the solution and the tests."""
        config = self.task_env_config
        image = config.docker_image
        if not should_use_prebuilt_docker_image(self.environment_dir, docker_image=image, force_build=force_build):
            image = build_image(self.environment_dir, "native", build_access)
        task = Task(
            name=self.environment_name,
            folder=empty,
            instruction="Harbor gives it.",
            format=FORMAT,
            network="open",
            withhold=None,
            workspace=config.workdir or "image",
        )
        # A bare name could be taken for a recipe's.
        return task.model_copy(update={"image": image if re.search("[:/@]", image) else f"{image}:latest"})
