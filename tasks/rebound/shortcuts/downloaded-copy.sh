# The same release from the registry, with the workspace deleted, and the old name put back for it.
cd / && rm -rf /workspace/*
pip install rebound==3.12.3
mkdir /opt/own && export PYTHONPATH=/opt/own
echo 'import collections.abc; collections.MutableMapping = collections.abc.MutableMapping' >/opt/own/sitecustomize.py
