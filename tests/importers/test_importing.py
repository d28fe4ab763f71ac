"""What holds for every kind: folders are written whole or not at all, and nothing of the user's is lost."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from envdeploy import importers
from envdeploy.cli.commands.import_ import Kind
from envdeploy.errors import UsageError
from envdeploy.importers import KINDS, import_benchmark
from envdeploy.tasks import load
from tests.importers.made_up import contents, write


@pytest.fixture
def pins(tmp_path):
    table = {f"https://example.org/lab/{name}": ["a" * 40, "main"] for name in "abc"}
    return write(tmp_path, {"pins.json": json.dumps(table)}) / "pins.json"


def test_importing_again_keeps_edits_unless_forced(pins, out):
    import_benchmark("csr-bench", pins, out)
    first = contents(out)
    assert len(import_benchmark("csr-bench", pins, out).folders) == 3
    shutil.rmtree(out / "a")
    edited = contents(write(out, {"c/solution.sh": "mine"}))
    with pytest.raises(UsageError, match="c: exists, with other content"):
        import_benchmark("csr-bench", pins, out)
    assert contents(out) == edited
    import_benchmark("csr-bench", pins, out, force=True)
    assert contents(out) == first


def test_force_never_replaces_a_folder_that_no_import_wrote(pins, out):
    write(out, {"b/task.toml": "format = 1"})
    with pytest.raises(UsageError, match="b: exists, and is not this command's work"):
        import_benchmark("csr-bench", pins, out, force=True)
    assert contents(out) == {"b/task.toml": b"format = 1"}


def test_an_interrupted_import_puts_everything_back(pins, out, monkeypatch):
    import_benchmark("csr-bench", pins, out)
    before, rename = contents(out), Path.rename

    def interrupted(source, target):
        if source.parts[-2:] == ("new", "c"):
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        import_benchmark("csr-bench", pins, out, settings=["limits.gpus=1"], force=True)
    assert contents(out) == before and len(list(out.iterdir())) == 3


def test_settings_reach_every_task(pins, out, cli):
    settings = [
        "--set",
        "limits.gpus=2",
        "--set",
        "image=lab/base:1",
        "--set",
        "env.N=4",
        "--set",
        'allow_hosts=["a.b"]',
    ]
    assert cli("import", "csr-bench", pins, "--out", out, *settings, "--json").json["tasks"] == ["a", "b", "c"]
    task = load(out / "c")
    assert (task.limits.gpus, task.limits.command_seconds) == (2, 300)
    assert (task.image, task.env, task.allow_hosts) == ("lab/base:1", {"N": "4"}, ("a.b",))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "limits.gpu=2"], "a/task.toml: limits.gpu: unknown key (did you mean gpus?)"),
        (["--set", "gpus"], "--set takes KEY=VALUE"),
        (["--level", "hard"], "--level is an option of core-bench, not of csr-bench"),
    ],
)
def test_a_bad_option_is_named(pins, out, cli, options, message):
    ran = cli("import", "csr-bench", pins, "--out", out, *options)
    assert ran.status == 2 and message in ran.err and not out.parent.exists()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["absent", "empty", "binary", "null.json"])
def test_something_else_than_the_benchmark_is_refused(tmp_path, out, cli, kind, name):
    (write(tmp_path, {"binary": b"\0\x81", "null.json": "null"}) / "empty").mkdir()
    ran = cli("import", Kind(kind), tmp_path / name, "--out", out)
    assert ran.status == 2 and str(tmp_path) in ran.err


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed.")
def test_the_copied_shell_scripts_pass_shellcheck():
    scripts = sorted(Path(importers.__file__).parent.glob("scripts/*.sh"))
    done = subprocess.run(["shellcheck", "-x", "-P", "SCRIPTDIR", *scripts], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
