"""A model behind an OpenAI-compatible endpoint, and whose fault it is when that does not answer."""

import functools
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from envdeploy.errors import AgentFault, EnvDeployError, SetupError, UsageError
from envdeploy.models import ollama
from envdeploy.models.text import count_tokens
from envdeploy.rollouts.storage.redaction import known_secrets, storable

if TYPE_CHECKING:
    import openai

_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|maximum (model length|number of tokens)|(prompt|input) is too long"
    r"|exceeds the maximum allowed length",
    re.IGNORECASE,
)
_BAD_TOOL_CALL = "error parsing tool call"  # Ollama says this with a 500, though the model is the cause.


class ContextOverflow(UsageError):
    """The prompt does not fit the model. An agent may ask again with less; otherwise the run stops."""


@dataclass(frozen=True)
class Reply:
    """`message` goes back into the chat, and `record` into the `Turn` of the action that it chose."""

    message: dict[str, Any]
    record: dict[str, Any]

    @property
    def text(self) -> str:
        return str(self.message["content"])


class _EndpointSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    model: str = Field(min_length=1)
    base_url: str | None = None
    api_key: str | None = None
    temperature: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    max_tokens: int | None = Field(default=None, gt=0)
    request: dict[str, Any] = {}
    retries: int = Field(default=8, ge=0)
    timeout: float = Field(default=600, gt=0, allow_inf_nan=False)


class ChatModel:
    """One episode's line to a model.

    The settings are `base_url` and `api_key` (else OPENAI_BASE_URL and OPENAI_API_KEY), `temperature`, `max_tokens`,
    `request` (more fields for each request's body), `retries`, and `timeout` in seconds.
    """

    def __init__(self, model: str, **settings: Any) -> None:
        given = self._settings = _checked({"model": model, **settings})
        url = given.base_url or os.environ.get("OPENAI_BASE_URL", "").strip() or None
        key = given.api_key or os.environ.get("OPENAI_API_KEY", "").strip()
        if not (url or key):
            raise UsageError(f"Say where {model} is served with --base-url, or set OPENAI_API_KEY for OpenAI's API.")
        self._secrets = known_secrets({"api_key": key, "base_url": url})
        if url and not re.match(r"https?://[^/\s]", url):
            raise UsageError(self._public(f"The base URL {url} should look like http://localhost:8000/v1."))
        if not (key.isascii() and key.isprintable()):
            raise UsageError("The API key holds a character that no key has. Copy it again.")
        self._client = _client(url, key or "none", given.retries, given.timeout)
        self._place = f"{given.model} at {self._client.base_url}"
        self._answered = False
        self._limit_name = "max_tokens"

    def ask(self, messages: Sequence[Mapping[str, Any]], tools: Sequence[Mapping[str, Any]] = ()) -> Reply:
        """The model's next message.

        Rate limits and server errors are retried with back-off, and then raise `AgentFault`. What would strike every
        episode, such as a wrong key or model, raises an error that stops the run.
        """
        import openai

        given = self._settings
        optional = {"tools": list(tools) or None, "temperature": given.temperature, self._limit_name: given.max_tokens}
        body: dict[str, Any] = {"model": given.model, "messages": list(messages)}
        body |= {name: value for name, value in optional.items() if value is not None}
        try:
            answer = self._client.chat.completions.with_raw_response.create(**body, extra_body=given.request).text
        except openai.APIStatusError as error:
            answer = error.response.text
            if "max_tokens" in body and "max_completion_tokens" in answer and "unsupported" in answer.lower():
                self._limit_name = "max_completion_tokens"  # OpenAI's reasoning models take only this name.
                return self.ask(messages, tools)
            if not _is_bad_tool_call(error.response):
                raise self._refusal(error, bool(tools)) from None
            written = re.search(r"raw='(.*)', err=", _gist(answer))
            answer = json.dumps({"choices": [{"message": {"content": written[1] if written else ""}}]})
        except openai.APITimeoutError:
            raise AgentFault(self._public(f"{self._place} did not answer within {given.timeout:g} s.")) from None
        except openai.APIConnectionError as error:
            problem = self._public(f"Cannot reach {self._place}: {error.__cause__ or error}.")
            if self._answered:
                raise AgentFault(problem) from None
            raise SetupError(f"{problem} Is the server running, and --base-url right?") from None
        try:
            completion = storable(json.loads(answer))
            reply = _reply(completion, body)
        except (ValueError, LookupError, TypeError, AttributeError):
            problem = self._public(f"{self._place} sent no chat completion, but: {_gist(answer)}")
            if self._answered or answer.lstrip().startswith("{"):
                raise AgentFault(problem) from None
            raise UsageError(f"{problem} Check --base-url, which usually ends in /v1.") from None
        self._answered = True
        if completion.get("system_fingerprint") == ollama.FINGERPRINT:
            self._refuse_cut_prompt(body)
        return reply

    def _refuse_cut_prompt(self, body: Mapping[str, Any]) -> None:
        import openai

        try:
            self._client.post(str(self._client.base_url.join(ollama.PATH)), body=ollama.uncut(body), cast_to=object)
        except openai.APIStatusError as error:
            # A proxy may pass on only the OpenAI-compatible paths.
            if isinstance(refusal := self._refusal(error, with_tools=False), ContextOverflow):
                raise refusal from None
        except openai.APIConnectionError as error:
            raise AgentFault(self._public(f"Cannot reach {self._place}: {error.__cause__ or error}.")) from None

    def _refusal(self, error: "openai.APIStatusError", with_tools: bool) -> EnvDeployError:
        status, answer = error.status_code, error.response.text
        said = self._public(f"{self._place} answered {status}: {_gist(self._public(answer))}")
        if status in (401, 403):
            return UsageError(f"The API key was refused. {said} Set OPENAI_API_KEY to a key for this model.")
        if status == 402 or "insufficient_quota" in answer:
            return SetupError(f"The account has no credit left. {said}")
        if status == 404:
            return UsageError(
                f"The model was not found. {said} Check --model, and --base-url, which often ends in /v1."
            )
        if status in (408, 409, 429) or status >= 500:
            tries = int(error.request.headers.get("x-stainless-retry-count", 0)) + 1
            return AgentFault(f"{said} It was tried {'once' if tries == 1 else f'{tries} times'}.")
        if status == 413 or _TOO_LONG.search(answer):
            return ContextOverflow(f"The prompt is too long. {said} Lower max_tokens, or serve a longer context.")
        if self._answered:  # So the settings are right, and other episodes may do well.
            return AgentFault(said)
        hint = " For a model without tools, add --agent-option tools=false." if with_tools and "tool" in answer else ""
        return UsageError(f"The first request was refused. {said}{hint}")

    def _public(self, text: str) -> str:
        return str(storable(text, self._secrets))


def _checked(settings: dict[str, Any]) -> _EndpointSettings:
    try:
        given = _EndpointSettings.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "extra_forbidden":
            known = ", ".join(_EndpointSettings.model_fields)
            raise UsageError(f"There is no agent option {first['loc'][0]}. Those of the model are: {known}.") from None
        raise UsageError(f"The agent option {first['loc'][0]} is wrong: {first['msg']}.") from None
    if taken := given.request.keys() & {"model", "messages", "tools", "stream"}:
        raise UsageError(f"The agent option request cannot set {min(taken)}.")
    return given


@functools.cache
def _client(url: str | None, key: str, retries: int, timeout: float) -> "openai.OpenAI":
    """The episodes of a process share their connections."""
    import openai

    def keep_bad_tool_call(response: Any) -> None:
        """Asking again would give the model tries that it does not get on other servers."""
        if _is_bad_tool_call(response):
            response.headers["x-should-retry"] = "false"

    http = openai.DefaultHttpxClient(event_hooks={"response": [keep_bad_tool_call]})
    return openai.OpenAI(base_url=url, api_key=key, max_retries=retries, timeout=timeout, http_client=http)


def _is_bad_tool_call(response: Any) -> bool:
    return bool(response.status_code == 500 and _BAD_TOOL_CALL.encode() in response.read())


def _reply(answer: dict[str, Any], asked: dict[str, Any]) -> Reply:
    choice = answer["choices"][0]
    given = choice["message"]
    content = given.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    message: dict[str, Any] = {"role": "assistant", "content": content}
    # It goes back under the server's own name for it, since some refuse the other.
    message |= {name: given[name] for name in ("reasoning", "reasoning_content") if given.get(name)}
    if calls := given.get("tool_calls"):
        message["tool_calls"] = [_call(call, f"c{len(asked['messages']):05d}{at:03d}") for at, call in enumerate(calls)]
    counted = answer.get("usage") or {}
    usage = {
        "prompt_tokens": counted.get("prompt_tokens") or count_tokens([asked["messages"], asked.get("tools")]),
        "completion_tokens": counted.get("completion_tokens", 0) if counted else count_tokens(message),
        "cached_tokens": (counted.get("prompt_tokens_details") or {}).get("cached_tokens"),
        "cost_usd": counted.get("cost"),
    }
    record = {
        "messages": [*asked["messages"], message],
        "tools": asked.get("tools"),
        "text": content,
        "reasoning": given.get("reasoning"),
        "model": answer.get("model") or asked["model"],
        "finish_reason": choice.get("finish_reason"),
        "usage": {name: value or 0 for name, value in usage.items()},
        "usage_estimated": not counted.get("prompt_tokens"),
        "prompt_token_ids": answer.get("prompt_token_ids"),
        "completion_token_ids": choice.get("token_ids"),
        "logprobs": [token["logprob"] for token in (choice.get("logprobs") or {}).get("content") or ()],
    }
    return Reply(message, {name: value for name, value in record.items() if value})


def _call(call: dict[str, Any], spare_id: str) -> dict[str, Any]:
    """Some servers leave out the id, or send the arguments as an object, and then refuse that in a request."""
    name, arguments = call["function"].get("name") or "", call["function"].get("arguments") or "{}"
    function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
    kept = {key: value for key, value in call.items() if value is not None and key != "index"}
    return {**kept, "id": call.get("id") or spare_id, "type": "function", "function": function}


def _gist(answer: str) -> str:
    """A server's own words, from any of the shapes that errors come in."""
    try:
        said = json.loads(answer)
    except ValueError:
        said = answer
    for key in ("error", "detail", "message"):
        said = said.get(key, said) if isinstance(said, dict) else said
    return (" ".join(str(said).split())[:400].rstrip(".") or "nothing") + "."
