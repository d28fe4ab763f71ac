"""Fitting text into a prompt."""

import json

from envdeploy.episode.observations.output import fit_text
from envdeploy.episode.observations.tokens import load_tokenizer


def count_tokens(value: object) -> int:
    """A high estimate for a text, or for messages or tools as JSON. An endpoint does not tell its tokenizer."""
    return load_tokenizer("bytes").count(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def shorten(text: str, tokens: int) -> str:
    """The start and end of `text`, within `tokens` by `count_tokens`."""
    return fit_text(text, tokens, load_tokenizer("bytes"))
