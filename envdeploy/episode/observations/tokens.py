"""Counting tokens: with tiktoken, with a Hugging Face tokenizer, or by an estimate from bytes."""

import functools
import json
import os
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from envdeploy.errors import SetupError, UsageError, suggestion
from envdeploy.private_apis import O200K_SHA256, tiktoken_cache_file, vocabulary_urls
from envdeploy.upstreams import offline

DEFAULT = "o200k_base"
AUTO_SECONDS = 3.0
NAMED_SECONDS = 60.0
BYTES_PER_TOKEN = 3  # Logs and paths run denser than prose's four.

# A far longer run of spaces overflows the stack of tiktoken's regex engine.
_PIECE = 131_072

_T = TypeVar("_T")
_Counter = Callable[[str], int]


@dataclass(frozen=True)
class Tokenizer:
    """`name` loads the same one again. A `byte_level` one never finds more tokens in a text than it has bytes."""

    name: str
    _count: _Counter
    byte_level: bool = True

    def count(self, text: str) -> int:
        text = text.encode(errors="replace").decode()
        return sum(self._count(text[start : start + _PIECE]) for start in range(0, len(text), _PIECE))

    def __reduce__(self) -> tuple[Any, ...]:
        return load_tokenizer, (self.name,)


_loaded: dict[str, Tokenizer] = {}
_lock = threading.RLock()


def load_tokenizer(spec: str) -> Tokenizer:
    """The tokenizer for "auto", "bytes", "hf:NAME" or a tiktoken encoding's name. Loaded once in a process."""
    if spec not in _loaded:
        with _lock:
            if spec not in _loaded:
                _loaded[spec] = _load(spec)
    return _loaded[spec]


def resolve_tokenizer(spec: str) -> str:
    """The name that `spec` stands for here. Give it to workers, so that they all count alike."""
    return load_tokenizer(spec).name


def _load(spec: str) -> Tokenizer:
    if spec == "bytes":
        return Tokenizer(spec, lambda text: -(-len(text.encode()) // BYTES_PER_TOKEN))
    if spec == "auto":
        return _automatic()
    if spec == DEFAULT:
        return _default(NAMED_SECONDS)
    if spec.startswith("hf:") and spec != "hf:":
        return Tokenizer(spec, _within(NAMED_SECONDS, spec, lambda: _hugging_face(spec[3:])), byte_level=False)
    import tiktoken

    known = ["auto", "bytes", *tiktoken.list_encoding_names()]
    if spec not in known:
        hint = f"{suggestion(spec, known)} Use hf:NAME or one of: {', '.join(known)}."
        raise UsageError(f"Unknown tokenizer {spec!r}. {hint.lstrip()}")
    return Tokenizer(spec, _tiktoken(spec))


def _automatic() -> Tokenizer:
    # The short wait is for a host that may be out of reach. A busy machine must not change how tokens are counted.
    seconds = NAMED_SECONDS if _is_cached(DEFAULT) else AUTO_SECONDS
    try:
        return _loaded.get(DEFAULT) or _loaded.setdefault(DEFAULT, _default(seconds))
    except SetupError:
        message = "Tokens are estimated from bytes: tiktoken's files are out of reach, and not in TIKTOKEN_CACHE_DIR."
        warnings.warn_explicit(message, RuntimeWarning, "envdeploy", 0)  # `warn` would add a line of our source.
        return load_tokenizer("bytes")


def _default(seconds: float) -> Tokenizer:
    """Makes sure of the vocabulary now, but builds the large encoding only when some text needs it."""
    _within(seconds, DEFAULT, _fetch_vocabulary)

    @functools.cache
    def counter() -> _Counter:
        try:
            return _tiktoken(DEFAULT)
        except SetupError as error:
            # The cache was emptied meanwhile. A step must not raise, and this count keeps within any budget.
            warnings.warn(f"Counting each byte as a token. {error}", RuntimeWarning, stacklevel=2)
            return lambda text: len(text.encode())

    return Tokenizer(DEFAULT, lambda text: counter()(text))


def _fetch_vocabulary() -> None:
    from tiktoken.load import read_file_cached

    _require_cached_if_offline(DEFAULT)
    (url,) = vocabulary_urls(DEFAULT)
    read_file_cached(url, O200K_SHA256)


def _is_cached(name: str) -> bool:
    return all(os.path.isfile(tiktoken_cache_file(url)) for url in vocabulary_urls(name))


def _require_cached_if_offline(name: str) -> None:
    if offline() and not _is_cached(name):
        raise FileNotFoundError("it is not cached, and ENVDEPLOY_OFFLINE is set")


def _tiktoken(name: str) -> _Counter:
    import tiktoken

    def build() -> tiktoken.Encoding:
        _require_cached_if_offline(name)
        return tiktoken.get_encoding(name)

    encoding = _within(NAMED_SECONDS, name, build)
    return lambda text: len(encoding.encode_ordinary(text))


def _hugging_face(name: str) -> _Counter:
    try:
        import huggingface_hub
        import tokenizers
    except ImportError as error:
        raise SetupError(f"The tokenizer hf:{name} needs an extra: pip install 'envdeploy[hf]'") from error
    path = Path(name).expanduser()
    if path.is_dir():
        path /= "tokenizer.json"
    elif not path.is_file():
        path = Path(huggingface_hub.hf_hub_download(name, "tokenizer.json", local_files_only=offline()))
    settings = json.loads(path.read_bytes()) | {"truncation": None, "padding": None}
    tokenizer: Any = tokenizers.Tokenizer.from_str(json.dumps(settings))
    if hasattr(tokenizer, "compile"):  # From tokenizers 1.0 on.
        tokenizer = tokenizer.compile()
    return lambda text: len(tokenizer.encode(text, add_special_tokens=False).ids)


def _within(seconds: float, name: str, load: Callable[[], _T]) -> _T:
    """Run a loader that may download with no time limit of its own. If abandoned, it may yet fill its cache."""
    result: Future[_T] = Future()

    def run() -> None:
        try:
            result.set_result(load())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, name="envdeploy-tokenizer", daemon=True).start()
    try:
        return result.result(seconds)
    except SetupError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error)[:200]}" if result.done() else f"no answer in {seconds:g} s"
        remedy = (
            "Name a model, folder or file that has a tokenizer.json"
            if name.startswith("hf:")
            else "Set TIKTOKEN_CACHE_DIR to a folder that holds its vocabulary"
        )
        raise SetupError(f'Cannot load the tokenizer {name} ({cause}). {remedy}, or use tokenizer="bytes".') from error


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


# AsyncVectorEnv forks, perhaps while another thread is loading.
os.register_at_fork(after_in_child=_renew_lock)
