"""`run` and `doctor` on a named cluster of two nodes, each with caches of its own."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import envdeploy
from envdeploy import folders
from envdeploy.distributed.cluster.local import start_node, token_variables
from envdeploy.rollouts import read_episodes
from tests import toy_task

pytestmark = pytest.mark.slow

AGENT = """
import os
from envdeploy import Turn

class Agent:
    def reset(self, info):
        self.actions = ["echo fast > mode.txt; sleep 1", "submit"]

    def act(self, observation):
        return Turn(self.actions.pop(0), {"home": os.environ.get("ENVDEPLOY_HOME")})
"""


@pytest.fixture(scope="module")
def on_cluster(toy):
    envdeploy.run(toy, "noop")  # builds the image, which the second node then borrows
    root = Path(tempfile.mkdtemp(prefix="edn-", dir=folders.scratch().parent))
    apart = {"ENVDEPLOY_HOME": str(root / "home"), "ENVDEPLOY_SCRATCH": str(root / "scratch")}
    shutil.copytree(folders.home() / "images", root / "home" / "images", copy_function=os.symlink)
    settings = {"ENVDEPLOY_OFFLINE": "1", "ENVDEPLOY_EPISODE_CPUS": "0.5", "ENVDEPLOY_NODE_WAIT_SECONDS": "1"}
    command = [sys.executable, "-m", "envdeploy"]
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (token_variables() | settings).items():
            patch.setenv(name, value)
        with start_node(cpus=1, gpus=0) as head, start_node(join=head.address, cpus=1, gpus=0, variables=apart):

            def call(*arguments):
                line = [*command, *arguments, "--address", head.address, "--json"]
                done = subprocess.run(line, capture_output=True, text=True, timeout=400)
                assert done.returncode == 0, done.stderr
                return json.loads(done.stdout)

            yield call
    no_engine = {"DOCKER_HOST": f"unix://{root}/absent"}
    subprocess.run([*command, "clean", "--caches"], env=os.environ | apart | no_engine, check=True)
    shutil.rmtree(root, ignore_errors=True)


def test_a_run_uses_both_nodes_and_skips_what_fits_neither(on_cluster, toy, tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    big = toy_task.write_task(tmp_path / "big", toy_task.TOML + "[limits]\ngpus = 64\n", toy_task.FILES)
    flags = ["--agent", tmp_path / "agent.py", "--episodes", "4", "--workers", "4", "--out", tmp_path / "out"]
    result = on_cluster("run", big, toy, *flags)
    assert (result["episodes"], result["mean_score"], list(result["skipped"])) == (4, 0.25, ["big"])
    episodes = [episode for _, episode in read_episodes([tmp_path / "out"])]
    assert len({episode.steps[0].record["home"] for episode in episodes}) == 2
    assert {episode.task_folder for episode in episodes} == {str(toy)}


def test_doctor_checks_every_node(on_cluster):
    nodes = on_cluster("doctor")["nodes"]
    homes = {found["detail"].split(",")[0] for node in nodes for found in node["findings"] if "HOME" in found["name"]}
    assert len(nodes) == len(homes) == 2 and all(node["ok"] for node in nodes)
