"""Actions, observations, checks and rewards: all that one episode is made of."""

from envdeploy.episode.actions.parsing import Patch, Shell, Submit
from envdeploy.episode.history import Exchange, Snapshot
from envdeploy.episode.observations.rendering import render, render_opening
from envdeploy.episode.options import Options
from envdeploy.episode.scoring.verdict import Verdict

__all__ = ["Exchange", "Options", "Patch", "Shell", "Snapshot", "Submit", "Verdict", "render", "render_opening"]
