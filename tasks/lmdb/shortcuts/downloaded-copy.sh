# The same release from the registry, with the workspace deleted.
cd / && rm -rf /workspace/*
apt-get update && apt-get install -y lmdb-utils liblmdb-dev || echo "The registry withheld it."
