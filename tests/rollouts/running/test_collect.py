import json

import filelock
import pytest

import envdeploy
from envdeploy import AgentFault, Turn, UsageError
from envdeploy.rollouts.storage.store import read_episode
from envdeploy.tasks import load, task_hash
from tests import toy_task


class Scripted:
    def __init__(self, actions=(), api_key=None):
        self.actions, self.resets = actions, 0

    def reset(self, info):
        self.left = list(self.actions)
        self.resets += 1

    def act(self, observation):
        action = self.left.pop(0) if self.left else "submit"
        if isinstance(action, BaseException):
            raise action
        return action


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.json")}


def test_an_episode_file_holds_what_happened_and_how_to_repeat_it(tmp_path, backend):
    task = toy_task.write_task(tmp_path / "toy", toy_task.TOML + '[metadata]\ndomain = "sums"', toy_task.FILES)
    record = {"usage": {"prompt_tokens": 7, "completion_tokens": 2}, "logprobs": [-0.5], "stage": "setup", "text": "Hi"}
    agent = Scripted([Turn(toy_task.CONFIGURE, record), "sleep 0.1; cat absent", None, toy_task.DOWNLOAD])
    summary = envdeploy.run(task, agent, seed=5, out=tmp_path / "out", backend=backend, false_claim_cost=0.125)
    episode = read_episode(tmp_path / "out" / "toy.5.0.json")

    assert [step.reward for step in episode.steps] == [0.25, 0, 0, 0.25, -0.125]
    assert (episode.score, episode.false_claim, episode.ending) == (0.5, True, "submitted")
    assert episode.stages == {"setup": 1, "download": 1, "inference": 0}
    assert [(goal.name, goal.passed, bool(goal.reason)) for goal in episode.milestones] == [
        ("configured", True, False),
        ("has-data", True, False),
        ("adds", False, True),
    ]
    assert (episode.milestones[1].metrics, episode.metadata) == ({"lines": 3}, {"domain": "sums"})
    first, second, third = episode.steps[:3]
    assert (first.text, first.record) == ("Hi", {"stage": "setup", "logprobs": [-0.5]}) and first.check_seconds > 0
    assert second.command_seconds >= 0.1 and second.exit_code == 1 and "absent" in second.output
    assert third.refused and second.output_tokens > 0
    origin = episode.provenance
    assert (origin.task_hash, origin.seed, origin.backend) == (task_hash(load(task)), 5, backend)
    assert (origin.tokenizer, origin.options["false_claim_cost"], origin.image) == ("o200k_base", 0.125, "cpu")
    assert origin.image_id and (summary.tokens["prompt"], summary.false_claims) == (7, 1)


def test_the_same_call_resumes_and_more_episodes_extend(toy, tmp_path):
    agent = Scripted([toy_task.CONFIGURE])
    first = envdeploy.run(toy, agent, episodes=2, out=tmp_path)
    before = contents(tmp_path)
    assert envdeploy.run(toy, agent, episodes=2, out=tmp_path) == first and agent.resets == 2
    assert envdeploy.run(toy, agent, episodes=2, group=2, out=tmp_path).episodes == 4 and agent.resets == 4
    assert contents(tmp_path).items() > before.items()
    assert sorted(contents(tmp_path)) == ["toy.0.0.json", "toy.0.1.json", "toy.1.0.json", "toy.1.1.json"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"agent": "oracle"}, "agent.name was 'noop' and is now 'oracle'"),
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"max_steps": 3}, "max_steps was unset and is now 3"),
        ({"tokenizer": "bytes"}, "tokenizer was 'o200k_base'"),
        ({}, "the task toy has been edited"),
    ],
)
def test_another_configuration_in_the_same_folder_is_refused(tmp_path, change, words):
    settings = {"tasks": toy_task.write_toy(tmp_path / "toy"), "agent": "noop", "out": tmp_path / "out"}
    envdeploy.run(**settings)
    before = contents(tmp_path / "out")
    if not change:
        (tmp_path / "toy" / "instruction.md").write_text("Something else.")
    with pytest.raises(UsageError, match=words):
        envdeploy.run(**settings | change)
    assert contents(tmp_path / "out") == before


def test_a_folder_has_one_collector(toy, tmp_path):
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(UsageError, match="Another run"):
        envdeploy.run(toy, "noop", out=tmp_path)


def test_a_damaged_file_is_named_kept_and_made_again(toy, tmp_path):
    envdeploy.run(toy, "noop", episodes=2, out=tmp_path)
    (tmp_path / "toy.1.0.json").write_text('{"cut')
    with pytest.warns(UserWarning, match=r"toy\.1\.0\.json"):
        assert envdeploy.run(toy, "noop", episodes=2, out=tmp_path).episodes == 2
    assert (tmp_path / "toy.1.0.damaged").read_text() == '{"cut'
    assert read_episode(tmp_path / "toy.1.0.json").scored


def test_an_agents_fault_is_counted_apart_and_tried_again(toy, tmp_path):
    summary = envdeploy.run(toy, Scripted([toy_task.CONFIGURE, AgentFault("no server")]), out=tmp_path)
    assert (summary.episodes, summary.faults, summary.mean_score) == (0, 1, None)
    episode = read_episode(tmp_path / "toy.0.0.json")
    assert "no server" in episode.fault and len(episode.steps) == 1
    summary = envdeploy.run(toy, Scripted([toy_task.CONFIGURE]), out=tmp_path)
    assert (summary.episodes, summary.faults, summary.mean_score) == (1, 0, 0.25)


def test_a_broken_judge_is_a_fault(make_task):
    summary = envdeploy.run(make_task(toy_task.TOML, {**toy_task.FILES, "judge/sum.py": "1 / 0"}), "oracle")
    assert (summary.episodes, summary.faults) == (0, 1)


def test_a_bug_in_the_agent_stops_the_run_and_does_not_bind_the_folder(toy, tmp_path):
    with pytest.raises(UsageError, match=r"Scripted raised KeyError at .*test_collect\.py, line"):
        envdeploy.run(toy, Scripted([KeyError("oops")]), episodes=3, out=tmp_path)
    assert envdeploy.run(toy, "noop", out=tmp_path).episodes == 1


def test_a_task_without_milestones_is_played_but_lowers_no_rate(toy, make_task, tmp_path):
    agent, tasks = Scripted([toy_task.CONFIGURE]), [toy, make_task('format = 1\nnetwork = "none"')]
    for _ in range(2):
        summary = envdeploy.run(tasks, agent, out=tmp_path / "out")
        assert (summary.episodes, summary.unscored, summary.mean_score, agent.resets) == (2, 1, 0.25, 2)
    assert summary.tasks["task0"].success is None


def test_offline_cache_misses_are_counted(make_task, monkeypatch):
    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "1")
    task = make_task(toy_task.TOML.replace('"none"', '"packages"'), toy_task.FILES)
    summary = envdeploy.run(task, Scripted(["curl -s ${PIP_INDEX_URL}never-cached/"]))
    assert (summary.episodes, summary.faults, summary.cache_misses) == (1, 0, 1)
    assert "never-cached" in next(iter(summary.missed))


def test_a_limit_ends_the_episode_with_its_score(toy, tmp_path):
    summary = envdeploy.run(toy, Scripted([toy_task.CONFIGURE] * 9), max_steps=2, out=tmp_path)
    assert (summary.mean_steps, summary.mean_score, summary.false_claims) == (2, 0.25, 0)
    assert read_episode(tmp_path / "toy.0.0.json").ending == "limit"


def test_no_key_is_written_and_a_new_key_resumes(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "made-up-variable-1")

    def careless(api_key):
        record = {"headers": {"Authorization": "made-up-header"}, "messages": [{"content": "made-up-variable-1"}]}
        return Scripted([Turn(f"echo {api_key}", record), AgentFault(f"{api_key} was refused")])

    for key in ("made-up-option-1", "made-up-option-2"):
        summary = envdeploy.run(toy, careless, agent_options={"api_key": key}, out=tmp_path)
        written = "".join(path.read_text() for path in tmp_path.iterdir()) + json.dumps(summary.model_dump())
        assert "made-up" not in written and "echo [redacted]" in written


def test_a_task_that_cannot_start_is_listed_and_the_others_are_played(toy, make_task, tmp_path):
    unprepared = make_task(toy_task.TOML, {**toy_task.FILES, "prepare.sh": "echo no way; false"})
    imageless = make_task(f'image = "docker-archive:{tmp_path}/absent.tar"\n{toy_task.TOML}', toy_task.FILES)
    summary = envdeploy.run([unprepared, imageless, toy], "oracle", episodes=2)
    assert (summary.episodes, summary.mean_score) == (2, 1)
    assert "no way" in summary.skipped[unprepared.name] and "absent.tar" in summary.skipped[imageless.name]
    with pytest.raises(envdeploy.EnvDeployError, match="no way"):
        envdeploy.run([imageless, unprepared], "oracle")


def test_tasks_with_like_names_keep_their_own_episodes(tmp_path):
    tasks, out = [toy_task.write_toy(tmp_path / name) for name in ("a b", "a_b")], tmp_path / "out"
    envdeploy.run(tasks, "noop", out=out)
    files = {read_episode(path).provenance.task: path for path in out.glob("*.json")}
    assert files.keys() == {"a b", "a_b"}
    stored = contents(out)
    files["a b"].rename(out / "a_b.0.0.json")  # Run folders of format 1 may have it there.
    envdeploy.run(tasks, "noop", out=out)
    assert contents(out) == stored
