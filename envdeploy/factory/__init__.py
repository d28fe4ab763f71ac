"""The factory: agents turn sources into tasks, and `record` and the audit decide which of them are kept."""

from envdeploy.factory.funnel import Funnel, Outcome
from envdeploy.factory.running import author

__all__ = ["Funnel", "Outcome", "author"]
