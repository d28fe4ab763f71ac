"""Stored episodes as training data and as Dockerfiles."""
