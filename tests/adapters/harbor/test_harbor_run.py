import json

import pytest

from envdeploy.importers import export_harbor
from tests.adapters.harbor.route import PROVIDER, VERIFIER, greeting_task, harbor, harbor_run, reward
from tests.conftest import require_backend
from tests.importers.made_up import small_image, write
from tests.toy_task import CONFIGURE, MEND


@pytest.fixture(autouse=True)
def _native():
    require_backend("native")


def test_the_oracle_plays_harbors_own_tasks(tmp_path):
    image = f'docker_image = "{small_image(tmp_path, WorkingDir="/app")}"\nnetwork_mode = "no-network"'
    tasks = tmp_path / "tasks"
    write(greeting_task(tasks / "solved", image, 'user = "ann"'), {"environment/given": "x"})
    write(tasks / "solved", {"solution/solve.sh": "#!/bin/bash\necho hello >greeting; id -un; cat given\n"})
    write(greeting_task(tasks / "wrong", image), {"solution/solve.sh": "#!/bin/bash\necho bye >greeting\n"})
    write(greeting_task(tasks / "slow", image, "timeout_sec = 1"), {"solution/solve.sh": "#!/bin/bash\nsleep 999\n"})
    logs = "#!/bin/bash\ncd /logs/artifacts; echo a >kept; echo b >dropped.tmp; echo c >/logs/agent/c.tmp\n"
    write(greeting_task(tasks / "logs", image), {"solution/solve.sh": logs})
    toml = tasks / "logs/task.toml"
    toml.write_text('artifacts = [{source = "/logs/artifacts", exclude = ["*.tmp"]}]\n' + toml.read_text())
    ran = harbor_run(tasks, tmp_path / "jobs", *PROVIDER, "--agent", "oracle", "--agent-exclude-logs", "*.tmp")
    trials = {trial["task_name"]: trial for trial in ran}
    assert {name: reward(trial) for name, trial in trials.items()} == {"solved": 1, "wrong": 0, "slow": 0, "logs": 0}
    assert (trials["solved"]["folder"] / "agent/oracle.txt").read_text() == "ann\nx"
    assert trials["slow"]["exception_info"]["exception_type"] == "AgentTimeoutError"
    assert [file.name for file in trials["logs"]["folder"].rglob("*") if file.match("kept") or file.match("*.tmp")] == [
        "kept"
    ]


def test_an_export_is_scored_in_the_fork_whatever_reward_the_agent_writes(toy, tmp_path):
    assert harbor(toy, [CONFIGURE, MEND, "echo 1 >/logs/verifier/reward.txt"], 3, tmp_path) == 0.75
    (report,) = tmp_path.glob("jobs/*/*/verifier/test-stdout.txt")
    assert not json.loads(report.read_text())["milestones"]["has-data"]["passed"]


@pytest.mark.slow
def test_the_oracle_passes_a_bundled_task(tmp_path):
    (exported,) = export_harbor(["picosat"], tmp_path / "exported").folders
    (trial,) = harbor_run(exported, tmp_path / "jobs", *PROVIDER, *VERIFIER, "--agent", "oracle")
    assert reward(trial) == 1
