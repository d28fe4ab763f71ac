"""A git source's submodules and LFS files, from a host on loopback."""

import tarfile

import pytest

from envdeploy.errors import SetupError, TaskError
from envdeploy.tasks import load, workspace_archive
from tests.git_host import GitHost, git


@pytest.fixture
def site(tmp_path):
    with GitHost(tmp_path / "site") as site:
        yield site


@pytest.fixture
def unpack(folder, site, tmp_path_factory):
    def unpack(name, commit, more=""):
        task = load(folder(f'[source]\ngit = "{site.url}/{name}"\ncommit = "{commit}"\n{more}'))
        with tarfile.open(workspace_archive(task, str)) as tar:
            tar.extractall(top := tmp_path_factory.mktemp("unpacked"), filter="data")
        return top / "workspace"

    return unpack


def modules(**addresses):
    sections = (f'[submodule "{path}"]\npath = {path}\nurl = {url}\n' for path, url in addresses.items())
    return {".gitmodules": "".join(sections)}


def test_submodules_and_large_files_come_along_unless_declined(site, unpack, tmp_path, monkeypatch):
    (tmp_path / "gitconfig").write_text('[credential]\nhelper = "!f() { echo username=me; echo password=secret; }; f"')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    inner = site.commit("other/private", site.in_lfs("table.bin", b"inner data"))
    library = site.commit("lab/library", {"a": "old"} | modules(inner=f"{site.url}/other/private"), {"inner": inner})
    site.commit("lab/library", {"a": "later"})
    files = modules(library="../library.git") | site.in_lfs("weights.bin", b"weights")
    pinned = site.commit("lab/paper", files, {"library": library, "unlisted": inner})

    workspace = unpack("lab/paper.git", pinned)
    assert git(workspace, "submodule", "status", "--recursive", "library").split()[::3] == [library, inner]
    git(workspace, "submodule", "update", "--init", "--recursive", "library")
    git(workspace, "reset", "--hard")
    found = [(workspace / name).read_text() for name in ("weights.bin", "library/a", "library/inner/table.bin")]
    assert found == ["weights", "old", "inner data"]
    assert git(workspace, "status", "--short") == git(workspace / "library", "remote") == ""
    assert git(workspace / "library", "rev-list", "--all") == library

    workspace = unpack("lab/paper.git", pinned, "submodules = false\nlfs = false")
    assert not any((workspace / "library").iterdir()) and "oid sha256:" in (workspace / "weights.bin").read_text()


def test_a_failure_names_the_part_and_gives_gits_own_words(site, unpack):
    library = site.commit("library", {"a": "a"})
    with pytest.raises(SetupError, match=r"source\.git: cannot be fetched: fatal: repository '.*absent/' not found"):
        unpack("absent", library)
    with pytest.raises(TaskError, match=r"has no commit 1{40}\. git says: .*not our ref"):
        unpack("library", "1" * 40)
    with pytest.raises(SetupError, match=r"the submodule gone: fatal: .* not found.*source\.submodules = false"):
        unpack("paper", site.commit("paper", modules(gone="../gone"), {"gone": library}))
    with pytest.raises(SetupError, match="is a folder of this machine"):
        unpack("paper", site.commit("paper", modules(gone=site.root / "library")))

    pinned = site.commit("model", site.in_lfs("weights.bin", b"weights"))
    site.large = dict.fromkeys(site.large, b"corrupt")
    with pytest.raises(SetupError, match=r"the LFS file weights\.bin: it does not match its hash"):
        unpack("model", pinned)
    site.large = {}
    with pytest.raises(SetupError, match=r"says: Object does not exist\. Set source\.lfs = false"):
        unpack("model", pinned)


def test_a_clone_on_this_machine_gives_its_own_submodules_and_large_files(site, folder):
    library = site.commit("paper/library", {"a": "inside"})
    pinned = site.commit("paper", modules(library="../nowhere") | site.in_lfs("w.bin", b"large"), {"library": library})
    (oid,) = site.large
    (store := site.root / "paper/.git/lfs/objects" / oid[:2] / oid[2:4]).mkdir(parents=True)
    (store / oid).write_bytes(b"large")
    task = load(folder(f'[source]\ngit = "{site.root}/paper"\ncommit = "{pinned}"'))
    with tarfile.open(workspace_archive(task, str)) as tar:
        assert [tar.extractfile(f"workspace/{name}").read() for name in ("library/a", "w.bin")] == [b"inside", b"large"]


def test_a_commit_that_lacks_a_file_is_not_called_absent(site, folder):
    commit, repository = site.commit("paper", {"a": "a"}), site.root / "paper"
    blob = git(repository, "rev-parse", f"{commit}:a")
    next(repository.glob(f"**/objects/{blob[:2]}/{blob[2:]}")).unlink()
    with pytest.raises(SetupError, match=rf"source\.git: cannot be fetched: .*{blob}"):
        workspace_archive(load(folder(f'[source]\ngit = "{repository}"\ncommit = "{commit}"')), str)
