"""Generated variants: a task's working deployment, broken in ways that are drawn from the seed."""

from envdeploy.breakage.draw import HELD_OUT_SEEDS
from envdeploy.breakage.kinds import HARD_KINDS, TEST_KINDS, TRAIN_KINDS

__all__ = ["HARD_KINDS", "HELD_OUT_SEEDS", "TEST_KINDS", "TRAIN_KINDS"]
