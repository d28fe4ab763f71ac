"""The commands with which a solution compiles, so that after an edit only what depends on it is made again."""

import posixpath
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

SOURCES = (".c", ".cc", ".cpp", ".cxx", ".C")
LOG = "/tmp/traced/log"
# Run before a solution, this notes its compilers' commands, and makes its programs count the lines that they execute.
TRACING = rf"""mkdir /tmp/traced; : >{LOG}
for tool in cc gcc c++ g++ ar; do
  printf '#!/bin/sh\n%s "$@" %s || exit\nIFS="\037"\nprintf "%%s\\n" "$(pwd -P)\037%s\037$*" >>{LOG}\n' \
    "$(command -v $tool)" "$([ $tool = ar ] || echo --coverage)" $tool >/tmp/traced/$tool
  chmod +x /tmp/traced/$tool
done
PATH=/tmp/traced:$PATH
"""


@dataclass(frozen=True)
class Step:
    folder: str
    words: tuple[str, ...]

    def path(self, word: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, word))

    @cached_property
    def outputs(self) -> list[str]:
        if self.words[0] == "ar":
            return [self.path(word) for word in self.words if word.endswith(".a")][:1]
        if "-o" in self.words[:-1]:
            return [self.path(self.words[self.words.index("-o") + 1])]
        stems = [posixpath.basename(word).rpartition(".")[0] for word in self.words if word.endswith(SOURCES)]
        return [self.path(f"{stem}.o") for stem in stems] if "-c" in self.words else []

    @cached_property
    def inputs(self) -> set[str]:
        return {self.path(word) for word in self.words if word.endswith((*SOURCES, ".o", ".a"))} - set(self.outputs)

    def uses(self, paths: Iterable[str]) -> bool:
        libraries = {f"lib{word[2:]}.a" for word in self.words if word.startswith("-l")}
        return any(path in self.inputs or posixpath.basename(path) in libraries for path in paths)


def steps_in(log: str) -> list[Step]:
    steps = []
    for folder, *words in (line.split("\x1f") for line in log.splitlines()):
        # A new file of dependencies would name the source that was edited.
        pairs = zip(["", *words], words, strict=False)
        kept = tuple(word for last, word in pairs if not word.startswith("-M") and last not in ("-MT", "-MF", "-MQ"))
        if kept and (step := Step(folder, kept)).outputs and step.inputs:
            steps.append(step)
    return steps


@dataclass(frozen=True)
class Build:
    """`copies` has, for each file of the steps that the deployment still holds, all the files that equal it."""

    steps: Sequence[Step]
    copies: Mapping[str, Sequence[str]]

    def after(self, edited: Iterable[str]) -> tuple[str, list[str]]:
        """A command that brings everything up to date with these sources, and the files that it writes."""
        stale, commands, written = set(edited), [], []
        for step in self.steps:
            if step.uses(stale) and all(path in self.copies for path in (*step.inputs, *step.outputs)):
                stale.update(step.outputs)
                commands.append(f"(cd {shlex.quote(step.folder)} && {shlex.join(step.words)})")
                for output in step.outputs:
                    others = [path for path in self.copies[output] if path != output]
                    commands += [shlex.join(["cp", output, other]) for other in others]
                    written += [output, *others]
        return "\n".join(commands), sorted(set(written))
