import random
import re

import pytest

from envdeploy.episode.observations.output import bytes_worth_keeping, fit_output, fit_text
from envdeploy.episode.observations.spaces import MAX_TEXT
from envdeploy.episode.observations.terminal import collapse
from envdeploy.episode.observations.tokens import Tokenizer, load_tokenizer
from envdeploy.sandbox.control.output import Capture, Output

MARKER = re.compile(r"\[\.\.\. ([\d,]+) bytes cut \.\.\.\]\n")
LOG = "".join(f"step {i}: loss went down\n" for i in range(3000))


@pytest.fixture(params=["o200k_base", "bytes"])
def tokenizer(request):
    return load_tokenizer(request.param)


def captured(data, keep):
    capture = Capture(keep)
    capture.add(data)
    return capture.output()


@pytest.mark.parametrize(
    ("raw", "seen"),
    [
        ("\x1b[1;38;5;196mred\x1b[0m\x1b(B\x1b[?25h\n", "red\n"),
        ("\x1b[01;31m\x1b[Kmatch\x1b[m\x1b[K rest\n", "match rest\n"),
        ("\x1b]0;title\x07a \x1b]8;;file:///x\x1b\\link\x1b]8;;\x1b\\", "a link"),
        ("\x1b]never ends\nnext", "never ends\nnext"),
        ("a\r\nb\r\r\n", "a\nb\n"),
        ("\r 10%\r 50%\r100%\ndone\n", "100%\ndone\n"),
        ("downloading 99%\rok\n", "ok\n"),
        ("last frame\r", "last frame"),
        ("gone\r\x1b[K", ""),
        ("one\x1b[2K\x1b[1Gtwo", "two"),
        ("building ... -\b \b\\\b \bdone\n", "building ... done\n"),
        ("N\bNA\bA\n\b\bx", "NA\nx"),
        ("top\na 1%\nb 1%\n\x1b[2Aa 9%\nb 9%\nend\n", "top\na 9%\nb 9%\nend\n"),
        ("a 1%\nb 1%\r\x1b[2K\x1b[1A\x1b[2Ka 9%\nb 9%\n", "a 9%\nb 9%\n"),
        ("a\nb\nc\n\x1b[2F\x1b[Jd\n", "a\nd\n"),
        ("kept\n\x1b[H\x1b[2J\x1b[3Jmore\n", "kept\nmore\n"),
        ("a\0b\x07\tc\x1b", "a\N{SYMBOL FOR NULL}b\tc"),
        ("a\x1b[" + "9" * 5000 + "Ab", "b"),
    ],
    ids=lambda text: repr(text[:20]),
)
def test_collapse(raw, seen):
    assert collapse(raw) == seen


@pytest.mark.timeout(20)
@pytest.mark.parametrize("unit", ["\x1b", "\x1b]", "\x1b[1", "\x1b[;", "\x1b ", "x\b", "\n\x1b[A", "\r", " "], ids=repr)
def test_no_blow_up(unit, tokenizer):
    assert tokenizer.count(fit_text(unit * 100_000, 2000, tokenizer)) <= 2000


def test_short_output_needs_no_tokenizer():
    unusable = Tokenizer("unusable", None)
    assert fit_output(Output(b"\x1b[1mhi\xff\n"), Output(b"no"), 10, unusable) == ("hi\ufffd\n", "no")


def test_output_within_the_budget_is_whole(tokenizer):
    text = LOG[:5000] + "<|endoftext|>"
    assert fit_text(text, tokenizer.count(text), tokenizer) == text
    assert MARKER.search(fit_text(text, tokenizer.count(text) - 1, tokenizer))


def test_a_progress_bar_costs_only_its_last_frame(tokenizer):
    bar = "".join(f"\r{i}/3000 |####|" for i in range(3001))
    assert fit_text(f"start\n{bar}\nerror\n", 50, tokenizer) == "start\n3000/3000 |####|\nerror\n"


@pytest.mark.parametrize("keep", [5000, 1_000_000])
def test_the_marker_accounts_for_every_byte(tokenizer, keep):
    out, _ = fit_output(captured(LOG.encode(), keep), Output(), 500, tokenizer)
    head, cut, tail = MARKER.split(out)
    assert LOG.startswith(head) and LOG.endswith("\n" + tail)
    assert len(head) + int(cut.replace(",", "")) + len(tail) == len(LOG)
    assert min(tokenizer.count(head), tokenizer.count(tail)) > 220


def test_a_gap_splits_no_character(tokenizer):
    out, _ = fit_output(captured("€".encode() * 100, 10), Output(), 2000, tokenizer)
    assert out == "€€€\n[... 282 bytes cut ...]\n€€€"


def test_the_streams_share_fairly(tokenizer):
    flood, error = Output(LOG.encode()), Output(b"error: no such file\n")
    assert all(470 < tokenizer.count(text) < 530 for text in fit_output(flood, flood, 1000, tokenizer))
    for order in (1, -1):
        long, short = fit_output(*(flood, error)[::order], 1000, tokenizer)[::order]
        assert short == "error: no such file\n"
        assert tokenizer.count(long) > 940


def test_any_budget_stays_in_the_space(tokenizer):
    output = captured(LOG.encode() * 30, bytes_worth_keeping(10**9))
    for text in fit_output(output, output, 10**9, tokenizer):
        assert 0.9 * MAX_TEXT < len(text) <= MAX_TEXT
        assert MARKER.search(text)


def test_lone_surrogates(tokenizer):
    assert fit_text("a\ud800b", 100, tokenizer) == "a?b"


def test_any_bytes_fit_any_budget(tokenizer):
    pieces = [b"word ", b"\n", b"\r", b"\b", b"\0", b"\xff", b"\xed\xa0\x80", b"\x1b[31m", b"\x1b[A", b"\x1b", b"]"]
    pieces += ["漢字🙂".encode(), b" " * 200, b"x" * 90, b"1234567", b"<|endoftext|>", b"\xf0\x9f", b"["]
    rng = random.Random(0)

    def draw():
        some = rng.sample(pieces, rng.randint(1, 8))
        return captured(b"".join(rng.choices(some, k=rng.choice([0, 3, 40, 400]))), rng.choice([7, 300, 64_000]))

    for _ in range(600):
        budget = rng.choice([0, 1, 2, 5, 13, 30, 100, 700])
        texts = fit_output(draw(), draw(), budget, tokenizer)
        assert sum(map(tokenizer.count, texts)) <= budget
        assert not re.search(r"[\0\x1b\r\x08\ud800-\udfff]", "".join(texts))
