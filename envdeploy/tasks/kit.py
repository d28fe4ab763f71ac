"""The kit for writing experiments. A check runs `python /verifier/kit.py GROUP`, under the agent's Python, 2.7 or 3.

It imports /verifier/experiment.py, calls each feature of that group, and prints their values as one JSON object:

    import kit

    @kit.feature("fit")
    def weights(draw):
        return mylib.fit(draw.normals(50, 3), seed=draw.seed()).weights

Recorded values outlive releases of envdeploy, so what a stream draws and how a value is written must never change.
"""

from __future__ import division

import hashlib
import json
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
import traceback
import warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable, Sequence  # noqa: F401

WORKSPACE = os.getcwd()
VERIFIER = os.path.dirname(os.path.abspath(__file__))

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "CLASSPATH", "PERL5LIB")
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_TEXT = type(b"".decode())
_features = []  # type: list[tuple[str, Callable[[Stream], Any]]]


class Stream(object):
    """Random inputs that depend only on the check's seed and on `name`, and are the same on every Python."""

    def __init__(self, name):  # type: (str) -> None
        key = "%s:%s" % (os.environ["ENVDEPLOY_SEED"], name)
        # Of the standard generator, only random() is promised never to change.
        self.random = random.Random(int(hashlib.sha256(key.encode()).hexdigest()[:15], 16)).random

    def seed(self):  # type: () -> int
        """A seed for the program's own generator."""
        return self.integer(1, 2**31 - 2)

    def integer(self, low, high):  # type: (int, int) -> int
        """Both ends are included."""
        return low + int(self.random() * (high - low + 1))

    def uniform(self, low=0.0, high=1.0):  # type: (float, float) -> float
        return low + (high - low) * self.random()

    def normal(self, mean=0.0, deviation=1.0):  # type: (float, float) -> float
        """Rounded, since the last digit of a logarithm depends on the C library."""
        radius = math.sqrt(-2 * math.log(1 - self.random()))
        return mean + deviation * float("%.9f" % (radius * math.cos(2 * math.pi * self.random())))

    def uniforms(self, *shape):  # type: (int) -> Any
        """Nested lists of that shape."""
        return [self.uniforms(*shape[1:]) for _ in range(shape[0])] if shape else self.random()

    def normals(self, *shape):  # type: (int) -> Any
        return [self.normals(*shape[1:]) for _ in range(shape[0])] if shape else self.normal()

    def choice(self, items):  # type: (Sequence[Any]) -> Any
        return items[self.integer(0, len(items) - 1)]

    def shuffled(self, items):  # type: (Iterable[Any]) -> list[Any]
        return sorted(items, key=lambda _: self.random())

    def text(self, length, letters="abcdefghijklmnopqrstuvwxyz"):  # type: (int, str) -> str
        return "".join(self.choice(letters) for _ in range(length))


def feature(group):  # type: (str) -> Callable[[Any], Any]
    """Puts a function in a group. It is called in an empty folder with a Stream of its own, and returns its values."""

    def add(function):  # type: (Any) -> Any
        if any(function.__name__ == other.__name__ for _, other in _features):
            raise ValueError("two features are called %s" % function.__name__)
        _features.append((group, function))
        return function

    return add


def run(command, stdin="", codes=(0,)):  # type: (Any, Any, Sequence[int]) -> str
    """The stdout of a list of words or of a shell command. An exit code that is not among `codes` is an error."""
    is_text, pipe = not isinstance(command, (list, tuple)), subprocess.PIPE
    words = ["/bin/sh", "-c", command] if is_text else [str(word) for word in command]
    process = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, close_fds=True)
    stdout, stderr = process.communicate(_bytes(stdin))
    if process.returncode not in codes:
        name = command[:40] if is_text else words[0]
        raise RuntimeError("%s exited with %d: %r" % (name, process.returncode, (stderr or stdout)[-300:]))
    return stdout if isinstance(stdout, str) else stdout.decode("latin-1")


def write(path, content):  # type: (str, Any) -> str
    """Writes text or bytes, and returns the path."""
    with open(path, "wb") as file:
        file.write(_bytes(content))
    return path


def read(path):  # type: (str) -> str
    """A file as text, with a character for each byte."""
    with open(path, "rb") as file:
        content = file.read()
    return content if isinstance(content, str) else content.decode("latin-1")


def digest(value):  # type: (Any) -> str
    """A short hash of much text or many integers. Floats are refused, since their last digits vary."""
    plain = _plain(value)
    if any(isinstance(leaf, float) for leaf in _leaves(plain)):
        raise TypeError("a digest takes no floats: use kit.sketch")
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]


def sketch(values):  # type: (Any) -> list[float]
    """Three numbers for many floats: their count, and sums of the positive and the negative ones, weighted by place."""
    weight, numbers = random.Random(0).random, [float(leaf) for leaf in _leaves(_plain(values))]
    terms = [(0.5 + weight()) * number for number in numbers]
    return [len(terms), math.fsum(t for t in terms if not t < 0), math.fsum(t for t in terms if t < 0)]


def _bytes(content):  # type: (Any) -> bytes
    return content.encode("utf-8") if isinstance(content, _TEXT) else bytes(content)


def _plain(value):  # type: (Any) -> Any
    """As JSON can hold it, with floats cut to ten digits."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, (bytes, bytearray)):
        return value.decode("latin-1")
    if isinstance(value, float):
        return float("%.10g" % value)
    if isinstance(value, complex):
        return _plain([value.real, value.imag])
    if isinstance(value, dict):
        return dict((_TEXT(_plain(key)), _plain(item)) for key, item in value.items())
    if isinstance(value, (set, frozenset)):
        return _plain(sorted(value))
    if hasattr(value, "__iter__") and not isinstance(value, _TEXT):
        return [_plain(item) for item in value]
    json.dumps(value)
    return value


def _leaves(value):  # type: (Any) -> list[Any]
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    return [leaf for item in value for leaf in _leaves(item)] if isinstance(value, list) else [value]


def _prepare():  # type: () -> None
    """Undoes the agent's settings that would change values, and keeps the others working in another folder."""
    warnings.simplefilter("ignore")
    os.environ.pop("PYTHONWARNINGS", None)
    os.environ.update(dict.fromkeys(_THREADS, "1"), LC_ALL="C.UTF-8")
    for name in _SEARCH_PATHS:
        if os.environ.get(name):
            os.environ[name] = ":".join(os.path.abspath(part) for part in os.environ[name].split(":"))
    sys.path[:] = [VERIFIER] + [os.path.abspath(part) for part in sys.path]
    sys.modules["kit"] = sys.modules[__name__]


def _call(function):  # type: (Callable[[Stream], Any]) -> Any
    folder, seed = tempfile.mkdtemp(), Stream(function.__name__ + " globals").seed()
    random.seed(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed)
    os.chdir(folder)
    try:
        return _plain(function(Stream(function.__name__)))
    finally:
        os.chdir(WORKSPACE)
        shutil.rmtree(folder, ignore_errors=True)


def _main(group):  # type: (str) -> None
    # Libraries print, even at exit. From here on that goes to stderr, and only the result to stdout.
    sys.stdout.flush()
    result = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _prepare()
    __import__("experiment")
    chosen = [function for name, function in _features if name == group]
    if not chosen:
        sys.exit("experiment.py has no feature in the group %r" % group)
    values, failures = {}, []
    for function in chosen:
        try:
            values[function.__name__] = _call(function)
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            line = [frame[1] for frame in traceback.extract_tb(sys.exc_info()[2]) if "experiment.py" in frame[0]][-1:]
            failures.append(("%s, line %s: %r" % (function.__name__, line[0] if line else "?", error))[:400])
    result.write(("\n%s\n" % json.dumps(values, sort_keys=True)).encode())
    result.close()
    if failures:
        sys.exit("failed: " + "; ".join(failure[: max(560 // len(failures), 40)] for failure in failures))


if __name__ == "__main__":
    _main(" ".join(sys.argv[1:]))
