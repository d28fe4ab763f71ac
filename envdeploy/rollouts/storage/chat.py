"""Episodes as chats with tool calls, in the shape that chat templates take."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from envdeploy.rollouts.storage.episodes import Episode, Step

Message = dict[str, Any]


def _tool(name: str, description: str, properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


TOOLS = (
    _tool(
        "shell",
        "Run a command in bash. The directory, variables and background jobs last from call to call.",
        {"command": {"type": "string", "description": "The command."}},
        ["command"],
    ),
    _tool(
        "patch",
        "Change files with a unified diff. It applies whole or not at all.",
        {"diff": {"type": "string", "description": "The diff, with paths relative to the workspace."}},
        ["diff"],
    ),
    _tool(
        "submit",
        "End the episode as done.",
        {"answers": {"type": "object", "description": 'Answers to the task, or {"success": false} to give up.'}},
        [],
    ),
)


def action_text(step: Step) -> str:
    """The step's action as a person would type it."""
    if step.tool == "submit":
        answers = step.arguments.get("answers")
        return f"submit {json.dumps(answers, ensure_ascii=False)}" if answers else "submit"
    return str(step.arguments.get("diff" if step.tool == "patch" else "command", ""))


def call_id(index: int) -> str:
    # Nine letters and digits is the one form that every chat template accepts.
    return f"call{index + 1:05d}"


def conversations(episode: Episode) -> list[list[Message]]:
    """The chats to train on, each ending with a reply.

    They are the agent's own where it recorded them: one for each stretch in which it only added to its context.
    """
    chats: list[list[Message]] = []
    for _, chat in _recorded_chats(episode):
        if chats and chat[: len(chats[-1])] == chats[-1]:
            chats.pop()
        chats.append(chat)
    if chats:
        return [_trainable(chat) for chat in chats]
    return [spelled_out(episode, len(episode.steps) - 1)] if episode.steps else []


def recorded_chat(episode: Episode, index: int) -> list[Message] | None:
    """The chat whose last reply chose step `index`, if the agent recorded one."""
    return next((_trainable(chat) for at, chat in _recorded_chats(episode) if at == index), None)


def spelled_out(episode: Episode, index: int) -> list[Message]:
    """A chat made from the actions and their output, which ends with the call of step `index`."""
    messages: list[Message] = [{"role": "user", "content": episode.prompt}]
    for at, step in enumerate(episode.steps[: index + 1]):
        call = {"id": call_id(at), "type": "function", "function": {"name": step.tool, "arguments": step.arguments}}
        messages.append({"role": "assistant", "content": step.text, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call_id(at), "name": step.tool, "content": step.output})
    return messages[:-1]


def tools_of(episode: Episode, messages: Sequence[Message]) -> list[dict[str, Any]]:
    """The tools that go with a recorded chat: none if the model was offered none and called none."""
    if episode.tools is not None:
        return list(episode.tools)
    return list(TOOLS) if any(message.get("tool_calls") for message in messages) else []


def _recorded_chats(episode: Episode) -> Iterator[tuple[int, list[Message]]]:
    chat: list[Message] = []
    for index, step in enumerate(episode.steps):
        if step.chat:
            chat = [*chat[: step.chat.kept], *step.chat.added]
            if chat and chat[-1].get("role") == "assistant":
                yield index, chat


def _trainable(chat: Sequence[Message]) -> list[Message]:
    """Servers send a call's arguments as text and no content as null. Templates want an object and a string."""
    messages = []
    for message in chat:
        message = {key: value for key, value in message.items() if value is not None}
        message.setdefault("content", "")
        if "reasoning" in message:
            message.setdefault("reasoning_content", message.pop("reasoning"))
        calls = message.pop("tool_calls", None)
        if calls and isinstance(calls, list):
            message["tool_calls"] = [_with_parsed_arguments(call) for call in calls]
        messages.append(message)
    return messages


def _with_parsed_arguments(call: Any) -> Any:
    try:
        arguments = json.loads(call["function"]["arguments"] or "{}", parse_constant=str)
    except (KeyError, TypeError, ValueError):
        return call
    return {**call, "function": {**call["function"], "arguments": arguments}} if isinstance(arguments, dict) else call
