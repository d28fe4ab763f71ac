"""Puts the files of Git LFS in the place of their pointers. This needs no git-lfs on the host."""

import contextlib
import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from envdeploy import upstreams
from envdeploy.tasks.files import file_sha256
from envdeploy.tasks.git import GitError, git

if TYPE_CHECKING:
    import httpx

_POINTER = re.compile(rb"version https://\S+\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\nsize (\d+)\s*")
_LARGEST_POINTER = 1024
_MEDIA_TYPE = "application/vnd.git-lfs+json"


def fill_in(url: str, tree: Path) -> None:
    """`tree` is a checkout of the repository at `url`."""
    names = git(tree, "ls-files", "-z", ":(attr:filter=lfs)", user_settings=False).split("\0")
    pointers = {name: pointer for name in names if (pointer := _pointer(tree / name))}
    if not pointers:
        return
    server = _server(url, tree)
    with upstreams.http_client() as client:
        for name, (oid, size) in pointers.items():
            try:
                if isinstance(server, Path):
                    shutil.copyfile(server / oid[:2] / oid[2:4] / oid, tree / name)
                else:
                    _download(client, server, {"oid": oid, "size": size}, tree / name)
                if file_sha256(tree / name) != oid:
                    raise GitError("it does not match its hash")
            except (GitError, FileNotFoundError) as error:
                reason = upstreams.without_credentials(str(error)).rstrip(".")
                raise GitError(f"the LFS file {name}: {reason}. Set source.lfs = false to go without.") from None
    # Or git would call the files changed, and put the pointers back at a reset.
    git(tree, "update-index", "--skip-worktree", "-z", "--stdin", user_settings=False, feed="\0".join(pointers))


def _pointer(file: Path) -> tuple[str, int] | None:
    if file.is_symlink() or not file.is_file() or file.stat().st_size > _LARGEST_POINTER:
        return None
    match = _POINTER.fullmatch(file.read_bytes())
    return (match[1].decode(), int(match[2])) if match else None


def _server(url: str, tree: Path) -> str | Path:
    """The address of the repository's LFS service, or the folder in which a local one keeps the files."""
    with contextlib.suppress(GitError):
        own = git(tree, "config", "--no-includes", "--blob=HEAD:.lfsconfig", "lfs.url", user_settings=False).strip()
        if own.startswith(("http://", "https://")):
            return own.rstrip("/")
    url = git(tree, "ls-remote", "--get-url", "--", url).strip()  # After the user's `insteadOf`.
    if url.startswith(("/", "file:")):
        folder = Path(url2pathname(urlsplit(url).path) if url.startswith("file:") else url)
        return folder / git(folder, "rev-parse", "--git-common-dir").strip() / "lfs/objects"
    if not url.startswith(("http://", "https://")):
        url = re.sub(r"^(?:\w+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/]*@)?([^/:]+):/?)", r"https://\1\2/", url)
    return f"{url.rstrip('/').removesuffix('.git')}.git/info/lfs"


def _download(client: "httpx.Client", server: str, wanted: dict[str, Any], file: Path) -> None:
    import httpx

    from envdeploy.retries import Unavailable, retrying

    def locate(login: tuple[str, str] | None = None) -> httpx.Response:
        return client.post(
            f"{server}/objects/batch",
            json={"operation": "download", "transfers": ["basic"], "objects": [wanted]},
            headers={"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE},
            auth=login or httpx.USE_CLIENT_DEFAULT,
        )

    def save() -> httpx.Response:
        with client.stream("GET", action["href"], headers=action.get("header")) as response, file.open("wb") as stream:
            stream.writelines(response.iter_bytes() if response.is_success else [response.read()])
        return response

    try:
        answer = retrying(locate, tries=3, longest_wait=60)
        if answer.status_code == 401 and (login := _login(server, file.parent)):
            answer = retrying(lambda: locate(login), tries=3, longest_wait=60)
        if not answer.is_success:
            raise GitError(f"{server} answers {answer.status_code}: {' '.join(answer.text.split())[:200]}")
        found = answer.json()["objects"][0]
        if "error" in found:
            raise GitError(f"{server} says: {found['error']['message']}")
        action = found["actions"]["download"]
        if not (answer := retrying(save, tries=3, longest_wait=60)).is_success:
            raise GitError(f"{answer.url.host} answers {answer.status_code}")
    except (Unavailable, httpx.InvalidURL) as error:
        raise GitError(f"{server}: {error}") from None
    except (ValueError, LookupError, TypeError):
        raise GitError(f"{server} does not answer as an LFS server does") from None


def _login(server: str, folder: Path) -> tuple[str, str] | None:
    """What the user's credential helpers have for the server."""
    with contextlib.suppress(GitError, KeyError):
        answer = git(folder, "credential", "fill", feed=f"url={server}\n")
        fields = dict(line.partition("=")[::2] for line in answer.splitlines())
        return fields["username"], fields["password"]
    return None
