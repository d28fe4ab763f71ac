"""The compiler flags that are likely to change a result, judging by the build's commands and the lines that are run."""

import collections
import itertools
import re
from collections.abc import Iterator, Sequence

from envdeploy.breakage.hard.code import Code, Source
from envdeploy.breakage.hard.compiling import Step

# These say what the machine has or how much is checked, and not what is computed.
_DULL_MACRO = re.compile(r"^(_|HAVE_|STDC_|PACKAGE)|DEBUG|VERSION|WIN(32|64|DOWS)")
_SIBLINGS = {"log": "log10", "log10": "log", "log2": "log", "exp": "exp2", "floor": "ceil", "ceil": "floor"}
# Each with what an executed line must hold. Most programs compute the same with them.
_DIALECTS = {
    "-Dfloat=double": r"scanf.*%\d*[efg]",
    "-funsigned-char": r"\bEOF\b",
    "-fsingle-precision-constant": r"\.\d{8}|\d[eE][-+]?([4-9]\d|\d{3})",
}


def likely_flags(code: Code) -> list[str]:
    """The likeliest of each sort come first."""
    sources = [source for source in code.sources if source.language == "c"]
    executed = "\n".join(line for source in sources for number, line in _lines(source) if number in source.executed)
    sorts = (
        _renamed_functions(executed),
        _undone_definitions(code.build.steps, sources),
        _switches(sources),
        (flag for flag, sign in _DIALECTS.items() if re.search(sign, executed)),
    )
    return [flag for some in itertools.zip_longest(*sorts) for flag in some if flag]


def _renamed_functions(executed: str) -> list[str]:
    calls = collections.Counter(re.findall(rf"(?<![\w.>])({'|'.join(_SIBLINGS)}) *\(", executed))
    return [f"-D{name}={_SIBLINGS[name]}" for name, _ in calls.most_common()]


def _undone_definitions(steps: Sequence[Step], sources: Sequence[Source]) -> Iterator[str]:
    """What the build takes care to define is taken back, or made one less."""
    words = {word for step in steps for word in step.words}
    for name, value in re.findall(r"(?m)^-D(\w+)(?:=([1-9]\d*))?$", "\n".join(sorted(words))):
        if not _DULL_MACRO.search(name) and any(re.search(rf"\b{name}\b", source.text) for source in sources):
            yield f"-U{name}" if value in ("", "1") else f"-U{name} -D{name}={int(value) - 1}"


def _switches(sources: Sequence[Source]) -> list[str]:
    """Macros that would take executed lines away, by how many."""
    counts = collections.Counter(name for source in sources for name in _assumed_undefined(source))
    # A file that defines the macro itself uses it as a guard, or gives it a default.
    defined = {name for source in sources for name in re.findall(r"(?m)^\s*#\s*define\s+(\w+)", source.text)}
    names = sorted(counts.keys() - defined, key=lambda name: (-counts[name], name))
    return [f"-D{name}" for name in names if not _DULL_MACRO.search(name)]


def _assumed_undefined(source: Source) -> Iterator[str]:
    """For each executed line, the macros that would have it left out."""
    branches: list[list[str]] = []  # For each open test, the macro that ends this branch and the one for its `else`.
    for number, line in _lines(source):
        if found := re.match(r"\s*#\s*(if\w*|el\w+|endif)\s*(\w*)", line):
            word, name = found.groups()
            if word.startswith("if"):
                branches.append({"ifndef": [name, ""], "ifdef": ["", name]}.get(word, ["", ""]))
            elif branches:
                _, other = branches.pop()
                branches += [[other, other]] * (word != "endif")
        elif number in source.executed:
            yield from (name for name, _ in branches if name)


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    return enumerate(source.text.split("\n"), start=1)
