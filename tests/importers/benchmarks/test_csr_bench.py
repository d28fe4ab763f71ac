import json

import pytest

from envdeploy.errors import UsageError
from envdeploy.importers import import_benchmark
from envdeploy.tasks import load
from tests.importers.made_up import repository, write

AGENT = """
from envdeploy import Turn

class Agent:
    def reset(self, info):
        self.turns = iter([
            Turn("sh setup.sh", {"stage": "setup"}),
            Turn("echo YES, it worked; exit 3", {"stage": "# Environment Setup / Requirement / Installation"}),
            "ls",
            "# stage: training\\nsh train.sh",
            "submit",
        ])

    def act(self, observation):
        return next(self.turns)
"""


@pytest.fixture
def benchmark(tmp_path):
    url, commit = repository(tmp_path / "lab" / "tool", {"setup.sh": "touch ready", "train.sh": "test -e ready"})
    files = {
        "CSRBench100.txt": f"\ufeff{url}/ \r\n\r\n",
        "CSRBench100_commit_ids.json": json.dumps({url: [commit, "main"]}),
    }
    return write(tmp_path / "csr" / "data" / "meta", files).parents[1]


def test_the_real_list_imports_whole(samples, out):
    pins = json.loads((samples / "csr-bench/CSRBench100_commit_ids.json").read_text())
    tasks = [load(folder) for folder in import_benchmark("csr-bench", samples / "csr-bench", out).folders]
    assert len(tasks) == 100
    assert {task.source.git: [task.source.commit, task.metadata["branch"]] for task in tasks} == pins


def test_completion_is_a_metric_and_never_a_reward(tmp_path, benchmark, out, cli, make_env):
    assert "no milestones" in cli("import", "csr-bench", benchmark, "--out", out, "--set", "network=none").err
    with pytest.raises(UsageError, match="no reward to train on"):
        make_env(out / "tool").reset()
    agent = write(tmp_path, {"agent.py": AGENT}) / "agent.py"
    assert cli("run", out, "--agent", agent, "--out", tmp_path / "run").status == 0
    summary = cli("report", tmp_path / "run", "--json").json
    assert summary["mean_score"] is None
    assert [(each["metric"], each["count"], each["total"]) for each in summary["headlines"]] == [
        ("setup: commands completed", 1, 2),
        ("training: commands completed", 1, 1),
    ]
    assert "50.0% (1 of 2)" in cli("report", tmp_path / "run", "--out", tmp_path / "page.html").out
    assert "50.0% (1 of 2)" in (tmp_path / "page.html").read_text()


def test_attached_milestones_give_a_reward(tmp_path, benchmark, out, play):
    milestone = '[[milestones]]\nname = "trains"\nstage = "training"\nrun = "sh /verifier/a.sh"\n'
    files = {"tool/milestones.toml": milestone, "tool/verifier/a.sh": "sh train.sh", "tool/solution.sh": "sh setup.sh"}
    mine = write(tmp_path / "mine", files)
    (task,) = import_benchmark("csr-bench", benchmark, out, attach=mine, settings=["network=none"]).folders
    assert play(task)[0]["score"] == 1
    assert play(task, "# stage: training\ntest $PWD = /workspace/tool")[0]["score"] == 0
    (mine / "tool").rename(mine / "tol")
    with pytest.raises(UsageError, match="Did you mean tool"):
        import_benchmark("csr-bench", benchmark, out, attach=mine)


def test_every_bad_line_is_named(benchmark, out, cli):
    with (benchmark / "data/meta/CSRBench100.txt").open("a") as file:
        file.write("what\nhttps://example.org/a/b\n")
    ran = cli("import", "csr-bench", benchmark, "--out", out)
    assert ran.status == 2 and "line 3: 'what' is not" in ran.err and "line 4: CSRBench100_commit_ids.json" in ran.err
