"""Patches against files in a dict. test_patching.py takes them through a real sandbox."""

import pytest

from envdeploy.episode.actions.parsing import Patch, parse_action
from envdeploy.episode.actions.patches import FileChange, plan_patch
from envdeploy.episode.actions.refusal import BadAction

TWINS = "def f():\n    x = 0\n    return 1\n\n\ndef g():\n    x = 0\n    return 1\n"
F_CHANGED = TWINS.replace("return 1", "return 2", 1)
G_CHANGED = TWINS[:-2] + "2\n"
RETURN = "-    return 1\n+    return 2\n"
HEAD = "--- a/x\n+++ b/x\n"
BODY = "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
ABC, CHANGED = "a\nb\nc\n", "a\nB\nc\n"


def encoded(files):
    return {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}


def plan(diff, files):
    return plan_patch(diff, {f"/workspace/{name}": data for name, data in encoded(files).items()}.get, "/workspace")


def patched(diff, files):
    assert type(parse_action(diff)) is Patch
    files = encoded(files)
    for change in plan(diff, files):
        name = change.path.removeprefix("/workspace/")
        assert change.before == files.get(name)
        files[name] = change.after
    return {name: data for name, data in files.items() if data is not None}


def envelope(*lines):
    return "\n".join(["*** Begin Patch", *(line.removesuffix("\n") for line in lines), "*** End Patch"])


SPELLINGS = {
    "no last newline": HEAD + BODY[:-1],
    "blank lines around": "\n \n" + HEAD + BODY + "\n\n",
    "leading space": " " + HEAD + BODY,
    "tilde fence": f"~~~\n{HEAD}{BODY}~~~\n",
    "unclosed fence": f"```diff\n{HEAD}{BODY}",
    "remark after the fence": f"```patch\n{HEAD}{BODY}```\nThis will:\n- fix b\n",
    "remark after the diff": f"{HEAD}{BODY}\nThat should do it.\n",
    "indented": "".join(f"    {line}\n" for line in f"```diff\n{HEAD}{BODY}```".split("\n")),
    "sent as crlf": f"```diff\n{HEAD}{BODY}```".replace("\n", "\r\n"),
    "no prefixes": "--- x\n+++ x\n" + BODY,
    "dot": "--- ./x\n+++ ./x\n" + BODY,
    "one prefix": "--- a/x\n+++ x\n" + BODY,
    "the same prefix twice": "--- a/x\n+++ a/x\n" + BODY,
    "mnemonic prefixes": "diff --git i/x w/x\n--- i/x\n+++ w/x\n" + BODY,
    "tree names": "--- lda-1.0.orig/x\n+++ lda-1.0/x\n" + BODY,
    "absolute": "--- /workspace/x\n+++ /workspace/x\n" + BODY,
    "absolute behind a prefix": "--- a//workspace/x\n+++ b//workspace/x\n" + BODY,
    "absolute by git": "--- a/workspace/x\n+++ b/workspace/x\n" + BODY,
    "backup name": "--- x.orig\n+++ x\n" + BODY,
    "new name": "--- a/x\n+++ b/x.new\n" + BODY,
    "timestamps": "--- x\t2024-01-02 03:04:05.6 +0000\n+++ x 2024-01-02 03:04:05\n" + BODY,
    "subversion": "Index: x\n=======\n--- x\t(revision 4)\n+++ x\t(working copy)\n" + BODY,
    "git header alone": "diff --git a/x b/x\n" + BODY,
    "mail": f"From {'0' * 40} Mon Sep 17 00:00:00 2001\nSubject: b\n\n- why\n---\n x | 2 +-\n\ndiff --git a/x b/x\n"
    f"index 1..2 100644\n{HEAD}{BODY}-- \n2.39.5\n\n",
    "bare @@": HEAD + "@@\n a\n-b\n+B\n",
    "dotted @@": HEAD + "@@ ... @@\n-b\n+B\n",
    "lettered @@": HEAD + "@@ -X,Y +X,Y @@\n-b\n+B\n",
    "no @@": HEAD + " a\n-b\n+B\n",
    "counts too small": HEAD + "@@ -1 +1 @@\n a\n-b\n+B\n c\n",
    "counts too large": HEAD + "@@ -70,9 +70,9 @@\n a\n-b\n+B\n c\n\n",
    "context without its space": HEAD + "@@\na\n-b\n+B\nc\n",
    "trailing space in context": HEAD + "@@\n a  \n-b \n+B\n",
    "envelope": envelope("*** Update File: x", "@@", " a", "-b", "+B"),
    "envelope without @@": envelope("*** Update File: /workspace/x", " a", "-b", "+B"),
    "envelope left open": "*** Begin Patch\n*** Update File: x\n-b\n+B\n",
    "envelope with headers": envelope("*** Update File: x", HEAD, BODY),
    "diff in an envelope": envelope(HEAD, BODY),
    "fenced envelope": "```\n" + envelope("*** Update File: x", "-b", "+B") + "\n```",
    "remark after an envelope": envelope("*** Update File: x", "-b", "+B") + "\nDone:\n- fixed b",
    "delete, then add": envelope("*** Delete File: x", "*** Add File: x", "+a", "+B", "+c"),
    "two sections": HEAD + "@@\n-b\n+t\n" + HEAD + "@@\n-t\n+B\n",
    "two fences": f"```diff\n{HEAD}@@\n-b\n+t\n```\n\nThen:\n\n```diff\n{HEAD}@@\n-t\n+B\n```",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings_of_one_change(name):
    assert patched(SPELLINGS[name], {"x": ABC}) == encoded({"x": CHANGED})


def test_a_typed_patch_may_have_a_preface():
    [change] = plan(f"Here is the fix:\n- b is wrong\n\n```diff\n{HEAD}@@\n-b\n+B\n```\n", {"x": ABC})
    assert change.after == CHANGED.encode()


NO_NEWLINE = "\\ No newline at end of file\n"
CONTENTS = {
    "crlf": ("a\r\nb\r\nc\r\n", BODY, "a\r\nB\r\nc\r\n"),
    "mixed ends": ("a\nb\r\nc\nd\r\n", BODY, "a\nB\r\nc\nd\r\n"),
    "insertion into crlf": ("a\r\nb\r\n", "@@ -1,0 +2 @@\n+n\n", "a\r\nn\r\nb\r\n"),
    "crlf hunk on an lf file": (ABC, "@@\n a\r\n-b\r\n+B\r\n", CHANGED),
    "a change of line ends": ("a\r\n", "@@ -1 +1 @@\n-a\r\n+a\n", "a\n"),
    "crlf, unterminated": ("a\r\nb", "@@\n-b\n+B\n+C\n", "a\r\nB\r\nC"),
    "append to crlf, unterminated": ("a\r\nb", "@@\n b\n+c\n", "a\r\nb\r\nc"),
    "bom": ("\ufeffa\nb\n", "@@\n-a\n+A\n", "\ufeffA\nb\n"),
    "insertion behind a bom": ("\ufeffa\n", "@@\n+n\n a\n", "\ufeffn\na\n"),
    "bom removed on purpose": ("\ufeffa\n", "@@\n-\ufeffa\n+a\n", "a\n"),
    "latin-1 elsewhere": (b"\xe9\xff\na\nb\nc\n", BODY, b"\xe9\xff\na\nB\nc\n"),
    "latin-1 as it was shown": (b"caf\xe9\nb\n", "@@\n caf\ufffd\n-b\n+B\n", b"caf\xe9\nB\n"),
    "latin-1 as it was meant": (b"caf\xe9\nb\n", "@@\n café\n-b\n+B\n", b"caf\xe9\nB\n"),
    "utf-16": ("a\r\nb\r\nc\r\n".encode("utf-16"), BODY, "a\r\nB\r\nc\r\n".encode("utf-16")),
    "odd separators": ("a\fz\u2028\nb\n", "@@\n a\fz\u2028\n-b\n+B\n", "a\fz\u2028\nB\n"),
    "trailing space stays": ("a \nb\nc\t\n", BODY, "a \nB\nc\t\n"),
    "unterminated stays so": ("a\nb", "@@\n-b\n+B\n", "a\nB"),
    "unterminated line removed": ("a\nb", "@@\n-b\n", "a\n"),
    "newline added": ("a", f"@@\n-a\n{NO_NEWLINE}+a\n", "a\n"),
    "newline removed": ("a\n", f"@@\n-a\n+a\n{NO_NEWLINE}", "a"),
    "blank context without its space": ("a\n\nb\n", "@@\n a\n\n-b\n+B\n", "a\n\nB\n"),
    "sql comment": ("a\n-- one\nb\n", "@@\n a\n--- one\n+-- two\n b\n", "a\n-- two\nb\n"),
    "lines like headers": ("-- p\nb\n", "@@ -1,2 +1,2 @@\n--- p\n+++ q\n b\n", "++ q\nb\n"),
    "lines like headers, then @@": ("-- p\nb\n", "@@ -1 +1 @@\n--- p\n+++ q\n@@ -2 +2 @@\n-b\n+B\n", "++ q\nB\n"),
    "fence as context": ("```\nb\n```\n", "@@\n ```\n-b\n+B\n ```\n", "```\nB\n```\n"),
    "twins by line number": (TWINS, "@@ -8 +8 @@\n" + RETURN, G_CHANGED),
    "twins by anchor": (TWINS, "@@ def f():\n" + RETURN, F_CHANGED),
    "twins by heading": (TWINS, "@@ -80 +80 @@ def g():\n" + RETURN, G_CHANGED),
    "twins by the start of a line": (TWINS, "@@ def g\n" + RETURN, G_CHANGED),
    "twins by order": (TWINS, "@@\n def g():\n@@\n" + RETURN, G_CHANGED),
    "nested anchors": (
        "class A:\n def f():\n  a\nclass B:\n def f():\n  a\n",
        "@@ class B:\n@@ def f():\n-  a\n+  b\n",
        "class A:\n def f():\n  a\nclass B:\n def f():\n  b\n",
    ),
    "flat anchor": ("[a]\nv\n[b]\nv\n[c]\nv\n", "@@ [b]\n-v\n+w\n", "[a]\nv\n[b]\nw\n[c]\nv\n"),
    "insertion at an anchor": (ABC, "@@ a\n+n\n", "a\nn\nb\nc\n"),
    "hunks out of order": (ABC, "@@\n-c\n+C\n@@\n-a\n+A\n", "A\nb\nC\n"),
    "hunks that share context": (ABC, "@@\n-a\n+A\n b\n@@\n b\n-c\n+C\n", "A\nb\nC\n"),
    "emptied": ("a\n", "@@ -1 +0,0 @@\n-a\n", ""),
    "filled": ("", "@@\n+a\n", "a\n"),
}


@pytest.mark.parametrize("name", CONTENTS)
def test_no_other_byte_changes(name):
    before, hunks, after = CONTENTS[name]
    assert patched(HEAD + hunks, {"x": before}) == encoded({"x": after})


FILES = {
    "real folder a": ({"a/x": ABC, "x": ABC}, "--- a/x\n+++ a/x\n" + BODY, {"a/x": CHANGED, "x": ABC}),
    "real folder a, prefixed": ({"a/x": ABC}, "--- a/a/x\n+++ b/a/x\n" + BODY, {"a/x": CHANGED}),
    "prefix beats folder": ({"a/x": ABC, "x": ABC}, HEAD + BODY, {"a/x": ABC, "x": CHANGED}),
    "deleted from folder a": (
        {"a/x": "a\n", "x": "a\n"},
        "diff --git a/x a/x\ndeleted file mode 100644\n--- a/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n",
        {"x": "a\n"},
    ),
    "quoted": ({"é\t": ABC}, '--- "a/\\303\\251\\t"\n+++ "b/\\303\\251\\t"\n' + BODY, {"é\t": CHANGED}),
    "new, with a bare blank": ({}, "--- /dev/null\n+++ d/n\n@@ -0,0 +1 @@\n+a\n\n+b\n", {"d/n": "a\n\nb\n"}),
    "new, without /dev/null": ({}, HEAD + "@@ -0,0 +1 @@\n+a\n", {"x": "a\n"}),
    "new, with a wrong start": ({}, "--- /dev/null\n+++ b/x\n@@ -1,0 +1 @@\n+a\n@@ -0,0 +2 @@\n+b\n", {"x": "a\nb\n"}),
    "empty, then a plain diff": (
        {"x": ABC},
        "diff --git a/p/x b/p/x\nnew file mode 100644\n" + HEAD + BODY,
        {"p/x": "", "x": CHANGED},
    ),
    "counts that swallow a header": (
        {"x": ABC, "y": ABC},
        HEAD + "@@ -2,2 +2,2 @@\n-b\n+B\n--- a/y\n+++ b/y\n" + BODY,
        {"x": CHANGED, "y": CHANGED},
    ),
    "renamed by its headers": ({"x": ABC}, "--- a/x\n+++ b/y\n" + BODY, {"y": CHANGED}),
    "add, delete, move": (
        {"x": ABC, "old": "o"},
        envelope("*** Add File: b/n", "+n", "*** Add File: e", "*** Delete File: old", "*** Update File: x").replace(
            "*** End Patch", "*** Move to: d/y\n@@\n-b\n+B\n*** End Patch"
        ),
        {"b/n": "n\n", "e": "", "d/y": CHANGED},
    ),
    "end of file": ({"x": TWINS}, envelope("*** Update File: x", RETURN, "*** End of File"), {"x": G_CHANGED}),
    "appended": ({"x": ABC}, envelope("*** Update File: x", "@@", "+d"), {"x": ABC + "d\n"}),
}


@pytest.mark.parametrize("name", FILES)
def test_which_files_change(name):
    before, diff, after = FILES[name]
    assert patched(diff, before) == encoded(after)


def test_modes_and_renames():
    diff = (
        "diff --git a/x b/y\nsimilarity index 100%\nrename from x\nrename to y\n"
        "diff --git a/my run b/my run\nold mode 100644\nnew mode 100755\n"
    )
    assert plan(diff, {"x": b"1", "my run": b"2"}) == [
        FileChange("/workspace/y", None, b"1", None, "/workspace/x"),
        FileChange("/workspace/my run", b"2", b"2", True),
        FileChange("/workspace/x", b"1", None),
    ]


REFUSED = {
    "twins": ("--- t\n+++ t\n@@\n" + RETURN, "t: hunk 1 .* equally well at lines 3, 8"),
    "twins, wrong number": ("--- t\n+++ t\n@@ -7 +7 @@\n" + RETURN, "equally well"),
    "twins, unknown anchor": (envelope("*** Update File: t", "@@ def h():", RETURN), "equally well"),
    "twins, twin anchors": (envelope("*** Update File: t", "@@ x = 0", RETURN), "equally well"),
    "before its anchor": (HEAD + "@@ c\n-a\n+A\n", "not after its anchor"),
    "second hunk": (HEAD + "@@\n-a\n+A\n@@\n b\n-z\n", "x: hunk 2 .* line 3 is 'c', but the hunk expects 'z'"),
    "indentation": ("--- t\n+++ t\n@@\n def g():\n-  x = 0\n", "line 7 is '    x = 0', but .* '  x = 0'"),
    "past the end": (HEAD + "@@\n c\n-d\n", "file ends"),
    "overlap": (HEAD + "@@\n-b\n+1\n@@\n-b\n+2\n", "hunks 1 and 2 both change line 2"),
    "insertion anywhere": (HEAD + "@@\n+n\n", "nothing says where"),
    "missing": ("--- a/y\n+++ b/y\n" + BODY, "y: no such file"),
    "missing, deleted": (envelope("*** Delete File: y"), "y: no such file"),
    "exists": ("--- /dev/null\n+++ b/x\n@@\n+n\n", "x: .* exists"),
    "moved onto a file": (envelope("*** Update File: x", "*** Move to: t"), "t: .* exists"),
    "deleted in part": ("--- a/x\n+++ /dev/null\n@@\n-a\n", "every line"),
    "unmarked new line": (envelope("*** Add File: n", "+a", "b"), "must begin with `\\+`"),
    "unmarked new line after the count": ("--- /dev/null\n+++ n\n@@ -0,0 +1 @@\n+a\nb\n", "must begin with `\\+`"),
    "file and folder": (envelope("*** Add File: n", "+a", "*** Add File: n/m", "+a"), "both a file and a folder"),
    "up": ("--- a/../x\n+++ b/../x\n" + BODY, "under /workspace"),
    "up, no prefix": ("--- /dev/null\n+++ d/../../x\n@@\n+a\n", "under /workspace"),
    "absolute": ("--- /etc/x\n+++ /etc/x\n" + BODY, "under /workspace"),
    "sibling": (envelope("*** Add File: /workspace2/x", "+a"), "under /workspace"),
    "moved out": (envelope("*** Update File: x", "*** Move to: ../x"), "under /workspace"),
    "nul in a name": ('--- /dev/null\n+++ "b/\\000"\n@@\n+a\n', "not a name"),
    "long name": (envelope("*** Add File: " + "n" * 300), "too long"),
    "binary": ("diff --git a/x b/x\nindex 1..2 100644\nGIT binary patch\nliteral 1\nIc$\n", "x: binary"),
    "binary after text": (HEAD + BODY + "Binary files a/p and b/p differ\n", "binary"),
    "link": ("diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+x\n", "symbolic"),
    "no file": (BODY, "before any file"),
    "no hunk": (HEAD, "no hunk"),
    "no change": (HEAD + "@@\n a\n", "changes nothing"),
    "nothing": ("", "names no file"),
    "surrogate": (HEAD + "@@\n-b\n+\udc80\n", "surrogate"),
    "second block is no patch": (f"```diff\n{HEAD}{BODY}```\n```diff\n-c\n+C\n```", "hunk 1"),
    "hunk after the end": (envelope("*** Update File: x", "-b", "+B") + "\n-c\n+C", "before any file"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    diff, reason = REFUSED[name]
    with pytest.raises(BadAction, match=reason):
        plan(diff, {"x": ABC, "t": TWINS})


def test_a_file_makes_room_for_a_folder_first():
    def read(path):
        if path != "/w/x":
            raise NotADirectoryError
        return b"1"

    add = "*** Add File: x/y\n+2\n"
    changes = plan_patch(add + "*** Delete File: x", read, "/w")
    assert changes == [FileChange("/w/x", b"1", None), FileChange("/w/x/y", None, b"2\n")]
    with pytest.raises(BadAction, match=r"x/y: .*both a file and a folder"):
        plan_patch(add, read, "/w")


def test_an_unreadable_file_is_a_refusal():
    def read(path):
        raise IsADirectoryError(21, "Is a directory")

    with pytest.raises(BadAction, match=r"x: .*Is a directory"):
        plan_patch(HEAD + BODY, read, "/workspace")


@pytest.mark.timeout(60)
class TestSize:
    EQUAL = b"a\n" * 1_000_000

    def test_a_long_hunk_among_a_million_equal_lines(self):
        hunk = " a\n" * 100_000 + "-b\n+B\n"
        assert patched(HEAD + "@@\n" + hunk, {"x": self.EQUAL + b"b\n"}) == {"x": self.EQUAL + b"B\n"}

    def test_a_million_fits(self):
        with pytest.raises(BadAction, match="equally well"):
            plan(HEAD + "@@\n" + " a\n" * 50_000 + "+b\n", {"x": self.EQUAL})

    def test_four_megabytes_of_hunks_with_wrong_numbers(self):
        count = 90_000
        diff = HEAD + "".join(f"@@ -1 +1 @@\n-old line {i}\n+new line {i}\n" for i in range(count))
        before = "".join(f"old line {i}\n" for i in range(count))
        assert patched(diff, {"x": before}) == encoded({"x": before.replace("old", "new")})

    def test_endless_searching_is_refused(self):
        with pytest.raises(BadAction, match="too much searching"):
            plan((HEAD + "@@ -1 +1 @@\n-a\n+a\n") * 10_000, {"x": self.EQUAL})
