"""An episode's steps as bash, for running them again without envdeploy."""

import base64
import posixpath
from collections.abc import Iterable
from shlex import quote

from envdeploy.rollouts.storage.episodes import Step, WrittenFile
from envdeploy.sandbox.shell.interactive import INTERRUPTED


def whole_commands(steps: Iterable[Step]) -> list[Step]:
    """The steps, with each command that went on and the replies to it made one. If it never ended, it timed out."""
    whole: list[Step] = []
    at, command, typed = 0, "", ""
    for step in steps:
        if step.reply is None:
            if step.running and step.tool == "shell" and not step.refused:
                at, command, typed = len(whole), str(step.arguments["command"]), ""
                step = step.model_copy(update={"timed_out": True})
            whole.append(step)
            continue
        typed += step.reply
        ending = {
            "arguments": {"command": f"{{ {command}\n}} <<<{quote(typed[:-1])}" if typed else command},
            "exit_code": step.exit_code,
            "timed_out": step.running or step.exit_code == INTERRUPTED,
            "command_seconds": whole[at].command_seconds + step.agent_seconds + step.command_seconds,
        }
        whole[at] = whole[at].model_copy(update=ending)
    return whole


def step_script(step: Step) -> str:
    """Bash that does what the step did; empty if it did nothing.

    A patch becomes the files that it left, since no stock program forgives what our patches do.
    """
    if step.tool == "shell" and not step.refused:
        return str(step.arguments["command"]).rstrip("\n") + "\n"
    return "".join(f"rm -f {quote(file.path)}\n" if _content(file) is None else _write(file) for file in step.written)


def _content(file: WrittenFile) -> bytes | None:
    if file.text is not None:
        return file.text.encode()
    return None if file.base64 is None else base64.b64decode(file.base64)


def _write(file: WrittenFile) -> str:
    path, text = quote(file.path), file.text
    lines = [f"mkdir -p {quote(posixpath.dirname(file.path))}"]
    if file.renamed_from:
        lines.append(f"cp -p {quote(file.renamed_from)} {path}")  # for its mode
    # Bash's here-documents end with a newline and mishandle some control characters, and a solution's CRLFs are
    # normalised when it is loaded.
    if text and text.endswith("\n") and text.replace("\n", "").replace("\t", "").isprintable():
        end = "END_OF_FILE"
        while end in text:
            end += "_"
        lines.append(f"cat > {path} <<'{end}'\n{text}{end}")
    else:
        encoded = base64.encodebytes(_content(file) or b"").decode().splitlines()
        lines += [f"base64 -d > {path} <<'END_OF_FILE'", *encoded, "END_OF_FILE"]
    if file.executable is not None:
        lines.append(f"chmod {'+' if file.executable else '-'}x {path}")
    return "\n".join(lines) + "\n"
