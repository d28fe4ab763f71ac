"""The agent's shell and its limits, written once for all backends."""
