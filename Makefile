# Every target sets up what it needs.
PYTHON ?= python3
BIN := .venv/bin
# Packages are installed uncompiled, so with this set each start of Python would compile them again.
unexport PYTHONDONTWRITEBYTECODE
# Runs a command with a Docker engine: the machine's own, or else one started for it, if that is possible.
WITH_DOCKER := $(BIN)/python -m tests.engine

.PHONY: demo setup trainers test test-all lint harnesses rootless cgroup2 install-check lower-bounds audit census \
	census-hard soak load bench bench-cache bench-vector bench-episodes bench-event-loop bench-harbor bench-learning \
	bench-baselines gpu bench-small-model engines bench-throughput bench-steps

demo: setup
	$(BIN)/envdeploy run emcee --agent oracle

setup:
	@bash .ci/system-packages
	@$(MAKE) --no-print-directory -s .venv/ready

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@

# The training extras. The tests that need them are skipped without them.
trainers: setup
	$(BIN)/pip install --quiet --no-compile torch==2.13.0 --editable '.[dev,rllib,trl]'

test: setup
	$(BIN)/python -m tests.prepare
	$(BIN)/pytest -m 'not slow' --numprocesses 3 --dist loadfile $(ARGS)

test-all: setup harnesses
	$(WITH_DOCKER) $(BIN)/pytest $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

harnesses: setup
	$(BIN)/python -m tests.venvs

# Real episodes on this machine's first NVIDIA GPU. The first run builds the cuda image and installs PyTorch in it.
gpu: setup
	nvidia-smi -L
	$(BIN)/pytest tests/sandbox/test_gpu.py $(ARGS)

rootless: setup
	bash tests/platforms/rootless.sh $(ARGS)

cgroup2: setup
	bash tests/platforms/cgroup2.sh

# The Docker backend on the containerd image store and on Podman. ARGS names more tests.
engines: setup
	@bash .ci/system-packages dockerd:docker.io podman:podman runc:runc iptables:iptables ip:iproute2 \
		/usr/lib/cni/bridge:containernetworking-plugins
	$(WITH_DOCKER) --kind=containerd $(BIN)/pytest tests/platforms/test_engines.py $(ARGS)
	$(WITH_DOCKER) --kind=podman $(BIN)/pytest tests/platforms/test_engines.py $(ARGS)

install-check: setup
	bash tests/platforms/installed.sh

# The tests, with the oldest release of each dependency that pyproject.toml allows.
lower-bounds: setup
	mkdir -p .cache && $(BIN)/python -m tests.lower_bounds > .cache/lower-bounds.txt
	$(PYTHON) -m venv --clear .cache/oldest
	.cache/oldest/bin/pip install --quiet --no-compile --constraint .cache/lower-bounds.txt --editable '.[dev]'
	.cache/oldest/bin/pytest -m 'not slow' --numprocesses 3 --dist loadfile $(ARGS)

audit: setup
	$(BIN)/envdeploy audit --all --json | $(BIN)/python -m tests.certified --write

bench: setup
	$(WITH_DOCKER) $(BIN)/python -m tests.benchmarks.speed

bench-cache bench-vector bench-episodes: bench-%: setup
	$(WITH_DOCKER) $(BIN)/python -m tests.benchmarks.$*

bench-harbor: setup
	$(BIN)/python -m tests.venvs harbor
	$(WITH_DOCKER) $(BIN)/python -m tests.benchmarks.harbor $(ARGS)

bench-throughput: setup
	$(WITH_DOCKER) $(BIN)/python -m tests.benchmarks.throughput $(ARGS)

bench-steps: setup
	$(BIN)/python -m tests.benchmarks.steps $(ARGS)

census: setup
	$(BIN)/python -m tests.benchmarks.census

census-hard: setup
	$(BIN)/python -m tests.benchmarks.hard_census $(ARGS)

bench-baselines: setup
	$(BIN)/python -m tests.benchmarks.baselines

bench-learning: trainers
	$(BIN)/python -m tests.benchmarks.learning

bench-small-model: trainers
	$(BIN)/pip install --quiet fastapi uvicorn
	$(BIN)/python -m tests.benchmarks.small_model

bench-event-loop: setup
	$(BIN)/python -m tests.benchmarks.event_loop

load: setup
	$(BIN)/python -m tests.benchmarks.load $(ARGS)

soak: setup
	$(WITH_DOCKER) $(BIN)/python -m tests.benchmarks.soak $(ARGS)
