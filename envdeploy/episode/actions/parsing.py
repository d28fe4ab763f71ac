"""The three kinds of action, and how plain text is sorted into them."""

import json
import re
from collections.abc import Mapping
from typing import Any, Self

from envdeploy.episode.actions.refusal import BadAction, check_text
from envdeploy.errors import UsageError

# A judge gets the submission in one environment variable, and Linux allows each 128 kB.
MAX_SUBMISSION_BYTES = 64 * 1024
MAX_SUBMISSION_DEPTH = 32

_OPENING = r"[\s\ufeff]*+(?:(?:`{3,}+|~{3,}+)[^\n`]*+\n\s*+)?"
_HEADERS = r"[ \t]*+---[ \t][^\n]*+\n[ \t]*+\+\+\+[ \t]"
_PATCH = re.compile(
    rf"""[\s\ufeff]*+(?:`{{3,}}+|~{{3,}}+)[ \t]*+(?i:u?diff|patch)\s
    | {_OPENING}(?:
        \*\*\*[ ]?(?i:Begin[ ]Patch|(?:Add|Update|Delete)[ ]File:)
        | diff[ ]--git[ ]
        | @@[ \r\n]
        | From[ ][0-9a-f]{{40,64}}[ ]
        | (?:commit[ ][0-9a-f]{{40,64}}\b[^\n]*+\n(?:Author|Merge):)
        | Binary[ ]files[ ][^\n]*[ ]differ
        | (?:Only[ ]in[ ][^\n]*+\n)*+ (?:diff[ ][^\n]*+\n)? (?:[Ii]ndex:?[ ][^\n]*+\n)? (?:=++\r?\n)? {_HEADERS}
    )""",
    re.VERBOSE,
)
_SUBMIT = re.compile(_OPENING + r"submit\s*+(?:(?:`{3,}+|~{3,}+)(?:json)?\s*+)?(?=[{\[]|\Z)")


class Shell(str):
    """A command for the agent's bash, whatever it looks like."""

    __slots__ = ()

    def __new__(cls, command: str) -> Self:
        return super().__new__(cls, _require_text(command, "Shell"))

    @property
    def command(self) -> str:
        return str(self)


class Patch(str):
    """A unified diff or a `*** Begin Patch` block, with paths relative to the workspace."""

    __slots__ = ()

    def __new__(cls, diff: str) -> Self:
        return super().__new__(cls, _require_text(diff, "Patch"))

    @property
    def diff(self) -> str:
        return str(self)


class Submit(str):
    """Ends the episode. `answers` go to the task's judge; `{"success": False}` makes no claim to be done."""

    __slots__ = ()

    def __new__(cls, answers: Mapping[str, Any] | None = None) -> Self:
        if answers is not None and not isinstance(answers, Mapping):
            raise UsageError(f"Submit takes a dict of answers, not {type(answers).__name__}.")
        try:
            return super().__new__(cls, f"submit {json.dumps(dict(answers), default=_plain)}" if answers else "submit")
        except (TypeError, ValueError, RecursionError) as error:
            raise UsageError(f"Submit's answers must be JSON: {error}") from error

    def __getnewargs__(self) -> tuple[dict[str, Any]]:  # type: ignore[override]
        return (self.answers,)

    @property
    def answers(self) -> dict[str, Any]:
        answers: dict[str, Any] = json.loads(self.removeprefix("submit") or "{}")
        return answers

    @property
    def claims_success(self) -> bool:
        return self.answers.get("success") not in (False, "false")


def parse_action(action: object) -> Shell | Patch | Submit:
    """Sort text into its kind of action. A typed value keeps its type. Raises `BadAction`."""
    if not isinstance(action, str):
        raise BadAction(f"An action must be text, not {type(action).__name__}.")
    check_text(action)
    if isinstance(action, Shell | Patch):
        return action
    if match := _SUBMIT.match(action):
        return _submission(action[match.end() :].rstrip().rstrip("`~"))
    return Patch(action) if _PATCH.match(action) else Shell(action)


def _submission(text: str) -> Submit:
    try:
        answers = json.loads(text or "{}")
        if _too_deep(answers, MAX_SUBMISSION_DEPTH):
            raise RecursionError
        json.dumps(answers, allow_nan=False, ensure_ascii=False).encode()
    except RecursionError:
        raise BadAction(f"Not submitted: the JSON is nested more than {MAX_SUBMISSION_DEPTH} deep.") from None
    except ValueError as error:
        raise BadAction(f"Not submitted: what follows `submit` is not valid JSON ({error}).") from None
    if not isinstance(answers, dict):
        raise BadAction('Not submitted: `submit` takes a JSON object, such as {"answer": 1}, or nothing.')
    submit = Submit(answers)
    if len(submit) > MAX_SUBMISSION_BYTES:
        raise BadAction(f"Not submitted: the JSON is larger than {MAX_SUBMISSION_BYTES // 1024} kB.")
    return submit


def _too_deep(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    return levels == 0 or any(_too_deep(v, levels - 1) for v in (value.values() if isinstance(value, dict) else value))


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, as JSON knows them."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} has no JSON form")


def _require_text(value: object, kind: str) -> str:
    if not isinstance(value, str):
        raise UsageError(f"{kind} takes text, not {type(value).__name__}.")
    return value
