import http.client
import json
import os
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from envdeploy import packages
from envdeploy.packages import Report
from envdeploy.packages.fetch.store import PartialEntry, Store
from tests.packages.mocks import ask, begin, cut, listed, stalled
from tests.waiting import wait_until

CONTENT = random.Random(0).randbytes(3_000_000)
UPSTREAM = "/files/big-1.0.tar.gz"


@pytest.fixture
def path(registry):
    return registry.publish("big-1.0.tar.gz", CONTENT)


def drafts(home):
    return list(home.glob("packages/v1/partial/*"))


def test_many_askers_share_one_download_and_read_it_as_it_comes(registry, path, make_lease):
    gate = threading.Event()
    registry.routes[UPSTREAM] = stalled(CONTENT, gate)
    leases = [make_lease() for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        responses = list(pool.map(lambda lease: begin(lease, path), leases))
    starts = [response.read(1000) for response in responses]
    leases[0].close()  # Whoever began it may leave.
    gate.set()

    assert all(start + response.read() == CONTENT for start, response in zip(starts[1:], responses[1:], strict=True))
    assert registry.count(UPSTREAM) == registry.count("/simple/big/") == 1


def test_a_cut_download_is_resumed_or_begun_again(registry, path, lease, home):
    def rest(handler):
        start = int(handler.headers["Range"].removeprefix("bytes=").rstrip("-"))
        handler.reply(206, CONTENT[start:], {"Content-Range": f"bytes {start}-{len(CONTENT) - 1}/{len(CONTENT)}"})

    registry.routes[UPSTREAM] = [cut(CONTENT, 2_000_000), cut(CONTENT, 1_000_000), rest]

    assert ask(lease, path).body == ask(lease, path).body == CONTENT
    assert registry.count(UPSTREAM) == 3
    assert lease.report() == Report() and not drafts(home)


def test_a_file_that_never_arrives_intact_is_never_whole_nor_kept(registry, path, lease, home):
    gate, wrong = threading.Event(), CONTENT[:-1] + b"!"
    registry.routes[UPSTREAM] = [stalled(wrong, gate), cut(CONTENT, 1000), wrong]
    response = begin(lease, path)
    gate.set()
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        response.read()

    assert not lease.report().faults, "one bad file is no outage: an agent could ask for it on purpose"
    assert packages.usage().bytes < 100_000 and not drafts(home)
    registry.routes[UPSTREAM] = CONTENT
    assert ask(lease, path).body == CONTENT


def test_failures_are_retried_and_only_an_outage_is_a_fault(registry, other, path, make_lease, monkeypatch):
    registry.routes[UPSTREAM] = [503, (429, b"", {"Retry-After": 0}), CONTENT]
    registry.routes["/simple/odd/"] = 500
    registry.routes["/simple/forbidden/"] = 403
    agent = make_lease()
    monkeypatch.setenv("PIP_INDEX_URL", f"{other.url}/simple/")
    other.everything = 429
    victim, bystander = make_lease(), make_lease()

    requests = [(agent, path), *((agent, f"/pypi/simple/{name}/") for name in ("odd", "forbidden", "absent"))]
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda request: ask(*request), [*requests, (victim, "/pypi/simple/demo/")]))
    assert [answer.status for answer in answers] == [200, 502, 404, 404, 502]
    assert agent.report() == bystander.report() == Report()
    (fault,) = victim.report().faults
    assert "127.0.0.2" in fault and "429" in fault
    assert victim.report() == Report()

    other.everything = None
    other.publish("demo-1.0.tar.gz", b"back")
    assert listed(victim, "demo") == ["demo-1.0.tar.gz"]


def test_the_host_of_the_files_can_be_down_alone_and_the_asker_gone(registry, other, make_lease, monkeypatch):
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{other.url}/simple/")
    registry.publish("pip-2.0.tar.gz", b"", url=f"{other.url}/pip")
    path = registry.publish("demo-1.0.tar.gz", b"", url=f"{other.url}/demo")
    other.routes = {"/pip": 503, "/demo": 503}
    lease = make_lease()
    with lease.connect() as connection:
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: cache\r\n\r\n".encode())
        wait_until(lambda: other.count("/demo"))

    assert "127.0.0.2" in wait_until(lambda: lease.report().faults)[0]


def test_nonsense_is_a_fault_only_if_the_good_request_gets_it_too(registry, lease):
    registry.routes["/simple/odd/"] = nonsense = (200, b"{", {"Content-Type": "application/json"})
    assert ask(lease, "/pypi/simple/odd/").status == 502 and not lease.report().faults
    registry.everything = nonsense
    assert ask(lease, "/pypi/simple/odd/").status == 502 and lease.report().faults


def age(home, key):
    """Rewrite a page as if it were fetched in 2001."""
    path = Store(home).path(key)
    with Store(home).open(key) as entry:
        then = json.dumps(entry.fetched).encode()
    path.write_bytes(path.read_bytes().replace(then, b"1000000000".ljust(len(then))))


def test_an_old_page_is_renewed_but_stands_in_during_an_outage(registry, path, lease, home):
    assert len(listed(lease, "big")) == 1
    registry.publish("big-2.0.tar.gz", b"")
    assert len(listed(lease, "big")) == 1
    age(home, "pypi/big")
    assert len(listed(lease, "big")) == 2

    age(home, "pypi/big")
    registry.everything = 503
    assert len(listed(lease, "big")) == 2
    assert lease.report() == Report()


def test_a_copied_folder_serves_offline_whatever_the_settings(registry, path, make_lease, home, monkeypatch, tmp_path):
    online = make_lease()
    torn = registry.publish("big-2.0.tar.gz", b"torn" * 5000)
    assert [ask(online, target).status for target in (path, torn, "/pypi/simple/absent/")] == [200, 200, 404]
    age(home, "pypi/big")
    copy = shutil.copytree(home, tmp_path / "copy", copy_function=shutil.copyfile)
    (victim,) = (file for file in copy.glob("packages/v1/files/*/*") if file.read_bytes().startswith(b"torn"))
    os.truncate(victim, 10_000)
    monkeypatch.setenv("ENVDEPLOY_HOME", str(copy))
    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "1")
    monkeypatch.setenv("PIP_INDEX_URL", f"{registry.url}/elsewhere/")
    registry.seen.clear()
    lease = make_lease(tunnel_hosts=[registry.authority])

    assert ask(lease, path).body == CONTENT
    assert ask(lease, "/pypi/simple/absent/").status == 404
    assert lease.report() == Report()
    answers = [ask(lease, target) for target in ("/pypi/simple/new/", "/pypi/simple/new/", torn, f"{registry.url}/")]
    assert {answer.status for answer in answers} == {404}
    assert answers[0].reason == "Offline: the Python project new is not in the package cache."
    report = lease.report()
    assert report.misses == ("the Python project new", "the Python package big-2.0.tar.gz", "anything from 127.0.0.1")
    assert report.notices[0] == answers[0].reason and not report.faults
    ask(lease, "/pypi/simple/new/")
    assert lease.report().misses == ("the Python project new",)
    assert not registry.seen


def test_ranges_are_cut_from_the_whole_file(registry, path, lease):
    size, first = len(CONTENT), ask(lease, path, {"Range": "bytes=10-19"})
    assert (first.status, first.body) in [(206, CONTENT[10:20]), (200, CONTENT)]  # Whole, if it was slow to be stored.
    for wanted, status, body in [
        ("bytes=10-19", 206, CONTENT[10:20]),
        ("bytes=-5", 206, CONTENT[-5:]),
        (f"bytes={size - 3}-{size + 99}", 206, CONTENT[-3:]),
        ("bytes=0-1,5-6", 200, CONTENT),
        ("bytes=" + "9" * 99 + "-", 200, CONTENT),
    ]:
        answer = ask(lease, path, {"Range": wanted})
        assert (answer.status, answer.body) == (status, body)
    assert ask(lease, path, {"Range": f"bytes={size}-"}).status == 416
    assert ask(lease, path, {"Range": "bytes=1-", "If-Range": '"another"'}).body == CONTENT
    head = ask(lease, path, method="HEAD")
    assert head.headers["Content-Length"] == str(size)
    assert ask(lease, path, {"If-None-Match": head.headers["ETag"]}).status == 304
    assert [headers["Range"] for _, seen, headers in registry.seen if seen == UPSTREAM] == [None]


def test_the_cap_evicts_the_least_used_and_limits_each_episode(registry, make_lease, monkeypatch):
    monkeypatch.setenv("ENVDEPLOY_CACHE_GB", "0.01")
    paths = [registry.publish(f"big-{number}.tar.gz", CONTENT) for number in range(7)]
    for _ in range(3):
        ask(make_lease(), paths[0])
    greedy = make_lease()
    assert [ask(greedy, path).status for path in paths[1:6]] == [200, 200, 200, 403, 403]
    assert "too large" in greedy.report().notices[0]
    assert [ask(make_lease(), path).body for path in paths[4:]] == [CONTENT] * 3

    assert packages.usage().bytes <= packages.usage().cap == 10_000_000
    for number in (0, 1):
        assert ask(make_lease(), paths[number]).body == CONTENT
    assert (registry.count("/files/big-0.tar.gz"), registry.count("/files/big-1.tar.gz")) == (1, 2)


def test_doctor_and_clean(registry, path, lease, home, monkeypatch):
    ask(lease, path)
    assert [(finding.name, finding.ok) for finding in packages.diagnose()] == [
        ("package cache", True),
        ("Python index", True),
    ]
    live = PartialEntry(Store(home))
    live.write(b"still being written")
    (live.path.parent / "dead").write_bytes(b"left behind")
    assert packages.clean() == ["1 unfinished package download"]
    assert drafts(home) == [live.path] and packages.usage().files == 3
    live.close()

    assert packages.clean(caches=True) == ["the package cache (3 files, 3 MB)"]
    assert packages.usage().files == 0
    registry.routes["/simple/pip/"] = b'<a href="pip-1.0.tar.gz">pip</a>'
    assert "no upload dates" in packages.diagnose()[1].detail
    assert ask(lease, path).body == CONTENT

    monkeypatch.setenv("ENVDEPLOY_CACHE_GB", "lots")
    (finding,) = packages.diagnose()
    assert not finding.ok and "ENVDEPLOY_CACHE_GB" in finding.detail


def test_a_folder_that_cannot_be_written_is_a_fault(path, home, make_lease):
    (home / "packages/v1").mkdir(parents=True)
    (home / "packages/v1/partial").write_text("in the way")
    lease = make_lease()
    assert ask(lease, path).status == 502
    assert "cannot write" in lease.report().faults[0]
