"""What the cache knows of each kind of registry."""
