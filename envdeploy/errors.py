"""Every error that envdeploy raises on purpose."""

import difflib
from collections.abc import Iterable

MORE_DESCRIPTORS = "Close some envs, or raise the hard limit that `ulimit -Hn` shows."


class EnvDeployError(Exception):
    """The root. Its message says what was wrong, where, and what to do."""


class UsageError(EnvDeployError, ValueError):
    """An option, argument or input file is wrong."""


class TaskError(UsageError):
    """A task cannot be found, or its folder is wrong."""


class SetupError(EnvDeployError):
    """This machine lacks something: a program, a permission, a device or a download."""


class Fault(EnvDeployError):
    """Something that the agent cannot cause went wrong. In a step it becomes `info["fault"]`."""


class AgentFault(EnvDeployError):
    """Raised by an agent whose own machinery failed, so that its episode is not scored."""


class Unsupported(SetupError):
    """The task needs hardware or a feature that this machine or backend does not have."""


def suggestion(word: str, known: Iterable[str], otherwise: str = "", cutoff: float = 0.6) -> str:
    """For the end of a message about a name that is not known."""
    near = difflib.get_close_matches(word, list(known), n=1, cutoff=cutoff)
    return f"Did you mean {near[0]}?" if near else otherwise
