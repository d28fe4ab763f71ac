"""Letting a fork on Docker rename a folder that the agent made, as the agent's own shell can.

There such a folder lies in a lower layer, where overlayfs refuses with EXDEV. Only a copy can be renamed, and copying
them all would cost as much as all that is installed. A check gets copies once it has met that error. A branch cannot be
run again, so it gets the newest small ones at its start.
"""

import re

from envdeploy.episode.scoring.verdict import Verdict
from envdeploy.sandbox.control.supervisor import quote

_REFUSAL = re.compile(r"(?i)cross-device link|EXDEV")
_COPY = """
shopt -s nullglob dotglob
for folder in {workspace}/*/ /tmp/*/ /var/tmp/*/ ~/[!.]*/ {named}; do
  folder=${{folder%/}}
  [[ -d $folder && ! -L $folder ]] && cp -a "$folder" "$folder.$$" && rm -rf "$folder" && mv "$folder.$$" "$folder"
done
"""
# The shell's own folder stays, and so does one that this user could delete only in part.
_COPY_NEWEST = """
left=8192
find {workspace} /tmp ~ -mindepth 1 -maxdepth 1 -type d ! -name '.*' -printf '%T@ %p\\0' | sort -znr | head -zn 20 |
  while IFS= read -rd '' folder; do
    folder=${{folder#* }}
    read -r size _ < <(du -sk "$folder")
    [[ $size -le $left && $(pwd -P)/ != "$folder"/* ]] || continue
    [[ $UID = 0 || -z $(find "$folder" ! -user $UID -o -type d ! -writable) ]] || continue
    copy=$(mktemp -ud "$folder.XXXXXXXX") && cp -a "$folder" "$copy" || {{ rm -rf "$copy"; continue; }}
    rm -rf "$folder" && mv "$copy" "$folder"
    left=$((left - size))
  done
"""


def branching_script(workspace: str) -> str:
    return _COPY_NEWEST.format(workspace=quote(workspace))


def copying_script(verdict: Verdict, workspace: str) -> str:
    """Bash that makes the likely folders renamable in a new fork. Empty unless a milestone failed for that reason."""
    said = "\n".join(f"{result.reason}\n{result.stdout[-4000:]}" for result in verdict.results if not result.passed)
    lines = [line for line in said.splitlines() if _REFUSAL.search(line)]
    if not lines:
        return ""
    named = dict.fromkeys(re.findall(r"(?<![\w.])(?:/[\w.+@-]+)+", "\n".join(lines)))
    return _COPY.format(workspace=quote(workspace.rstrip("/") or "/tmp"), named=" ".join(map(quote, list(named)[:20])))
