"""The keyword options of an environment."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from envdeploy.episode.observations.spaces import MAX_STEPS
from envdeploy.errors import UsageError
from envdeploy.tasks import Network, Task

_Seconds = Annotated[float, Field(gt=0, le=1e9)]
_Cost = Annotated[float, Field(allow_inf_nan=False)]


def _joined(value: Any) -> Any:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else value


class Options(BaseModel):
    """None stands for the task's own value."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    backend: Literal["auto", "native", "docker"] = "auto"
    reward: Literal["milestones", "final"] = "milestones"
    network: Network | None = None
    max_steps: Annotated[int, Field(gt=0, le=MAX_STEPS)] | None = None
    max_seconds: _Seconds | None = None
    command_timeout: _Seconds | None = None
    interactive: bool = False
    output_tokens: Annotated[int, Field(gt=0)] = 2000
    tokenizer: str = "auto"
    step_cost: _Cost = 0.0
    false_claim_cost: _Cost = 0.0
    breakages: Annotated[int, Field(ge=0, le=100)] = 0
    breakage_kinds: Annotated[str, BeforeValidator(_joined)] = "train"
    hints: bool = True

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "extra_forbidden":
                message = f"Unknown option {first['loc'][0]}. The options are: {', '.join(cls.model_fields)}."
            else:
                message = f"Option {first['loc'][0]}={first['input']!r}: {first['msg']}."
            raise UsageError(message) from None

    def for_task(self, task: Task) -> "Settings":
        """These options with the task's values filled in."""
        defaults = {
            "network": task.network,
            "max_steps": min(task.limits.steps, MAX_STEPS),
            "max_seconds": task.limits.seconds,
            "command_timeout": task.limits.command_seconds,
        }
        return Settings.model_validate(defaults | self.model_dump(exclude_none=True))


class Settings(Options):
    network: Network
    max_steps: int
    max_seconds: float
    command_timeout: float
