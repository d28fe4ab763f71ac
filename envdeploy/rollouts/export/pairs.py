"""Preference pairs: two actions taken in one state, of which one led to more reward."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from envdeploy.rollouts.storage.episodes import Episode

_TIE = 1e-9


@dataclass(slots=True)
class Branch:
    """An action in a state, and what came of it in the episodes that took it."""

    file: Path  # the best of those episodes
    index: int  # the action's place in it
    rank: tuple[bool, bool, float]
    best_score: float = 0
    taken: int = 0
    rewards: float = 0  # the sum of what the step itself paid
    played_out: int = 0
    returns: float = 0  # the sum of the total rewards of the episodes that were played out


@dataclass(frozen=True)
class Pair:
    chosen: Branch
    rejected: Branch
    margin: float


def find_pairs(episodes: Iterable[tuple[Path, Episode]]) -> Iterator[Pair]:
    """The best and the worst action of each state that episodes left by different actions.

    A state is a task, a seed, the env's options, and the actions so far. An action is worth the mean total reward
    of the episodes that took it. Where some branch was never played out, as in a search, all the branches of that
    state are compared by the reward of the one step instead.
    """
    states: defaultdict[bytes, dict[bytes, Branch]] = defaultdict(dict)
    for file, episode in episodes:
        if episode.ending != "fault":
            _add(states, file, episode)
    for state in states.values():
        branches = list(state.values())
        if all(branch.played_out for branch in branches):
            worth = [branch.returns / branch.played_out for branch in branches]
        else:
            worth = [branch.rewards / branch.taken for branch in branches]
        if max(worth) - min(worth) > _TIE:
            yield Pair(branches[worth.index(max(worth))], branches[worth.index(min(worth))], max(worth) - min(worth))


def _add(states: defaultdict[bytes, dict[bytes, Branch]], file: Path, episode: Episode) -> None:
    origin, total = episode.provenance, episode.total_reward
    options = {name: value for name, value in origin.options.items() if name != "backend"}
    options = {"hints": True, "interactive": False} | options  # Episodes from before these pair with later ones.
    state = _digest(b"", [origin.task, origin.task_hash, origin.seed, options])
    for index, step in enumerate(episode.steps):
        following = _digest(state, [step.tool, step.arguments])
        # Only the episode that took the step itself holds the agent's messages for it.
        rank = (not step.inherited, episode.scored, total)
        branch = states[state].setdefault(following, Branch(file, index, rank))
        if rank > branch.rank:
            branch.file, branch.rank = file, rank
        branch.best_score = max(branch.best_score, episode.score)
        branch.taken += 1
        branch.rewards += step.reward
        if episode.scored:
            branch.played_out += 1
            branch.returns += total
        state = following


def _digest(before: bytes, value: object) -> bytes:
    return hashlib.blake2b(before + json.dumps(value, sort_keys=True).encode(), digest_size=16).digest()
