"""OpenEnv's client and verifiers, each installed from its package."""

import json

import pytest

from envdeploy.rollouts import read_episodes
from tests import venvs
from tests.episode.scoring.test_judgements import UNCLEAR, echo_task
from tests.serving.http import route
from tests.toy_task import CONFIGURE, MEND

TOKEN = "right-0123456789"


def test_openenv_plays_a_chosen_task_and_takes_a_fault_for_an_error(toy, make_task, tmp_path):
    venvs.program("openenv")
    faulty, headers = echo_task(make_task, UNCLEAR), {"Authorization": f"Bearer {TOKEN}"}
    with route.serving(faulty, toy, token=TOKEN, out=tmp_path / "out") as url:
        reset, actions = {"task": "toy", "seed": 4, "episode_id": "mine"}, [CONFIGURE, f"echo {TOKEN}", MEND, "submit"]
        plays = ({"task": faulty.name}, ["submit"]), (reset, actions)
        (faulted, _), (results, state) = route.play_with_openenv(url, *plays, headers=headers)

    assert [result["reward"] for result in results] == [None, 0.25, 0, 0.5, 0]
    assert [result["done"] for result in results] == [False] * 4 + [True]
    assert {"score": 0.75, "terminated": True, "truncated": False}.items() <= results[-1]["metadata"].items()
    assert state == {"episode_id": "mine", "step_count": 4, "task": "toy", "seed": 4}
    first, wrote, echoed = (result["observation"] for result in results[:3])
    assert "mode.txt" in first["instruction"] and "mode.txt" in wrote["file_tree"]
    assert set(echoed) == {"stdout", "stderr", "cwd", "exit_code", "steps_left"} and echoed["stdout"] == f"{TOKEN}\n"
    assert "A fault ended the episode" in faulted[-1]["error"] and "EXECUTION_ERROR" in faulted[-1]["error"]

    stored = {episode.ending: (path, episode) for path, episode in read_episodes(tmp_path / "out")}
    assert set(stored) == {"submitted", "fault"}
    path, episode = stored["submitted"]
    assert (episode.score, episode.provenance.seed, TOKEN in path.read_text()) == (0.75, 4, False)


@pytest.mark.slow
def test_verifiers_plays_with_a_token_and_its_model_sees_no_score(toy, tmp_path):
    venvs.program("servers")
    replies = [CONFIGURE, "true", '{"cmd": "ls"}', f"```bash\n{MEND}\n```", "submit"]
    with route.serving(toy, token=TOKEN) as url:
        episode, chat = route.play_with_verifiers(url.replace("//", f"//user:{TOKEN}@"), {"seed": 3}, replies, tmp_path)
    assert route.reward_in(episode) == 0.75
    seen = [json.loads(message["content"])["observation"] for message in chat if message["role"] == "user"]
    assert [observation["exit_code"] for observation in seen] == [0, 0, 0, 1, 0]
    assert [word for word in ("score", "reward", "milestone", "canary", TOKEN) if word in json.dumps(chat)] == []
