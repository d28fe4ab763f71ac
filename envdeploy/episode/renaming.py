"""Letting a check rename a folder that the agent made, as the agent's own shell can.

In a fork such a folder lies in a lower layer, where overlayfs refuses with EXDEV. Only a copy can be renamed, and
copying for every check would cost as much as all that is installed, so it is done once a check has met that error.
"""

import re

from envdeploy.episode.verdict import Verdict
from envdeploy.sandbox.supervisor import quote

_REFUSAL = re.compile(r"(?i)cross-device link|EXDEV")
_COPY = """
shopt -s nullglob dotglob
for folder in {workspace}/*/ /tmp/*/ /var/tmp/*/ ~/[!.]*/ {named}; do
  folder=${{folder%/}}
  [[ -d $folder && ! -L $folder ]] && cp -a "$folder" "$folder.$$" && rm -rf "$folder" && mv "$folder.$$" "$folder"
done
"""


def copying_script(verdict: Verdict, workspace: str) -> str:
    """Bash that makes the likely folders renamable in a new fork. Empty unless a milestone failed for that reason."""
    said = "\n".join(f"{result.reason}\n{result.stdout[-4000:]}" for result in verdict.results if not result.passed)
    lines = [line for line in said.splitlines() if _REFUSAL.search(line)]
    if not lines:
        return ""
    named = dict.fromkeys(re.findall(r"(?<![\w.])(?:/[\w.+@-]+)+", "\n".join(lines)))
    return _COPY.format(workspace=quote(workspace.rstrip("/") or "/tmp"), named=" ".join(map(quote, list(named)[:20])))
