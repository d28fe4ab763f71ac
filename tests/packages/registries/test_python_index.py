import base64
import datetime
import hashlib
import json

from tests.packages.mocks import JSON, ask, listed, sha256


def test_pages_lead_back_to_the_cache_in_both_forms(registry, lease):
    facts = {"requires-python": ">=3.6,<4", "yanked": "bad", "core-metadata": {"sha256": sha256(b"Name: a_b")}}
    registry.publish("a_b-1.0+cpu-py3-none-any.whl", b"wheel", **facts)
    registry.routes["/files/a_b-1.0+cpu-py3-none-any.whl.metadata"] = b"Name: a_b"
    path = "/pypi/files/a-b/a_b-1.0%2Bcpu-py3-none-any.whl"

    page = ask(lease, "/pypi/simple/A.b").body.decode()
    assert f'href="{path}#sha256={sha256(b"wheel")}" data-requires-python="&gt;=3.6,&lt;4" data-yanked="bad"' in page
    (file,) = json.loads(ask(lease, "/pypi/simple/a-b/", {"Accept": JSON}).body)["files"]
    assert file["url"] == path and file.items() >= facts.items()
    assert [ask(lease, target).body for target in (path, f"{path}.metadata", path)] == [
        b"wheel",
        b"Name: a_b",
        b"wheel",
    ]
    assert len(registry.seen) == 3
    assert registry.authority not in page


def test_as_of_hides_later_files_from_pages_and_from_direct_requests(registry, make_lease):
    registry.publish("demo-1.0.tar.gz", b"old", "2020-05-01")
    new = registry.publish("demo-2.0.tar.gz", b"new", "2020-05-02")
    past, present = make_lease(datetime.date(2020, 5, 1)), make_lease()

    assert listed(present, "demo") == ["demo-1.0.tar.gz", "demo-2.0.tar.gz"]
    assert ask(present, new).body == b"new"
    assert listed(past, "demo") == ["demo-1.0.tar.gz"]
    assert b"2.0" not in ask(past, "/pypi/simple/demo/").body
    assert ask(past, new).status == 403
    assert past.report().notices == ("demo-2.0.tar.gz was released after 2020-05-01, the date of this task.",)


def test_an_index_in_html_is_dated_by_its_older_api_or_not_at_all(registry, make_lease):
    for name in ("dated", "undated"):
        digest = hashlib.md5(b"one").hexdigest()
        links = f'<a href="../../f/{name}-1.tar.gz#md5={digest}">x</a><a href="/f/{name}-2.tar.gz">x</a>'
        registry.routes[f"/simple/{name}/"] = links.encode() + b'<a href="file:///etc/undated-3.tar.gz">x</a>'
    registry.routes["/f/dated-1.tar.gz"] = b"one"
    releases = {n: [{"filename": f"dated-{n}.tar.gz", "upload_time": f"202{n}-01-01T00:00:00"}] for n in "12"}
    registry.routes["/pypi/dated/json"] = json.dumps({"releases": releases}).encode()
    lease = make_lease(datetime.date(2021, 6, 1))

    assert listed(lease, "dated") == ["dated-1.tar.gz"]
    assert ask(lease, "/pypi/files/dated/dated-1.tar.gz").body == b"one"
    assert listed(lease, "undated") == ["undated-1.tar.gz", "undated-2.tar.gz"]


def test_extra_indexes_and_local_files_are_merged(registry, other, make_lease, monkeypatch, tmp_path):
    registry.publish("demo-1.0.tar.gz", b"main", "2020-01-01")
    registry.publish("demo-3.0.tar.gz", b"late", "2023-01-01")
    other.publish("demo-1.0.tar.gz", b"impostor")
    other.publish("demo-2.0.tar.gz", b"extra")
    other.routes["/simple/pip/"] = other.routes["/simple/absent/"] = 403
    for name in ("links/demo-1.0+cpu-py3-none-any.whl", "links/demo-3.0+cpu-py3-none-any.whl", "links/demo_x-1.zip",
                 "links/secret.txt", "index/demo/demo-0.5.zip"):  # fmt: skip
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"local")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{other.url}/simple {(tmp_path / 'index').as_uri()}")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "links"))
    lease = make_lease(datetime.date(2021, 1, 1))

    assert {name: ask(lease, f"/pypi/files/demo/{name}").body for name in listed(lease, "demo")} == {
        "demo-1.0.tar.gz": b"main",
        "demo-2.0.tar.gz": b"extra",
        "demo-0.5.zip": b"local",
        "demo-1.0+cpu-py3-none-any.whl": b"local",
    }
    assert ask(lease, "/pypi/files/demo/secret.txt").status == ask(lease, "/pypi/simple/absent/").status == 404
    assert not lease.report().faults


def test_credentials_go_to_their_own_host_and_nowhere_else(registry, other, make_lease, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"http://me:s%40cret@{registry.authority}/simple/")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{other.url}/simple/")
    path = registry.publish("demo-1.0.tar.gz", b"content")
    registry.routes["/files/demo-1.0.tar.gz"] = (302, b"", {"Location": f"{other.url}/blob?sig=a%2Fb"})
    other.routes["/blob?sig=a%2Fb"] = b"content"
    lease = make_lease()

    page = ask(lease, "/pypi/simple/demo/?x=1", {"Authorization": "Bearer mine", "Cookie": "a=b", "X-Own": "1"})
    assert ask(lease, path).body == b"content"
    assert b"cret" not in page.body
    sent = [headers for _, _, headers in registry.seen]
    assert {headers["Authorization"] for headers in sent} == {"Basic " + base64.b64encode(b"me:s@cret").decode()}
    assert not any("Cookie" in headers or "X-Own" in headers for headers in sent)
    assert not any("Authorization" in headers for _, _, headers in other.seen)

    registry.everything = 401
    assert ask(lease, "/pypi/simple/more/").status == 502
    (fault,) = lease.report().faults
    assert "401" in fault and "cret" not in fault


def test_a_registry_cannot_send_the_cache_to_another_local_address(registry, other, lease):
    other.everything = b"private"
    redirected = registry.publish("demo-1.0.tar.gz", b"private")
    registry.routes["/files/demo-1.0.tar.gz"] = (302, b"", {"Location": f"{other.url}/x"})
    linked = registry.publish("demo-2.0.tar.gz", b"private", url=f"{other.url}/x")

    assert [ask(lease, path).status for path in (redirected, linked)] == [502, 502]
    assert not other.seen and not lease.report().faults


def test_the_hosts_proxy_carries_the_requests(registry, other, make_lease, monkeypatch):
    registry.publish("demo-1.0.tar.gz", b"content")
    other.routes = {registry.url + path: route for path, route in registry.routes.items()}
    monkeypatch.setenv("PIP_PROXY", f"http://me:secret@{other.authority}")

    assert ask(make_lease(), "/pypi/files/demo/demo-1.0.tar.gz").body == b"content"
    assert not registry.seen and all("Proxy-Authorization" in headers for _, _, headers in other.seen)
