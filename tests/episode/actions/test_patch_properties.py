"""Seeded: whatever git, diff and difflib write must apply exactly, and no text may crash the parser."""

import difflib
import os
import random
import re
import shutil
import subprocess

import pytest

from envdeploy.episode.actions.parsing import Patch, parse_action
from envdeploy.episode.actions.patches import plan_patch
from envdeploy.episode.actions.refusal import BadAction

SEEDS = 2  # Raise it for a longer hunt.
# Few and repeated, and many of them like a patch's own syntax.
LINES = ["a", "a", "b", "", "", " ", "\tc", "é", "-- x", "++ x", "-- a/x", "++ b/x", "--", "- ", "@@ -1 +1 @@", "```"]
LINES += ["\\ No newline at end of file", "diff --git a/x b/x", "*** End Patch", "a\ufeff", "a\rb", "\f", "2.39"]
NAMES = ["f{}", "a/f{}", "b/f{}", "d/with space {}", "d/é{}", 'q"{}', "d/ b/{}"]


def draw_lines(rng, most):
    return [rng.choice(LINES) for _ in range(rng.randint(0, most))]


def draw_pair(rng):
    ends = rng.choice([["\n"], ["\n"], ["\r\n"], ["\n", "\r\n"]])
    old = [line + rng.choice(ends) for line in draw_lines(rng, 25)]
    new = list(old)
    for _ in range(rng.randint(1, 4)):
        at = rng.randint(0, len(new))
        new[at : at + rng.randint(0, 2)] = [line + rng.choice(ends) for line in draw_lines(rng, 2)]
    marked = rng.random() < 0.2
    texts = ["\ufeff" * (marked and rng.random() < 0.8) + "".join(lines) for lines in (old, new)]
    return [(text.rstrip("\r\n") if rng.random() < 0.2 else text).encode() for text in texts]


def draw_trees(rng, *, empty_files):
    before, after = {}, {}
    for number in range(150):
        name = rng.choice(NAMES).format(number)
        old, new = draw_pair(rng)
        fate = rng.random()
        if fate > 0.1 and (old or empty_files):
            before[name] = old
        if fate < 0.9 and (new or empty_files):
            after[name if fate < 0.8 else name + " moved"] = new
    return before, after


def write(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def patched(diff, files):
    assert type(parse_action(diff)) is Patch
    changes = plan_patch(diff, lambda path: files.get(path[3:]), "/w")
    result = files | {change.path[3:]: change.after for change in changes}
    return {name: content for name, content in result.items() if content is not None}


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("options", ["-U3 -M", "-U0 -C", "-U1 --no-prefix", "--patience --no-renames"])
def test_git_diff(tmp_path, seed, options):
    def git(*arguments):
        settings = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", f"--git-dir={tmp_path}/git", f"--work-tree={tree}", *arguments]
        return subprocess.run(command, cwd=tree, env=settings, capture_output=True, check=True).stdout.decode()

    before, after = draw_trees(random.Random(f"{seed}{options}"), empty_files=True)
    tree = tmp_path / "tree"
    write(tree, before)
    git("init")
    git("add", "-A")
    start = git("write-tree").strip()
    shutil.rmtree(tree)
    write(tree, after)
    git("add", "-A")
    assert patched(git("diff", "--cached", *options.split(), start), before) == after


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("options", ["-u", "-U0", "-up"])
def test_diff(tmp_path, seed, options):
    before, after = draw_trees(random.Random(f"{seed}{options}"), empty_files=False)
    write(tmp_path / "a", before)
    write(tmp_path / "b", after)
    diff = subprocess.run(["diff", "-rN", options, "a", "b"], cwd=tmp_path, capture_output=True).stdout.decode()
    assert patched(diff, before) == after


def test_a_careless_diff_of_distinct_lines_gives_the_same_file():
    rng = random.Random(0)
    for _ in range(500):
        old = [f"line {i}" if i % 4 else "" for i in range(1, rng.randint(4, 40))]
        new = list(old)
        for edit in range(rng.randint(1, 4)):
            at = rng.randint(0, len(new))
            new[at : at + rng.randint(0, 2)] = [f"new {edit}"]
        lines = difflib.unified_diff(old, new, "a/x", "b/x", lineterm="")
        diff = "\n".join(line.rstrip() if rng.random() < 0.5 else line for line in lines)
        wrong = "@@ -{},{} +{},{} @@".format(*(rng.randint(1, 12) for _ in range(4)))
        diff = rng.choice(["{}", "{}\n", "```diff\n{}\n```"]).format(re.sub("@@.*@@", rng.choice([wrong, "@@"]), diff))
        end = rng.choice(["\n", "\r\n"])
        before, after = ((end.join(side) + end).encode() for side in (old, new))
        assert patched(diff, {"x": before}) == {"x": after}, diff


def test_any_jumble_is_planned_inside_the_workspace_or_refused():
    pieces = ["--- a/x", "+++ b/x", "--- /dev/null", "+++ /dev/null", "--- ", "+++ ../y", "+++ b/y", '--- "\\', "@@"]
    pieces += ["@@ a", "@@ -1,2 +1,2 @@", "@@ -0,0 +1 @@", "@@ -9 +0,0 @@", " a", "-a", "-b", "+c", "+\r", "", " ", "b"]
    pieces += ["\\ No newline", "```", "diff --git a/x b/y", "diff --git ", "rename from x", "rename to y", "-- "]
    pieces += ["copy to z", "new file mode 9", "deleted file mode 100644", "*** Begin Patch", "*** End of File"]
    pieces += ["*** Update File: x", "*** Add File: y", "*** Delete File: x", "*** Move to: .", "*** End Patch"]
    rng = random.Random(0)
    planned = 0
    for _ in range(SEEDS * 10_000):
        start = rng.choice([[], ["--- a/x", "+++ b/x"], ["*** Update File: x"]])
        diff = "\n".join(start + rng.choices(pieces, k=rng.randint(1, 7)))
        content = rng.choice([b"a\nb\n", b"a\r\nb", b"a", b"", b"\xef\xbb\xbf", b"a\n\xff\n\na\n"])
        try:
            changes = plan_patch(diff, {"/w/x": content}.get, "/w")
        except BadAction as refusal:
            assert str(refusal).encode()
        else:
            planned += 1
            assert all(change.path.startswith("/w/") and "/../" not in change.path for change in changes)
    assert planned > 200
