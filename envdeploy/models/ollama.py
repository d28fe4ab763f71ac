"""Ollama drops the start of a prompt that is too long, and its OpenAI-compatible endpoint does not say so."""

import json
from collections.abc import Mapping
from typing import Any

FINGERPRINT = "fp_ollama"
PATH = "../api/chat"  # From the base URL.


def uncut(request: Mapping[str, Any]) -> dict[str, Any]:
    """The same prompt for Ollama's own endpoint, which can refuse it. One that fits is in its cache by then."""
    prompt = {"model": request["model"], "messages": [_message(each) for each in request["messages"]]}
    return prompt | {"tools": request.get("tools"), "truncate": False, "stream": False, "options": {"num_predict": 1}}


def _message(message: Mapping[str, Any]) -> dict[str, Any]:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    calls = [{"function": function | {"arguments": json.loads(function["arguments"])}} for function in functions]
    return {"role": message["role"], "content": content, "thinking": message.get("reasoning"), "tool_calls": calls}
