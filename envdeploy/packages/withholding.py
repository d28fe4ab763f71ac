"""Which packages a lease may not have, because they are other copies of the project that its agent must deploy."""

import re
from collections.abc import Iterable

# What registries put before a project's own name.
_PREFIX = "(python-|python3-|lib)?"


class Withheld:
    """A name may hold `*`. One that starts with `!` is served whatever the others say.

    `pattern` and `exceptions` match names in lower case, and mean the same to Python and to awk.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self.names = sorted(set(names))
        self.pattern = _PREFIX + _any_of(name for name in self.names if name[0] != "!")
        self.exceptions = _any_of(name[1:] for name in self.names if name[0] == "!")

    def covers(self, *names: str) -> bool:
        """Whether a package that goes by these names is withheld."""
        named, excepted = (
            any(re.fullmatch(pattern, name.lower()) for name in names) for pattern in (self.pattern, self.exceptions)
        )
        return named and not excepted


def reason(package: str, served: str = "only an empty stand-in for it") -> str:
    """What the agent is told."""
    return (
        f"{package} is withheld as another copy of this task's own project: the package cache serves {served}. "
        "Deploy the source that you were given."
    )


def _any_of(names: Iterable[str]) -> str:
    patterns = [re.sub(r"[-_.]+", "[-_.]+", name.lower().replace("+", "[+]")).replace("*", ".*") for name in names]
    return f"({'|'.join(patterns) or '/'})"  # No package is called "/".
