import pytest

from envdeploy import DeployEnv, Fault, UsageError
from envdeploy.rollouts import read_episodes
from envdeploy.rollouts.running.driven import DrivenEpisode


def test_a_start_that_faults_is_stored(toy, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise Fault("The registry is down.")

    monkeypatch.setattr(DeployEnv, "reset", fail)
    driven = DrivenEpisode(toy, 0, agent="a", out=tmp_path, options={})
    with pytest.raises(Fault):
        driven.prompt()
    with pytest.raises(UsageError, match="has ended"):
        driven.step("ls")
    assert [(each.ending, each.fault) for _, each in read_episodes(tmp_path)] == [("fault", "The registry is down.")]
