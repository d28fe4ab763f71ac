"""The cache's process, which answers the sandboxes' requests."""
