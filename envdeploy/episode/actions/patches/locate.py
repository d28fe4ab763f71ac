"""Finding the one place in a file where a hunk belongs."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate

from envdeploy.episode.actions.patches.parse import Hunk, shown
from envdeploy.episode.actions.refusal import BadAction

_MOST_FITS = 1000
_SEARCHES_WORTH_AN_INDEX = 20
_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}
LINE_COST = 60  # Handling one line in Python, in characters searched.


class Misfit(Exception):
    """Why a hunk has no place. The caller adds which file and hunk."""


class Effort:
    """Bounds one patch's work to a few seconds. It counts and does not time, so refusals are the same anywhere."""

    def __init__(self) -> None:
        self._left = 1_000_000_000

    def spend(self, characters: int) -> None:
        self._left -= characters
        if self._left < 0:
            raise BadAction("The patch takes too much searching. Give right line numbers, or split it into several.")


class _View:
    """A file's lines under one notion of equality."""

    def __init__(self, lines: list[str], key: Callable[[str], str], effort: Effort) -> None:
        effort.spend(LINE_COST * len(lines) + 4 * sum(map(len, lines)))
        self.keys = [key(line) for line in lines]
        self._effort = effort
        self._searches = 0

    @cached_property
    def _text(self) -> str:
        return "\n".join(["", *self.keys, ""])

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate((len(key) + 1 for key in self.keys), initial=0))

    @cached_property
    def _unique(self) -> dict[str, int]:
        counts = Counter(self.keys)
        return {key: index for index, key in enumerate(self.keys) if counts[key] == 1}

    def fits_at(self, wanted: list[str], start: int) -> bool:
        return start >= 0 and self.keys[start : start + len(wanted)] == wanted

    def fits(self, wanted: list[str], first: int = 0) -> list[int]:
        """Where `wanted` stands, from line `first` on. `str.find` stays linear even when all lines are equal."""
        self._searches += 1
        if self._searches > _SEARCHES_WORTH_AN_INDEX:
            for index, key in enumerate(wanted):
                if key in self._unique:
                    start = self._unique[key] - index
                    return [start] if start >= first and self.fits_at(wanted, start) else []
        needle = "\n".join(["", *wanted, ""])
        found: list[int] = []
        offset = self._offsets[first]
        self._effort.spend(len(self._text) - offset)
        while len(found) < _MOST_FITS and (offset := self._text.find(needle, offset)) >= 0:
            found.append(bisect_left(self._offsets, offset))
            offset += 1
            self._effort.spend(len(needle) + 4 * LINE_COST)
        return found


def _as_shown(line: str) -> str:
    """A line as an observation shows it, bytes that are not UTF-8 included."""
    line = line.removesuffix("\r")
    return line if line.isascii() else line.encode(errors="surrogateescape").decode(errors="replace")


def _as_meant(line: str) -> str:
    """Without trailing space, and with bytes that are not UTF-8 read as Latin-1."""
    return (line if line.isascii() else line.translate(_LATIN_1)).rstrip()


class Locator:
    """Places the hunks of one section, in their order, among a file's `lines`."""

    def __init__(self, lines: list[str], effort: Effort) -> None:
        self._lines = lines
        self._effort = effort
        self._views: dict[Callable[[str], str], _View] = {}

    def place(self, hunk: Hunk, after: int, append: bool) -> int:
        """The line at which `hunk` starts. The one before it ended at `after`. `append` is for one with no bearings."""
        old = hunk.old()
        if not old:
            return self._place_insertion(hunk, after, append)
        for key in (_as_shown, _as_meant):
            view, wanted = self._view(key), [key(line) for line in old]
            last = len(self._lines) - len(old)
            if hunk.start is not None and view.fits_at(wanted, hunk.start):
                return hunk.start
            if (hunk.at_end or hunk.old_unterminated or hunk.new_unterminated) and view.fits_at(wanted, last):
                return last
            shared = next((i for i, line in enumerate(hunk.lines) if line[0] != " "), 0)
            if fits := view.fits(wanted, max(after - shared, 0)) or (after and view.fits(wanted)):
                return self._choose(fits, hunk, len(old))
        raise Misfit(self._explain(old))

    def _view(self, key: Callable[[str], str]) -> _View:
        if key not in self._views:
            self._views[key] = _View(self._lines, key, self._effort)
        return self._views[key]

    def _place_insertion(self, hunk: Hunk, after: int, append: bool) -> int:
        if hunk.start is not None:
            return min(hunk.start, len(self._lines))
        if hunk.at_end or not self._lines or (append and not hunk.anchors):
            return len(self._lines)
        blocks = self._blocks(hunk.anchors)
        blocks = [block for block in blocks if block.start >= after] or blocks
        if len(blocks) != 1:
            raise Misfit("it only adds lines, and nothing says where. Add lines of context, or line numbers")
        return blocks[0].start + 1

    def _choose(self, fits: list[int], hunk: Hunk, length: int) -> int:
        if len(fits) == 1 and hunk.start is not None:
            return fits[0]
        blocks = self._blocks(hunk.anchors)
        if blocks and len(fits) < _MOST_FITS:
            self._effort.spend(LINE_COST * len(fits) * len(blocks))
            inside = [fit for fit in fits if any(fit in block for block in blocks)]
            later = [fit for fit in fits if fit + length > blocks[0].start]
            if not later and hunk.start is None:
                raise Misfit(f"it fits at line {fits[0] + 1}, but not after its anchor {shown(hunk.anchors[-1])!r}")
            # An anchor with nothing indented under it, such as a heading, means the first fit that follows.
            fits = inside or (later[:1] if len(blocks) == 1 and len(blocks[0]) == 1 else later) or fits
        if len(fits) > 1:
            places = ", ".join(str(fit + 1) for fit in fits[:5]) + (" and more" if len(fits) > 5 else "")
            raise Misfit(f"it fits equally well at lines {places}. Add lines of context, or the right line number")
        return fits[0]

    def _blocks(self, anchors: list[str]) -> list[range]:
        """Each line that the last anchor names, with what is indented under it. Earlier anchors narrow the search."""
        blocks: list[range] = []
        for anchor in anchors:
            view, wanted = self._view(_stripped), _stripped(anchor)
            found = view.fits([wanted])
            if not found:
                self._effort.spend(LINE_COST * len(view.keys))
                found = [i for i, key in enumerate(view.keys) if key.startswith(wanted)][:_MOST_FITS]
            self._effort.spend(LINE_COST * len(found) * len(blocks))
            if blocks:
                nested = [i for i in found if any(i in block[1:] for block in blocks)]
                found = nested or [i for i in found if i > blocks[0].start][:1]
            blocks = [self._block(i) for i in found] or blocks
        return blocks

    def _block(self, start: int) -> range:
        def depth(line: str) -> int:
            return len(line) - len(line.lstrip())

        own, end = depth(self._lines[start]), start + 1
        for index in range(start + 1, len(self._lines)):
            line = self._lines[index]
            self._effort.spend(3 * LINE_COST + len(line))
            # A brace of its own, or the end of a long signature, does not end a function.
            if line.strip() and not line.lstrip().startswith(("{", ")")):
                if depth(line) <= own:
                    break
                end = index + 1
        return range(start, end)

    def _explain(self, old: list[str]) -> str:
        """Name the first line that stops the hunk from fitting."""
        if loose := self._view(_stripped).fits([_stripped(line) for line in old]):
            view, start = self._view(_as_shown), loose[0]
            good = next(i for i, line in enumerate(old) if view.keys[start + i].rstrip() != _as_shown(line).rstrip())
        else:
            view, wanted = self._view(_as_shown), [_as_shown(line) for line in old]
            good, bad, start = 0, len(old), 0
            while bad - good > 1:
                middle = (good + bad) // 2
                if fits := view.fits(wanted[:middle]):
                    good, start = middle, fits[0]
                else:
                    bad = middle
            if not good:
                return f"the file has no line {shown(old[0])!r}"
        if start + good >= len(view.keys):
            return f"the file ends where the hunk expects {shown(old[good])!r}"
        return (
            f"line {start + good + 1} is {shown(view.keys[start + good])!r}, but the hunk expects {shown(old[good])!r}"
        )


def _stripped(line: str) -> str:
    return _as_shown(line).strip()
