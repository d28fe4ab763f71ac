"""Getting an answer from upstream once, and storing it."""
