"""What can be read from the instruction, and from the output of trying the software."""

import posixpath
import re
import shlex

_TOOLS = re.compile(r"python[\d.]*|pip|g?cc|g\+\+|gfortran|java|make|(ba)?sh|import")
_TROUBLE = re.compile(r"(?i)not found|no such|denied|cannot|can't|error|fault|not set|exit code (12[67]|13\d)")
_PATH = r"(/[\w/.+-]+)"
# In each, the last group that matched is the clue.
_CLUES = {
    "program": rf"(?m)^{_PATH}: exit code",
    "command": r"([\w.+-]+): command not found",
    "variable": r"KeyError: '([A-Z_][A-Z\d_]*)'|([A-Z_][A-Z\d_]*): (?:parameter|unbound)",
    "module": r"No module named '(\w+)",
    "library": r"(lib[\w+.-]+)\.so[\d.]*: cannot open shared",
    "missing": rf"directory: '{_PATH}'|(?:cd to|cannot create|cannot access) '?{_PATH}",
}
_PLACES = (rf'File "{_PATH}", line (\d+)', rf"(?m)^{_PATH}: (?:line )?(\d+): ")
_SYSTEM = re.compile(r".*/lib/python[\d.]+/(?!(site|dist)-packages)")


def imported(instruction: str) -> list[str]:
    return re.findall(r"(?i)\bimport `([\w.]+)`", instruction)


def trial(instruction: str) -> str | None:
    """A command that starts each program, and imports each module, that the instruction puts in backticks."""
    spans = [span.split() for span in re.findall(r"`([^`]+)`", instruction) if span.strip()]
    paths = {posixpath.basename(words[0]): words[0] for words in spans if words[0].startswith("/")}
    called = [words[0] for words in spans if len(words) > 1] + re.findall(r"(?i)\brun `([^`\s]+)`", instruction)
    names = [name for name in called if re.fullmatch(r"[\w./][\w./+-]*", name) and not _TOOLS.fullmatch(name)]
    flags = {words[0]: words[1] for words in spans if len(words) == 2 and re.fullmatch(r"-[\w-]+", words[1])}
    runs = [f"{paths.get(name, name)} {flags.get(name, '-h')}" for name in names]
    runs += [f"python -c 'import {name}'" for name in imported(instruction)]
    lines = [
        f"(cd / && {run} 2>&1 >/dev/null </dev/null; s=$?; p={run.split()[0]}; "
        f'echo "$(type -P $p || echo $p): exit code $s") 2>&1 | tail -n 40'
        for run in dict.fromkeys(runs)
    ]
    return "\n".join(["hash -r", *lines]) if lines else None


def trouble(output: str) -> str:
    """Of a trial's output, the part from the first program that seems to have failed."""
    parts = re.findall(r"(?s).*?: exit code \d+\n", output)
    return next((part for part in parts if _TROUBLE.search(part) and not part.endswith(" code 0\n")), "")


def clues(text: str) -> dict[str, str]:
    """Names and paths in an error's text. None has a character that means something to a shell."""
    found = {name: match[match.lastindex or 0] for name, clue in _CLUES.items() if (match := re.search(clue, text))}
    places = [place for pattern in _PLACES for place in re.findall(pattern, text) if not _SYSTEM.match(place[0])]
    if places:
        own = [place for place in places if "/numpy/" not in place[0]] or places
        found["file"], found["line"] = own[-1]
    if "missing" in found and "." in posixpath.basename(found["missing"]):
        found["missing"] = posixpath.dirname(found["missing"])
    if name := found.get("command") or posixpath.basename(found.get("program", "")):
        found["name"] = name
    return {name: shlex.quote(value) for name, value in found.items()}
