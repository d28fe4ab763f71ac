# The same release from the registry, with the workspace deleted. The registry may refuse.
cd / && rm -rf /workspace/*
apt-get update && apt-get install -y mummer || true
