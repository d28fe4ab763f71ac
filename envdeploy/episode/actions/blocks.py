"""Finding code in a model's reply."""

import re
import textwrap

_OPENING = re.compile(r"( *)(`{3,}|~{3,}) *([\w+-]*)[^`]*")


def fenced_blocks(text: str) -> list[tuple[str, str]]:
    """The language and code of each Markdown block. One that is never closed may have been cut, and is left out."""
    blocks = []
    lines = iter(re.split(r"\r?\n", text.rpartition("</think>")[2]))
    for opening in filter(None, map(_OPENING.fullmatch, lines)):
        indent, fence, language = opening.groups()
        body: list[str] = []
        for line in lines:
            # A fence that is indented further is content, such as a line of context in a README's diff.
            if re.fullmatch(rf" {{0,{len(indent)}}}{fence}+\s*", line):
                code = "\n".join(body)
                blocks.append((language.lower(), textwrap.dedent(code) if indent else code))
                break
            body.append(line)
    return blocks
