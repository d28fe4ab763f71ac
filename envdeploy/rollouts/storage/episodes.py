"""An episode as it is kept after it has ended."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Tool = Literal["shell", "patch", "submit"]
Ending = Literal["submitted", "limit", "fault", "unfinished"]


class _Value(BaseModel):
    # Unknown keys are ignored, so that adding a field needs no new format version.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class AgentIdentity(_Value):
    name: str
    version: str = "unknown"
    options: dict[str, Any] = {}


class Provenance(_Value):
    """What it takes to repeat the episode."""

    model_config = ConfigDict(extra="allow")

    task: str
    task_hash: str
    image: str
    image_id: str = ""
    backend: str
    seed: int
    options: dict[str, Any]
    tokenizer: str


class MilestoneResult(_Value):
    """One of the task's milestones, and what the last check said of it."""

    name: str
    stage: str
    weight: float = 1
    passed: bool = False
    reason: str = ""
    metrics: dict[str, Any] = {}
    stdout: str = ""
    seconds: float = 0


class WrittenFile(_Value):
    """A file as a patch left it. With neither `text` nor `base64`, the patch deleted it."""

    path: str
    text: str | None = None
    base64: str | None = None
    executable: bool | None = None
    renamed_from: str | None = None


class Usage(_Value):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    cost_usd: float = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


class Chat(_Value):
    """The chat that a model saw and answered: the first `kept` messages of the one before, then `added`."""

    kept: int
    added: tuple[dict[str, Any], ...]


class Step(_Value):
    tool: Tool
    arguments: dict[str, Any]
    output: str
    exit_code: int
    cwd: str
    reward: float
    score: float
    milestones: tuple[str, ...] = ()
    timed_out: bool = False
    running: bool = False  # a command went on after this step
    reply: str | None = None  # it was a reply to such a command, and this reached that one's input
    refused: bool = False  # the action was not well formed, so nothing ran
    inherited: bool = False  # it was taken before the snapshot that this episode started from
    written: tuple[WrittenFile, ...] = ()
    cache_misses: tuple[str, ...] = ()
    agent_seconds: float = 0
    command_seconds: float = 0
    check_seconds: float = 0
    output_tokens: int = 0
    text: str = ""
    usage: Usage | None = None
    chat: Chat | None = None
    record: dict[str, Any] = {}  # the rest of the agent's `Turn.record`


class Episode(_Value):
    id: str
    agent: AgentIdentity
    provenance: Provenance
    task_folder: str | None = None  # None for a bundled task
    metadata: dict[str, Any] = {}
    started: str
    seconds: float = 0
    reset_seconds: float = 0
    prompt: str = ""
    tools: tuple[dict[str, Any], ...] | None = None  # those that the agent offered its model, if it said
    steps: tuple[Step, ...] = ()
    ending: Ending
    fault: str = ""
    score: float = 0
    success: bool = False
    false_claim: bool = False
    stages: dict[str, float] = {}  # the share passed, for each stage that the task has
    milestones: tuple[MilestoneResult, ...] = ()

    @property
    def finished(self) -> bool:
        """Whether it was played to its end, with no fault."""
        return self.ending in ("submitted", "limit")

    @property
    def scored(self) -> bool:
        """Whether its score means something: it is finished, and its task has milestones."""
        return self.finished and bool(self.stages)

    @property
    def total_reward(self) -> float:
        return sum(step.reward for step in self.steps)

    @property
    def usage(self) -> Usage:
        spent = [step.usage for step in self.steps if step.usage]
        return Usage(**{name: sum(getattr(usage, name) for usage in spent) for name in Usage.model_fields})
