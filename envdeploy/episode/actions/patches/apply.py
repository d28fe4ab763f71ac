"""Applying hunks to a file's content, so that no other byte changes."""

import codecs
from dataclasses import dataclass, field

from envdeploy.episode.actions.patches.locate import LINE_COST, Effort, Locator, Misfit
from envdeploy.episode.actions.patches.parse import Hunk, Section
from envdeploy.episode.actions.refusal import BadAction

_BOM = "\ufeff"


@dataclass(slots=True)
class _Splice:
    """Lines `start` to `end` give way to `lines`, which keep any carriage return but not the newline."""

    hunk: int
    start: int
    end: int
    lines: list[str] = field(default_factory=list)


def apply_hunks(content: bytes, section: Section, name: str, effort: Effort) -> bytes:
    """`content` after the section's hunks. `name` is the file's, for refusals."""
    if not section.hunks:
        return content
    effort.spend(4 * len(content) + LINE_COST * content.count(b"\n"))
    text, encoding = _decode(content)
    # A patch that spells out the byte order mark is in charge of it. Otherwise the mark stays in front.
    spelled = any(line.startswith(_BOM) for hunk in section.hunks for line in hunk.old()[:1])
    bom = _BOM if text.startswith(_BOM) and not spelled else ""
    lines = text.removeprefix(bom).split("\n")
    terminated = not lines[-1]
    if terminated:
        lines.pop()

    locator = Locator(lines, effort)
    edits: list[_Splice] = []
    wants_newline: bool | None = None
    after = 0
    for number, hunk in enumerate(section.hunks, 1):
        try:
            start = locator.place(hunk, after, append=section.exact)
        except Misfit as misfit:
            raise BadAction(f"{name}: hunk {number} does not apply: {misfit}.") from None
        own = _edits(number, hunk, start, lines, len(lines) - (not terminated))
        edits += own
        end = start + len(hunk.old())
        after = own[-1].end if own else end
        if end == len(lines) and hunk.old_unterminated != hunk.new_unterminated:
            wants_newline = hunk.old_unterminated

    text = _splice(lines, edits, name, terminated, wants_newline)
    if bom and (text or section.kind != "delete"):
        text = bom + text.removeprefix(_BOM)
    return text.encode(encoding, "surrogateescape")


def _decode(content: bytes) -> tuple[str, str]:
    """Text that encodes back to exactly `content`, and its encoding."""
    for mark, encoding in ((codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")):
        if content.startswith(mark) and b"\0" in content:
            try:
                return content.decode(encoding), encoding
            except UnicodeDecodeError:
                break
    return content.decode(errors="surrogateescape"), "utf-8"


def _edits(number: int, hunk: Hunk, start: int, lines: list[str], whole: int) -> list[_Splice]:
    """The hunk's runs of changed lines. Only the first `whole` of the file's lines have a line end."""
    edits: list[_Splice] = []
    at = start
    for line in hunk.lines:
        if line[0] == " ":
            at += 1
            continue
        if not edits or edits[-1].end != at:
            edits.append(_Splice(number, at, at))
        if line[0] == "-":
            edits[-1].end = at = at + 1
        else:
            edits[-1].lines.append(line[1:])

    # A hunk that has the old line ends right is trusted with the new ones. Any other gets its neighbours'.
    pairs = list(zip(hunk.old(), lines[start : min(at, whole)], strict=False))
    if pairs:
        trusted = all(ours.endswith("\r") == theirs.endswith("\r") for ours, theirs in pairs)
    else:
        trusted = not whole or hunk.sees_line_ends
    for edit in () if trusted else edits:
        for index, line in enumerate(edit.lines):
            neighbour = max(min(edit.start + index, edit.end - 1, whole - 1), 0)
            edit.lines[index] = line.removesuffix("\r") + _carriage_return(lines[neighbour])
    return edits


def _splice(lines: list[str], edits: list[_Splice], name: str, terminated: bool, wants_newline: bool | None) -> str:
    result: list[str] = []
    at = previous = 0
    ends_with_new_line = False
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start < at:
            raise BadAction(f"{name}: hunks {previous} and {edit.hunk} both change line {edit.start + 1}.")
        result += lines[at : edit.start]
        if edit.start == len(lines) > at and not terminated and not lines[-1].endswith("\r"):
            result[-1] += _carriage_return(edit.lines[0])  # The old last line now needs a line end.
        result += edit.lines
        ends_with_new_line = edit.end == len(lines) and (bool(edit.lines) or (ends_with_new_line and edit.start == at))
        at, previous = edit.end, edit.hunk
    result += lines[at:]
    if not result:
        return ""
    if wants_newline is None:
        wants_newline = terminated or (at == len(lines) and not ends_with_new_line)
    text = "\n".join(result)
    if wants_newline:
        return text + "\n"
    return text.removesuffix("\r") if ends_with_new_line else text


def _carriage_return(line: str) -> str:
    return "\r" if line.endswith("\r") else ""
