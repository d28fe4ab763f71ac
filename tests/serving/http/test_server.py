"""The server's refusals and clean-up, met with a plain WebSocket."""

import asyncio
import contextlib
import secrets
import socket

import aiohttp
import httpx
import psutil
import pytest
from aiohttp.test_utils import TestServer

from envdeploy.episode import render
from envdeploy.errors import SetupError, UsageError
from envdeploy.rollouts import read_episodes
from envdeploy.serving import http
from envdeploy.serving.openenv import Offering
from envdeploy.tasks import load
from tests import dialogue
from tests.serving.http.route import serving
from tests.toy_task import CONFIGURE


@pytest.fixture(scope="module")
def url(toy):
    with serving(toy, max_episodes=2) as url:
        yield url


@pytest.fixture
def mark():
    return str(10**6 + secrets.randbelow(10**6))


def is_running(mark):
    return any(process.info["cmdline"] == ["sleep", mark] for process in psutil.process_iter(["cmdline"]))


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


async def skip(seconds):
    """Put the loop's clock forward, and let the timers run that are then due."""
    loop = asyncio.get_running_loop()
    before = loop.time
    loop.time = lambda: before() + seconds
    await asyncio.sleep(0.001)


@contextlib.asynccontextmanager
async def connected(url, **options):
    options["timeout"] = aiohttp.ClientWSTimeout(ws_close=120)  # The server answers once the episode is cleared away.
    async with aiohttp.ClientSession() as session, session.ws_connect(f"{url}/ws", **options) as client:
        yield client


async def ask(client, kind, **data):
    await client.send_json({"type": kind, "data": data})
    return (await client.receive_json())["data"]


async def start_sleeping(client, mark):
    await ask(client, "reset", seed=0)
    await ask(client, "step", action=CONFIGURE)
    await client.send_json({"type": "step", "data": {"action": f"sleep {mark}"}})
    await until(lambda: is_running(mark))


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
@pytest.mark.parametrize("token", [None, ""])
def test_another_host_needs_a_token(toy, monkeypatch, host, token):
    monkeypatch.setattr(http, "_listen", lambda *_: pytest.fail("It would have listened."))
    with pytest.raises(UsageError, match="ENVDEPLOY_TOKEN"):
        http.serve_http([load(toy)], host=host, token=token)


@pytest.mark.parametrize(
    ("copies", "options", "said"),
    [(0, {}, "no task"), (2, {}, "Two tasks"), (1, {"max_episodes": 0}, "1 or more"), (1, {"color": 1}, "color")],
)
def test_wrong_arguments_stop_the_server(toy, copies, options, said):
    with pytest.raises(UsageError, match=said):
        http.serve_http([load(toy)] * copies, port=0, **options)


def test_a_port_that_is_taken(toy):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SetupError, match="Cannot listen"):
        http.serve_http([load(toy)], port=taken.getsockname()[1])


def test_web_pages_are_refused(url):
    async def main():
        async with connected(url, origin="https://site.example"):
            pass

    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        asyncio.run(main())
    assert url.startswith("http://127.0.0.1:")
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        assert client.get("/metadata").json()["tasks"] == ["toy"]
        for headers in ({"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}, {"Host": "site.example"}):
            assert client.get("/metadata", headers=headers).status_code == 403


def test_a_token_guards_every_path(toy):
    with serving(toy, token="right") as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        for path in ("/ws", "/schema", "/metadata", "/health"):
            for wrong in ("", "right", "Bearer wrong", "Bearer", "Basic x", "Basic right", "Bearer é".encode()):
                assert client.get(path, headers={"Authorization": wrong}).status_code == 401
        assert client.get("/health", headers={"Authorization": "Bearer right", "Host": "node.example"}).is_success


def test_a_client_chooses_only_a_served_task_and_a_seed(url, toy):
    async def main():
        async with connected(url) as client:
            assert "Call reset" in (await ask(client, "step", action="true"))["message"]
            await ask(client, "reset", task="toy", seed=2**63 - 1)
            others = [{"task": str(toy)}, {"task": "emcee"}, {"network": "open"}, {"seed": -1}, {"seed": "1"}]
            assert {(await ask(client, "reset", **data))["code"] for data in others} == {"VALIDATION_ERROR"}
            assert (await ask(client, "fork"))["code"] == "UNKNOWN_TYPE"
            for text in ("{", "[]", "[" * 10**5):
                await client.send_str(text)
                assert (await client.receive_json())["data"]["code"] == "INVALID_JSON"
            assert '\nenvdeploy: Send {"action"' in (await ask(client, "step", command="ls"))["observation"]["stderr"]
            assert (await ask(client, "step", action=CONFIGURE))["reward"] == 0.25

    asyncio.run(main())


def test_the_cap_refuses_an_episode_until_another_ends(url):
    async def main():
        async with connected(url) as first, connected(url) as second, connected(url) as third:
            await asyncio.gather(ask(first, "reset"), ask(second, "reset"))
            refusal = await ask(third, "reset")
            assert refusal["code"] == "CAPACITY_REACHED" and "--max-episodes" in refusal["message"]
            assert "observation" in await ask(first, "reset")
            assert (await ask(first, "step", action=CONFIGURE))["reward"] == 0.25
            assert (await ask(second, "step", action="submit"))["metadata"]["score"] == 0
            assert "observation" in await ask(third, "reset")
            assert (await ask(second, "reset"))["code"] == "CAPACITY_REACHED"
            await first.close()
            assert "observation" in await ask(second, "reset")

    asyncio.run(main())


@pytest.mark.parametrize("how", ["closes", "drops", "falls silent"])
def test_the_episode_of_a_client_that_is_gone_ends_in_mid_command(toy, tmp_path, mark, how):
    offering = Offering([load(toy)], 1, tmp_path, (), {})

    async def main():
        async with TestServer(http.build_app(offering, None)) as server, connected(server.make_url("")) as client:
            await start_sleeping(client, mark)
            if how == "closes":
                await client.send_json({"type": "close"})
            elif how == "drops":
                client.get_extra_info("socket").shutdown(socket.SHUT_RDWR)
            else:  # This client answers pings only while it waits for a reply. aiohttp rounds its timers up.
                await skip(http.PING_SECONDS + 1)
                await skip(http.PING_SECONDS / 2 + 1)
            await until(lambda: not offering.playing)
            assert not is_running(mark)

    asyncio.run(main())
    assert [(episode.ending, episode.score) for _, episode in read_episodes(tmp_path)] == [("unfinished", 0.25)]


def test_stopping_the_server_ends_and_stores_its_episodes(toy, tmp_path, mark):
    async def main(url, stop):
        async with connected(url) as client:
            await start_sleeping(client, mark)
            _, last = await asyncio.gather(asyncio.to_thread(stop), client.receive())
            assert last.type is aiohttp.WSMsgType.CLOSE

    with contextlib.ExitStack() as server:
        asyncio.run(main(server.enter_context(serving(toy, out=tmp_path)), server.close))
    assert not is_running(mark)
    assert [episode.ending for _, episode in read_episodes(tmp_path)] == ["unfinished"]


def test_a_command_is_answered_awaited_and_interrupted_in_later_steps(toy, tmp_path):
    async def main(url):
        async def step(action):
            return render((await ask(client, "step", action=action))["observation"])

        async with connected(url) as client:
            await ask(client, "reset", seed=0)
            await dialogue.play_async(step)

    with serving(toy, out=tmp_path, flags=dialogue.FLAGS) as url:
        asyncio.run(main(url))
    assert [episode.score for _, episode in read_episodes(tmp_path)] == [1]
