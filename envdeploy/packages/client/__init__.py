"""The cache as the process that owns a sandbox sees it."""
