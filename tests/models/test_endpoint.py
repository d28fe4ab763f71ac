import json

import pytest

from envdeploy import AgentFault, SetupError, UsageError
from envdeploy.models import TOOLS, ChatModel, ContextOverflow
from envdeploy.rollouts.storage.chat import conversations
from envdeploy.rollouts.storage.episodes import Chat
from tests.models.services import HANG_UP, KEY, NEVER, Answer, completion, refusal, shell
from tests.rollouts.made_up import episode, step

HELLO = [{"role": "user", "content": "Hello?"}]


def model(endpoint, **settings):
    return ChatModel(**endpoint.options | settings)


def test_only_the_given_settings_are_sent(endpoint):
    model(endpoint).ask(HELLO)
    model(endpoint, temperature=0, max_tokens=7, request={"top_k": 3}).ask(HELLO, TOOLS)
    plain, full = (request.body for request in endpoint.requests)
    assert plain == {"model": "tiny", "messages": HELLO}
    assert full == plain | {"temperature": 0, "max_tokens": 7, "top_k": 3, "tools": list(TOOLS)}


def test_the_url_and_key_may_be_variables(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{endpoint.url}/v1/")
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    assert ChatModel("tiny").ask(HELLO).text == "Hello."


def test_a_sparse_reply_is_completed_and_its_usage_estimated(endpoint):
    calls = [{"function": {"name": "shell", "arguments": {"command": "ls"}}}] * 2
    message = {"content": [{"type": "text", "text": "Look."}], "tool_calls": calls}
    endpoint.script = [Answer(200, {"choices": [{"message": message}]})]
    reply = model(endpoint).ask(HELLO)
    first, second = reply.message["tool_calls"]
    assert reply.text == "Look." and first["id"] != second["id"]
    assert json.loads(first["function"]["arguments"]) == {"command": "ls"}
    usage = reply.record["usage"]
    assert reply.record["usage_estimated"] and usage["prompt_tokens"] and usage["completion_tokens"]


def test_rate_limits_and_server_errors_are_retried(endpoint):
    endpoint.mishaps = [refusal(status, "Later") for status in (429, 500, 502, 503)]
    assert model(endpoint).ask(HELLO).text == "Hello." and len(endpoint.requests) == 5


@pytest.mark.parametrize(
    ("answer", "kind", "words", "requests"),
    [
        (refusal(429, "Slow down"), AgentFault, "429: Slow down. It was tried 3 times", 3),
        (Answer(429, "Wait", {"retry-after": 300, "x-should-retry": "false"}), AgentFault, "It was tried once", 1),
        (refusal(400, "Input length (9 tokens) exceeds the maximum allowed length"), ContextOverflow, "too long", 1),
        (refusal(500, "Oops"), AgentFault, "500: Oops", 3),
        (refusal(429, "Pay", "insufficient_quota"), SetupError, "no credit", 3),
        (refusal(403, "Not yours"), UsageError, "key was refused", 1),
        (refusal(400, '"auto" tool choice requires a parser'), UsageError, "tools=false", 1),
        (refusal(400, "the request exceeds the available context size"), ContextOverflow, "too long", 1),
        (Answer(200, "<html>Welcome</html>"), UsageError, "ends in /v1", 1),
        (Answer(200, {"error": {"message": "Provider down"}}), AgentFault, "Provider down", 1),
        (Answer(200, completion({}) | {"choices": []}), AgentFault, "no chat completion", 1),
    ],
)
def test_whose_fault_a_failure_is(endpoint, answer, kind, words, requests):
    endpoint.script = [answer]
    with pytest.raises(kind, match=words):
        model(endpoint, retries=2).ask(HELLO, TOOLS)
    assert len(endpoint.requests) == requests


@pytest.mark.parametrize(("answer", "at_first"), [(HANG_UP, SetupError), (refusal(400, "Odd"), UsageError)])
def test_what_stops_a_run_at_first_is_only_a_fault_once_the_model_has_answered(endpoint, answer, at_first):
    endpoint.script = [answer, "Hello.", answer]
    chat = model(endpoint, retries=0)
    with pytest.raises(at_first):
        chat.ask(HELLO)
    chat.ask(HELLO)
    with pytest.raises(AgentFault):
        chat.ask(HELLO)


def test_no_answer_is_a_fault(endpoint):
    endpoint.script = [NEVER]
    with pytest.raises(AgentFault, match="did not answer within"):
        model(endpoint, retries=0, timeout=0.05).ask(HELLO)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"base_url": None, "api_key": None}, "--base-url"),
        ({"base_url": "localhost:8000"}, "should look like"),
        ({"api_key": "sk-\u2026"}, "Copy it again"),
        ({"model": " "}, "option model is wrong"),
        ({"temperature": "0,7"}, "option temperature is wrong"),
        ({"temprature": 1}, "no agent option temprature"),
        ({"request": {"stream": True}}, "cannot set stream"),
    ],
)
def test_bad_settings_are_named(endpoint, settings, words):
    with pytest.raises(UsageError, match=words):
        model(endpoint, **settings)


@pytest.mark.parametrize("name", ["reasoning", "reasoning_content"])
def test_reasoning_goes_back_to_the_server_and_into_training_data(endpoint, name):
    endpoint.script = [Answer(200, completion({"content": "Hello.", name: "They greet me."}))]
    reply = model(endpoint).ask(HELLO)
    assert reply.message == {"role": "assistant", "content": "Hello.", name: "They greet me."}
    [chat] = conversations(episode(step("ls", chat=Chat(kept=0, added=reply.record["messages"]))))
    assert chat[-1] == {"role": "assistant", "content": "Hello.", "reasoning_content": "They greet me."}


def test_a_tool_call_that_the_server_cannot_parse_is_the_models_reply(endpoint):
    endpoint.script = [refusal(500, "error parsing tool call: raw='{ls', err=invalid character")]
    reply = model(endpoint).ask(HELLO, TOOLS)
    assert reply.text == "{ls" and "tool_calls" not in reply.message and len(endpoint.requests) == 1


def test_a_prompt_that_ollama_has_cut_in_silence_is_too_long(endpoint):
    said = Answer(200, completion({"content": "Hello."}) | {"system_fingerprint": "fp_ollama"})
    endpoint.mishaps = [said, Answer(400, {"error": "the input length exceeds the context length"})]
    called = {"role": "assistant", "content": "", "reasoning": "Look.", "tool_calls": [{"id": "a", **shell("ls")}]}
    with pytest.raises(ContextOverflow, match="exceeds the context length"):
        model(endpoint).ask([*HELLO, called, {"role": "tool", "tool_call_id": "a", "content": "README"}], TOOLS)
    probe = endpoint.requests[1]
    assert (probe.path, probe.body["truncate"], probe.body["tools"]) == ("/api/chat", False, list(TOOLS))
    assert [each["content"] for each in probe.body["messages"]] == ["Hello?", "", "README"]
    assert probe.body["messages"][1]["tool_calls"] == [{"function": {"name": "shell", "arguments": {"command": "ls"}}}]
    for status in (200, 404):  # It fits, or a proxy hides that path.
        endpoint.mishaps = [said, Answer(status, {})]
        assert model(endpoint).ask(HELLO).text == "Hello."


def test_the_limit_on_a_reply_gets_the_name_that_the_server_wants(endpoint):
    endpoint.mishaps = [refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")]
    chat = model(endpoint, max_tokens=7)
    assert chat.ask(HELLO).text == chat.ask(HELLO).text == "Hello."
    sent = [(each.body.get("max_tokens"), each.body.get("max_completion_tokens")) for each in endpoint.requests]
    assert sent == [(7, None), (None, 7), (None, 7)]
