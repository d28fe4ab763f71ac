"""Turning a patch into changes of whole files, and making them."""

from envdeploy.episode.actions.patches.plan import FileChange, plan_patch

__all__ = ["FileChange", "plan_patch"]
