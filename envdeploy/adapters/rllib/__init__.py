"""Numeric observations and a masked choice among commands, for RLlib and other trainers of small policies."""

from envdeploy.adapters.rllib.env import MenuEnv, make_env
from envdeploy.adapters.rllib.menu import Menu

__all__ = ["Menu", "MenuEnv", "make_env"]
