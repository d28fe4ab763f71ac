"""Exports one commit of a git repository, with its submodules and its LFS files."""

import os
import posixpath
import re
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from envdeploy.tasks.git import GitError, NoSuchCommit, git
from envdeploy.tasks.sources import lfs
from envdeploy.upstreams import without_credentials

_CONFIG = "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = false\n"
_DEEPEST = 10


def export_commit(url: str, commit: str, archive: Path, *, submodules: bool, large_files: bool) -> None:
    """Writes a tar of one folder: the commit's files. Each .git in it knows no other commit and no remote."""

    def check_out(url: str, commit: str, tree: Path, depth: int) -> None:
        _fetch(url, commit, tree, Path(temporary, "mirror"))
        # Without the user's settings, no filter that .gitattributes names is defined.
        git(tree, "checkout", "--quiet", "--detach", commit, user_settings=False)
        for name in ("FETCH_HEAD", "index"):  # They hold the URL, and this machine's inode numbers.
            (tree / ".git" / name).unlink(missing_ok=True)
        git(tree, "read-tree", "HEAD", user_settings=False)
        if large_files:
            lfs.fill_in(url, tree)
        fetched = list(_submodules(tree)) if submodules else []
        for path, address, pinned in fetched:
            try:
                if depth == _DEEPEST:
                    raise GitError(f"submodules are nested more than {_DEEPEST} deep")
                if (tree / path).resolve() != tree.resolve() / path:
                    raise GitError("its folder lies behind a link")
                # A clone on this machine has its submodules in it, and their relative addresses lead nowhere.
                is_there = url.startswith("/") and Path(url, path, ".git").exists()
                check_out(f"{url}/{path}" if is_there else _resolved(address, url), pinned, tree / path, depth + 1)
            except GitError as error:
                advice = "" if depth else " Set source.submodules = false to go without."
                raise GitError(f"the submodule {path}: {str(error).rstrip('.')}.{advice}") from None
        shutil.rmtree(tree / ".git/logs", ignore_errors=True)
        (tree / ".git/config").write_text(_CONFIG)
        for path, _, _ in fetched:  # Or `git submodule status`, which build scripts read, would call them absent.
            git(tree, "config", "--add", "submodule.active", f":(literal){path}", user_settings=False)

    with tempfile.TemporaryDirectory(dir=archive.parent, prefix=".git-") as temporary:
        top = Path(temporary, "tree")
        check_out(url, commit, top, 0)
        moment = int(git(top, "log", "-1", "--format=%ct", user_settings=False))

        def dated(member: tarfile.TarInfo) -> tarfile.TarInfo:
            member.mtime = moment
            return member

        with tarfile.open(archive, "w") as tar:
            tar.add(top, "tree", filter=dated)


def _fetch(url: str, commit: str, tree: Path, mirror: Path) -> None:
    git(mirror.parent, "init", "--quiet", "--template=", os.fspath(tree))
    fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--depth=1")
    try:
        git(tree, *fetch, "--", url, commit)
    except GitError as first:  # Some servers hand out only what a branch or tag names, or no shallow history.
        git(mirror.parent, "clone", "--quiet", "--mirror", "--template=", "--", url, mirror.name)
        git(mirror, "config", "uploadpack.allowAnySHA1InWant", "true")
        try:
            git(tree, *fetch, "--", mirror.as_uri(), commit)
        except GitError:
            if git(mirror, "cat-file", "--batch-check=%(objecttype)", feed=commit).strip() == "commit":
                raise first from None  # It is there, but not all of its files are.
            raise NoSuchCommit(f"{without_credentials(url)} has no commit {commit}. git says: {first}") from None
        shutil.rmtree(mirror)


def _submodules(tree: Path) -> Iterator[tuple[str, str, str]]:
    """The path, address and commit of each submodule that `git submodule update --init` would fetch."""
    listing = git(tree, "ls-tree", "-r", "-z", "HEAD", user_settings=False)
    commits = {path: commit for commit, path in re.findall(r"(?:\A|\0)160000 commit (\w+)\t([^\0]+)", listing)}
    if not commits or not (tree / ".gitmodules").exists():
        return
    settings = git(tree, "config", "--no-includes", "--blob=HEAD:.gitmodules", "--list", "-z", user_settings=False)
    values = dict(entry.partition("\n")[::2] for entry in settings.split("\0"))
    for name in (key.removesuffix(".path") for key in values if re.fullmatch(r"submodule\..+\.path", key)):
        path = posixpath.normpath(values[f"{name}.path"])
        if path in commits and values.get(f"{name}.url") and values.get(f"{name}.update") != "none":
            yield path, values[f"{name}.url"], commits.pop(path)


def _resolved(address: str, parent: str) -> str:
    """A submodule's address. Only a repository of this machine may name another."""
    if address.startswith(("./", "../")):
        root = re.match(r"\w+://[^/]*|[^/]+:|", parent)
        assert root
        return root[0] + posixpath.normpath(f"{parent[root.end() :]}/{address}")
    if _is_local(address) and not _is_local(parent):
        raise GitError(f"{address} is a folder of this machine, which a remote repository may not name")
    # Authors write the address that they push to. One who clones over HTTPS may have no key for it.
    secure_shell = re.fullmatch(r"(?:ssh://)?git@([^/:]+)[:/](.+)", address)
    if secure_shell and (site := re.match(rf"https://(?:[^/]*@)?{re.escape(secure_shell[1])}/", parent)):
        return site[0] + secure_shell[2]
    return address


def _is_local(address: str) -> bool:
    return address.startswith("file:") or not re.match(r"[^/]+:", address)
