"""Fitting text into a prompt, and finding code in a reply."""

import json
import re
import textwrap

from envdeploy.episode.observations.output import fit_text
from envdeploy.episode.observations.tokens import load_tokenizer

_OPENING = re.compile(r"( *)(`{3,}|~{3,}) *([\w+-]*)[^`]*")


def count_tokens(value: object) -> int:
    """A high estimate for a text, or for messages or tools as JSON. An endpoint does not tell its tokenizer."""
    return load_tokenizer("bytes").count(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def shorten(text: str, tokens: int) -> str:
    """The start and end of `text`, within `tokens` by `count_tokens`."""
    return fit_text(text, tokens, load_tokenizer("bytes"))


def fenced_blocks(text: str) -> list[tuple[str, str]]:
    """The language and code of each Markdown block. One that is never closed may have been cut, and is left out."""
    blocks = []
    lines = iter(re.split(r"\r?\n", text.rpartition("</think>")[2]))
    for opening in filter(None, map(_OPENING.fullmatch, lines)):
        indent, fence, language = opening.groups()
        body: list[str] = []
        for line in lines:
            # A fence that is indented further is content, such as a line of context in a README's diff.
            if re.fullmatch(rf" {{0,{len(indent)}}}{fence}+\s*", line):
                code = "\n".join(body)
                blocks.append((language.lower(), textwrap.dedent(code) if indent else code))
                break
            body.append(line)
    return blocks
