import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from envdeploy.rollouts.storage.episodes import Usage
from envdeploy.rollouts.storage.redaction import known_secrets, public_options, storable


def test_anything_becomes_strict_json():
    @dataclass
    class Reply:
        text: str

    value = {1: np.float32(0.5), "ids": np.arange(2), "bad": [float("-inf"), "\ud800é"], "p": Path("/a"), "s": {2, 1}}
    converted = storable({**value, "reply": Reply("hi"), "usage": Usage(), "client": object()})
    assert json.loads(json.dumps(converted, ensure_ascii=False, allow_nan=False).encode()) == {
        "1": 0.5,
        "ids": [0, 1],
        "bad": [None, "\ufffdé"],
        "p": "/a",
        "s": [1, 2],
        "reply": {"text": "hi"},
        "usage": Usage().model_dump(),
        "client": "<object>",
    }


def test_options_lose_their_keys_and_keep_the_rest():
    options = {
        "api_key": "k",
        "token": "t",
        "headers": {"Authorization": "Bearer made-up-0001"},
        "base_url": "http://me:made-up-0002@localhost/v1?api-key=made-up-0003&x=1",
        "max_tokens": 5,
        "api_key_env": "MY_KEY",
    }
    assert public_options(options) == {
        "api_key": "[redacted]",
        "token": "[redacted]",
        "headers": {"Authorization": "[redacted]"},
        "base_url": "http://[redacted]@localhost/v1?api-key=[redacted]&x=1",
        "max_tokens": 5,
        "api_key_env": "MY_KEY",
    }
    assert {"made-up-0001", "made-up-0002", "made-up-0003"} <= set(known_secrets(options))


def test_keys_in_variables_are_hidden_but_placeholders_are_not(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "made-up-0004")
    monkeypatch.setenv("OTHER_API_KEY", "EMPTY")
    monkeypatch.setenv("DB_PASSWORD", "password")
    text = storable("made-up-0004: the password is EMPTY", known_secrets({}))
    assert text == "[redacted]: the password is EMPTY"


def test_log_probabilities_keep_their_tokens():
    record = {"logprobs": [{"token": "ls"}], "request": {"api_key": "k"}}
    assert storable(record, hide_fields=True) == {"logprobs": [{"token": "ls"}], "request": {"api_key": "[redacted]"}}


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("CACHE_KEY", "python3.11", False),
        ("BUILD_KEY", "requirements.txt", False),
        ("CACHE_KEY", "0123456789abcdef0123456789abcdef01234567", False),
        ("SOME_SECRET", "python3.11", False),
        ("AZURE_KEY", "0123456789abcdef0123456789abcdef", True),
        ("DB_PASSWORD", "made-up-0005", True),
    ],
)
def test_ordinary_text_in_a_variable_stays_as_typed(monkeypatch, name, value, is_secret):
    monkeypatch.setenv(name, value)
    assert storable(f"use {value}", known_secrets({})) == f"use {'[redacted]' if is_secret else value}"
