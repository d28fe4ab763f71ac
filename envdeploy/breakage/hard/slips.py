"""Slips of one operator or bound, on lines that are executed. No constant changes, since nothing could tell it back."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from envdeploy.breakage.damage import Edit, splice
from envdeploy.breakage.hard.code import Source
from envdeploy.breakage.kinds import hosts
from envdeploy.sandbox.archives import digest

_STRINGS = r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_NOT_CODE = {
    "c": r"(?s)/\*.*?\*/|//[^\n]*" + _STRINGS,
    "python": r"(?s)#[^\n]*|\"\"\".*?\"\"\"|'''.*?'''" + _STRINGS,
    "perl": r"(?<!\$)#[^\n]*|(?:[=!]~|\bsplit\b)[^\n]*" + _STRINGS,
}
# A slip here would change no result, or would hang or corrupt memory.
_DULL = re.compile(r"(?i)alloc|sizeof|assert|debug|verbos|\blog(ger|ging)\b|warn|stderr|clock|\bwhile\b|\bmem[a-z]+\b")
_COMPLAINT = re.compile(
    r"(?i)\b(raise|throw|die|croak|abort|exit *\( *[-1-9E]|\w*(fatal|error|errx?|die|exit) *\( *[^0 ])"
)
_OPERAND, _NUMBER = r"(?:(?<![\d.])[eE]|[^\We]|[])])", r"[\w($]"
# The group is what is replaced.
_IN_VALUES = [
    (rf"{_OPERAND} *(\+) *{_NUMBER}", "-"),
    (rf"{_OPERAND} *(-) *{_NUMBER}", "+"),
    (rf"{_OPERAND} *(/) *{_NUMBER}", "*"),
    (rf"(?:=|\breturn\b).*?{_OPERAND}(?: (\*) |(\*)){_NUMBER}", "+"),
    (r"(\+)=", "-"),
    (r"(-)=", "+"),
    (r"[^*](\*)=", "/"),
    (r"[^/](/)=", "*"),
    *(
        (rf"\b({right})(?:imum)? *\(", wrong)
        for pair in (("max", "min"), ("MAX", "MIN"), ("sin", "cos"), ("floor", "ceil"))
        for right, wrong in (pair, pair[::-1])
    ),
]
_IN_LOOPS = [
    (r"\bfor *\([\w $]+= *(0) *;", "1"),
    (r"\bfor *\([\w $]+= *(1) *;", "2"),
    (r"\bx?range(\()[\w.]+\)", "(1, "),
]
_IN_CONDITIONS = [
    (r"[^<](<)=? *[\w($-]", ">"),
    (r"[^->=](>)=? *[\w($-]", "<"),
    ("(==)", "!="),
    ("(!=)", "=="),
    (r" (eq) ", "ne"),
    (r" (ne) ", "eq"),
]
_IN_GUARDS = [*_IN_CONDITIONS, (r"\bif *\( *(!)[\w($]", ""), (r"\b(not )", "")]


@dataclass(frozen=True)
class Slip:
    """A `loud` one inverts a test for bad input, so that the program stops with its own complaint."""

    source: Source
    line: int
    start: int
    column: int
    right: str
    wrong: str
    loud: bool

    @property
    def target(self) -> str:
        return f"{self.wrong!r} for {self.right!r} at {self.source.copies[0]}:{self.line}:{self.column + 1}"

    @property
    def experiments(self) -> tuple[str, ...]:
        return tuple(self.source.executed[self.line])

    @property
    def rank(self) -> tuple[int, str]:
        """First come those that are likeliest to change a result without a crash: arithmetic outside of an index."""
        before = self.source.text[self.start : self.start + self.column]
        is_index = before.count("[") > before.count("]")
        return 2 if self.right in ("==", "!=") else int(is_index or self.right in "<>01("), digest(self.target)

    @property
    def piece(self) -> tuple[int, int, str]:
        return self.start + self.column, self.start + self.column + len(self.right), self.wrong

    @property
    def edits(self) -> tuple[Edit, ...]:
        return splice(self.source.copies, [self.piece])

    @property
    def mending(self) -> str:
        return "LC_ALL=C " + hosts.sed(self.exchange(self.wrong, self.right), self.source.copies)

    def exchange(self, old: str, new: str) -> str:
        """A program for sed."""
        return rf"{self.line}s#^\(.\{{{self.column}\}}\){hosts.pattern(old)}#\1{new}#"


def slips_in(source: Source) -> Iterator[Slip]:
    """At most one for a line, so that they all can be made at once."""
    code = re.sub(_NOT_CODE[source.language], lambda found: re.sub(r"[^\n]", "`", found[0]), source.text)
    lines, start = code.split("\n"), 0
    for number, line in enumerate(lines, start=1):
        if number in source.executed and not line.lstrip().startswith("#"):
            rules, loud = _rules(line, " ".join(lines[number - 1 : number + 2]))
            found = [
                Slip(source, number, start, match.start(group), match[group], wrong, loud)
                for pattern, wrong in rules
                for match in re.finditer(pattern, line)
                if (group := match.lastindex)
            ]
            if found:
                yield min(found, key=lambda slip: slip.rank)
        start += len(line) + 1


def _rules(line: str, with_next: str) -> tuple[list[tuple[str, str]], bool]:
    is_test = re.search(r"\b(if|elif|elsif|unless)\b", line)
    if is_test and _COMPLAINT.search(with_next):
        return ([] if re.search(r"&&|\band\b", line) else _IN_GUARDS), True
    if _DULL.search(line):
        return [], False
    if re.search(r"\bfor\b", line):
        return _IN_LOOPS, False
    return (_IN_CONDITIONS if is_test else _IN_VALUES), False
