"""What is left to read of output that was written for a terminal."""

import re

_UNUSUAL = re.compile(r"[\x00-\x08\x0b\x0d-\x1f\x7f]")
# No branch reads past the next escape character, so the time is linear even where none is terminated.
_DECORATION = re.compile(
    r"""\x1b\[ (?! [0-9]*+[ABEFGJK] ) [0-?]*+ [ -/]*+ (?:[@-~]|\Z)    # colours, modes, and moves that we don't follow
    | \x1b[\]PX^_] [^\x07\x1b\n]*+ (?:\x07|\x1b\\)                    # titles, links and other strings
    | \x1b (?! \[[0-9]*+[ABEFGJK] ) (?:[ -/]{0,2}[0-~])?              # character sets, and stray escapes
    | [\x01-\x07\x0b\x0e-\x1a\x1c-\x1f\x7f]++""",
    re.VERBOSE,
)
_MOVE = re.compile(r"(\n|\r|\x08+|\x1b\[[0-9]*+[ABEFGJK])")


def collapse(text: str) -> str:
    """Drop colours and control codes, and keep only the last drawing of each redrawn line."""
    if not _UNUSUAL.search(text):
        return text
    text = _DECORATION.sub("", text).replace("\0", "\N{SYMBOL FOR NULL}").replace("\r\n", "\n")
    return _replay(text) if _UNUSUAL.search(text) else text


def _replay(text: str) -> str:
    """Unlike a terminal, this lets a redraw replace its whole line: the end of a longer, older one is only noise."""
    rows: list[list[str]] = [[]]
    row = 0
    at_start = True
    for index, piece in enumerate(_MOVE.split(text)):
        if index % 2 == 0:
            if piece:
                if at_start:
                    rows[row].clear()
                rows[row] += piece
                at_start = False
        elif piece == "\n":
            row, at_start = row + 1, True
            if row == len(rows):
                rows.append([])
        elif piece == "\r":
            at_start = True
        elif piece[0] == "\b":
            if not at_start:
                del rows[row][-len(piece) :]
        else:
            code, number = piece[-1], int(piece[2:-1][:9] or 0)
            if code in "AF":
                row, at_start = max(row - (number or 1), 0), True
            elif code in "BE":
                row, at_start = min(row + (number or 1), len(rows) - 1), True
            elif code == "G":
                at_start = at_start or number <= 1
            elif code == "K":
                if number or at_start:
                    rows[row].clear()
            elif number == 0:  # Erase below. Clearing the whole screen is ignored: what scrolled by is still wanted.
                del rows[row + 1 :]
                if at_start:
                    rows[row].clear()
    while len(rows) > row + 1 and not rows[-1] and not rows[-2]:
        rows.pop()
    return "\n".join(map("".join, rows))
