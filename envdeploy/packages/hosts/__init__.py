"""The hosts that a task allows: their files and git repositories, read without credentials and kept."""
