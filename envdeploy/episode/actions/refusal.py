"""Refusing an action."""

from envdeploy.errors import EnvDeployError

MAX_ACTION_BYTES = 4 * 1024 * 1024


class BadAction(EnvDeployError):
    """An action that cannot be taken. The agent reads the message in stderr."""


def check_text(action: str) -> None:
    """Refuse text that cannot be handed to a sandbox."""
    try:
        too_long = len(action) > MAX_ACTION_BYTES or len(action.encode()) > MAX_ACTION_BYTES
    except UnicodeEncodeError as error:
        raise BadAction(f"The action is not valid Unicode: character {error.start + 1} is a lone surrogate.") from None
    if too_long:
        raise BadAction("The action is larger than 4 MB. Split it into several steps.")
    if "\0" in action:
        raise BadAction("The action contains a NUL character. To write one, use printf '\\0'.")
