"""Fitting a command's output into a budget of tokens."""

import codecs
from dataclasses import dataclass

from envdeploy.episode.observations.spaces import MAX_TEXT
from envdeploy.episode.observations.terminal import collapse
from envdeploy.episode.observations.tokens import Tokenizer
from envdeploy.sandbox.control.output import Output

# Only filler is sparser than this, and tokenizers are slow on filler.
_MOST_CHARACTERS_PER_TOKEN = 32
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


@dataclass(frozen=True, slots=True)
class _Readable:
    """Readable text. `head` is all of it unless `omitted` bytes were lost before `tail`."""

    head: str
    tail: str = ""
    omitted: int = 0

    def whole(self) -> str:
        return _join(self.head, self.omitted, self.tail) if self.omitted else self.head


def bytes_worth_keeping(budget: int) -> int:
    """How much of each end of a stream to capture: generous, because progress bars collapse to nearly nothing."""
    return min(max(64 * budget, 64 * 1024), 4 * MAX_TEXT)


def fit_output(stdout: Output, stderr: Output, budget: int, tokenizer: Tokenizer) -> tuple[str, str]:
    """Both streams as readable text, in `budget` tokens together. Each may have half, and what the other leaves."""
    streams = _readable(stdout), _readable(stderr)
    out, err = streams[0].whole(), streams[1].whole()
    if _surely_fits(out + err, budget, tokenizer):
        return out, err
    needs = _need(out, budget, tokenizer), _need(err, budget, tokenizer)
    if needs[0] <= needs[1]:
        out = _fit(streams[0], needs[0], budget // 2, tokenizer)
        return out, _fit(streams[1], needs[1], budget - tokenizer.count(out), tokenizer)
    err = _fit(streams[1], needs[1], budget // 2, tokenizer)
    return _fit(streams[0], needs[0], budget - tokenizer.count(err), tokenizer), err


def fit_text(text: str, budget: int, tokenizer: Tokenizer) -> str:
    """One text, cleaned and cut as output is."""
    return fit_output(Output(text.encode(errors="replace")), Output(), budget, tokenizer)[0]


def _readable(output: Output) -> _Readable:
    if not output.omitted:
        return _Readable(collapse((output.head + output.tail).decode(errors="replace")))
    # The gap may begin or end in the middle of a character.
    head, used = codecs.utf_8_decode(output.head, "replace", False)
    tail = output.tail[:3].lstrip(_CONTINUATION_BYTES) + output.tail[3:]
    omitted = output.omitted + len(output.head) - used + len(output.tail) - len(tail)
    return _Readable(collapse(head), collapse(tail.decode(errors="replace")), omitted)


def _surely_fits(text: str, budget: int, tokenizer: Tokenizer) -> bool:
    return tokenizer.byte_level and len(text) <= MAX_TEXT and len(text.encode()) <= budget


def _most_characters(budget: int) -> int:
    return min(budget * _MOST_CHARACTERS_PER_TOKEN, MAX_TEXT)


def _need(text: str, budget: int, tokenizer: Tokenizer) -> int:
    """The tokens in `text`, or any number over `budget` if there are more than that."""
    return budget + 1 if len(text) > _most_characters(budget) else tokenizer.count(text)


def _fit(stream: _Readable, need: int, budget: int, tokenizer: Tokenizer) -> str:
    if need <= budget:
        return stream.whole()
    size = len(stream.head.encode()) + stream.omitted + len(stream.tail.encode())
    room = budget - tokenizer.count(_join(".", size, "."))
    while room >= 0:
        head = _end_within(stream.head, room // 2, tokenizer, last=False)
        rest = stream.tail if stream.omitted else stream.head[len(head) :]
        tail = _end_within(rest, room - tokenizer.count(head), tokenizer, last=True)
        text = _join(head, size - len(head.encode()) - len(tail.encode()), tail)
        # Tokens merge and split at the seams, so only the count of the whole is sure.
        excess = tokenizer.count(text) - budget
        if excess <= 0:
            return text
        room -= excess
    return next((mark for mark in (_join("", size, ""), "[...]", "...") if tokenizer.count(mark) <= budget), "")


def _end_within(text: str, budget: int, tokenizer: Tokenizer, *, last: bool) -> str:
    """Nearly the longest start (or end) of `text` within `budget`, cut at a line's end if one is close."""

    def part(length: int) -> str:
        return text[len(text) - length :] if last else text[:length]

    fits, too_long = 0, min(len(text), _most_characters(budget), MAX_TEXT // 2 - 32) + 1
    guess, tries = 3 * budget, 0
    while too_long - fits > 1 + fits // 100:
        length = min(max(guess, fits + 1), too_long - 1)
        tokens = tokenizer.count(part(length))
        if tokens > budget:
            too_long = length
        else:
            fits = length
            if tokens >= 0.98 * budget:
                break
        # Even text is done in two or three guesses by proportion. Halving bounds the rest.
        tries += 1
        guess = int(0.99 * length * budget / max(tokens, 1)) if tries < 4 else (fits + too_long) // 2
    kept = part(fits)
    if fits == len(text):
        return kept
    lines = kept[kept.find("\n") + 1 :] if last else kept[: kept.rfind("\n") + 1]
    return lines if len(lines) >= 0.8 * len(kept) else kept


def _join(head: str, cut: int, tail: str) -> str:
    separator = "\n" if head and not head.endswith("\n") else ""
    return f"{head}{separator}[... {cut:,} bytes cut ...]\n{tail}"
