"""Finding a Ray cluster, or starting one on this machine."""
