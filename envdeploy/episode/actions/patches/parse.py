"""Reading unified diffs and `*** Begin Patch` blocks, as tools and language models write them."""

import codecs
import re
from dataclasses import dataclass, field
from typing import Literal

from envdeploy.episode.actions.refusal import BadAction

_FENCE = re.compile(r"(`{3,}(?!`)|~{3,}(?!~))[^`]*")
_RANGES = re.compile(r"@@+ *-(\d{1,12})(?:, ?(\d{1,12}))? *\+\d{1,12}(?:, ?(\d{1,12}))?(?!\d)")
_DIRECTIVE = re.compile(
    r"\*\*\* ?(begin patch|end patch|end of file|add file:|update file:|delete file:|move to:)(.*)", re.IGNORECASE
)
_GIT_HEADER = re.compile(r"(new file mode|deleted file mode|new mode|index|(?:rename|copy) (?:from|to)) (.*)")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
_TIMESTAMP = re.compile(r" (?:\d{4}-\d\d-\d\d|\w{3} \w{3} [ \d]\d) \d\d:\d\d:\d\d")
_EPOCH = re.compile(r"\s(?:1970-01-01|1969-12-31) \d\d:\d\d:00(?:\.0+)?(?: |$)")
_COMMIT = re.compile(r"(?:From|commit) [0-9a-f]{40}")
_BINARY = ("GIT binary patch", "Binary files ")
_BETWEEN_FILES = ("diff -", "Index: ", "Only in ", *_BINARY)


@dataclass(slots=True)
class Hunk:
    """`lines` each begin with a space, `-` or `+`. `start` is where the patch says it goes, counted from 0."""

    lines: list[str] = field(default_factory=list)
    start: int | None = None
    anchors: list[str] = field(default_factory=list)
    at_end: bool = False
    sees_line_ends: bool = False  # Its patch has carriage returns, so a line without one is meant so.
    old_unterminated: bool = False
    new_unterminated: bool = False

    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]


@dataclass(slots=True)
class Section:
    """What a patch does to one file. `old` and `new` are names as written, prefixes and all unless `exact`."""

    old: str = ""
    new: str = ""
    kind: Literal["update", "add", "delete", "rename", "copy"] = "update"
    exact: bool = False
    executable: bool | None = None
    hunks: list[Hunk] = field(default_factory=list)

    @property
    def name(self) -> str:
        return shown(self.new or self.old)


def parse_patch(diff: str) -> list[Section]:
    sections = _Parser(_unwrap(diff)).parse()
    if not sections or not all(section.old or section.new for section in sections):
        raise BadAction("The patch names no file. Begin with `--- a/PATH` and `+++ b/PATH`, then `@@` and the lines.")
    return sections


def shown(text: str) -> str:
    """A name or a line, short enough for a message."""
    return text if len(text) <= 160 else text[:157] + "..."


def _unwrap(diff: str) -> list[str]:
    """The patch's own lines, without its fence and any remarks after that."""
    lines = _align(diff.removeprefix("\ufeff").removesuffix("\n").split("\n"))
    if not lines or not (fence := _FENCE.fullmatch(lines[0])):
        return lines
    closers = [i for i, line in enumerate(lines) if i and line.startswith(fence[1]) and not line.strip("`~ \t\r")]
    if closers and not any(line.startswith(("@@", "+", "*** ", "diff --git ")) for line in lines[closers[-1] :]):
        del lines[closers[-1] :]
    return _align(lines[1:])


def _align(lines: list[str]) -> list[str]:
    """Undo what was laid over the whole patch: blank lines before it, indentation, CRLF line ends."""
    lines = lines[next((i for i, line in enumerate(lines) if line.strip()), len(lines)) :]
    if not lines:
        return []
    if lines[0].endswith("\r"):
        lines = [line.removesuffix("\r") for line in lines]
    indent = lines[0].removesuffix(lines[0].lstrip())
    if indent and all(line.startswith(indent) or not line.strip() for line in lines):
        lines = [line.removeprefix(indent) for line in lines]
    return [lines[0].lstrip(), *lines[1:]]


class _Parser:
    """One pass over the lines. The two formats share their hunks, and models mix them freely."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._at = 0
        self._sections: list[Section] = []
        self._awaits_names = False  # After `diff --git` or `*** Update File:`, a `---` line opens no new section.
        self._ended = False
        self._announced = False  # Whether `diff` lines introduce the files, as they do in a tool's output.
        self._sees_line_ends = any(line.endswith("\r") for line in lines)

    def parse(self) -> list[Section]:
        while self._at < len(self._lines):
            line = self._lines[self._at].removesuffix("\r")
            self._announced |= line.startswith("diff -")
            if directive := _DIRECTIVE.match(line):
                self._at += 1
                self._directive(directive[1].lower(), directive[2].strip())
            elif line.startswith("diff --git "):
                self._at += 1
                self._open(Section(*_git_names(line[11:])))
            elif self._names_at(self._at):
                self._names()
            elif line.startswith(("@@", "+")) or (line.startswith("-") and self._sections and not self._ended):
                self._hunk()
            elif line.startswith(_BINARY):
                name = self._sections[-1].name if self._awaits_names else shown(line)
                raise BadAction(f"{name}: binary patches are not supported. Write the file with a shell command.")
            elif self._awaits_names and (header := _GIT_HEADER.match(line)) and not self._sections[-1].hunks:
                self._at += 1
                _git_header(self._sections[-1], header[1], header[2])
            else:
                self._at += 1
                if _COMMIT.match(line):
                    self._skip_message()
        return self._sections

    def _open(self, section: Section) -> None:
        self._sections.append(section)
        self._awaits_names, self._ended = True, False

    def _skip_message(self) -> None:
        while self._at < len(self._lines) and not self._lines[self._at].startswith("diff --git "):
            self._at += 1

    def _line(self, index: int) -> str:
        return self._lines[index] if index < len(self._lines) else ""

    def _names_at(self, index: int) -> bool:
        return self._line(index).startswith(("--- ", "---\t")) and self._line(index + 1).startswith(("+++ ", "+++\t"))

    def _names(self) -> None:
        first, second = self._lines[self._at : self._at + 2]
        old, new = _header_name(first), _header_name(second)
        self._at += 2
        current = self._sections[-1] if self._awaits_names else None
        # A git section with no hunks (an empty file, a mode) may be followed by a plain diff of another file.
        if current is None or not (_same_file(new or old, current.new) or _is_bare(current)):
            self._open(Section())
        section = self._sections[-1]
        self._awaits_names = False
        if section.exact:
            return
        section.old, section.new = old or section.old, new or section.new
        if not (old or new):
            raise BadAction("A `---` and a `+++` line both name no file.")
        # `diff -N` marks a missing file with the date 0.
        ranges = self._line(self._at)
        if not old or (_EPOCH.search(first) and ranges.startswith("@@ -0,0 ")):
            section.kind = "add"
        elif not new or (_EPOCH.search(second) and " +0,0 @@" in ranges):
            section.kind = "delete"

    def _directive(self, word: str, name: str) -> None:
        name = _unquote(name.removesuffix("***").strip().strip("`"))
        if word in ("begin patch", "end patch"):
            self._awaits_names, self._ended = False, True
        elif word == "end of file":
            if self._sections and self._sections[-1].hunks:
                self._sections[-1].hunks[-1].at_end = True
        elif not name:
            raise BadAction(f"`*** {word.title()}` names no file.")
        elif word == "move to:":
            if not self._sections or self._sections[-1].kind != "update" or not self._sections[-1].exact:
                raise BadAction(f"`*** Move to: {shown(name)}` must follow an `*** Update File:` line.")
            self._sections[-1].new, self._sections[-1].kind = name, "rename"
        else:
            kind: Literal["add", "delete", "update"] = (
                "add" if word == "add file:" else "delete" if word == "delete file:" else "update"
            )
            self._open(Section(name, name, kind, exact=True))
        if word in ("add file:", "update file:", "move to:") and self._body_follows():
            self._hunk()

    def _body_follows(self) -> bool:
        """Whether a hunk begins here without an `@@` line."""
        index = self._at
        while index < len(self._lines) and not self._lines[index].strip():
            index += 1
        line = self._line(index)
        return bool(line) and not (
            line.startswith(("@@", "diff --git ")) or _DIRECTIVE.match(line) or self._names_at(index)
        )

    def _hunk(self) -> None:
        if not self._sections or self._ended:
            raise BadAction("A hunk comes before any file is named. Put `--- a/PATH` and `+++ b/PATH` above it.")
        section, hunk, counts = self._sections[-1], Hunk(sees_line_ends=self._sees_line_ends), None
        self._awaits_names = False
        while (line := self._line(self._at)).startswith("@@"):
            self._at += 1
            if line.startswith("@@@ -"):
                raise BadAction(f"{section.name}: a merge's combined diff cannot be applied.")
            if ranges := _RANGES.match(line):
                counts = int(ranges[2] or 1), int(ranges[3] or 1)
                hunk.start = max(int(ranges[1]) - (counts[0] > 0), 0)
                hunk.anchors.clear()
                line = line[ranges.end() :]
            elif re.match(r"@@ *(?:-\S+ \+\S+(?!\S)|\.\.\.|…) *@@", line):
                line = line[2:].partition("@@")[2]
            if anchor := line.strip().removeprefix("@@").removesuffix("@@").strip():
                hunk.anchors.append(anchor)
        _fill(hunk, self._body(counts), section)
        if hunk.lines:
            section.hunks.append(hunk)

    def _body(self, counts: tuple[int, int] | None) -> list[str]:
        """A hunk's lines. Counts are often wrong, so they only settle what the lines themselves leave open."""
        lines, first = self._lines, self._at
        old_left, new_left = counts or (-1, -1)
        complete = None  # Where the counts were used up.
        at = first
        while at < len(lines):
            mark = lines[at][:1]
            if mark == "+":
                new_left -= 1
            elif mark == "-":
                if lines[at].startswith("--") and self._ends_hunk(at, old_left, new_left):
                    break
                old_left -= 1
            elif mark != "\\":
                if mark not in " " and self._ends_hunk(at, old_left, new_left):
                    break
                old_left, new_left = old_left - 1, new_left - 1
            at += 1
            if old_left == new_left == 0:
                complete = at
        self._at = at
        creates = self._sections[-1].kind == "add"
        if complete is not None and _is_afterword(lines[complete:at], creates):
            at = complete
        # Bare lines at the end may be the end of the action and not of the hunk. Context can do without them.
        while at > first and lines[at - 1] in ("", "\r", "```") and not (creates and at == complete):
            at -= 1
        return lines[first:at]

    def _ends_hunk(self, at: int, old_left: int, new_left: int) -> bool:
        line = self._lines[at]
        if self._names_at(at):
            # These could also be the line `-- x` replaced by `++ y`.
            old, new = _header_name(line), _header_name(self._lines[at + 1])
            alike = not old or not new or _alike(old, new)
            if self._line(at + 2).startswith("@@"):
                return (old_left, new_left) != (1, 1) or (alike and not self._announced)
            return alike and (old_left < 1 or new_left < 1)
        if line.rstrip() == "--" and old_left == new_left == 0 and self._line(at + 1)[:1].isdigit():
            self._lines[at] = ""  # The signature of `git format-patch`.
            return True
        if _FENCE.fullmatch(line):
            return self._another_block_follows(at)
        if _COMMIT.match(line):
            return old_left == new_left == 0
        return line.startswith(("@@", *_BETWEEN_FILES)) or bool(_DIRECTIVE.match(line))

    def _another_block_follows(self, fence: int) -> bool:
        """Whether this fence closes a block and a file's patch comes next, perhaps after a remark and a new fence."""
        for index in range(fence + 1, min(fence + 20, len(self._lines))):
            line = self._lines[index]
            if line.startswith(("```", "~~~")):
                return self._opens_file(index + 1)
            if line.startswith(("+", "@@", "--- ", "*** ", "diff ")):
                return self._opens_file(index)
        return False

    def _opens_file(self, index: int) -> bool:
        line = self._line(index)
        return self._names_at(index) or line.startswith("diff --git ") or bool(_DIRECTIVE.match(line))


def _is_afterword(lines: list[str], creates: bool) -> bool:
    """Whether what follows a complete hunk is blank or prose, and not more of the hunk."""
    if creates and lines and lines[0].strip("`~ \r") and not lines[0].startswith("\\"):
        return False  # Perhaps a line of the new file that lost its mark.
    return not any(line.startswith(("+", "-")) or (line.startswith(" ") and line.strip()) for line in lines)


def _fill(hunk: Hunk, body: list[str], section: Section) -> None:
    for line in body:
        mark = line[:1]
        if mark == "\\" and line.startswith(("\\ ", "\\No newline")):
            side = hunk.lines[-1][0] if hunk.lines else ""
            hunk.old_unterminated |= side in ("-", " ")
            hunk.new_unterminated |= side in ("+", " ")
        elif mark == "+":
            hunk.lines.append(line)
        elif section.kind == "add":
            if line.strip():
                raise BadAction(f"{section.name}: each line of a new file must begin with `+`, unlike {shown(line)!r}.")
            hunk.lines.append("+" + line.removeprefix(" "))
        else:
            # A line that lost its mark is taken as context. That is safe, since context has to match the file.
            hunk.lines.append(line if mark in ("-", " ") else " " + line)


def _git_header(section: Section, key: str, value: str) -> None:
    if key.endswith("mode") or key == "index":
        mode = value.strip().rpartition(" ")[2]
        if mode in ("120000", "160000"):
            what = "a symbolic link" if mode == "120000" else "a submodule"
            raise BadAction(f"{section.name}: a patch cannot change {what}. Use a shell command.")
        if key.startswith("new") and re.fullmatch("[0-7]{3,6}", mode):
            section.executable = bool(int(mode, 8) & 0o100)
        if key.endswith("file mode"):
            section.kind = "add" if key.startswith("new") else "delete"
        return
    section.kind, section.exact = "rename" if key.startswith("rename") else "copy", True
    if key.endswith("from"):
        section.old = _unquote(value)
    else:
        section.new = _unquote(value)


def _is_bare(section: Section) -> bool:
    return section.kind == "update" and section.executable is None


def _same_file(one: str, other: str) -> bool:
    """Equal but for a prefix."""
    return bool({one, one.split("/", 1)[-1]} & {other, other.split("/", 1)[-1]})


def _alike(one: str, other: str) -> bool:
    return one.rpartition("/")[2] == other.rpartition("/")[2]


def _git_names(text: str) -> tuple[str, str]:
    """The two names of `diff --git`. Spaces in them are not quoted, but then the two are equal or given again."""
    text = text.strip()
    if quoted := _QUOTED.match(text):
        return _unquote(quoted[0]), _unquote(text[quoted.end() :].strip())
    middle = len(text) // 2
    if text[middle : middle + 1] == " " and _alike(text[:middle], text[middle + 1 :]):
        return text[:middle], text[middle + 1 :]
    old, separator, new = text.partition(" b/" if " b/" in text else " ")
    return old, _unquote(separator[1:] + new) or old


def _header_name(line: str) -> str:
    """The name on a `---` or `+++` line; empty for a file that does not exist."""
    text = line[4:].strip()
    if quoted := _QUOTED.match(text):
        return _unquote(quoted[0])
    name = _TIMESTAMP.split(text.partition("\t")[0], maxsplit=1)[0].rstrip()
    return "" if name in ("/dev/null", "dev/null", "a/dev/null", "b/dev/null", "a//dev/null", "b//dev/null") else name


def _unquote(name: str) -> str:
    """Undo the C quoting that git and diff give to unusual names."""
    if not (quoted := _QUOTED.fullmatch(name)):
        return name
    try:
        return re.sub(rb"\\([0-3][0-7]{2}|.)", _unescape, quoted[1].encode()).decode()
    except UnicodeDecodeError:
        raise BadAction(f"{shown(name)}: the name is not UTF-8. Change this file with a shell command.") from None


def _unescape(match: re.Match[bytes]) -> bytes:
    known = len(match[1]) == 3 or match[1] in b"abfnrtv"
    return codecs.decode(match[0], "unicode_escape").encode("latin-1") if known else match[1]
