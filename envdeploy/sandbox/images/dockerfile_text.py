"""Writing values into a Dockerfile so that they stay text."""

import re
from collections.abc import Mapping

from envdeploy.errors import UsageError


def env_lines(variables: Mapping[str, str]) -> list[str]:
    return [f"ENV {name}={quoted(value)}" for name, value in variables.items()]


def quoted(value: str) -> str:
    if "\n" in value:
        raise UsageError(f"A Dockerfile cannot hold a value of several lines, such as {value!r}")
    return '"' + re.sub(r'[\\"$]', r"\\\g<0>", value) + '"'
