"""Making any value fit for a file: plain JSON, valid Unicode, and no API key."""

import dataclasses
import math
import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from pydantic import BaseModel

REDACTED = "[redacted]"

# A bare "token" or "key" is not here: log-probabilities and answers use those words for other things.
_SECRET_FIELD = re.compile(
    r"(api[-_]?key|(access|auth|api|hf|github|bearer)[-_]?token|secret|passw(or)?d|authorization)$", re.IGNORECASE
)
_SECRET_SETTING = re.compile(rf"(^|[-_])(key|token|credentials?)$|{_SECRET_FIELD.pattern}", re.IGNORECASE)
_IN_URL = re.compile(
    r"(?<=://)[^/@\s]+(?=@)|(?<=[?&]key=)[^&\s]+|(?<=[?&]api[-_]key=)[^&\s]+|(?<=[?&]token=)[^&\s]+", re.IGNORECASE
)
_OTHER_KEY = re.compile(r"(^|_)(CACHE|SORT|PRIMARY|PARTITION|PUBLIC|GPG|IDEMPOTENCY)_KEY$", re.IGNORECASE)
_NAME_AND_VERSION = re.compile(r"[a-z]+[-=]*\d{1,2}(\.\d{1,3})+")
_GENERATED = re.compile(r"[A-Za-z0-9]{16}|(?=[\w+/-]*\d)(?=[\w+/-]*[A-Z])[\w+/-]{20}|[0-9a-f]{8}-[0-9a-f-]{27}")
_SURROGATE = re.compile("[\ud800-\udfff]")


def known_secrets(options: Mapping[str, Any]) -> tuple[str, ...]:
    """The keys among an agent's options and this process's variables, longest first."""
    variables = {name: value for name, value in os.environ.items() if not _is_ordinary(name, value)}
    found = {*_secrets_in(options), *_secrets_in(variables)}
    # Placeholders such as "EMPTY" or "password", and paths of key files, also occur in honest output.
    real = {text for text in found if len(text) >= (16 if text.isalpha() else 8) and not text.startswith("/")}
    return tuple(sorted(real, key=len, reverse=True))


def public_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """An agent's options without their secrets, so that a run also resumes under a new key."""

    def public(name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: public(key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [public(name, item) for item in value]
        if value is not None and _SECRET_SETTING.search(name):
            return REDACTED
        return _IN_URL.sub(REDACTED, value) if isinstance(value, str) else value

    return {name: public(name, value) for name, value in storable(options, known_secrets(options)).items()}


def storable(value: Any, secrets: Collection[str] = (), *, hide_fields: bool = False) -> Any:
    """A deep copy of `value` in JSON's types, without the texts in `secrets`.

    With `hide_fields`, a field named like `api_key` loses its value too.
    """

    def convert(value: Any) -> Any:
        if isinstance(value, str):
            text = str(value) if value.isascii() else _SURROGATE.sub("\ufffd", value)
            for secret in secrets:
                text = text.replace(secret, REDACTED)
            return text
        if value is None or isinstance(value, bool | int):
            return value
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else None
        if isinstance(value, Mapping):
            return {
                convert(str(key)): REDACTED if hide_fields and _SECRET_FIELD.search(str(key)) else convert(item)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [convert(item) for item in value]
        if isinstance(value, set | frozenset):
            return [convert(item) for item in sorted(value, key=str)]
        if isinstance(value, BaseModel):
            return convert(value.model_dump(exclude_none=True))
        if dataclasses.is_dataclass(value):
            return convert({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
        if hasattr(value, "tolist"):  # an array, a tensor, or one of their scalars
            return convert(value.tolist())
        if " at 0x" in str(value):
            # The default spelling holds an address, which would differ from run to run.
            return f"<{getattr(value, '__qualname__', type(value).__qualname__)}>"
        return convert(str(value))

    return convert(value)


def _is_ordinary(name: str, value: str) -> bool:
    """Whether a variable's value is text that an agent might type by itself, whatever the name suggests."""
    if _IN_URL.search(value):
        return False
    if _OTHER_KEY.search(name) or _NAME_AND_VERSION.fullmatch(value):
        return True
    return not (_SECRET_FIELD.search(name) or _GENERATED.search(value))


def _secrets_in(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, Mapping):
                yield from _secrets_in(item)
            elif isinstance(item, str):
                yield from (found.rpartition(":")[2] for found in _IN_URL.findall(item))
                if _SECRET_SETTING.search(str(name)):
                    yield item.removeprefix("Bearer ")
