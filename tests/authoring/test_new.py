import hashlib
import io
import json
import shutil
import subprocess

import pytest

from envdeploy import Submit, upstreams
from envdeploy.authoring import audit, new_task
from envdeploy.cli import main
from envdeploy.errors import UsageError


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "project").mkdir()
    (tmp_path / "project/run.sh").write_text("test -e built\n")
    return tmp_path / "project"


def git(root, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    return subprocess.check_output(["git", *identity, "-C", root, *arguments], text=True).strip()


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def test_a_folder_becomes_a_task_that_pays_only_for_its_own_results(project, make_env, monkeypatch, capsys):
    monkeypatch.chdir(project)
    (project / "run.sh").write_text('test -e built && echo "$1" | cat built - | sha256sum\n')
    (project.parent / "paper.txt").write_text("the paper")
    check = "sh run.sh $ENVDEPLOY_SEED"
    with pytest.raises(SystemExit, match="0"):
        main(["new", ".", "--check", check, "--asset", "../paper.txt", "--network", "none", "--json"])
    folder = project / "project-task"
    assert json.loads(capsys.readouterr().out)["folder"] == str(folder)

    monkeypatch.setattr("sys.stdin", io.StringIO("cp /assets/paper.txt built\nsubmit\n"))
    for command in (["play", str(folder), "--save-solution"], ["record", str(folder)]):
        with pytest.raises(SystemExit, match="0"):
            main(command)
    assert f"envdeploy record {folder} &&" in capsys.readouterr().out
    assert audit(folder).outcome == "certified"

    env = make_env(folder)
    observation, _ = env.reset(seed=0)
    assert all(text in observation["instruction"] for text in [check, "/assets/paper.txt"])
    assert "project-task" not in observation["file_tree"]
    assert [env.step(action)[1] for action in ("touch built", "cat /assets/paper.txt >built", Submit())] == [0, 1, 0]


def test_without_comparing_each_exit_code_is_a_milestone(project, make_env):
    with pytest.raises(SystemExit, match="0"):
        main(["new", "project", "--check", "sh run.sh", "--check", "test -s built", "--no-compare"])
    env = make_env("project-task", network="none")
    env.reset(seed=0)
    assert [env.step(action)[1] for action in ("touch built", "echo >built")] == [0.5, 0.5]


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_pinned_and_travels_with_the_task(project, kind):
    archive = project.parent / shutil.make_archive("code", kind, base_dir="project")
    task = new_task(archive, ["true"])
    assert (task.name, task.source.sha256) == ("code-task", sha256(archive))
    assert sha256(task.folder / task.source.path) == sha256(archive)
    by_url = new_task(archive.as_uri(), ["true"], "other").source
    assert (by_url.url, by_url.sha256) == (archive.as_uri(), sha256(archive))


def test_a_git_url_is_pinned_to_its_head_or_a_tag(project):
    git(project, "init", "-q")
    git(project, "add", ".")
    git(project, "commit", "-qm", "one")
    git(project, "tag", "-a", "v1", "-m", "v1")
    git(project, "commit", "-qm", "two", "--allow-empty")
    assert new_task(project.as_uri(), ["true"], "a").source.commit == git(project, "rev-parse", "HEAD")
    assert new_task(project, ["true"], "b", ref="v1").source.commit == git(project, "rev-parse", "HEAD~")
    with pytest.raises(UsageError, match="no branch or tag v2"):
        new_task(project.as_uri(), ["true"], "c", ref="v2")


def test_a_pypi_name_is_pinned_to_its_latest_release(project, monkeypatch):
    index = project.parent / "simple/tool"
    index.mkdir(parents=True)
    links = ""
    for version, attribute in (("1.9", ""), ("1.10", ""), ("1.11", "data-yanked"), ("2.0rc1", "")):
        (project / "version").write_text(version)
        shutil.make_archive(f"{index}/tool-{version}", "gztar", base_dir="project")
        links += f'<a href="tool-{version}.tar.gz" {attribute}>tool-{version}.tar.gz</a>'
    (index / "index.html").write_text(links)
    monkeypatch.setattr(upstreams, "python_indexes", lambda: (index.parent.as_uri() + "/",))
    source = new_task("tool", ["true"]).source
    assert (source.pypi, source.sha256) == ("tool==1.10", sha256(index / "tool-1.10.tar.gz"))
    assert new_task("tool==1.9", ["true"], "old").source.pypi == "tool==1.9"
    for name, message in (
        ("tool==3", r"latest that have one: 1\.9, 1\.10"),
        ("toll", "no source archive of that name"),
    ):
        with pytest.raises(UsageError, match=message):
            new_task(name, ["true"], "none")


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("./gone", {}, "no folder or archive"),
        ("gone.zip", {}, "no folder or archive"),
        ("project/run.sh", {}, "is not a zip"),
        ("http://me:secret@127.0.0.1/a.git", {}, "holds credentials"),
        ("project", {"checks": [" "]}, "needs a command"),
        ("project", {"assets": ["gone"]}, "does not exist"),
        ("project", {"network": "wifi"}, "network: must be"),
        ("project", {"out": "project"}, "not an empty folder"),
    ],
)
def test_bad_input_is_refused_and_leaves_things_as_they_were(project, source, options, message):
    with pytest.raises(UsageError, match=message):
        new_task(source, **{"checks": ["true"], "out": "deep/task", **options})
    assert sorted(project.parent.rglob("*")) == [project, project / "run.sh"]
