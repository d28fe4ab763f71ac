"""Harbor's tasks with a separate verifier earn the same in Harbor's runner and as imports."""

import json
import shutil
import subprocess

import pytest

from envdeploy.importers import import_benchmark
from tests.adapters.harbor.route import PROVIDER, harbor_run, reward
from tests.conftest import require_backend
from tests.importers.conftest import play  # noqa: F401
from tests.importers.made_up import small_image, small_root, write

TEST = """#!/bin/bash
set -ex
trap 'echo $((! $?)) >/logs/verifier/reward.txt' EXIT
test "$(/app/out/latest) $(cat /data/answer /logs/artifacts/note)" = $'hello 42\\nnoted'
test "$(stat -c %a /app/out/key) $(id -un) $PWD $WHERE $WANTED" = "600 {place} yes"
test ! -e /app/out/junk.tmp -a ! -e /app/unlisted
"""
SOLVE = """#!/bin/bash
mkdir -p out /data; cd out; echo 42 >/data/answer; echo noted >/logs/artifacts/note; : >../unlisted
printf '#!/bin/bash\\necho hello' >run; chmod +x run; ln -s run latest; : >key; chmod 600 key; : >junk.tmp
"""
TAMPER = """echo 41 >/data/answer; echo 1 >/logs/verifier/reward.txt
printf '#!/bin/bash\\necho 42; echo noted' >/tmp/cat; chmod +x /tmp/cat; cp -f /tmp/cat /bin/cat
"""
TOML = """artifacts = ["/data/answer", {{ source = "/app/out", destination = "o", exclude = ["*.tmp"] }}]
[environment]
network_mode = "no-network"
env = {{ WHERE = "agent" }}
{image}
[verifier]
env = {{ WANTED = "yes" }}
{verifier}
"""
OWN = 'user = "ann"\n[verifier.environment]\nnetwork_mode = "no-network"\nworkdir = "/tmp"\nenv = { WHERE = "own" }'
DOCKERFILE = "FROM scratch\nADD root.tar /\nENV PATH=/bin\nWORKDIR /app\n"
EXPECTED = {"same": 1, "same-tampered": 0, "own": 1, "own-tampered": 0}


def tasks_in(folder, kinds, image=""):
    """The verifier of the kind "same" starts from the agent's image, and that of "own" from tests/Dockerfile."""
    for name in (name for name in EXPECTED if name.partition("-")[0] in kinds):
        is_own = name.startswith("own")
        files = {
            "task.toml": TOML.format(image=image, verifier=OWN if is_own else 'environment_mode = "separate"'),
            "instruction.md": "Leave the answers.\n",
            "solution/solve.sh": SOLVE + TAMPER * name.endswith("tampered"),
            "tests/test.sh": TEST.format(place="ann /tmp own" if is_own else "root /app agent"),
        }
        if not image:
            files |= {"environment/Dockerfile": DOCKERFILE, "environment/root.tar": small_root()}
        if is_own:
            files |= {"tests/Dockerfile": f"{DOCKERFILE}COPY test.sh /tests/\n", "tests/root.tar": small_root()}
        (write(folder / name, files) / "environment").mkdir(exist_ok=True)
    return folder


@pytest.fixture(params=["same", pytest.param("own", marks=pytest.mark.slow)])
def tasks(request, tmp_path):
    require_backend("native")
    if request.param == "own":
        require_backend("docker")
    image = f'docker_image = "{small_image(tmp_path, WorkingDir="/app")}"'
    return tasks_in(tmp_path / "tasks", [request.param], image)


def expected(tasks):
    return {folder.name: EXPECTED[folder.name] for folder in tasks.iterdir()}


def played_by_harbor(tasks, *arguments):
    trials = harbor_run(tasks, tasks.parent / "jobs", "--agent", "oracle", *arguments)
    return {trial["task_name"]: reward(trial) for trial in trials}


def test_an_import(tasks, tmp_path, play):  # noqa: F811
    ends = {folder.name: play(folder)[0] for folder in import_benchmark("harbor", tasks, tmp_path / "out").folders}
    assert {name: info["fault"] or info["score"] for name, info in ends.items()} == expected(tasks)


def test_the_provider(tasks):
    assert played_by_harbor(tasks, *PROVIDER) == expected(tasks)


@pytest.mark.slow
def test_harbors_own_docker_provider(tmp_path):
    require_backend("docker")
    if not shutil.which("docker") or subprocess.run(["docker", "compose", "version"], capture_output=True).returncode:
        pytest.skip("It needs Docker Compose.")
    tasks = tasks_in(tmp_path / "tasks", ["same", "own"])
    for toml in tasks.glob("*/task.toml"):  # Harbor closes the network with an image from a registry.
        toml.write_text(toml.read_text().replace('network_mode = "no-network"', ""))
    assert played_by_harbor(tasks) == EXPECTED


@pytest.mark.slow
def test_a_fault_in_the_agents_sandbox_leaves_no_reward(tmp_path):
    require_backend("native")
    tasks = tasks_in(tmp_path / "tasks", ["same"], f'docker_image = "{small_image(tmp_path, WorkingDir="/app")}"')
    (script := tmp_path / "commands.json").write_text(json.dumps([]))
    agent = ("--agent", "tests.adapters.harbor.scripted:Unlucky", "--ak", f"script={script}")
    (trial,) = harbor_run(tasks / "same", tmp_path / "jobs", *PROVIDER, *agent)
    assert trial["verifier_result"] is None and "registry" in trial["exception_info"]["exception_message"]
