"""Actions, observations, checks and rewards: all that one episode is made of."""

from envdeploy.episode.actions.parsing import Patch, Shell, Submit
from envdeploy.episode.history import Exchange, Snapshot, StepCost
from envdeploy.episode.observations.rendering import render
from envdeploy.episode.options import Options
from envdeploy.episode.scoring.verdict import Result, Verdict
from envdeploy.episode.variant import Variant

__all__ = [
    "Exchange",
    "Options",
    "Patch",
    "Result",
    "Shell",
    "Snapshot",
    "StepCost",
    "Submit",
    "Variant",
    "Verdict",
    "render",
]
