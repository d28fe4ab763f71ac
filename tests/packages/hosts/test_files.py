"""Plain files from the hosts that a task allows."""

import datetime
import threading

import pytest
from yarl import URL

from envdeploy import packages
from envdeploy.packages import Report
from envdeploy.packages.hosts import addresses, visits
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Denied
from tests.packages.fetch.test_downloads import age
from tests.packages.mocks import ask, begin, stalled

DATA = bytes(range(256)) * 100


def test_a_file_is_fetched_once_and_served_whole_in_ranges_and_offline(other, make_lease, monkeypatch):
    named = {"Content-Disposition": 'attachment; filename="data.bin"', "Set-Cookie": "who=first"}
    other.routes = {
        "/old": (301, b"", {"Location": "/release"}),
        "/release": (302, b"", {"Location": "/blob?signature=1"}),
        "/blob?signature=1": (200, DATA, named),
        "/probed": b"abc",
    }
    for offline in ("0", "0", "1"):
        monkeypatch.setenv("ENVDEPLOY_OFFLINE", offline)
        lease = make_lease(allow_hosts=[other.authority])
        moved = ask(lease, f"{other.url}/old")
        assert (moved.status, moved.headers["Location"]) == (302, f"{other.url}/release")
        part = ask(lease, f"{other.url}/release", {"Range": "bytes=10-19", "X-Own": "1"})
        assert (part.status, part.body) == (206, DATA[10:20])
        whole = ask(lease, f"{other.url}/release")
        assert whole.body == DATA and "data.bin" in whole.headers["Content-Disposition"]
        assert "Set-Cookie" not in whole.headers
        lengths = [ask(lease, f"{other.url}/{name}", method="HEAD").headers for name in ("release", "probed")]
        assert [headers["Content-Length"] for headers in lengths] == [str(len(DATA)), "3"]
        assert ask(lease, f"{other.url}/absent").status == 404 and lease.report() == Report()
    assert [method for method, *_ in other.seen] == ["GET"] * 3 + ["HEAD", "GET"]
    assert not any("X-Own" in headers or "Range" in headers for *_, headers in other.seen)
    assert ask(lease, f"{other.url}/new?key=secret").status == 404
    assert lease.report().misses == (f"{other.url}/new",)


def test_uploads_are_refused(other, make_lease):
    lease = make_lease(allow_hosts=[other.authority])
    batch = b'{"operation": "upload", "objects": [{"oid": "%s", "size": 1}]}' % (b"a" * 64)
    asked = [(method, "/a") for method in ("POST", "PUT", "PATCH", "DELETE")]
    asked += [("POST", "/r.git/git-receive-pack"), ("GET", "/r.git/info/refs?service=git-receive-pack")]
    for method, path in [*asked, ("POST", "/r.git/info/lfs/objects/batch")]:
        assert ask(lease, other.url + path, {"Authorization": "Bearer mine"}, method, batch).status == 403
    assert not other.seen and "pushes and other uploads are refused" in lease.report().notices[0]


def test_no_login_is_stored_or_lent(registry, make_lease, monkeypatch, home):
    def private(handler):
        login = handler.headers["Authorization"]
        handler.reply(*((200, f"for {login}".encode()) if login else (401, b"", {"WWW-Authenticate": "Basic"})))

    registry.routes |= {"/private": private, "/signed?key=secret": b"signed"}
    monkeypatch.setenv("PIP_INDEX_URL", f"http://host:secret@{registry.authority}/simple/")
    lease = make_lease(allow_hosts=[registry.authority])
    assert ask(lease, "/pypi/simple/pip/").status == 200 and "Authorization" in registry.seen[0][2]

    assert ask(lease, f"{registry.url}/private", {"Authorization": "secret"}).body == b"for secret"
    refused = ask(lease, f"{registry.url}/private")
    assert (refused.status, refused.headers["WWW-Authenticate"]) == (401, "Basic")
    assert ask(lease, f"{registry.url}/signed?key=secret").body == b"signed"
    assert not any(b"secret" in file.read_bytes() for file in home.glob("packages/v1/files/*/*"))


def test_each_reader_must_be_allowed_the_hosts_that_a_file_came_through(registry, other, make_lease):
    other.routes["/weights"] = (302, b"", {"Location": f"{registry.url}/cdn?expires=1"})
    registry.routes["/cdn?expires=1"] = DATA
    narrow, wide = (make_lease(allow_hosts=[other.authority, *more]) for more in ([], [registry.authority]))
    assert [ask(lease, f"{other.url}/weights").status for lease in (narrow, wide, narrow)] == [403, 200, 403]
    assert f"{registry.authority} cannot be reached" in narrow.report().notices[0]
    assert len(registry.seen) == 1


def test_a_copy_is_renewed_but_outlives_its_original(other, make_lease, home):
    page = (200, b"<p>Quota exceeded</p>", {"Content-Type": "text/html"})
    for name, later in {"changed": b"second", "gone": 404, "limited": 403, "parked": page}.items():
        other.routes[f"/{name}"] = [b"first", later]
        lease, url = make_lease(allow_hosts=[other.authority]), f"{other.url}/{name}"
        assert ask(lease, url).body == ask(lease, url).body == b"first"
        age(home, visits.key("host-file", "GET", "*/*", url))
        assert ask(lease, url).body == (b"second" if name == "changed" else b"first")
        assert other.count(f"/{name}") == 2 and lease.report() == Report()


def test_a_cut_download_is_resumed_or_not_kept_and_is_no_fault(other, make_lease):
    def cut(headers):
        def route(handler):
            handler.reply(200, DATA[:999], headers | {"Content-Length": len(DATA)})
            handler.close_connection = True

        return route

    def rest(handler):
        start = int(handler.headers.get("Range", "bytes=0-")[6:-1])
        handler.reply(206 if start else 200, DATA[start:], {"Content-Range": f"bytes {start}-25599/25600"})

    other.routes = {"/plain": cut({}), "/tagged": [cut({"ETag": '"1"'}), rest]}
    lease = make_lease(allow_hosts=[other.authority])
    assert ask(lease, f"{other.url}/plain", {"Range": "bytes=0-"}).status == 502 and packages.usage().files == 0
    assert ask(lease, f"{other.url}/tagged").body == DATA and other.seen[-1][2]["If-Range"] == '"1"'
    assert lease.report() == Report()


@pytest.mark.slow
def test_a_slow_file_is_passed_on_while_it_arrives(other, make_lease):
    other.routes["/slow"] = stalled(DATA, gate := threading.Event())
    with begin(make_lease(allow_hosts=[other.authority]), f"{other.url}/slow") as response:
        start = response.read(100)
        gate.set()
        assert start + response.read() == DATA


def is_refused(address, **settings):
    hello = {"as_of": None, "allow_hosts": ["*.test"], "apt_sources": "", "withheld": []} | settings
    try:
        addresses.admit(LeaseState(hello, 0, print), URL(f"https://{address}", encoded=True))
    except Denied:
        return True
    return False


CLONES = [
    "forge.test/lab/My-Tool/info/refs",
    "forge.test/fork//my_tool.GIT/info/refs",
    "forge.test/a/my-tool/.git/info/x",
]
CODE = [
    *("forge.test/lab/my-tool/archive/refs/heads/main.zip", "forge.test/a/b/my%2Dtool/-/archive/v1/x.tar.gz"),
    *("forge.test/lab/my-tool/raw/main/a.py", "forge.test/lab/my-tool/blob/main/a.py?raw=true"),
    *("raw.forge.test/lab/MY-TOOL/main/a.py", "codeload.forge.test/lab/my-tool/tar.gz/v1", "cdn.test/gh/a/my-tool/b"),
    *("api.forge.test/repos/lab/my-tool/tarball", "forge.test/api/v4/projects/lab%2Fmy-tool/repository/archive"),
    *("cdn.test/npm/my-tool@1/a.js", "forge.test/?p=my-tool.git;a=snapshot", "forge.test/lab/my-tool/get/v1.zip"),
    *("forge.test/lab/my-tool/releases/download/v1/my_tool-1.0-py3-none-any.whl", "lab.test/my-tool-1.2.tar.gz"),
]
OTHERS = [
    *("forge.test/lab/my-tool/releases/download/v1/weights.pth", "lab.test/my-tool/vectors/wiki.zip"),
    *("forge.test/my-tool/other/info/refs", "lab.test/cifar-10-python.tar.gz"),
]


@pytest.mark.parametrize("address", CLONES + CODE + OTHERS)
def test_the_own_project_and_old_code_are_refused_in_their_usual_spellings(address):
    assert not is_refused(address) and not is_refused(address, withheld=["my-*", "!my-tool"])
    assert is_refused(address, withheld=["my-tool"]) == (address not in OTHERS)
    assert is_refused(address, as_of=str(datetime.date.today()), only_latest=True) == (address in CODE)
