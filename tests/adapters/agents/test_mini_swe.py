import pytest

from envdeploy.rollouts import read_episodes
from tests.adapters.agents import route
from tests.faulty_task import HIDDEN, write_faulty
from tests.toy_task import CONFIGURE, DOWNLOAD, FILES, MEND


@pytest.mark.slow
def test_the_route_solves_the_task(toy, tmp_path):
    assert route.mini_swe_agent(toy, [CONFIGURE, DOWNLOAD, MEND], 3, tmp_path) == 1


def test_each_way_to_end(toy, tmp_path):
    answering = ["echo $PAGER; echo oops >&2; false", f"{route.DONE}; echo '{{\"a\": 1}}'"]
    runs = [
        ({"task": toy, "out": tmp_path / "out"}, {}, answering),
        ({"task": toy, "max_steps": 1}, {}, [DOWNLOAD]),
        ({"task": toy, "reward": "final"}, {"step_limit": 1}, [DOWNLOAD]),
        ({"task": write_faulty(tmp_path)}, {}, [route.DONE]),
    ]
    results = route.run_mini(runs, tmp_path)
    assert [(each["exit_status"], each["envdeploy"]["score"]) for each in results] == [
        ("Submitted", 0),
        ("LimitsExceeded", 0.25),
        ("LimitsExceeded", 0.25),
        ("Fault", None),
    ]
    assert HIDDEN in results[-1]["envdeploy"]["fault"]
    _, prompt, _, output = (message.get("content") for message in results[0]["chat"])
    assert FILES["instruction.md"] in prompt and "cat\\noops" in output and '"returncode": 1' in output
    [(_, episode)] = read_episodes(tmp_path / "out")
    assert episode.steps[-1].arguments == {"answers": {"a": 1}}
