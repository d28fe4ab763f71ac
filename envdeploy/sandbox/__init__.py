"""Sandboxes: one protocol, two backends, their images, and the shell session above them."""

from envdeploy.sandbox.health import clean, diagnose
from envdeploy.sandbox.owner import node_name

__all__ = ["clean", "diagnose", "node_name"]
