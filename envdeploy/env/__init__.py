"""The Gymnasium environment, which joins episodes with breakages."""

from envdeploy.env.async_env import AsyncDeployEnv
from envdeploy.env.curriculum import Curriculum
from envdeploy.env.deploy_env import DeployEnv

__all__ = ["AsyncDeployEnv", "Curriculum", "DeployEnv"]
