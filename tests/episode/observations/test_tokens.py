import os
import pickle
import socket
import warnings

import pytest
import tiktoken
from tiktoken_ext import openai_public

from envdeploy import private_apis
from envdeploy.episode.observations import tokens
from envdeploy.episode.observations.output import fit_text
from envdeploy.episode.observations.tokens import load_tokenizer, resolve_tokenizer
from envdeploy.errors import SetupError, UsageError

TEXT = "Collecting numpy==1.26 … <|endoftext|>\n"


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch):
    monkeypatch.setattr(tokens, "_loaded", {})


@pytest.fixture(params=["silent", "refusing"])
def unreachable(request, monkeypatch, tmp_path):
    """No cached vocabulary, and in place of its host a port on loopback."""
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if request.param == "silent":
            server.listen()
        monkeypatch.setattr(private_apis, "VOCABULARY_HOST", f"http://127.0.0.1:{server.getsockname()[1]}")
        monkeypatch.setattr(tokens, "AUTO_SECONDS", 0.2)
        monkeypatch.setattr(tokens, "NAMED_SECONDS", 0.2)
        monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.mark.parametrize(("spec", "name"), [("auto", "o200k_base"), ("cl100k_base", "cl100k_base")])
def test_counts_as_tiktoken_does(spec, name):
    tokenizer = load_tokenizer(spec)
    assert resolve_tokenizer(spec) == name
    assert tokenizer is load_tokenizer(name) is pickle.loads(pickle.dumps(tokenizer))
    assert tokenizer.count(TEXT) == len(tiktoken.get_encoding(name).encode_ordinary(TEXT))


def test_a_cached_vocabulary_is_used_however_slow_it_is_to_read(monkeypatch):
    monkeypatch.setattr(tokens, "AUTO_SECONDS", 0)
    assert resolve_tokenizer("auto") == "o200k_base"


def test_the_encoding_is_built_only_when_a_text_needs_it(monkeypatch):
    built, build = [], tiktoken.get_encoding
    monkeypatch.setattr(tiktoken, "get_encoding", lambda name: built.append(name) or build(name))
    tokenizer = load_tokenizer("auto")
    fit_text("hi", 10, tokenizer)
    assert built == []
    fit_text("hi " * 100, 10, tokenizer)
    assert built == ["o200k_base"]


def test_a_vocabulary_that_vanishes_does_not_end_the_episode(monkeypatch):
    tokenizer = load_tokenizer("auto")
    monkeypatch.setattr(tiktoken, "get_encoding", lambda name: open("/nonexistent"))  # noqa: SIM115
    with pytest.warns(RuntimeWarning, match="each byte"):
        assert tokenizer.count("hello") == 5


@pytest.mark.parametrize("spec", ["auto", "bytes"])
def test_text_that_breaks_tokenizers(spec):
    assert load_tokenizer(spec).count(" " * 1_100_000) > 1000
    assert load_tokenizer(spec).count("\ud800") == 1


@pytest.mark.timeout(20)
def test_auto_warns_once_and_estimates(unreachable):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert [resolve_tokenizer("auto") for _ in range(3)] == ["bytes"] * 3
    assert ["TIKTOKEN_CACHE_DIR" in str(w.message) for w in caught if w.category is RuntimeWarning] == [True]
    assert load_tokenizer("auto").count("x" * 301) == 101


@pytest.mark.timeout(20)
def test_a_named_tokenizer_that_cannot_be_had_is_an_error(unreachable):
    with pytest.raises(SetupError, match="Cannot load the tokenizer o200k_base"):
        load_tokenizer("o200k_base")


@pytest.mark.parametrize(("spec", "name"), [("auto", "o200k_base"), ("cl100k_base", "cl100k_base")])
def test_offline_uses_the_cache(monkeypatch, spec, name):
    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "1")
    assert load_tokenizer(spec).count(TEXT) == len(tiktoken.get_encoding(name).encode_ordinary(TEXT))


@pytest.mark.parametrize("name", openai_public.ENCODING_CONSTRUCTORS)
def test_offline_downloads_no_vocabulary(monkeypatch, tmp_path, name):
    downloads = []
    monkeypatch.setattr("tiktoken.load.read_file", downloads.append)
    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "1")
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    with pytest.raises(SetupError, match=f"{name}.*ENVDEPLOY_OFFLINE"):
        load_tokenizer(name)
    assert downloads == []


def test_an_unknown_name():
    with pytest.raises(UsageError, match="Did you mean o200k_base"):
        load_tokenizer("o200k")


def test_a_folder_without_a_tokenizer(tmp_path):
    with pytest.raises(SetupError, match=r"tokenizer\.json"):
        load_tokenizer(f"hf:{tmp_path}")


@pytest.mark.skipif(bool(os.environ.get("HF_HUB_OFFLINE")), reason="needs huggingface.co")
def test_hugging_face():
    # This model's file asks for padding and truncation at 128 tokens, and for two special tokens.
    tokenizer = load_tokenizer("hf:sentence-transformers/all-MiniLM-L6-v2")
    assert [tokenizer.count("hello " * n) for n in (0, 2, 1000)] == [0, 2, 1000]
    assert 90 < tokenizer.count(fit_text("hello world\n" * 1000, 100, tokenizer)) <= 100
