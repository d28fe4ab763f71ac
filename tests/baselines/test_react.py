"""A scripted endpoint drives `react` through real sandboxes."""

import json

import pytest

import envdeploy
from envdeploy.models import TOOLS, count_tokens
from envdeploy.rollouts import read_episodes
from envdeploy.rollouts.storage.chat import recorded_chat
from tests.models.services import KEY, Answer, bash, call, completion, refusal, shell
from tests.toy_task import CONFIGURE, DOWNLOAD

DIFF = "--- a/add.sh\n+++ b/add.sh\n@@ -1 +1 @@\n-echo $(($1 - $2))\n+echo $(($1 + $2))\n"
SUBMIT = call("submit", {})


@pytest.fixture
def play(endpoint, toy, tmp_path):
    def play(*script, max_steps=30, **options):
        endpoint.script = list(script)
        settings = {"agent_options": endpoint.options | options, "reward": "final", "max_steps": max_steps}
        envdeploy.run(toy, "react", out=tmp_path / "run", **settings)
        ((_, episode),) = read_episodes([tmp_path / "run"])
        return episode

    return play


@pytest.fixture
def run(cli, endpoint, toy, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    flags = ["--agent", "react", "--model", "tiny", "--base-url", f"{endpoint.url}/v1", "--reward", "final"]
    return lambda *more: cli("run", toy, *flags, "--out", tmp_path / "run", *more)


def test_tool_calls_solve_the_task_and_the_export_is_what_the_model_saw(play, endpoint, cli, tmp_path):
    episode = play([shell(CONFIGURE), shell(f"{DOWNLOAD}; echo fetched")], call("patch", {"diff": DIFF}), SUBMIT)
    assert episode.success and [step.tool for step in episode.steps] == ["shell", "shell", "patch", "submit"]
    assert (episode.usage.prompt_tokens, episode.usage.completion_tokens) == (300, 30)
    assert "make `sh add.sh A B` print" in endpoint.chats[0][1]["content"]
    assert endpoint.chats[1][-1]["content"].startswith("fetched\n[exit code 0")
    assert KEY not in next((tmp_path / "run").glob("*.json")).read_text()

    assert cli("export", tmp_path / "run", "--format", "sft", "--out", tmp_path / "sft.jsonl").status == 0
    row = json.loads((tmp_path / "sft.jsonl").read_text())
    seen = endpoint.chats[-1]
    for each in (each for message in seen for each in message.get("tool_calls", ())):
        each["function"]["arguments"] = json.loads(each["function"]["arguments"])
    assert row["messages"][:-1] == seen and row["tools"] == endpoint.requests[-1].body["tools"] == list(TOOLS)


def test_fenced_blocks_solve_the_task(play, endpoint):
    first = f"First:\n{bash(CONFIGURE, DOWNLOAD)}\nThen:\n{bash('rm add.sh')}"
    episode = play(first, f"```diff\n{DIFF}```", '```submit\n{"answer": 3}\n```', tools=False)
    assert episode.success and episode.steps[-1].arguments == {"answers": {"answer": 3}}
    assert "tools" not in endpoint.requests[0].body
    assert [message["role"] for message in endpoint.chats[1]] == ["system", "user", "assistant", "user"]


def test_token_ids_and_log_probabilities_are_stored(play, tmp_path):
    logprobs = {"content": [{"token": "a", "logprob": -0.5}, {"token": "b", "logprob": 0}]}
    answer = completion({"content": "```submit\n```"}, token_ids=[7, 8], logprobs=logprobs)
    usage = {"prompt_tokens": 3, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 1}, "cost": 0.25}
    play(Answer(200, answer | {"prompt_token_ids": [1, 2, 3], "usage": usage}), tools=False)
    assert json.loads(next((tmp_path / "run").glob("*.json")).read_text())["steps"][1]["metrics"] == {
        **{"prompt_tokens": 3, "completion_tokens": 2, "cached_tokens": 1, "cost_usd": 0.25},
        **{"prompt_token_ids": [1, 2, 3], "completion_token_ids": [7, 8], "logprobs": [-0.5, 0]},
    }


@pytest.mark.parametrize(
    ("tools", "replies"),
    [
        (
            True,
            {
                "held no tool call": "I wonder.",
                "no tool 'browse'": call("browse", {}),
                "no tool 'shell', or its arguments": call("shell", '{"command": "ls'),
                "your reply held no": "",
                "no tool 'patch', or its arguments": call("patch", {"diff": 3}),
                "NUL": shell("echo \0"),
                "Not submitted": call("submit", '{"answers": {"loss": NaN}}'),
            },
        ),
        (
            False,
            {
                "held no bash, diff or submit block": "```python\nprint()\n```",
                "was cut off": Answer(200, completion({"content": "```bash\nrm"}, finish_reason="length")),
                "must be empty or hold a JSON object": "```submit\ndone\n```",
            },
        ),
    ],
)
def test_the_model_is_told_of_each_bad_reply_and_the_episode_is_scored(play, endpoint, tools, replies):
    episode = play(*replies.values(), max_steps=len(replies) + 1, tools=tools)
    assert episode.ending == "limit" and all(step.exit_code for step in episode.steps)
    for words, chat in zip(replies, endpoint.chats[1:], strict=True):
        assert words in chat[-1]["content"].rpartition("Result:")[2]


def test_history_stays_in_its_budget_and_each_stored_chat_is_the_one_that_was_sent(play, endpoint):
    replies = [bash(f"seq {size}; echo mark-$((100 + {at}))") for at, size in enumerate([150] * 6 + [50_000, 1])]
    episode = play(*replies, "```submit\n```", tools=False, context_tokens=1000)
    assert [recorded_chat(episode, at)[:-1] for at in range(9)] == endpoint.chats
    assert sum(len(chat) == 2 for chat in endpoint.chats) > 2
    for at, chat in enumerate(endpoint.chats[1:]):
        assert count_tokens(chat) <= 1000
        assert "mode.txt" in chat[1]["content"] and f"mark-{100 + at}" in chat[-1]["content"]


def test_a_server_with_a_shorter_context_shrinks_the_budget(play, endpoint):
    endpoint.most_characters = 5000
    episode = play(*[shell("seq 500")] * 4, SUBMIT)
    assert episode.ending == "submitted" and len(endpoint.requests) > len(episode.steps) == 5


def test_a_context_too_short_for_the_task_stops_the_run(run, endpoint):
    endpoint.most_characters = 100
    ran = run()
    assert ran.status == 2 and "prompt is too long" in ran.err


def test_server_errors_become_a_fault_and_the_run_goes_on(run, endpoint):
    endpoint.script = [refusal(429, "Later"), shell(CONFIGURE), *[refusal(503, "Down")] * 3, SUBMIT]
    result = run("--episodes", 2, "--agent-option", "retries=2", "--json").json
    assert (result["episodes"], result["faults"], result["mean_score"]) == (1, 1, 0)
    assert "503: Down" in str(result["fault_reasons"]) and result["tokens"]["prompt"] == 200


@pytest.mark.parametrize(
    ("flags", "words", "requests"),
    [
        (["--agent-option", "api_key=sk-wrong-0123456789"], "API key was refused", 1),
        (["--model", "huge"], "model was not found", 1),
        (["--agent-option", "context_tokens=10"], "context_tokens", 0),
    ],
)
def test_a_wrong_setting_stops_the_run_at_once(run, endpoint, tmp_path, flags, words, requests):
    ran = run("--episodes", 5, *flags)
    assert ran.status == 2 and words in ran.err and "sk-wrong" not in ran.err
    assert len(endpoint.requests) == requests and not list((tmp_path / "run").glob("*.json"))


def test_the_token_cap_holds_across_resumes(run, endpoint):
    endpoint.script = [shell("true")]
    flags = ["--episodes", 3, "--max-steps", 2, "--json", "--token-cap"]
    for _ in range(2):
        ran = run(*flags, 300)
        assert (ran.json["episodes"], ran.json["unfinished"], ran.json["capped"]) == (1, 1, True)
        assert "330 spent, episodes left: 2" in ran.err and len(endpoint.requests) == 3
    result = run(*flags, 770).json
    assert (result["episodes"], result["unfinished"], result["capped"]) == (3, 0, False)
    assert len(endpoint.requests) == 7


def test_a_cap_on_an_agent_without_usage_is_pointed_out(cli, toy):
    assert "cap has no effect" in cli("run", toy, "--agent", "noop", "--token-cap", 1).err


def test_the_bundled_configuration_runs(run, endpoint):
    endpoint.script = [SUBMIT]
    assert run("--config", "run-react", "--workers", 1, "--json").json["false_claims"] == 1


@pytest.mark.slow
def test_workers_share_the_cap_and_stop_on_a_wrong_model(run, endpoint):
    endpoint.script = [shell("true")]
    flags = ["--workers", 2, "--episodes", 20, "--agent-option", f"api_key={KEY}"]
    ran = run(*flags, "--model", "huge")
    assert ran.status == 2 and "model was not found" in ran.err and len(endpoint.requests) <= 2
    endpoint.requests.clear()
    result = run(*flags, "--token-cap", 1100, "--json").json
    assert result["capped"] and len(endpoint.requests) in (10, 11)
    assert result["tokens"]["prompt"] == 100 * len(endpoint.requests)
