"""The Gymnasium environment, which joins episodes with breakages."""

from envdeploy.env.curriculum import Curriculum
from envdeploy.env.deploy_env import DeployEnv

__all__ = ["Curriculum", "DeployEnv"]
