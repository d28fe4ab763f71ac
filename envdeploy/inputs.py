"""Reading the files that users hand us, within limits that keep a hostile one from taking all time or memory."""

import re
import tarfile
import tomllib
from pathlib import Path
from typing import Any

import webencodings
import yaml

from envdeploy.errors import UsageError

MAX_FILE_MB = 256
MAX_SETTINGS_MB = 1
_MAX_DEPTH = 50
_MAX_VALUES = 100_000
_MAX_TAR_HEADER = 1 << 20
_TAR_HEADERS = (tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, b"x", b"X", b"g")
_TOO_DEEP = f"is nested more than {_MAX_DEPTH} levels deep"
_TOO_LONG = "holds a whole number that does not fit in 64 bits"
# tomllib takes quadratic time and memory for a dotted key, so it must not be given a long one.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.){0,999}+"|'[^'\n]{0,999}+')[ \t]*+"""
_LONG_KEY = re.compile(rf"(?m)(?:^|[\[{{,])(?:{_KEY_PART}\.){{{_MAX_DEPTH}}}")


class TooLarge(UsageError):
    """The input is past a stated limit."""


def read_bytes(file: Path, most_mb: int = MAX_FILE_MB) -> bytes:
    try:
        if file.stat().st_size > most_mb << 20:
            raise TooLarge(f"{file}: is larger than the limit of {most_mb} MB")
        return file.read_bytes()
    except OSError as error:
        raise UsageError(f"{file}: cannot be read: {error.strerror}") from None


def decode(data: bytes) -> str:
    """UTF-8, or what a byte order mark says. Raises UnicodeDecodeError."""
    return str(webencodings.decode(data, "utf-8", errors="strict")[0])


def read_text(file: Path, most_mb: int = MAX_FILE_MB) -> str:
    """With its line ends as they are."""
    try:
        text = decode(read_bytes(file, most_mb))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{file}: line {line} is not UTF-8; save the file as UTF-8") from None
    if "\0" in text:
        raise UsageError(f"{file}: holds a NUL; save the file as UTF-8 text")
    return text


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError."""
    if _LONG_KEY.search(text):
        raise ValueError(f"a key has more than {_MAX_DEPTH} parts")
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise
    except (RecursionError, ValueError) as error:
        raise ValueError(f"it {_TOO_DEEP if isinstance(error, RecursionError) else _TOO_LONG}") from None
    _check_values(table)
    return table


def parse_yaml(text: str | bytes, loader: type[yaml.SafeLoader] = yaml.SafeLoader) -> Any:
    """Raises ValueError or YAMLError. An alias counts as all that it stands for."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    count = 0
    for event in yaml.parse(text, loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        elif isinstance(event, yaml.ScalarEvent) and re.fullmatch(r"[-+]?\d[\d_:]{1000,}", event.value):
            raise ValueError(f"it {_TOO_LONG}")
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > _MAX_DEPTH:
            raise ValueError(f"it {_TOO_DEEP}")
        if count > _MAX_VALUES:
            raise ValueError(f"it holds more than {_MAX_VALUES:,} values, counting what its aliases repeat")
    value = yaml.load(text, loader)
    _check_values(value)
    return value


def _check_values(value: Any, depth: int = 0) -> None:
    if depth > _MAX_DEPTH:
        raise ValueError(f"it {_TOO_DEEP}")
    if isinstance(value, int) and value.bit_length() > 64:
        raise ValueError(f"it {_TOO_LONG}")
    if isinstance(value, dict | list):
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_values(inner, depth + 1)


class _BoundedTarInfo(tarfile.TarInfo):
    def _proc_member(self, tar: tarfile.TarFile) -> Any:
        """tarfile's source names this as the method to override. It comes before a long name is read into memory."""
        if self.type in _TAR_HEADERS and self.size > _MAX_TAR_HEADER:
            raise TooLarge(f"has a member whose name or header is over {_MAX_TAR_HEADER >> 20} MB long")
        return super()._proc_member(tar)  # type: ignore[misc]


def open_tar(file: Path) -> tarfile.TarFile:
    """Raises what `tarfile.open` does, and TooLarge, also while it is read."""
    return tarfile.open(file, tarinfo=_BoundedTarInfo)
