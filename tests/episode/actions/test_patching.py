"""Patches through a real sandbox. test_patches.py covers the formats."""

import itertools
import json
from pathlib import Path

import gymnasium as gym
import pytest

from envdeploy import Patch

pytestmark = pytest.mark.timeout(120)

CASES = Path(__file__).parents[4] / "shared" / "cases" / "patches.json"
LISTING = "find . -mindepth 1 -printf '%p %y %m %l\\n' | sort; find . -type f -exec md5sum {} + | sort"


def change(name, old="a", new="b"):
    return f"--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


def create(name, line="new"):
    return f"--- /dev/null\n+++ b/{name}\n@@ -0,0 +1 @@\n+{line}\n"


class Workspace:
    def __init__(self, env):
        self.env, self.read = env, env.unwrapped.read_file

    def step(self, action):
        seen, _, terminated, truncated, info = self.env.step(action)
        assert (terminated, truncated, info["fault"]) == (False, False, "")
        return seen

    def do(self, action):
        seen = self.step(action)
        assert seen["exit_code"] == 0, seen["stderr"]
        return seen["stdout"]

    def holds(self, files):
        self.do("cd /workspace && find . -mindepth 1 -delete")
        for name, content in files.items():
            escaped = "".join(f"\\x{byte:02x}" for byte in content)
            self.do(f"mkdir -p \"$(dirname '{name}')\" && printf '{escaped}' >'{name}'")

    def refuses(self, action):
        """The reason, once it is seen that nothing changed."""
        before, seen = self.do(LISTING), self.step(action)
        assert seen["exit_code"] != 0
        assert self.do(LISTING) == before
        return seen["stderr"]


@pytest.fixture(scope="module")
def episode(toy, backend):
    with gym.make("envdeploy/Deploy-v0", task=toy, backend=backend, reward="final", max_steps=1000) as env:
        env.reset(seed=0)
        yield Workspace(env)


@pytest.fixture
def workspace(episode):
    episode.holds({"x": b"a\n"})
    return episode


def test_paths_are_relative_to_the_workspace_wherever_the_shell_is(workspace):
    workspace.do("cd /tmp")
    seen = workspace.step(f"```diff\n{change('x')}{create('deep/er/n')}```")
    assert (seen["stdout"], seen["exit_code"], seen["cwd"]) == ("patched x\ncreated deep/er/n\n", 0, "/tmp")
    assert "deep/" in seen["file_tree"]
    assert workspace.do("cat /workspace/x /workspace/deep/er/n") == "b\nnew\n"


def test_every_other_byte_is_kept(workspace):
    rest = b"\r\n" + bytes(range(256)) + b"\\0000 \\c %s \\x41 \0" + b"7\xff'\"$(x)"
    workspace.holds({"x": b"\xef\xbb\xbfa" + rest})
    workspace.do(change("x", new="é \\n 'q' `x`"))
    assert workspace.read("x") == "\ufeffé \\n 'q' `x`".encode() + rest


@pytest.mark.parametrize("name", ["a b", "-rf", "é漢", "it's", "$(touch y)", "*", "back\\slash", "~"])
def test_odd_names(workspace, name):
    for action in (create(name, "a"), change(name)):
        workspace.do(action)
    assert workspace.read(name) == b"b\n"
    workspace.do(f"*** Begin Patch\n*** Delete File: {name}\n*** End Patch")
    assert workspace.do("ls -A") == "x\n"


def test_the_agents_own_git_diff_replays(workspace):
    workspace.do(
        "git init -q; seq 50 >long; echo run >run; seq 90 99 >tool; chmod +x tool; echo old >old; git add -A; "
        "git -c user.name=n -c user.email=e commit -qm start; "
        "sed -i '5d;40s/$/!/' long; printf b >x; chmod +x run; mkdir bin; mv tool bin; rm old; : >empty; git add -A"
    )
    files = LISTING.replace("find .", "find *").replace("-mindepth 1 ", "")
    wanted = workspace.do(f"git diff --cached >/tmp/diff; {files}")
    workspace.do("git reset -q --hard")
    workspace.do(workspace.read("/tmp/diff").decode())
    assert workspace.do(files) == wanted


def test_modes_and_links_survive(workspace):
    workspace.do("chmod 750 x; ln x hard; ln -s x soft")
    workspace.do(change("soft"))
    assert workspace.do("cat x hard; readlink soft; stat -c %a x") == "b\nb\nx\n750\n"


def test_a_file_becomes_a_folder(workspace):
    workspace.do("*** Begin Patch\n*** Update File: x\n*** Move to: x/inner\n*** End Patch")
    assert workspace.read("x/inner") == b"a\n"


def test_two_names_of_one_file_lose_no_change(workspace):
    workspace.do("printf 'a\\nc\\n' >x; ln -s x soft")
    seen = workspace.step(change("x") + change("soft", "c", "d"))
    assert workspace.read("x") == (b"a\nc\n" if seen["exit_code"] else b"b\nd\n")


def test_a_large_patch_and_a_large_file(workspace):
    workspace.do("seq 200000 >x")
    lines = [f"{'é' * 45}{number}\n" for number in range(30_000)]
    workspace.do(change("x", "199999", "end") + "--- /dev/null\n+++ b/big\n@@\n+" + "+".join(lines))
    assert workspace.read("big") == "".join(lines).encode()
    assert workspace.do("tail -2 x; wc -l <x") == "end\n200000\n200000\n"


REFUSED = {
    "misfit": (":", change("x", "nope"), "hunk 1"),
    "ambiguous": ("printf 'q\\nr\\nr\\n' >y", change("y", "r"), "equally well"),
    "missing": (":", change("y"), "no such file"),
    "folder": ("mkdir y", change("y"), "y"),
    "deleted folder": ("mkdir y; : >y/z", "*** Delete File: y\n", "y"),
    "pipe": ("mkfifo y", change("y"), "y"),
    "created over a pipe": ("mkfifo y", create("y"), "y"),
    "endless device": ("ln -s /dev/zero y", change("y"), "y"),
    "link to itself": ("ln -s y y", change("y"), "y"),
    "file in the way": (": >y", create("y/z"), "y"),
    "unwritable, found late": ("ln -s /proc/nowhere y", create("new/n") + create("y/z"), "y"),
    "link to nowhere, found late": ("ln -s /proc/nowhere y", create("y"), "y"),
    "outside": (":", create("../etc/y"), "/workspace"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_whole_or_not_at_all(workspace, name):
    setup, second, reason = REFUSED[name]
    workspace.do(f"echo a >first; chmod 755 first; {setup}")
    first = "diff --git a/first b/first\nold mode 100755\nnew mode 100644\n" + change("first")
    assert reason in workspace.refuses(first + second)


def test_a_typed_patch_is_never_run(workspace):
    assert "names no file" in workspace.refuses(Patch("touch y"))


@pytest.mark.parametrize("backend", ["native", pytest.param("docker", marks=pytest.mark.slow)], indirect=True)
def test_a_patch_is_rewarded_and_needs_nothing_of_the_shell(toy, backend, make_env):
    env = make_env(toy, backend=backend)
    env.reset(seed=0)
    env.step("umask 777; set -C; printf() { :; }; rm /usr/bin/python3* /usr/bin/patch /usr/bin/git /usr/bin/mv")
    mend = change("add.sh", "echo $(($1 - $2))", "echo $(($1 + $2))")
    steps = [create("mode.txt", "fast"), mend, change("mode.txt", "fast", "slow")]
    assert list(itertools.accumulate(env.step(step)[1] for step in steps)) == [0.25, 0.75, 0]


@pytest.mark.skipif(not CASES.exists(), reason="needs ../shared")
def test_the_shared_cases(workspace):
    for case in json.loads(CASES.read_text()):
        workspace.holds({name: text.encode() for name, text in case["before"].items()})
        if case["after"] is None:
            assert workspace.refuses(case["action"]), case["name"]
            continue
        workspace.do(case["action"])
        names = workspace.do("find . -type f -printf '%P\\n'").splitlines()
        assert {name: workspace.read(name).decode() for name in names} == case["after"], case["name"]
