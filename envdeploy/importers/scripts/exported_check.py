"""Checks the milestones of plan.json as envdeploy would. The score goes to stdout, and each result to stderr."""

from __future__ import annotations

import contextlib
import hashlib
import json
import math
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE))  # It holds copies of the two modules below.

from envdeploy.tasks.comparison import last_object  # noqa: E402
from envdeploy.tasks.sealing import fits  # noqa: E402

STEERS_BASH = re.compile(
    r"BASH.*|SHELLOPTS|ENV|POSIXLY_CORRECT|PS[0-4]|PROMPT_COMMAND|IFS|CDPATH|GLOBIGNORE|EXECIGNORE|FUNCNEST|TMOUT"
)


def execute(command: str, cwd: str, variables: dict[str, str], seconds: float, given: bytes = b"") -> tuple[int, bytes]:
    """Files stand in for pipes, which a job that is left behind would keep open."""
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout:
        stdin.write(given)
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                ["/bin/bash", "-c", command], cwd=cwd, env=variables, stdin=stdin, stdout=stdout, start_new_session=True
            )
        except OSError:
            return 127, b""
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            status = process.wait()
        stdout.seek(0)
        return status, stdout.read(8 << 20)


def printed_by(output: bytes) -> dict[str, Any]:
    return last_object(output.decode(errors="replace")) or {}


def same(wanted: Any, value: Any) -> bool:
    if isinstance(wanted, list):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(same, wanted, value))
    if isinstance(wanted, dict):
        return isinstance(value, dict) and set(value) == set(wanted) and all(same(wanted[k], value[k]) for k in wanted)
    return isinstance(wanted, bool) == isinstance(value, bool) and bool(wanted == value)


def is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def meets(value: Any, expected: dict[str, Any]) -> bool:
    equals, low, high = expected["equals"], expected["min"], expected["max"]
    return (
        (equals is None or same(equals, value))
        and (low is None or (is_number(value) and value >= low))
        and (high is None or (is_number(value) and value <= high))
    )


def take(folder: Path) -> dict[Path, bytes]:
    """Read a folder into memory and remove it, so that the programs under test cannot read it."""
    files = {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    shutil.rmtree(folder, ignore_errors=True)
    return files


def put(folder: Path, files: dict[Path, bytes]) -> None:
    """Make these the folder's only files."""
    if folder.is_symlink() or folder.is_file():
        folder.unlink()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        (folder / name).chmod(0o755)


def agent_variables(file: str | None) -> dict[str, str]:
    if file is None or not os.path.isfile(file):
        return dict(os.environ)
    # The file replaces the variables, so that one which the agent unset stays so.
    status, output = execute(f". {file} >/dev/null; /usr/bin/env -0", "/", {}, 20)
    pairs = [os.fsdecode(line).partition("=") for line in output.split(b"\0") if b"=" in line]
    variables = {name: value for name, _, value in pairs if name and not STEERS_BASH.fullmatch(name)}
    return variables if status == 0 else dict(os.environ)


def submission(file: str) -> str:
    with contextlib.suppress(OSError, ValueError, RecursionError):
        if os.path.isfile(file) and len(text := json.dumps(json.loads(Path(file).read_bytes()))) <= 65536:
            return text
    return "{}"


def check(plan: dict[str, Any]) -> float:
    judge = take(HERE / "judge")
    put(Path("/verifier"), take(HERE / "verifier"))
    variables, answers = agent_variables(plan["variables_file"]), submission(plan["submission_file"])
    episode = int(os.environ.get("ENVDEPLOY_SEED") or secrets.randbits(31))
    picked = episode % (len(plan["seeds"]) or 1)
    episode = plan["seeds"][picked] if plan["seeds"] else episode
    passed: set[str] = set()
    won = []
    for milestone in plan["milestones"]:
        name, seconds = milestone["name"], milestone["seconds"]
        seed = str(int.from_bytes(hashlib.sha256(f"{episode}:{name}".encode()).digest()[:4], "big") >> 1)
        verdict: dict[str, Any] = {"pass": False, "reason": "it needs a milestone that failed"}
        if passed.issuperset(milestone["needs"]):
            status, output = execute(
                milestone["run"], plan["workspace"], {**variables, "ENVDEPLOY_SEED": seed}, seconds
            )
            printed = printed_by(output)
            unmet = [key for key, expected in milestone["expect"].items() if not meets(printed.get(key), expected)]
            if status or unmet:
                verdict["reason"] = f"exit code {status}" if status else f"{unmet[0]} is not as expected"
            elif milestone["compare"] and not fits(plan["seals"][name][picked], output.decode(errors="replace")):
                verdict["reason"] = "its values are not the reference's"
            elif milestone["judge"]:
                put(Path("/judge"), judge)
                given = {**os.environ, "ENVDEPLOY_SEED": seed, "ENVDEPLOY_SUBMISSION": answers}
                verdict = printed_by(execute(milestone["judge"], "/judge", given, max(seconds, 20), output)[1])
                put(Path("/judge"), {})
            else:
                verdict = {"pass": True}
        credit = verdict.get("credit", 0)
        if verdict.get("pass") is True:
            passed.add(name)
            credit = 1
        won.append(milestone["weight"] * (min(max(credit, 0), 1) if is_number(credit) else 0))
        print(f"{name}: {json.dumps(verdict)}", file=sys.stderr)
    return math.fsum(won) / math.fsum(milestone["weight"] for milestone in plan["milestones"])


if __name__ == "__main__":
    print(check(json.loads((HERE / "plan.json").read_bytes())))
