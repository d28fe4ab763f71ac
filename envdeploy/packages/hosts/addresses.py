"""What an address on an allowed host gives away: a copy of the task's own project, or an old release of another."""

import itertools
import re
from urllib.parse import unquote

from yarl import URL

from envdeploy.packages.hosts import access
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Denied
from envdeploy.packages.registries import latest
from envdeploy.packages.withholding import reason

# What follows a repository's name in the addresses of its code, on the usual forges and in their APIs.
# Not "releases", where a project keeps its weights and data.
_CODE = re.compile(
    r"\+?(archive|blob|commits?|compare|contents|get|git|objects|plain|pull|raw|repository|snapshot|src|tree"
    r"|tarball|zipball|(legacy\.)?(tar\.gz|zip))|\+"
)
_GIT = ("info", "git-upload-pack")
# Hosts of nothing but code, by their first label, and where their paths have the repository's name.
_CODE_HOSTS = {"raw": 1, "rawcdn": 1, "codeload": 1, "media": 2}
_RELEASE = re.compile(
    r"(.{1,100}?)[-_](?:v?\d+\.\d.*|main|master|src)\.(?:tar(?:\.\w+)?|tgz|zip|whl|egg|deb|conda|jar)"
)


def admit(lease: LeaseState, url: URL) -> None:
    """Refuse what this lease may not read."""
    access.check(lease, *access.server_of(url))
    path = unquote(unquote(url.raw_path)).lower()
    words = [word.partition(";")[0].strip() for word in re.split(r"[/\\]", path)]
    if ".." in words:
        raise Denied("An address with .. in its path is not passed on.")
    words = [name for word in words if (name := word.removesuffix(".git")) not in ("", ".", "-")]
    code = _names_of_code(url, words)
    repositories = [name for name, after in itertools.pairwise(words) if after in _GIT]
    for name in (*code, *repositories):
        if lease.withheld.covers(name, f"r-cran-{name}"):
            raise Denied(reason(name, "no copy of it"))
    if lease.latest_on and (code or path.endswith(latest.PACKAGE_ENDINGS)):
        raise Denied(
            "This task has only current releases, so code comes only from the registries, "
            "or by git clone of a default branch."
        )


def _names_of_code(url: URL, words: list[str]) -> list[str]:
    """The projects whose code the address seems to hold."""
    names = [name for name, after in itertools.pairwise(words) if _CODE.fullmatch(after)]
    names += [word.partition("@")[0] for word in words if "@" in word[1:]]
    names += [match[1] for word in words[-1:] if (match := _RELEASE.fullmatch(word))]
    names += re.findall(r"([\w.+-]{1,100})\.git\b", unquote(url.raw_query_string).lower())  # gitweb
    place = 2 if words[:1] == ["gh"] else _CODE_HOSTS.get(access.server_of(url)[0].partition(".")[0])
    return names + (words[place : place + 1] if place else [])
