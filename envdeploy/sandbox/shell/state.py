"""What a shell carries from one start to the next: reading it out, and putting it back."""

import re
import string
from collections.abc import Mapping
from dataclasses import dataclass

from envdeploy.sandbox.control.supervisor import quote

_DECLARATION = re.compile(
    rb"""^declare -(\w+) (\w+)=(?:"((?:[^"\\]++|\\.)*+)"|\$'((?:[^'\\]++|\\.)*+)')$""", re.MULTILINE | re.DOTALL
)
_ESCAPE = re.compile(rb"\\([0-7]{1,3}|.)", re.DOTALL)
_QUOTED = re.compile(rb'\\(["\\$`])')
_LETTERS = dict(zip(b"abEefnrtv", b"\a\b\x1b\x1b\f\n\r\t\v", strict=True))
_BASH_OWN = re.compile(r"PWD|OLDPWD|SHLVL|_|__ed_\w+|SHELLOPTS|BASHOPTS|BASHPID|BASH_VERSINFO|E?UID|PPID")
_STEERS_BASH = re.compile(
    r"BASH(_\w+)?|ENV|POSIXLY_CORRECT|PS[0-4]|PROMPT_COMMAND|IFS|CDPATH|GLOBIGNORE|EXECIGNORE|FUNCNEST|TMOUT"
)

_ALL_NAMES = " ".join(f'"${{!{letter}@}}"' for letter in string.ascii_letters + "_")
_NOT_DUMPED = (
    "BASH|BASH[OP]*|BASH_*|SHELLOPTS|UID|EUID|PPID|RANDOM|SRANDOM|SECONDS|EPOCH*|LINENO|FUNCNAME|GROUPS|DIRSTACK"
    "|HISTCMD|PIPESTATUS|COMP_WORDBREAKS|_|__ed_*"
)
# Writes a script that rebuilds the shell. Each command has its own redirection, which keeps out what traps print.
DUMP = "\n".join(
    [
        ">|/proc/1/fd/8",
        f"for __ed_name in {_ALL_NAMES}; do case $__ed_name in {_NOT_DUMPED}) ;;",
        '*) \\builtin declare -p "$__ed_name" >>/proc/1/fd/8;; esac; done',
        *(
            f"\\builtin {command} >>/proc/1/fd/8"
            for command in ("shopt -p", "declare -f", "alias -p", "umask -p", """printf '%q ' set -- "$@\"""", "echo")
        ),
        "for ((__ed_name = ${#DIRSTACK[@]} - 1; __ed_name > 0; __ed_name--)); do",
        """\\builtin printf 'pushd -n %q\\n' "${DIRSTACK[__ed_name]}" >>/proc/1/fd/8; done""",
        "\\builtin set +o >>/proc/1/fd/8",
        "\\builtin trap -p >>/proc/1/fd/8",
    ]
)


@dataclass(frozen=True)
class ShellState:
    """A directory and exported variables. Bytes that are not UTF-8 are held as lone surrogates."""

    cwd: str
    variables: Mapping[str, str]

    def script(self) -> str:
        """Commands that give a new shell this state."""
        exports = "".join(f"export {name}={quote(value)}\n" for name, value in self.variables.items())
        return f"cd -- {quote(self.cwd)}\n{exports}"

    def for_programs(self) -> dict[str, str]:
        """The variables without those that change how bash itself behaves."""
        return {name: value for name, value in self.variables.items() if not _STEERS_BASH.fullmatch(name)}


def parse_state(report: bytes) -> ShellState | None:
    """Read what `__ed_save` wrote: a directory, a separator, and the output of `declare -px`."""
    cwd, separator, declarations = report.partition(b"\n\x01\n")
    if not separator:
        return None
    variables = {}
    for match in _DECLARATION.finditer(declarations):
        name = match[2].decode()
        value = _ESCAPE.sub(_unescape, match[4]) if match[3] is None else _QUOTED.sub(rb"\1", match[3])
        if not _BASH_OWN.fullmatch(name):
            variables[name] = value.replace(b"\0", b"").decode(errors="surrogateescape")
    return ShellState(cwd.replace(b"\0", b"").decode(errors="surrogateescape"), variables)


def _unescape(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 8) & 0xFF if code[0] in b"01234567" else _LETTERS.get(code[0], code[0])])
