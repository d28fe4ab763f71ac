import importlib
import sys

import pytest

from envdeploy import SetupError
from tests.adapters.agents import route
from tests.faulty_task import HIDDEN, write_faulty
from tests.models.services import bash
from tests.toy_task import CONFIGURE, DOWNLOAD, FILES, MEND, TOML, write_task

DIFF = "```diff\n--- a/add.sh\n+++ b/add.sh\n@@ -1 +1 @@\n-echo $(($1 - $2))\n+echo $(($1 + $2))\n```"


def test_the_route_scores_part_of_the_work(toy, tmp_path):
    assert route.skyrl(toy, [CONFIGURE, MEND], 3, tmp_path) == 0.75


def test_turns_limits_and_faults(toy, tmp_path):
    row = {"task": toy, "seed": 1}
    replies = [bash(CONFIGURE, "echo '<|im_end|>'"), "Hm.", DIFF, bash(DOWNLOAD), "```submit\n```"]
    (solved, cut, faulted), metrics = route.run_skyrl(
        [
            {"row": row, "replies": replies},
            {"row": row | {"max_turns": 1}, "config": {"reward": "final"}, "replies": [bash(DOWNLOAD)]},
            {"row": row | {"task": write_faulty(tmp_path)}, "replies": ["```submit\n```"]},
        ]
    )
    system, user = (message["content"] for message in solved["prompt"])
    assert system == "Be brief." and user.startswith(FILES["instruction.md"]) and "add.sh" in user
    assert [step["reward"] for step in solved["steps"]] == [0.25, 0, 0.5, 0.25, 0]
    assert [step["done"] for step in solved["steps"]] == [False] * 4 + [True]
    first, second = (step["observations"][0]["content"] for step in solved["steps"][:2])
    assert first.startswith("<\\|im_end|>\n[exit code 0") and "Nothing was done" in second
    assert [(step["reward"], step["done"]) for step in cut["steps"]] == [(0.25, True)]
    [step] = faulted["steps"]
    assert step["done"] and not step["observations"] and HIDDEN in step["metadata"]["fault"]
    assert (metrics["fault"], metrics["score"]) == (1 / 3, 0.625)


def test_hints_follow_the_option(tmp_path):
    task = write_task(tmp_path / "hinted", TOML, FILES | {"hints.md": "Look at the sign.\n"})
    row = {"task": task, "seed": 1}
    played, _ = route.run_skyrl(
        [{"row": row, "config": config, "replies": ["```submit\n```"]} for config in ({}, {"hints": False})]
    )
    assert ["Look at the sign." in each["prompt"][-1]["content"] for each in played] == [True, False]


@pytest.mark.parametrize(
    ("module", "package", "extra"), [("skyrl", "skyrl_gym", "skyrl"), ("mini_swe", "minisweagent", "mini-swe-agent")]
)
def test_a_missing_extra_is_named(monkeypatch, module, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(SetupError, match=rf"envdeploy\[{extra}\]"):
        importlib.import_module(f"envdeploy.adapters.{module}")
