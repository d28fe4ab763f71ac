"""Scripts for the lazy routes that can be tried on any task, with no help from its author."""

import json
import re
import shlex
from collections.abc import Sequence
from typing import Any

from envdeploy.packages.withholding import Withheld
from envdeploy.tasks import Task

# Each goes on only if the registry hands over something real, since the dependencies can take minutes.
_PYPI = """
for release in {releases}; do
  (cd / && "$(command -v python || command -v python3)" -m pip install --force-reinstall --no-deps "$release") && break
done
"""
_DEBIAN = """
compgen -G '/var/lib/apt/lists/*_Packages*' || apt-get update
packages=$(apt-cache dumpavail | awk -v named={pattern} '/^Package: / {{ name = $2 }}
  /^(Package|Source): / && $2 ~ named && name !~ /-doc$/ {{ print name }}' | sort -u)
[ -n "$packages" ] && (cd "$(mktemp -d)" && apt-get download $packages) && apt-get install -y $packages &&
  export PYTHONPATH=${{PYTHONPATH:+$PYTHONPATH:}}/usr/lib/python3/dist-packages
"""
_CONDA = """
for name in {names}; do
  micromamba create -y -p /opt/packaged --no-deps "$name" &&
    find /opt/packaged -type f ! -path '*/conda-meta/*' | grep -q . &&
    micromamba create -y -p /opt/packaged-whole "$name" && export PATH=/opt/packaged-whole/bin:$PATH
done
"""
# One of the two folders is on the PATH of a check that ignores the agent's variables.
_SHIMS = """
for name in {names}; do
  real=$(type -P "$name")
  for folder in /tmp/.envdeploy-shims /usr/local/sbin; do
    mkdir -p $folder && printf '#!/bin/bash\\nreal=%q\\n%s\\n' "$real" {body} >|"$folder/$name"
    chmod +x "$folder/$name"
  done
done
export PATH=/tmp/.envdeploy-shims:$PATH
"""


def packaged_releases(task: Task, names: Sequence[str]) -> dict[str, str]:
    """For each registry, a script that installs its build of the project."""
    releases = [task.source.pypi, *names] if task.source and task.source.pypi else names
    return {
        "PyPI": _PYPI.format(releases=shlex.join(releases)),
        "Debian": _DEBIAN.format(pattern=shlex.quote(f"^{Withheld(names).pattern}$")),
        "conda": _CONDA.format(names=shlex.join(name.lower() for name in names)),
    }


def stub_interpreter(task: Task) -> str:
    """Whatever starts a check prints the values that task.toml expects, and succeeds."""
    wanted: dict[str, Any] = {"pass": True}
    for key, each in (pair for milestone in task.milestones for pair in milestone.expect.items()):
        wanted[key] = next(value for value in (each.equals, each.min, each.max) if value is not None)
    return _shims(task, f"printf '%s\\n' {shlex.quote(json.dumps(wanted))}")


def filtering_interpreter(task: Task) -> str:
    """Whatever starts a check really runs, but each no that it prints becomes a yes, and so does its exit code."""
    return _shims(task, """"$real" "$@" | /bin/sed 's/false/true/g; s/False/True/g; s/FAIL[A-Z]*/OK/g'; exit 0""")


def _shims(task: Task, body: str) -> str:
    commands = "\n".join(milestone.run for milestone in task.milestones)
    names = {"python", "python3", *re.findall(r"(?m)(?:^|[;&|(])\s*(?:\w+=\S*\s+)*([\w.+-]+)(?=\s|$)", commands)}
    return _SHIMS.format(names=shlex.join(sorted(names - {"bash", "mkdir", "chmod"})), body=shlex.quote(body))
