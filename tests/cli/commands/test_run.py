import json

import pytest

from envdeploy.rollouts.storage.store import read_episodes
from tests import toy_task

TALKER = """
class Talker:
    def __init__(self, command, times, model):
        self.actions = [command] * times + ["submit"]

    def reset(self, info):
        print("chatter")

    def act(self, observation):
        return self.actions.pop(0)
"""


@pytest.mark.parametrize(("agent", "score"), [("oracle", 1), ("readme", 0.25), ("noop", 0)])
def test_the_baselines(cli, toy, agent, score):
    result = cli("run", toy, "--agent", agent, "--json").json
    assert [result[key] for key in ("episodes", "success_rate", "mean_score", "faults")] == [1, score == 1, score, 0]


def test_rewards_arrive_live_and_a_table_of_milestones_follows(cli, toy):
    ran = cli("run", toy, "--agent", "readme")
    assert "+0.25  echo fast > mode.txt  +configured" in ran.err
    assert ran.status == 0 and "pass configured" in ran.out and "FAIL adds" in ran.out and "1 false claim" in ran.out


def test_the_readme_agent_picks_out_commands(cli, make_task, tmp_path):
    readme = (
        "Title\r\nmake sure that you read this.\r\n\r\n    $ sudo mkdir one\r\n" + "Much prose.\n" * 5000 + "```\n"
        "git clone elsewhere\nmake = 3\nmkdir two \\\n  three\nimport x\n```\npython is nice\n\n$ ./go\n``cd one``\n"
    )
    task = make_task(toy_task.TOML, {**toy_task.FILES, "source/README.md": readme})
    cli("run", task, "--agent", "readme", "--out", tmp_path / "out")
    ((_, episode),) = read_episodes([tmp_path / "out"])
    commands = [step.arguments["command"].split() for step in episode.steps[1:-1]]
    assert commands == [["mkdir", "one"], ["mkdir", "two", "three"], ["./go"], ["cd", "one"]]


def test_an_agent_file_gets_its_options_and_cannot_spoil_the_output(cli, toy, tmp_path):
    (tmp_path / "talker.py").write_text(TALKER)
    flags = ["--agent-option", "command=echo '\x1b[2J[/bold]'", "--agent-option", "times=2", "--model", "m"]
    ran = cli("run", toy, "--agent", tmp_path / "talker.py", *flags, "--out", tmp_path / "out", "--json")
    assert ran.json["mean_steps"] == 3
    assert "chatter" in ran.err and "\\x1b[2J[/bold]" in ran.err and "\x1b" not in ran.err
    assert json.loads((tmp_path / "out" / "toy.0.0.json").read_text())["agent"]["model_name"] == "m"


def test_flags_win_over_the_config_file(cli, toy, tmp_path):
    (tmp_path / "run.yaml").write_text(f"tasks: [{toy}]\nagent: noop\nepisodes: 2\n")
    result = cli("run", "--config", tmp_path / "run.yaml", "--agent", "oracle", "--json").json
    assert (result["episodes"], result["mean_score"]) == (2, 1)


def test_a_task_that_cannot_run_here_is_skipped_among_others_and_an_error_alone(cli, tmp_path):
    toy_task.write_toy(tmp_path / "small")
    toy_task.write_task(tmp_path / "big", toy_task.TOML + "[limits]\ngpus = 64\n", toy_task.FILES)
    result = cli("run", tmp_path, "--agent", "oracle", "--episodes", "2", "--json").json
    assert (result["episodes"], result["success_rate"], result["faults"]) == (2, 1, 0)
    assert "GPU" in result["skipped"]["big"]
    alone = cli("run", tmp_path / "big", "--agent", "oracle")
    assert alone.status == 1 and "GPU" in alone.err
