"""apt, conda and Hugging Face, against mocks."""

import asyncio
import hashlib
import json
import lzma

import pytest
import zstandard
from yarl import URL

from envdeploy import upstreams
from envdeploy.packages import Report, host
from envdeploy.packages.fetch.downloads import Downloads
from envdeploy.packages.fetch.store import Store
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.registries.apt import _ARCHITECTURE, Apt
from tests.packages.mocks import ask, sha256

COMMIT = "c0" * 20


@pytest.mark.parametrize("by_hash", [True, False])
def test_apt_indexes_and_packages_are_checked_against_the_release(registry, make_lease, by_hash):
    index = lzma.compress(f"Package: a\nFilename: pool/a_1+b~c.deb\nSHA256: {sha256(b'deb')}\n\nPackage: b\n".encode())
    name = f"by-hash/SHA256/{sha256(index)}" if by_hash else "Packages.xz"
    folder = f"main/binary-{_ARCHITECTURE}"
    files = {
        "dists/mock/InRelease": f"SHA256:\n {sha256(index)}  {len(index)} {folder}/Packages.xz\n".encode(),
        f"dists/mock/{folder}/{name}": index,
        "pool/a_1%2Bb~c.deb": b"deb",
    }
    for path, content in files.items():
        registry.routes[f"/apt/{path}"] = [content] if "InRelease" in path else [b"corrupt", content]
    lease = make_lease(apt_sources=f"Types: deb\nURIs: {registry.url}/apt/\nSuites: mock\nComponents: main\n")

    assert ask(lease, f"{registry.url}/apt/dists/wrong/by-hash/SHA256/{sha256(index)}").status == 404
    assert ask(lease, f"{registry.url}/apt/pool/a_1+b~c.deb").body == b"deb", "checked though no index was asked for"
    for _ in range(2):
        assert {path: ask(lease, f"{registry.url}/apt/{path}?x").body for path in files} == files
    assert len(registry.seen) == (7 if by_hash else 9) and lease.report() == Report()


def test_apt_prefers_the_hosts_mirror_of_the_same_archive(registry, other, home, monkeypatch):
    own = [f"{other.url}/vendor mock", f"{other.url}/mirror later-updates"]
    image = [f"{registry.url}/main mock", f"{registry.url}/main mock-updates", f"{registry.url}/third mock"]
    own, image = ("".join(f"deb {line} main\n" for line in lines) for lines in (own, image))
    monkeypatch.setattr(upstreams, "host_apt_sources", lambda: upstreams.parse_apt_sources(own))
    other.routes = {
        "/vendor/dists/mock/InRelease": b"Origin: Vendor\n",
        "/mirror/dists/mock/InRelease": b"Origin: Debian\n",
    }
    other.routes["/mirror/pool/a.deb"], registry.everything = b"mirrored", b"direct"

    async def fetch():
        downloads = Downloads(Store(home), 10**9, offline=False)
        hello = {"as_of": None, "allow_hosts": [], "apt_sources": image, "withheld": []}
        apt, lease = Apt(downloads), LeaseState(hello, 10**9, print)
        bodies = []
        for archive in ("main", "third"):
            with await downloads.get(
                lease, await apt.answer(lease, URL(f"{registry.url}/{archive}/pool/a.deb"))
            ) as entry:
                bodies.append(entry.read())
        await downloads.outbound.close()
        return bodies

    assert asyncio.run(fetch()) == [b"mirrored", b"direct"]


def test_conda_packages_are_checked_against_the_index(registry, lease):
    records = {f"a-{n}-0.conda": {"depends": ["b"], "sha256": sha256(b"%d" % n), "size": 1} for n in range(9000)}
    index = zstandard.compress(json.dumps({"packages.conda": records}, indent=1).encode())
    folder = "/conda/conda-forge/noarch"
    registry.routes = {f"{folder}/repodata.json.zst": index, f"{folder}/a-8999-0.conda": [b"corrupt", b"8999"]}

    for _ in range(2):
        assert ask(lease, f"{folder}/repodata.json.zst").body == index
        assert ask(lease, f"{folder}/a-8999-0.conda").body == b"8999"
    assert ask(lease, f"{folder}/repodata_shards.msgpack.zst").status == 404
    assert len(registry.seen) == 3 and lease.report() == Report()
    assert ask(lease, "/conda/private/noarch/repodata.json").status == 403
    assert lease.report().notices == ("The conda channel private is not available here. Use conda-forge.",)


def test_conda_channels_come_from_the_users_settings_or_the_librarys_default(home, tmp_path):
    (tmp_path / "condarc").write_text(
        "channel_alias: https://alias.test/\nchannels: [defaults, one, two, 'https://own.test/x/three/']\n"
        "custom_channels: {two: 'https://custom.test'}\nmirrored_channels: {conda-forge: ['https://mirror.test/cf']}\n"
    )
    assert host.conda().channels == {
        "one": "https://alias.test/one",
        "two": "https://custom.test/two",
        "three": "https://own.test/x/three",
        "conda-forge": "https://mirror.test/cf",
    }
    (tmp_path / "condarc").write_text("channels: []")
    default = URL(host.conda().channels["conda-forge"])
    assert (default.scheme, default.path) == ("https", "/conda-forge")


def test_hugging_face_files_and_listings_are_served_and_again_offline(registry, other, make_lease, monkeypatch):
    small, large = b"{}", b"weights"
    git = hashlib.sha1(b"blob 2\0{}").hexdigest()
    described = {"X-Repo-Commit": COMMIT, "X-Linked-Etag": f'"{sha256(large)}"', "X-Linked-Size": len(large)}
    for revision in ("main", COMMIT):
        base = f"/hub/org/model/resolve/{revision}"
        registry.routes[f"{base}/a%20b.json"] = (307, b"", {"Location": "/hub/moved", "X-Repo-Commit": COMMIT})
        registry.routes[f"{base}/weights"] = (302, b"", described | {"Location": f"{other.url}/cdn", "X-Xet-Hash": "1"})
        registry.routes[f"{base}/absent"] = (404, b"", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": COMMIT})
    registry.routes["/hub/moved"] = (200, small, {"ETag": f'"{git}"', "X-Repo-Commit": COMMIT})
    tree = "/hub/api/models/org/model/tree/main?recursive=true&expand=false"
    pages = [json.dumps([{"type": "file", "path": name, "size": 1, "oid": git}]).encode() for name in "ab"]
    registry.routes[tree] = (200, pages[0], {"Link": f'<{registry.url}{tree}&cursor=Yg%3D%3D>; rel="next"'})
    registry.routes[f"{tree}&cursor=Yg%3D%3D"] = pages[1]
    registry.routes["/hub/api/models/org/new-service"] = b'{"token": "secret"}'
    other.routes["/cdn"] = [b"corrupt", large]
    monkeypatch.setenv("ENVDEPLOY_HF_TOKEN", "secret")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", other.url)  # Being a registry too, it may be redirected to.
    warm = make_lease()
    ask(warm, "/pypi/simple/pip/")
    registry.seen.clear()
    assert ask(warm, "/hf/api/models/org/new-service").status == 403
    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "1")

    for lease in (warm, make_lease()):
        for name, content, etag in (("a%20b.json", small, git), ("weights", large, sha256(large))):
            head = ask(lease, f"/hf/org/model/resolve/main/{name}", method="HEAD").headers
            assert (head["ETag"], head["X-Repo-Commit"]) == (f'"{etag}"', COMMIT)
            assert head["Content-Length"] == str(len(content)) and "X-Xet-Hash" not in head
            assert ask(lease, f"/hf/org/model/resolve/main/{name}").body == content
        absent = ask(lease, "/hf/org/model/resolve/main/absent", method="HEAD")
        assert (absent.status, absent.headers["X-Error-Code"]) == (404, "EntryNotFound")
        first = ask(lease, "/hf/api/models/org/model/tree/main?expand=False&recursive=True&other=1")
        assert [first.body, ask(lease, first.headers["Link"][1:].partition(">")[0]).body] == pages
        assert not lease.report().misses
    assert {headers["Authorization"] for _, _, headers in registry.seen} == {"Bearer secret"}
    assert other.count("/cdn") == 2 and not any("Authorization" in headers for _, _, headers in other.seen)


def test_a_private_model_is_served_only_under_our_own_variable(registry, make_lease, monkeypatch):
    def private(handler):
        is_known = handler.headers["Authorization"] == "Bearer secret"
        handler.reply(*((200, b"weights", {"ETag": '"tag"', "X-Repo-Commit": COMMIT}) if is_known else (401,)))

    registry.routes |= {f"/hub/lab/model/resolve/{COMMIT}/a": private, "/hub/": b"up"}
    target = f"/hf/lab/model/resolve/{COMMIT}/a"
    monkeypatch.setenv("ENVDEPLOY_HF_TOKEN", "secret")
    assert ask(make_lease(), target).body == b"weights"
    monkeypatch.delenv("ENVDEPLOY_HF_TOKEN")
    monkeypatch.setenv("HF_TOKEN", "secret")
    assert ask(make_lease(), target).status == 401
    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "1")
    assert ask(make_lease(), target).status == 404
