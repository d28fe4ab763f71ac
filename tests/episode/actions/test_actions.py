import copy
import json
import pickle

import numpy as np
import pytest

from envdeploy.episode.actions.parsing import Patch, Shell, Submit, parse_action
from envdeploy.episode.actions.refusal import MAX_ACTION_BYTES, BadAction
from envdeploy.errors import UsageError

DIFF = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n"
ENVELOPE = "*** Begin Patch\n*** Delete File: x\n*** End Patch"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "echo hi",
        "submit_job run.sh",
        "submit-all",
        "submit job.sh",
        "submit=1",
        "submit; ls",
        "echo submit",
        "diff -u a b",
        "diff -u a b\nls",
        "--- not a header",
        f"git apply <<'EOF'\n{DIFF}EOF",
        f"cat > fix.diff <<EOF\ndiff --git a/x b/x\n{DIFF}EOF",
        f"apply_patch <<'EOF'\n{ENVELOPE}\nEOF",
        "```bash\nls\n```",
        "commit -m x",
    ],
)
def test_shell(text):
    action = parse_action(text)
    assert type(action) is Shell
    assert action.command == text


@pytest.mark.parametrize(
    "text",
    [
        DIFF,
        ENVELOPE,
        f"\n\n  {DIFF}",
        f"\ufeff{DIFF}",
        DIFF.replace("\n", "\r\n"),
        f"```\n{DIFF}```",
        f"````python\n{DIFF}````",
        f"~~~ diff\n{ENVELOPE}\n~~~",
        "```diff\nnonsense\n```",
        f"diff -ru a/x b/x\n{DIFF}",
        f"Only in a: y\ndiff -ru a/x b/x\n{DIFF}",
        f"Index: x\n=====\n{DIFF}",
        "diff --git a/x b/x\nold mode 100644\nnew mode 100755",
        "*** Update File: x\n-a\n+b",
        "@@ -1,2 +1,2 @@\n rm -r build\n-a\n+b",
    ],
)
def test_patch(text):
    action = parse_action(text)
    assert type(action) is Patch
    assert action.diff == text


@pytest.mark.parametrize(
    ("text", "answers", "claims"),
    [
        ("submit", {}, True),
        ("\n submit \r\n", {}, True),
        ("```\nsubmit\n```", {}, True),
        ('submit{"é": [1, 2.5]}', {"é": [1, 2.5]}, True),
        ('submit\n```json\n{"a": "`"}\n```', {"a": "`"}, True),
        ('submit {"success": true}', {"success": True}, True),
        ('submit {"success": false}', {"success": False}, False),
        ('submit {"success": "false"}', {"success": "false"}, False),
    ],
)
def test_submit(text, answers, claims):
    action = parse_action(text)
    assert (type(action), action.answers, action.claims_success) == (Submit, answers, claims)
    assert parse_action(str(action)) == action == Submit(answers)


BAD = {
    "none": (None, "must be text"),
    "bytes": (b"ls", "must be text"),
    "nul": ("echo \0", "NUL"),
    "typed nul": (Shell("\0"), "NUL"),
    "surrogate": ("echo \ud800", "surrogate"),
    "long": ("x" * (MAX_ACTION_BYTES + 1), "4 MB"),
    "long in bytes": (Patch("é" * (MAX_ACTION_BYTES // 2 + 1)), "4 MB"),
    "broken json": ("submit {'a': 1}", "not valid JSON"),
    "trailing command": ("submit {}; ls", "not valid JSON"),
    "list": ("submit [1]", "JSON object"),
    "nan": ('submit {"a": NaN}', "not valid JSON"),
    "overflow": ('submit {"a": 1e999}', "not valid JSON"),
    "typed nan": (Submit({"a": float("nan")}), "not valid JSON"),
    "escaped surrogate": ('submit {"a": "\\ud800"}', "not valid JSON"),
    "endless integer": ('submit {"a": ' + "9" * 9000 + "}", "not valid JSON"),
    "deep": ('submit {"a": ' + "[" * 40 + "]" * 40 + "}", "nested"),
    "bottomless": ("submit " + "[" * 1_000_000, "nested"),
    "too much for a variable": ("submit " + json.dumps({"a": "x" * 70_000}), "64 kB"),
}


@pytest.mark.parametrize("name", BAD)
def test_refused_with_a_printable_reason(name):
    action, reason = BAD[name]
    with pytest.raises(BadAction, match=reason) as refusal:
        parse_action(action)
    assert len(str(refusal.value).encode()) < 300


@pytest.mark.parametrize("action", [Shell("submit"), Shell(DIFF), Patch("ls"), Submit(), Submit({"é": 1})], ids=repr)
def test_a_typed_value_keeps_its_type(action):
    for same in (parse_action(action), pickle.loads(pickle.dumps(action)), copy.deepcopy(action)):
        assert (type(same), same) == (type(action), action)


def test_numpy_values_can_be_submitted():
    assert Submit({"x": np.float32(0.5), "y": np.arange(2)}).answers == {"x": 0.5, "y": [0, 1]}


@pytest.mark.parametrize(("kind", "value"), [(Shell, ["ls"]), (Patch, b"x"), (Submit, "x"), (Submit, {"a": object()})])
def test_wrong_argument(kind, value):
    with pytest.raises(UsageError, match=kind.__name__):
        kind(value)


@pytest.mark.timeout(20)
@pytest.mark.parametrize("unit", [" ", "\n", "`", "Only in x\n", "Binary files ", "submit "], ids=repr)
def test_sorting_does_not_blow_up(unit):
    assert type(parse_action(unit * (1_000_000 // len(unit)) + "!")) is Shell
