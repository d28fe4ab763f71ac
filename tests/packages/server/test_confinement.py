import contextlib
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from envdeploy import packages
from envdeploy.errors import UsageError
from envdeploy.packages import Report
from envdeploy.packages.fetch.outbound import is_local
from envdeploy.packages.hosts import access
from envdeploy.packages.lease_state import LeaseState, Pace
from envdeploy.packages.refusals import Denied
from tests.packages.mocks import ask, begin


def through_tunnel(lease, authority):
    """All that comes back for a CONNECT with a request right behind it."""
    with lease.connect() as stream:
        stream.settimeout(30)
        stream.sendall(f"CONNECT {authority} HTTP/1.1\r\n\r\nGET /inside HTTP/1.0\r\n\r\n".encode())
        return stream.makefile("rb").read()


def test_only_named_hosts_are_tunnelled_to_and_nothing_of_theirs_is_kept(registry, other, make_lease):
    other.routes["/inside"] = b"tunnelled"
    other.routes["/plain?a=%20"] = lambda handler: handler.reply(302, handler.body, {"Location": registry.url})
    lease, stranger = make_lease(tunnel_hosts=[other.authority]), make_lease()

    assert all(through_tunnel(lease, other.authority).endswith(b"tunnelled") for _ in range(2))
    plain = ask(lease, f"{other.url}/plain?a=%20", {"Host": "elsewhere", "X-Own": "1"}, "POST", b"echo")
    assert (plain.status, plain.body, plain.headers["Location"]) == (302, b"echo", registry.url)
    assert (other.seen[-1][2]["Host"], other.seen[-1][2]["X-Own"]) == (other.authority, "1")
    assert lease.report() == Report() and packages.usage().files == 0

    for who, server in ((lease, registry), (stranger, other)):
        message = f"{server.authority} cannot be reached from this sandbox."
        assert through_tunnel(who, server.authority).startswith(f"HTTP/1.1 403 {message}".encode())
        assert ask(who, f"{server.url}/inside").body.startswith(message.encode())
        assert ask(who, f"http://{other.authority}@{registry.authority}/").status == 403
        report = who.report()
        assert report.notices[0].startswith(message) and not report.faults
    assert len(other.seen) == 3 and not registry.seen


@pytest.mark.parametrize("key", ["allow_hosts", "tunnel_hosts"])
def test_an_allowed_name_does_not_open_the_nodes_own_addresses(registry, make_lease, key):
    # The resolver reads these as 127.0.0.1 without asking anyone, just as it might a name.
    names = [f"{name}:{registry.server_port}" for name in ("127.1", "2130706433")]
    lease = make_lease(**{key: names})
    for name in names:
        assert b"leads to a local address" in through_tunnel(lease, name)
        assert ask(lease, f"http://{name}/").status == 403
    assert not registry.seen


@pytest.mark.parametrize(
    ("host", "port", "allowed"),
    [
        ("code.test", 443, True),
        ("code.test", 80, True),
        ("code.test", 22, False),
        ("a.code.test", 443, False),
        ("a.b.wild.test", 443, True),
        ("wild.test", 443, False),
        ("notwild.test", 443, False),
        ("*.wild.test", 443, False),
        ("port.test", 8080, True),
        ("port.test", 443, False),
        ("secure.test", 443, True),
        ("plain.test", 80, False),
        ("", 443, False),
    ],
)
def test_which_hosts_a_task_allows(host, port, allowed):
    sources = "deb https://secure.test/apt a main\ndeb http://plain.test/apt a main"
    hello = {"as_of": None, "allow_hosts": ["Code.Test", "*.wild.test", "port.test:8080"], "apt_sources": sources}
    with contextlib.nullcontext() if allowed else pytest.raises(Denied):
        access.check(LeaseState(hello | {"withheld": []}, 0, print), host, port)


def test_which_addresses_are_local():
    assert all(map(is_local, ["127.9.9.9", "0.0.0.0", "169.254.0.1", "::1", "::", "fe80::1%lo", "::ffff:127.0.0.1"]))
    assert not any(map(is_local, ["10.0.0.1", "192.0.2.1", "2001:db8::1"]))


def test_tunnels_go_through_the_hosts_proxy(registry, other, make_lease, monkeypatch):
    def connected(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        handler.close_connection = False

    other.routes = {registry.authority: connected, "/inside": b"by proxy", f"{registry.url}/": b"plain by proxy"}
    for scheme in ("http", "https"):
        monkeypatch.setenv(f"{scheme}_proxy", f"http://me:secret@{other.authority}")
    lease = make_lease(tunnel_hosts=[registry.authority])

    assert through_tunnel(lease, registry.authority).endswith(b"by proxy")
    assert ask(lease, f"{registry.url}/").body == b"plain by proxy"
    assert ["Proxy-Authorization" in headers for _, _, headers in other.seen] == [True, False, True]
    assert not registry.seen


def test_odd_requests_reach_no_registry_and_are_no_fault(registry, make_lease):
    lease = make_lease(apt_sources=f"deb {registry.url}/apt mock main")
    targets = [
        *("/", "//x", "*", "/pypi/simple/../admin/", "/pypi/simple/%2e%2e/", "/pypi/simple/a%2fb/", "/pypi/simple/é/"),
        *("/pypi/simple/a%0d%0aX:%20y/", "/pypi/simple/a%00/", f"/pypi/simple/{'a' * 5000}/", "/pypi/files/../x"),
        *("/conda/../admin/noarch/repodata.json", "/conda/conda-forge/noarch/..%2f..%2fx.conda", "/conda/conda-forge/"),
        *("/conda/private/noarch/repodata.json", "/conda/conda-forge/noarch/a%3f.conda", "/hf/api/whoami-v2"),
        *("/hf/a/b/resolve/main/../../../../api/whoami-v2", "/hf/a/b/resolve/main/%2e%2e%2fx", "/hf/api/models"),
        *("/hf/a/b/resolve/main/%252e%252e/x", "/hf/a/b/resolve/..%2F../x", "/hf/api/models/a/b/xet-read-token/main"),
        *("/hf/api/models/a/XET-write-token/refs", "/hf/API/a/resolve/main/x", "/hf/api/models/a/b/tree/main/../x"),
        *(f"{registry.url}/{path}" for path in ("admin", "apt/admin", "apt/dists/../../admin", "apt/dists/%2e%2e/x")),
        *("http://[/", "http://127.0.0.1:99999/", "http:///x", f"ftp://{registry.authority}/apt/dists/mock/Release"),
    ]
    for target in targets:
        assert 400 <= ask(lease, target).status < 500, target
    for method in ("PUT", "POST", "DELETE"):
        for target in ("/pypi/files/pip/pip-1.0.tar.gz", "/hf/a/b/resolve/main/x", f"{registry.url}/apt/pool/a.deb"):
            assert ask(lease, target, method=method, body=b"mine").status == 403
    for junk in (b"\x16\x03\x01\x02\x00" * 9, b"CONNECT\r\n\r\n", b"C" * 100_000, b"GET /" + b"a" * 100_000, b""):
        with lease.connect() as stream, contextlib.suppress(ConnectionError):
            stream.sendall(junk)
            stream.shutdown(socket.SHUT_WR)
            stream.recv(99)

    assert not registry.seen and not lease.report().faults
    assert ask(lease, "/pypi/files/pip/pip-1.0.tar.gz").body == b"known to be good"


def test_floods_and_slow_readers_hold_up_only_their_own_lease(registry, make_lease):
    big = registry.publish("big-1.0.tar.gz", bytes(20_000_000))
    small = registry.publish("small-1.0.tar.gz", b"small")
    hog, flooder, calm = make_lease(), make_lease(), make_lease()
    ask(calm, big)
    cache = psutil.Process(packages.traffic().pid)
    before = cache.memory_info().rss

    with contextlib.ExitStack() as stack:
        readers = []
        for _ in range(250):
            with contextlib.suppress(ConnectionError):
                readers.append(stack.enter_context(begin(hog, big)))
        assert 100 < sum(reader.status == 200 for reader in readers) < 200

        def flood(stream, first):
            with contextlib.suppress(OSError):
                for start in range(first, first + 300_000, 100):
                    names = range(start, start + 100)
                    stream.sendall(b"".join(b"GET /pypi/simple/n%d/ HTTP/1.1\r\nHost: c\r\n\r\n" % n for n in names))

        def missing(handler):  # The allowance refills meanwhile, so no fixed number of misses uses it up.
            allowance.spend()
            if allowance._credit < 0:
                used_up.set()
            handler.reply(404)

        allowance, used_up, registry.fallback = Pace(150, 1), threading.Event(), missing
        for number in range(4):
            stream = stack.enter_context(flooder.connect())
            threading.Thread(target=flood, args=[stream, number * 10**6], daemon=True).start()
        assert used_up.wait(120)
        assert ask(calm, small).body == b"small"
        assert ask(calm, big).body == bytes(20_000_000)
        assert len(registry.seen) < 500  # Each miss is confirmed with a second request.
        assert cache.memory_info().rss - before < 300e6

        registry.everything = 429  # As a registry might answer a flood.
        with ThreadPoolExecutor() as pool:
            answers = pool.map(ask, [calm, flooder], ["/pypi/simple/more/"] * 2)
        assert [answer.status for answer in answers] == [502, 502]
        assert calm.report().faults and not flooder.report().faults
        flooder.close()
    assert hog.report() == calm.report() == Report()


def test_a_sandbox_learns_no_credential_path_or_loopback_address_of_the_host(home, monkeypatch, tmp_path):
    monkeypatch.setenv("PIP_INDEX_URL", "https://me:secret@mirror.test/simple")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{tmp_path.as_uri()} http://localhost:3141/x http://extra.test/simple")
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", "https://conda.test/t/secret")
    monkeypatch.setenv("https_proxy", "http://me:secret@proxy.test:3128")
    monkeypatch.setenv("http_proxy", "127.0.0.1:3141")
    monkeypatch.setenv("HF_TOKEN", "secret")
    texts = {}
    for network in ("packages", "open"):
        settings = packages.client_settings(network)
        assert not any(b"PRIVATE KEY" in content for content in settings.files.values())
        settings.files.pop("/usr/local/share/ca-certificates/envdeploy.crt", None)
        assert b"BEGIN CERTIFICATE" in settings.files.pop(settings.variables["SSL_CERT_FILE"])
        texts[network] = repr(settings)
        assert not any(word in texts[network] for word in ("secret", "3141", str(tmp_path), "/hub"))
    assert ".test" not in texts["packages"]
    assert all(f"{name}.test" in texts["open"] for name in ("mirror", "extra", "conda", "proxy"))
    assert packages.client_settings("none") == packages.ClientSettings({}, {})
    with pytest.raises(UsageError, match="network must be"):
        packages.client_settings("some")


@pytest.mark.parametrize(
    ("path", "in_sandboxes", "in_exports"),
    [
        ("/simple", True, True),
        ("/artifactory/api/pypi/pypi-remote/simple", True, False),
        ("/hunter/simple", True, False),
        ("/x7Kq29fLw0Zr/lab/python/simple", False, False),
        ("/simple?auth=abc", False, False),
    ],
)
def test_an_address_whose_path_may_hold_a_token_is_left_out(home, monkeypatch, path, in_sandboxes, in_exports):
    for name in ("PIP_INDEX_URL", "CONDA_CHANNEL_ALIAS", "HF_ENDPOINT"):
        monkeypatch.setenv(name, f"https://mirror.test{path}")
    found = ["mirror.test" in repr(packages.client_settings("open", to_publish=flag)) for flag in (False, True)]
    assert found == [in_sandboxes, in_exports]
