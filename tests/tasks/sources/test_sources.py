import hashlib
import io
import lzma
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from envdeploy import upstreams
from envdeploy.authoring import pins
from envdeploy.errors import SetupError, TaskError, UsageError
from envdeploy.tasks import FILTERED_MARKER, load, task_files, task_hash, workspace_archive

SECRETS = {"solution.sh": "x", "verifier/check.py": "x", "judge/judge.py": "x", "shortcuts/a.sh": "x"}


def tar_of(*entries, compression="gz"):
    """Entries are (name, bytes) or (name, {TarInfo attribute: value})."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as tar:
        for name, content in entries:
            info = tarfile.TarInfo(name)
            info.mtime, info.uid = 1234567890, 77
            for key, value in content.items() if isinstance(content, dict) else [("size", len(content))]:
                setattr(info, key, value)
            tar.addfile(info, None if isinstance(content, dict) else io.BytesIO(content))
    return buffer.getvalue()


def zip_of(*entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content, mode in entries:
            info = zipfile.ZipInfo(name)
            info.external_attr = mode << 16
            archive.writestr(info, content)
    return buffer.getvalue()


def link(target, kind=tarfile.SYMTYPE):
    return {"type": kind, "linkname": target}


def pin(data):
    return f'sha256 = "{hashlib.sha256(data).hexdigest()}"\n'


def members(task, sources=str):
    with tarfile.open(workspace_archive(load(task), sources)) as tar:
        return {member.name: member for member in tar}


def contents(task, sources=str):
    with tarfile.open(workspace_archive(load(task), sources)) as tar:
        return {m.name.removeprefix("workspace/"): tar.extractfile(m).read() for m in tar if m.isfile()}


def git(root, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    return subprocess.check_output(["git", *identity, "-C", root, *arguments], text=True).strip()


def commit(root, files):
    root.mkdir(exist_ok=True)
    git(root, "init", "-q")
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    git(root, "add", "-f", *files)
    git(root, "commit", "-qm", "work")
    return git(root, "rev-parse", "HEAD")


GOOD = tar_of(("top/a.py", b"a"), ("top/out/answer.txt", b"42"))


@pytest.fixture
def archived(folder):
    return lambda data, more="": folder(f'[source]\npath = "code.bin"\n{more}', {"code.bin": data})


def test_no_source_needs_no_archive(folder):
    assert workspace_archive(load(folder()), str) is None


@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz"])
def test_a_tar_is_made_plain(archived, compression):
    entries = [("./top/deep/a", b"a"), ("top/run", {"mode": 0o6700}), ("top/null", {"type": tarfile.CHRTYPE})]
    entries += [("top/soft", link("/etc/passwd")), ("top/hard", link("top/deep/a", tarfile.LNKTYPE))]
    task = archived(tar_of(*entries, compression=compression))
    found = members(task)
    assert [(name.removeprefix("workspace"), member.mode) for name, member in found.items()] == [
        ("", 0o755),
        ("/deep", 0o755),
        ("/deep/a", 0o644),
        ("/run", 0o755),
        ("/soft", 0o777),
        ("/hard", 0o644),
    ]
    assert {(member.uid, member.mtime) for member in found.values()} == {(0, 1234567890)}
    assert contents(task) == {"deep/a": b"a", "run": b"", "hard": b"a"}
    archive = workspace_archive(load(task), str)
    assert archive.stem == hashlib.sha256(archive.read_bytes()).hexdigest()


def test_a_zip_keeps_modes_and_links(archived):
    entries = [("top\\run", "x", 0o100755), ("top/soft", "run", 0o120777), ("__MACOSX/top/._run", "", 0)]
    found = members(archived(zip_of(*entries)))
    assert list(found) == ["workspace", "workspace/run", "workspace/soft"]
    assert (found["workspace/run"].mode, found["workspace/soft"].linkname) == (0o755, "run")


@pytest.mark.parametrize("names", [["a"], ["a/x", "b/x"]])
def test_only_a_single_top_folder_is_stripped(archived, names):
    assert list(contents(archived(tar_of(*((name, b"") for name in names))))) == names


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (tar_of(("top/../../escaped", b"")), "outside its own folder"),
        (tar_of(("/escaped", b"")), "outside its own folder"),
        (zip_of(("..\\escaped", "", 0)), "outside its own folder"),
        (tar_of(("top/a", link("..")), ("top/a/escaped", b"")), "which is a link"),
        (tar_of(("top/a/escaped", b""), ("top/a", link(".."))), "which is a link"),
        (tar_of(("top", link("..")), ("top/escaped", b"")), "which is a link"),
        (tar_of(("top/a", link("etc/passwd", tarfile.LNKTYPE))), "hard link to something outside"),
        (tar_of(("top/" + "a" * 300, b"")), "impossible name"),
        (tar_of(("top/a", bytes(2 << 20))), "limits.disk_mb"),
        (tar_of(("top/a", hashlib.shake_128().digest(99999)))[:50000], "is damaged"),
        (tar_of(("top/a", bytes(99999)), compression="")[:50000], "is damaged"),
        (b"<html>", "is not a zip"),
        (b"", "is not a zip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_hostile_archive_is_refused_and_leaves_nothing(archived, tmp_path, data, message):
    with pytest.raises(TaskError, match=f"task.toml: source.path: .*{message}"):
        members(archived(data, "[limits]\ndisk_mb = 1"))
    assert [file for file in (tmp_path / "home").rglob("*") if file.is_file() and file.suffix != ".lock"] == []
    assert not list(tmp_path.rglob("escaped"))


def test_remove_drops_files_and_notices_a_typo(archived):
    assert (
        contents(archived(GOOD, 'remove = ["out"]')) == contents(archived(GOOD, 'remove = ["*.txt"]')) == {"a.py": b"a"}
    )
    with pytest.raises(TaskError, match=r"source.remove: 'uot' matches nothing"):
        members(archived(GOOD, 'remove = ["uot"]'))


def test_a_url_is_retried_cached_and_then_works_offline(folder, server, monkeypatch, tmp_path):
    server.pages["/a.tar.gz"] = [503, GOOD]
    task = folder(f'[source]\nurl = "{server.url}/a.tar.gz"\n{pin(GOOD)}')
    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "1")
    with pytest.raises(SetupError, match=r"a\.tar\.gz is not in the cache.*ENVDEPLOY_OFFLINE"):
        members(task)
    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "0")
    assert contents(task)["a.py"] == b"a"
    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "1")
    shutil.rmtree(tmp_path / "home/workspaces")
    assert contents(task)["a.py"] == b"a"
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("page", "error", "message"),
    [
        (b"other", TaskError, f"task.toml: source.sha256: .* has the hash {hashlib.sha256(b'other').hexdigest()}"),
        (404, TaskError, "task.toml: source.url: .* was not found"),
        (403, SetupError, "Cannot download .*status 403"),
    ],
)
def test_a_bad_download_is_explained_without_its_password(folder, server, page, error, message):
    server.pages["/a"] = page
    with pytest.raises(error, match=message) as caught:
        members(folder(f'[source]\nurl = "{server.url.replace("//", "//me:hunter2@")}/a"\n{pin(GOOD)}'))
    assert "hunter2" not in str(caught.value)


def test_processes_share_one_download(folder, server):
    server.pages["/a"] = GOOD
    task = folder(f'[source]\nurl = "{server.url}/a"\n{pin(GOOD)}')
    program = f"from envdeploy.tasks import *; print(workspace_archive(load('{task}'), str))"
    processes = [subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) for _ in range(3)]
    assert len({process.communicate()[0] for process in processes}) == 1
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert server.requests == ["/a"]


def test_pypi_is_asked_through_the_users_indexes(folder, server, monkeypatch):
    monkeypatch.setattr(upstreams, "python_indexes", lambda: (f"{server.url}/empty/", f"{server.url}/simple/"))
    names = ("My_Tool-1.0-py3-none-any.whl", "My_Tool-1.0.1.tar.gz", "My_Tool-1.0.tar.gz")
    server.pages["/simple/my-tool/"] = "".join(f'<a href="../../{name}">{name}</a>' for name in names).encode()
    server.pages["/My_Tool-1.0.tar.gz"] = GOOD
    assert contents(folder(f'[source]\npypi = "My_Tool==1.0.0"\n{pin(GOOD)}'))["a.py"] == b"a"
    assert server.requests == ["/empty/my-tool/", "/simple/my-tool/", "/My_Tool-1.0.tar.gz"]


def test_debian_falls_back_on_the_images_mirror(folder, server, monkeypatch):
    monkeypatch.setattr(upstreams, "host_debian_sources", tuple)
    server.pages["/debian/pool/main/libs/libsvm/libsvm_3.24+ds.orig.tar.xz"] = GOOD
    task = folder(f'[source]\ndebian = "libsvm=1:3.24+ds-6"\n{pin(GOOD)}')
    assert contents(task, lambda: f"deb {server.url}/debian bookworm main")["a.py"] == b"a"


def test_a_debian_source_is_pinned_by_its_name_alone(server, monkeypatch):
    monkeypatch.setattr(
        upstreams, "host_debian_sources", lambda: upstreams.parse_apt_sources(f"deb {server.url}/d s main")
    )
    files = ["libsvm-extra_9.orig.tar.gz", "libsvm_3.24+ds.orig.tar.xz.asc", "libsvm_3.24+ds.orig.tar.xz"]
    index = "Package: libsvm\nFiles:\n" + "".join(f" 0a1b 12 {file}\n" for file in files)
    server.pages["/d/dists/s/main/source/Sources.xz"] = lzma.compress(index.encode())
    server.pages["/d/pool/main/libs/libsvm/libsvm_3.24+ds.orig.tar.xz"] = GOOD
    wanted = {"debian": "libsvm=3.24+ds", "sha256": hashlib.sha256(GOOD).hexdigest()}
    assert pins.pin("debian:libsvm") == pins.pin("debian:libsvm=3.24+ds") == wanted
    with pytest.raises(UsageError, match="no source package svm"):
        pins.pin("debian:svm")


def test_git_gives_one_commit_and_runs_nothing(folder, tmp_path, monkeypatch):
    repository = tmp_path / "repository"
    pinned = commit(repository, {"a": "old", ".gitattributes": "* filter=spy"})
    later = commit(repository, {"a": "the fix"})
    (tmp_path / "gitconfig").write_text(f'[filter "spy"]\nsmudge = touch {tmp_path}/ran')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    task = folder(f'[source]\ngit = "{repository.as_uri()}"\ncommit = "{pinned}"')
    assert not any(b"repository" in data for name, data in contents(task).items() if name != ".git/config")
    assert not (tmp_path / "ran").exists()
    with tarfile.open(workspace_archive(load(task), str)) as tar:
        tar.extractall(tmp_path, filter="data")
    workspace = tmp_path / "workspace"
    assert (workspace / "a").read_text() == "old"
    assert git(workspace, "status", "--short") == git(workspace, "remote") == ""
    objects = git(workspace, "cat-file", "--batch-all-objects", "--batch-check")
    assert pinned in objects and later not in objects and objects.count("commit") == 1


def test_git_cannot_give_back_what_was_left_out(folder, tmp_path):
    own_task = {f"job/{name}": "x" for name in ("task.toml", "instruction.md", *SECRETS)}
    pinned = commit(tmp_path / "repository", {"a": "a", **own_task})
    assert contents(folder(f'[source]\ngit = "../repository"\ncommit = "{pinned}"')) == {"a": b"a"}
    with pytest.raises(TaskError, match=r"source\.commit: .* has no commit"):
        members(folder(f'[source]\ngit = "../repository"\ncommit = "{"1" * 40}"'))


@pytest.mark.parametrize("in_repository", [True, False])
def test_a_path_leaves_out_ignored_files_and_tasks(folder, tmp_path, in_repository):
    root = tmp_path / "project"
    task = folder('[source]\npath = ".."', SECRETS, at="project/task")
    folder(files=SECRETS, at="project/more/other")
    commit(root, {".gitignore": "*.log\n", "a.py": "a", "kept.log": "", "sub/.gitignore": "data/\n"})
    (root / "sub/data").mkdir()
    for name in ("run.log", "sub/data/x", "new.py"):
        (root / name).write_text("")
    (root / "peek").symlink_to("task/verifier")
    os.mkfifo(root / "pipe")
    if not in_repository:
        shutil.rmtree(root / ".git")
    assert set(contents(task)) == {".gitignore", "a.py", "new.py", "sub/.gitignore", *["kept.log"] * in_repository}
    assert members(task)["workspace/peek"].issym()

    copy = tmp_path / "copy"
    for file in task_files(load(task)):
        (copy / file.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, copy / file.relative_to(root), follow_symlinks=False)
    (copy / FILTERED_MARKER).touch()
    assert task_hash(load(copy / "task")) == task_hash(load(task))


def test_a_path_that_is_the_task_itself_keeps_its_secrets(folder):
    task = folder('[source]\npath = "."', {"a.py": "a", **SECRETS})
    assert contents(task) == {"a.py": b"a"}
    (task / "a.py").write_text("b")
    assert contents(task) == {"a.py": b"b"}


@pytest.mark.parametrize("table", ['[source]\npath = "verifier"', '[[assets]]\npath = "solution.sh"'])
def test_a_secret_cannot_be_named_as_an_input(folder, table):
    with pytest.raises(TaskError, match="the agent must not see"):
        members(folder(table, SECRETS))


def test_a_repository_cannot_run_its_monitor(folder, tmp_path):
    commit(tmp_path / "project", {"a": "a"})
    git(tmp_path / "project", "config", "core.fsmonitor", f"touch {tmp_path}/ran")
    assert contents(folder('[source]\npath = "../project"')) == {"a": b"a"}
    assert not (tmp_path / "ran").exists()


def test_assets_are_read_only_and_go_where_they_are_sent(folder, server):
    server.pages["/paper.pdf?v=2"] = b"pdf"
    toml = f'[[assets]]\nurl = "{server.url}/paper.pdf?v=2"\n{pin(b"pdf")}[[assets]]\npath = "data"\nto = "/tmp/set"'
    task = folder(toml, {"data/a.csv": "1\r\n", ".gitignore": "data"})
    assert contents(task) == {"assets/paper.pdf": b"pdf", "tmp/set/a.csv": b"1\r\n"}
    modes = {name: member.mode for name, member in members(task).items()}
    assert modes == {"assets": 0o755, "assets/paper.pdf": 0o444, "tmp/set": 0o755, "tmp/set/a.csv": 0o444}


def test_an_asset_cannot_pass_through_a_link_of_the_source(archived):
    asset = '[[assets]]\npath = "code.bin"\nto = "/workspace/data/x"'
    with pytest.raises(TaskError, match="which is a link"):
        members(archived(tar_of(("top/data", link("/etc"))), asset))
