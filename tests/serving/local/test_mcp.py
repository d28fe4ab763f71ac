import asyncio
import subprocess
import sys

import pytest

from envdeploy.rollouts.running.driven import ENDED, FAULTED
from tests import dialogue
from tests.faulty_task import HIDDEN, write_faulty
from tests.serving.local import route
from tests.toy_task import CONFIGURE, DOWNLOAD, FILES

DIFF = "--- a/add.sh\n+++ b/add.sh\n@@ -1 +1 @@\n-echo $(($1 - $2))\n+echo $(($1 + $2))\n"


def test_the_route_scores_part_of_the_work(toy, tmp_path):
    assert route.mcp(toy, [DOWNLOAD], 3, tmp_path) == 0.25


def test_a_client_gets_the_task_and_three_tools_but_no_score(toy, tmp_path):
    async def play(client):
        assert FILES["instruction.md"] in client.instructions
        tools = {tool.name: list(tool.input_schema["properties"]) for tool in (await client.list_tools()).tools}
        assert tools == {"shell": ["command"], "patch": ["diff"], "submit": ["answers"]}
        together = [client.call_tool("shell", {"command": command}) for command in (CONFIGURE, DOWNLOAD)]
        results = await asyncio.gather(*together)
        assert (await client.call_tool("shell", {})).is_error
        for call in [("patch", {"diff": DIFF}), ("submit", {"answers": {"a": 1}}), ("shell", {"command": "ls"})]:
            results.append(await client.call_tool(*call))
        return results

    results = route.with_mcp_client(play, toy, "--seed", 7, "--out", tmp_path, "--agent-name", "me")
    texts, episode = [result.content[0].text for result in results], route.stored(tmp_path)
    assert [result.is_error for result in results] == [False] * 4 + [True]
    outputs = [step.output for step in episode.steps]
    assert sorted(texts[:3]) == sorted([f"{episode.prompt.rstrip()}\n\n{outputs[0]}", *outputs[1:3]])
    assert texts[3] == ENDED and ENDED in texts[4]
    assert not any(result.structured_content for result in results)
    assert (episode.score, episode.ending, episode.provenance.seed, episode.agent.name) == (1, "submitted", 7, "me")
    assert episode.steps[-1].arguments == {"answers": {"a": 1}}


def test_a_command_is_answered_awaited_and_interrupted_in_later_calls(toy, tmp_path):
    async def play(client):
        async def step(action):
            call = ("submit", {}) if action == "submit" else ("shell", {"command": action})
            return (await client.call_tool(*call)).content[0].text

        await dialogue.play_async(step)

    route.with_mcp_client(play, toy, "--out", tmp_path, *dialogue.FLAGS)
    assert route.stored(tmp_path).score == 1


def test_a_client_that_leaves_in_mid_command_leaves_its_steps_stored(toy, tmp_path):
    async def play(client):
        await client.call_tool("shell", {"command": DOWNLOAD})
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(client.call_tool("shell", {"command": "sleep 1000"}), 0.5)

    route.with_mcp_client(play, toy, "--out", tmp_path)
    episode = route.stored(tmp_path)
    assert (episode.ending, len(episode.steps), episode.score) == ("unfinished", 1, 0.25)


def test_a_fault_is_an_error_that_quotes_nothing(tmp_path):
    result = route.with_mcp_client(
        lambda client: client.call_tool("submit", {}), write_faulty(tmp_path), "--out", tmp_path / "out"
    )
    assert result.is_error and FAULTED in result.content[0].text and HIDDEN not in result.content[0].text
    assert HIDDEN in route.stored(tmp_path / "out").fault


def test_two_tasks_are_refused(toy, tmp_path):
    ran = route.envdeploy("serve", toy, toy, "--out", tmp_path)
    assert (ran.returncode, ran.stdout) == (2, "") and "one task, not 2" in ran.stderr


def test_a_missing_extra_is_named(toy, tmp_path):
    code = "import sys; sys.modules['mcp'] = None; from envdeploy.cli import main; main()"
    ran = subprocess.run([sys.executable, "-c", code, "serve", toy, "--out", tmp_path], capture_output=True, text=True)
    assert ran.returncode == 1 and "envdeploy[serve]" in ran.stderr
