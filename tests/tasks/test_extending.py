"""A task that extends another."""

import shutil

import pytest

from envdeploy.errors import TaskError
from envdeploy.tasks import hidden_files, load, scripts, task_hash
from envdeploy.tasks.files import source_files, source_hash
from envdeploy.tasks.recording import read_recording

BASE = """\
version = 3
as_of = 2026-01-01
source.path = "."
assets = [{ path = "../data.txt" }]
limits = { steps = 7, seconds = 9 }
metadata = { split = "test" }
milestones = [{ name = "a", stage = "setup", run = "sh /verifier/a.sh" }]
"""
FILES = {"code.py": "", "prepare.sh": "true", "verifier/a.sh": "base", "solution.sh": "old", "hints.md": "Old."}
PORT = 'extends = "../../old/base"\n'


@pytest.fixture
def base(folder):
    made = folder(BASE, FILES | {"alternatives/x.sh": ""}, at="old/base")
    (made.parent / "data.txt").touch()
    return made


def test_what_is_inherited_merged_and_left_behind(folder, base):
    port = load(folder(PORT + 'releases = "latest"\nlimits.steps = 8\nmetadata.kind = "port"', at="new/port"))
    assert (port.limits.steps, port.limits.seconds, port.metadata) == (8, 9, {"split": "test", "kind": "port"})
    assert (port.milestones, port.as_of, port.prepare) == (load(base).milestones, load(base).as_of, "true")
    assert (port.version, port.solution, port.hints, scripts(port, "alternatives")) == (0, None, None, {})
    assert list(source_files(port)) == ["code.py"] and source_hash(port) == source_hash(load(base))
    assert hidden_files(port, "verifier") == {"a.sh": b"base"}


def test_the_nearest_verifier_of_a_chain_is_taken_whole(folder, base):
    folder(PORT, {"verifier/a.sh": "middle"}, at="new/middle")
    last = load(folder('extends = "../new/middle"', at="last"))
    assert hidden_files(last, "verifier") == {"a.sh": b"middle"} and list(source_files(last)) == ["code.py"]
    with pytest.raises(TaskError, match=r"other/verifier/a\.sh does not exist"):
        load(folder(PORT, {"verifier/b.sh": ""}, at="new/other"))


def test_the_hash_follows_the_base_and_not_the_place(folder, base, tmp_path):
    port = folder(PORT, at="new/port")
    before = task_hash(load(port))
    for name in ("old", "new"):
        shutil.copytree(tmp_path / name, tmp_path / "moved" / name)
    (base / "verifier/a.sh").write_text("edited")
    assert task_hash(load(port)) != before == task_hash(load(tmp_path / "moved/new/port"))


def test_a_bundled_task_is_extended_by_name_with_its_values(folder):
    assert read_recording(load(folder('extends = "lda"'))) == read_recording(load("lda"))


@pytest.mark.parametrize(
    ("toml", "files", "message"),
    [
        ("extends = 1", {}, "extends: must be a task's folder"),
        ('extends = "../absent"', {}, "absent has no task.toml"),
        ('extends = "."', {}, "goes in a circle: port, port"),
        (PORT + 'source.path = "."', {}, r"remove \[source\]"),
        (PORT, {"prepare.sh": "true"}, r"remove prepare\.sh"),
        (PORT + "limits = 3", {}, "limits: must be a table"),
        ('releases = "latest"', {}, "needs `as_of`"),
        ('releases = "newest"', {}, "releases: must be 'all' or 'latest'"),
        (PORT + 'releases = "latest"\nnetwork = "open"', {}, 'cannot be "open"'),
    ],
)
def test_mistakes_are_named(folder, base, toml, files, message):
    with pytest.raises(TaskError, match=message):
        load(folder(toml, files, at="new/port"))
