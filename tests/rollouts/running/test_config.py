import pytest

from envdeploy import UsageError, folders
from envdeploy.rollouts.running.config import RunConfig
from envdeploy.tasks.selection import select_tasks

TEXT = "# é\ntasks: emcee\nagent: noop\nepisodes: 3\nmax-steps: 5\nnetwork: none\nagent_options:\n  a: 1\nout:\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **settings):
        (tmp_path / "my.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return RunConfig.of(settings, tmp_path / "my.yaml")

    return read


@pytest.mark.parametrize(
    "content", [TEXT, TEXT.replace("\n", "\r\n").encode("utf-8-sig"), TEXT.encode("utf-16"), TEXT.replace("3", '"3"')]
)
def test_a_file_means_the_same_however_it_was_saved(read, content):
    expected = {"tasks": ["emcee"], "agent": "noop", "episodes": 3, "agent_options": {"a": 1}}
    assert read(content) == RunConfig.of({**expected, "max_steps": 5, "network": "none"})


def test_values_are_read_as_people_mean_them(read):
    config = read("all: yes\nagent:\xa0noop\nagent_options: {rate: 1e-3, name: '1e-3', model: 3e}")
    assert (config.agent, config.agent_options) == ("noop", {"rate": 0.001, "name": "1e-3", "model": "3e"})


def test_arguments_are_laid_over_the_file(read):
    config = read(TEXT + "where: {split: test}", tasks=["lda"], seed=None, episodes=1, agent_options={"b": 2})
    assert (config.tasks, config.where, config.episodes, config.agent_options) == (("lda",), (), 1, {"a": 1, "b": 2})


def test_tasks_and_the_agent_are_found_beside_the_file(read, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "agent.py").touch()
    config = read("tasks: [mine, emcee]\nagent: agent.py:Mine")
    assert (config.tasks, config.agent) == ((tmp_path / "mine", "emcee"), f"{tmp_path}/agent.py:Mine")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (TEXT + "worker: 2", "Did you mean workers"),
        (TEXT + "workers: some", "workers is 'some'"),
        (TEXT + "workers: yes", "workers is True"),
        (TEXT + "reward: dense", "reward is 'dense'"),
        (TEXT + "episodes: 4", "line 10: episodes is set twice"),
        (TEXT + "max_steps: 4", "max_steps is set twice"),
        (TEXT + "where:\n\tsplit: test", "line 11: YAML is indented with spaces"),
        (TEXT + "seed: !!python/name:os.getpid", "line 10"),
        ("agent: {name: noop}", "agent_options"),
        (f"```yaml\n{TEXT}```", "line 1: take away the Markdown fence"),
        ("- emcee", "should hold settings"),
        ("", "should hold settings"),
        (TEXT.encode("latin-1"), "UTF-8"),
    ],
)
def test_a_wrong_file_is_named_with_the_cause(read, content, words):
    with pytest.raises(UsageError, match=rf"my\.yaml.*{words}"):
        read(content)


@pytest.mark.parametrize("file", sorted(folders.bundled("configs").glob("run-*.yaml")), ids=lambda file: file.stem)
def test_the_bundled_configurations_are_valid_and_found_by_name(file):
    config = RunConfig.of({"agent": "noop"}, file.stem)
    assert config == RunConfig.of({"agent": "noop"}, file)
    select_tasks(config.tasks, config.where)
