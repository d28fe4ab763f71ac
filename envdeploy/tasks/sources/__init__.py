"""Fetching a task's source and assets, and packing them for a sandbox."""
