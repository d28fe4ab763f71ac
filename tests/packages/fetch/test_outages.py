"""A registry that is broken in a polite way is not scored against the agent, and leaves nothing in the cache."""

import asyncio
import datetime
import json
import threading

import pytest

from envdeploy.errors import SetupError
from envdeploy.packages import Report, require_dates
from envdeploy.packages.fetch import outbound
from tests.packages.mocks import JSON, ask, listed, wheel

MAINTENANCE = (200, b'<html>Back soon: see <a href="/status">status</a></html>', {"Content-Type": "text/html"})
COMMIT = "c0" * 20


@pytest.mark.parametrize("answer", [404, MAINTENANCE], ids=["404", "maintenance"])
def test_an_index_that_gives_one_answer_to_everything_is_a_fault_until_it_is_back(registry, make_lease, answer):
    file = registry.publish(*wheel("listed", "1.0"))
    registry.publish(*wheel("demo", "1.0"))
    described = {"X-Repo-Commit": COMMIT, "ETag": '"tag"'}
    registry.routes |= {
        "/debian/dists/mock/InRelease": b"Origin: Mock",
        "/conda/conda-forge/noarch/repodata.json": b"{}",
        **{f"/hub/org/model/resolve/{revision}/a": (200, b"a", described) for revision in ("main", COMMIT)},
    }
    lease = make_lease(apt_sources=f"deb {registry.url}/debian mock main")
    assert listed(lease, "listed")
    targets = ["/pypi/simple/demo/", file, f"{registry.url}/debian/dists/mock/InRelease"]
    targets += ["/conda/conda-forge/noarch/repodata.json", "/hf/org/model/resolve/main/a"]
    registry.everything = answer
    for target in targets:
        assert ask(lease, target).status == 502 and lease.report().faults, target
    registry.everything = None
    assert [ask(lease, target).status for target in targets] == [200] * len(targets)
    assert listed(lease, "demo") == ["demo-1.0-py2.py3-none-any.whl"]

    absent = ["/pypi/simple/absent/", f"{registry.url}/debian/pool/absent.dsc", "/hf/org/model/resolve/main/absent"]
    assert [ask(lease, target).status for target in (*absent, "/conda/conda-forge/noarch/a-1-0.conda")] == [404] * 4
    assert lease.report() == Report()


def test_an_extra_index_need_have_nothing_in_particular(registry, other, make_lease, monkeypatch):
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{other.url}/simple/")
    lease = make_lease()
    assert listed(lease, "pip") and ask(lease, "/pypi/simple/absent/").status == 404
    assert lease.report() == Report()


@pytest.mark.parametrize("the_rest", ["works", "fails", pytest.param("hangs", marks=pytest.mark.slow)])
def test_a_client_that_gives_up_first_still_learns_of_an_index_that_hangs(registry, lease, the_rest):
    asked, over = threading.Event(), threading.Event()

    def hang(handler):
        asked.set()
        over.wait(120)

    registry.routes["/simple/demo/"] = hang
    if the_rest != "works":
        registry.routes["/simple/pip/"] = hang if the_rest == "hangs" else 503
    with lease.connect() as connection:
        connection.sendall(b"GET /pypi/simple/demo/ HTTP/1.1\r\nHost: cache\r\n\r\n")
        assert asked.wait(60)
    lease.settle()
    assert bool(lease.report().faults) == (the_rest != "works")
    over.set()


def test_a_good_request_that_hangs_has_failed(registry, home, monkeypatch):
    async def status():
        client = outbound.Outbound()
        try:
            return await client.status(await client.register(f"{registry.url}/simple/pip/"))
        finally:
            await client.close()

    assert asyncio.run(status()) == 200
    over = threading.Event()
    registry.everything = lambda handler: over.wait(60) or handler.reply(200)
    monkeypatch.setattr(outbound, "_PATIENCE", 0.1)
    assert asyncio.run(status()) == 503
    over.set()


def test_a_date_is_refused_on_an_index_without_dates(registry, make_lease, monkeypatch):
    make_lease()
    page = json.dumps({"files": [{"filename": "pip-1.0.tar.gz", "url": "/files/pip-1.0.tar.gz"}]}).encode()
    registry.routes["/simple/pip/"] = (200, page, {"Content-Type": JSON})
    with pytest.raises(SetupError, match=r"demo has as_of = 2020-01-01.*no upload dates.*ENVDEPLOY_IGNORE_AS_OF=1"):
        require_dates(datetime.date(2020, 1, 1), "demo")
    monkeypatch.setenv("ENVDEPLOY_IGNORE_AS_OF", "1")
    require_dates(datetime.date(2020, 1, 1), "demo")


def test_hugging_faces_rate_limits_are_waited_out_or_are_a_fault(registry, lease):
    def spent(seconds):
        return 429, b"", {"RateLimit": f'"api";r=0;t={seconds}', "RateLimit-Policy": '"fixed window";"api";q=500;w=300'}

    good = "/hub/api/models/distilbert/distilgpt2"
    registry.routes |= {"/hub/distilbert/distilgpt2/resolve/main/model.safetensors": b"up", good: b"{}"}
    registry.routes["/hub/api/models/org/soon"] = [spent(0), b'{"sha": "a"}']
    assert ask(lease, "/hf/api/models/org/soon").status == 200 and lease.report() == Report()

    registry.routes["/hub/api/models/org/late"] = spent(250)
    assert ask(lease, "/hf/api/models/org/late").status == 502 and "for 250 s more" in lease.report().faults[0]
    assert registry.count("/hub/api/models/org/late") == 1

    registry.routes["/hub/api/models/org/plain"] = registry.routes[good] = 429  # As a mirror says it.
    assert ask(lease, "/hf/api/models/org/plain").status == 502 and lease.report().faults
