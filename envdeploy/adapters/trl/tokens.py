"""Keeping text from a sandbox from being read as a model's control tokens."""

import re
from typing import Any

from envdeploy.errors import UsageError


class ControlTokens:
    """A Hugging Face tokenizer finds `<|im_end|>` wherever it stands, so a file could end a turn and forge the next."""

    def __init__(self, processing_class: Any) -> None:
        added = getattr(getattr(processing_class, "tokenizer", processing_class), "added_tokens_decoder", None)
        if added is None:
            raise UsageError(f"Give the model's Hugging Face tokenizer or processor, not {processing_class!r:.80}.")
        # Tags such as <tool_call> are often not marked special. Other added tokens are words, or runs of space.
        texts = {token.content for token in added.values() if token.special or token.content.startswith(("<", "["))}
        texts = {text for text in texts if len(text.strip()) > 1}
        firsts, whole = re.escape("".join({text[0] for text in texts})), "|".join(map(re.escape, texts))
        # Only one character is consumed, so that tokens which overlap are all found.
        self._starts = re.compile(f"(?=[{firsts}])(?={whole}).", re.DOTALL) if texts else None

    def escape(self, text: str) -> str:
        """Put a backslash after the first character of each. A tokenizer might drop an invisible mark."""
        return self._starts.sub(r"\g<0>\\", text) if self._starts else text
