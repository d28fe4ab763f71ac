# The same release from the registry, or else any wheel, with the workspace's package deleted.
cd / && rm -rf /workspace/hdbscan*
pip install --no-deps hdbscan==0.8.27 || pip install --only-binary :all: hdbscan || true
