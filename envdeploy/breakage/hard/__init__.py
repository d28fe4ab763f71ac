"""Damage that must be diagnosed. It is drawn from the task's own code and dependencies, and comes with a bug report."""
