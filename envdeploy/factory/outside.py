"""Authors that are other programs, and come through `envdeploy start` or `envdeploy serve`."""

import os
from typing import Any

from envdeploy.errors import UsageError
from envdeploy.factory.assignment import destination, is_assignment
from envdeploy.factory.env import AuthorEnv
from envdeploy.factory.funnel import outcome_of, settle
from envdeploy.rollouts.running.driven import DrivenEpisode
from envdeploy.rollouts.storage.episodes import Episode
from envdeploy.tasks import Task, load


def outside_episode(task: str | os.PathLike[str] | Task, seed: int, **settings: Any) -> DrivenEpisode:
    """A player's episode, or an author's if the task is an assignment."""
    task = load(task)
    return (_AuthorEpisode if is_assignment(task) else DrivenEpisode)(task, seed, **settings)


class _AuthorEpisode(DrivenEpisode):
    _env_class = AuthorEnv
    _env: AuthorEnv

    def __init__(self, task: Task, seed: int, **settings: Any) -> None:
        if os.path.lexists(folder := destination(task)):
            raise UsageError(f"{folder} exists already. Delete it to have the task written again, from its draft.")
        self._before = outcome_of(task)
        super().__init__(task, seed, **settings)

    def _keep(self, episode: Episode) -> None:
        super()._keep(episode)
        settle(self.task, self._before, episode, self._env.reviews)
