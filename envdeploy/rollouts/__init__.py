"""Running agents on tasks, storing their episodes, and turning those into training data and reports."""

from envdeploy.rollouts.metrics.summary import Summary
from envdeploy.rollouts.storage.episodes import Episode
from envdeploy.rollouts.storage.store import read_episodes

__all__ = ["Episode", "Summary", "read_episodes"]
