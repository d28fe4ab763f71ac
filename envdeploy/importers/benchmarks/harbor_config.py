"""What a Harbor task.toml may say, up to schema 1.4, with its older spellings."""

import re
from typing import Any, Literal, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator, model_validator

NetworkMode = Literal["public", "no-network", "allowlist"]


class _HarborTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow", coerce_numbers_to_str=True)


class _Networked(_HarborTable):
    network_mode: NetworkMode | None = None
    allowed_hosts: list[str] = []


class AgentTable(_Networked):
    timeout_sec: float | None = None
    user: int | str | None = None


class Environment(_Networked):
    build_timeout_sec: float = 600
    docker_image: str | None = None
    os: str = "linux"
    cpus: float | None = None
    memory_mb: int | None = Field(None, validation_alias=AliasChoices("memory_mb", "memory"))
    storage_mb: int | None = Field(None, validation_alias=AliasChoices("storage_mb", "storage"))
    gpus: int | None = None
    gpu_types: list[str] = []
    workdir: str | None = None
    env: dict[str, str] = {}
    allow_internet: bool = True
    tpu: Any = None
    mcp_servers: Any = None
    skills_dir: Any = None
    healthcheck: Any = None

    @field_validator("memory_mb", "storage_mb", mode="before")
    @classmethod
    def _megabytes(cls, size: Any) -> Any:
        found = re.fullmatch(r"(\d*\.?\d+) *([KMG])I?B?", size.strip().upper()) if isinstance(size, str) else None
        return int(float(found[1]) * 1024 ** ("KMG".index(found[2]) - 1)) if found else size


class Verifier(_Networked):
    timeout_sec: float = 600
    user: int | str | None = None
    env: dict[str, str] = {}
    environment_mode: Literal["shared", "separate"] | None = None
    environment: Environment | None = None
    collect: Any = None

    @property
    def is_separate(self) -> bool:
        return self.environment_mode == "separate" or self.environment is not None

    @model_validator(mode="after")
    def _one_mode(self) -> Self:
        if self.environment_mode == "shared" and self.environment is not None:
            raise ValueError('environment_mode = "shared" cannot have a [verifier.environment]')
        return self


class ArtifactTable(_HarborTable):
    source: str
    destination: str | None = None
    exclude: list[str] = []
    service: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"source": value} if isinstance(value, str) else value


class Solution(_HarborTable):
    env: dict[str, str] = {}


class Config(_HarborTable):
    schema_version: str = Field("1.4", validation_alias=AliasChoices("schema_version", "version"))
    source: str | None = None
    task: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    agent: AgentTable = AgentTable()
    verifier: Verifier = Verifier()
    environment: Environment = Field(default_factory=lambda: Environment.model_validate({}))
    solution: Solution = Solution()
    artifacts: list[ArtifactTable] = []
    steps: Any = None
    multi_step_reward_strategy: Any = None

    @property
    def verifier_environment(self) -> Environment:
        """One of the verifier's own takes over nothing from the agent's, apart from the image."""
        return self.verifier.environment or self.environment

    def network(self, phase: AgentTable | Verifier) -> tuple[NetworkMode, list[str]]:
        """The mode and the allowed hosts while the agent or the verifier runs."""
        environment = self.verifier_environment if isinstance(phase, Verifier) else self.environment
        table = phase if phase.network_mode else environment
        mode = table.network_mode or ("public" if environment.allow_internet else "no-network")
        return mode, sorted(host.strip().lower() for host in table.allowed_hosts) if mode == "allowlist" else []

    def unknown_keys(self) -> list[str]:
        tables = {f"{name}.": table for name, table in self if isinstance(table, _HarborTable)} | {"": self}
        tables |= {"verifier.environment.": self.verifier.environment} if self.verifier.environment else {}
        return [prefix + key for prefix, table in tables.items() for key in table.model_extra or ()]
