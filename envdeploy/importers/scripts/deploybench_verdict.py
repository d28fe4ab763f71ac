"""Reads the verdict of a DeployBench parser. Few of its forms are known, so whatever is in doubt is "unclear"."""

from __future__ import annotations

import argparse
import json
import sys
from typing import Any

# Beside one of these, DeployBench's own "status" may say no more than that the parser ran.
KEYS = ("pass", "passed", "success", "verdict")
MEANINGS = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "success"), True),
    **dict.fromkeys(("false", "no", "fail", "failed", "failure", "error"), False),
}
REMEDY = "Import it again with --parser-command, --verdict-file, --verdict-key or --verdict-pass."


def closing_object(text: str) -> dict[str, Any] | None:
    """The JSON object that ends the text. One further up may be a line of the log, which the agent's programs wrote."""
    text = text.rstrip()
    starts = [index for index, letter in enumerate(text) if letter == "{"] if text.endswith("}") else []
    for start in starts[:1] + starts[:0:-1][:2000]:
        try:
            value, end = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError):
            continue
        if end == len(text):
            return dict(value)
    return None


def look_up(verdict: Any, key: str) -> Any:
    if key in verdict:
        return verdict[key]
    for part in key.split("."):
        verdict = verdict.get(part) if isinstance(verdict, dict) else None
    return verdict


def decide(output: str, key: str | None, passing: str | None) -> dict[str, Any]:
    ending, _, text = output.partition("\n")
    status, _, complaint = ending.partition(" ")
    verdict = closing_object(text) or {}
    names = [key] if key else [name for name in KEYS if name in verdict] or ["status"]
    values = [look_up(verdict, name) for name in names]
    words = [str(value).strip().lower() for value in values if isinstance(value, (str, int, float))]
    meanings = {MEANINGS.get(word) if passing is None else word == passing.strip().lower() for word in words}
    checks = verdict.get("checks")
    if meanings == {None} and names == ["status"] and isinstance(checks, dict) and False in checks.values():
        meanings = {False}  # Its word for a failure is not known.
    if meanings == {False}:
        return {"pass": False, "reason": json.dumps(verdict)[:500]}
    if meanings == {True} and status == "0":
        return {"pass": True}
    said = f"it exited with {status} and gave {text.strip()[-300:]!r}" + (f" ({complaint})" if complaint else "")
    return {"pass": False, "unclear": True, "reason": f"the parser's verdict is not recognised: {said}. {REMEDY}"}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--key")
    parser.add_argument("--passing")
    options = parser.parse_args()
    print(json.dumps(decide(sys.stdin.buffer.read().decode(errors="replace"), options.key, options.passing)))
