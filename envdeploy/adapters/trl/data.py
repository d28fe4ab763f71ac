"""What TRL's trainers need beside the environment: a tokenizer that shows tool calls, and data sets."""

import importlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from envdeploy.adapters.trl.env import ENDED, Deployment
from envdeploy.adapters.trl.tokens import ControlTokens
from envdeploy.distributed.workers.pool import check_count
from envdeploy.errors import SetupError, UsageError
from envdeploy.rollouts.storage.chat import TOOLS
from envdeploy.rollouts.storage.recorder import task_folder
from envdeploy.tasks import Task
from envdeploy.tasks.selection import TaskLike, Where, select_tasks


def load_tokenizer(model: str | os.PathLike[str]) -> Any:
    """A model's tokenizer. If its chat template drops tool calls, as SmolLM2's does, it gets Qwen2.5's instead."""
    transformers, templates = _extra("transformers"), _extra("trl.chat_template_utils")
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(os.fspath(model))
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot load the tokenizer of {model}: {error}") from error
    if not tokenizer.chat_template or not templates.supports_tool_calling(tokenizer):
        if not {"<|im_start|>", "<|im_end|>"} <= tokenizer.get_added_vocab().keys():
            raise UsageError(f"The chat template of {model} cannot show tool calls. Use a model that calls tools.")
        tokenizer.chat_template = templates.qwen2_5_chat_template
    return tokenizer


def task_dataset(
    tasks: TaskLike | Iterable[TaskLike] = (), episodes: int = 1, *, seed: int = 0, where: Where = ()
) -> Any:
    """GRPO's `train_dataset`: a row for each task with each of `episodes` seeds. A row is one group's problem.

    `tasks` and `where` choose as they do in `envdeploy.run`.
    """
    check_count("episodes", episodes)
    if not isinstance(seed, int) or seed < 0:
        raise UsageError(f"seed must be a whole number of at least 0, not {seed!r}.")
    chosen = select_tasks([tasks] if isinstance(tasks, str | os.PathLike | Task) else tasks, where)
    if not chosen:
        raise UsageError(f"No task meets {where!r}, so there is nothing to train on.")
    names = [task_folder(task) or task.name for task in chosen]
    prompt = [{"role": "user", "content": ""}]  # TRL adds what `reset` returns.
    rows = [{"prompt": prompt, "task": name, "seed": seed + count} for count in range(episodes) for name in names]
    return _extra("datasets").Dataset.from_list(rows)


def sft_dataset(export: str | os.PathLike[str], processing_class: Any) -> Any:
    """A file from `envdeploy export --format sft`, with each chat as the model would meet it under GRPO."""
    datasets, path = _extra("datasets"), Path(export).expanduser()
    readers = {".jsonl": datasets.Dataset.from_json, ".parquet": datasets.Dataset.from_parquet}
    advice = "Give a .jsonl or .parquet file from `envdeploy export --format sft`."
    if path.suffix.lower() not in readers or not path.is_file():
        raise UsageError(f"{export} is not an export. {advice}")
    tokens = ControlTokens(processing_class)
    try:
        rows = readers[path.suffix.lower()](str(path))
    except (datasets.exceptions.DatasetsError, ValueError, StopIteration) as error:
        raise UsageError(f"{export} cannot be read ({error.__cause__ or error}). {advice}") from error
    if not {"messages", "tools"} <= set(rows.column_names):
        raise UsageError(f"{export} lacks the columns messages and tools. {advice}")
    # TRL sorts the tools by name, and makes their definitions from the methods.
    describe = _extra("transformers.utils").get_json_schema
    blank = Deployment.__new__(Deployment)
    offered = [describe(tool) for tool in (blank.patch, blank.shell, blank.submit)]

    def adapt(row: dict[str, Any]) -> dict[str, Any]:
        messages = [_escaped(message, tokens) for message in row["messages"]]
        if row["tools"] != list(TOOLS):
            return {"messages": messages, "tools": row["tools"]}
        last = (messages[-1].get("tool_calls") or [{}])[-1]
        if last.get("function", {}).get("name") == "submit":  # Only a reply without a call ends one of TRL's rollouts.
            result = {"role": "tool", "tool_call_id": last.get("id"), "name": "submit", "content": ENDED}
            messages += [result, {"role": "assistant", "content": ""}]
        return {"messages": messages, "tools": offered}

    chats = dict.fromkeys(("messages", "tools"), datasets.List(datasets.Json()))
    return rows.map(adapt, features=datasets.Features(rows.features | chats))


def _escaped(message: dict[str, Any], tokens: ControlTokens) -> dict[str, Any]:
    if message["role"] in ("user", "tool") and isinstance(message["content"], str):
        return {**message, "content": tokens.escape(message["content"])}
    return message


def _extra(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise SetupError(f"Training with TRL needs an extra ({error}): pip install 'envdeploy[trl]'") from error
