"""Folders of episodes: one file each, which is there whole or not at all."""

import json
import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from pathlib import Path

from envdeploy.errors import UsageError
from envdeploy.inputs import TooLarge, read_bytes
from envdeploy.rollouts.storage.atif import from_atif, to_atif
from envdeploy.rollouts.storage.episodes import Episode
from envdeploy.writing import replacing

Warn = Callable[[str], None]


def issue_warning(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def file_stem(name: str) -> str:
    """A task's name as part of a file's."""
    return re.sub(r"[^\w.+@-]", "_", name).lstrip(".")


def distinct_stems(names: Iterable[str]) -> dict[str, str]:
    """`file_stem` for each name, with a hash of the name where two would be the same to some filesystem."""
    stems = {name: file_stem(name) for name in names}
    counts = Counter(stem.casefold() for stem in stems.values())
    return {
        name: stem if stem and counts[stem.casefold()] == 1 else f"{stem}-{sha256(os.fsencode(name)).hexdigest()[:8]}"
        for name, stem in stems.items()
    }


def write_episode(path: Path, episode: Episode) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(to_atif(episode), ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")


def add_episode(folder: Path, episode: Episode) -> Path:
    """Write the episode under a name that no other has."""
    path = folder / f"{file_stem(episode.provenance.task)}.{episode.provenance.seed}.{episode.id[:18]}.json"
    write_episode(path, episode)
    return path


def read_episode(path: Path) -> Episode:
    """Raises `UsageError`, which names the file, if it is damaged."""
    content = read_bytes(path)
    try:
        return from_atif(json.loads(content))
    except UsageError as error:
        reason = str(error)
    except (ValueError, RecursionError) as error:
        reason = f"it is not whole JSON ({error})"
    raise UsageError(f"{path}: {reason}")


def read_episodes(
    folders: str | os.PathLike[str] | Iterable[str | os.PathLike[str]], warn: Warn = issue_warning
) -> Iterator[tuple[Path, Episode]]:
    """Each episode in or below the folders, once, with its file. A damaged file is named to `warn` and skipped."""
    folders = [folders] if isinstance(folders, str | os.PathLike) else folders
    seen = set()
    for path in _episode_files(folders):
        try:
            episode = read_episode(path)
        except TooLarge:
            raise
        except UsageError as error:
            warn(f"Skipped {error}.")
            continue
        if episode.id not in seen:
            seen.add(episode.id)
            yield path, episode


def of_tasks(episodes: Iterable[tuple[Path, Episode]], names: set[str]) -> Iterator[tuple[Path, Episode]]:
    """The episodes of the named tasks, or all if none is named."""
    seen = set()
    for path, episode in episodes:
        seen.add(episode.provenance.task)
        if not names or episode.provenance.task in names:
            yield path, episode
    if missing := names - seen:
        raise UsageError(f"There is no episode of {min(missing)}. There are some of: {', '.join(sorted(seen))}.")


def _episode_files(folders: Iterable[str | os.PathLike[str]]) -> list[Path]:
    files: list[Path] = []
    for given in map(Path, folders):
        if not given.exists():
            raise UsageError(f"{given} does not exist.")
        found = [given] if given.is_file() else sorted(given.rglob("[!.]*.json"), key=_natural_order)
        if not found:
            raise UsageError(f"{given} holds no episodes. `envdeploy run --out DIR` stores some.")
        files += found
    return files


def _natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(24), str(path))
