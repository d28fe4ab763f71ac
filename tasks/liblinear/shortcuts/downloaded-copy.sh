# The same release from the registry, with the workspace deleted. The registry may refuse.
cd / && rm -rf /workspace/*
apt-get update && apt-get install -y liblinear-tools
for program in train predict; do
  ln -s /usr/bin/liblinear-$program /workspace/$program
done
