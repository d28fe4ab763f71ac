# The Makefile with other flags, and a script that finds its own helpers.
make -j2 CFLAGS='-O2 -march=native -w -std=gnu89' LDFLAGS='-Wl,--no-as-needed -lm' maskred makesmat estscan
sed -i 's|require "build_model_utils|require "/workspace/build_model_utils|; s|"makesmat |"/workspace/makesmat |' \
  build_model
