"""Many episodes at once over HTTP, with one WebSocket for each client, as OpenEnv's clients expect."""

import asyncio
import base64
import contextlib
import hmac
import ipaddress
import json
import logging
import signal
import sys
import threading
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from aiohttp import WSCloseCode, WSMsgType, web
from aiohttp.typedefs import Handler, Middleware

from envdeploy.episode.actions.refusal import MAX_ACTION_BYTES
from envdeploy.errors import SetupError, UsageError
from envdeploy.rollouts.storage.redaction import known_secrets
from envdeploy.serving.openenv import SCHEMAS, Message, Offering, OpenEnvPlayer, error_message
from envdeploy.tasks import Task

# A silent client is pinged after this long, and has half as long to answer. A trainer may block its loop for a while.
PING_SECONDS = 120.0
_MAX_MESSAGE_BYTES = 8 * MAX_ACTION_BYTES  # JSON may spell one byte with six.
_MAX_UNANSWERED = 8


def serve_http(
    tasks: Sequence[Task],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    max_episodes: int = 64,
    out: Path | None = None,
    **env_options: Any,
) -> None:
    """Serve until Ctrl-C or SIGTERM, and store the episodes in `out`. `env_options` are those of `DeployEnv`."""
    if not token and not _is_loopback(host):
        raise UsageError(
            f"Whoever reaches this server can run commands in its sandboxes, so the host {host!r} needs a token. "
            "Set ENVDEPLOY_TOKEN, or listen on 127.0.0.1."
        )
    if not 0 <= port <= 65535:
        raise UsageError(f"The port must be between 0 and 65535, not {port}.")
    offering = Offering(tasks, max_episodes, out, known_secrets({"token": token}), env_options)
    asyncio.run(_listen(build_app(offering, token), host, port))


def build_app(offering: Offering, token: str | None) -> web.Application:
    sockets: set[web.WebSocketResponse] = set()
    about = {"name": "envdeploy", "description": "Deploy research code in a sandbox.", "version": version("envdeploy")}
    pages = {
        "/health": {"status": "healthy"},
        "/schema": SCHEMAS,
        "/metadata": about | {"tasks": list(offering.tasks)},
    }

    async def page(request: web.Request) -> web.Response:
        return web.json_response(pages[request.path])

    async def connect(request: web.Request) -> web.WebSocketResponse:
        # Closing is left to us, so that a client's room is free by the time that its close returns.
        socket = web.WebSocketResponse(heartbeat=PING_SECONDS, max_msg_size=_MAX_MESSAGE_BYTES, autoclose=False)
        await socket.prepare(request)
        sockets.add(socket)
        try:
            await _converse(socket, OpenEnvPlayer(offering))
        finally:
            sockets.discard(socket)
            await socket.close()
        return socket

    async def hang_up(_: web.Application) -> None:
        await asyncio.gather(*(socket.close(code=WSCloseCode.GOING_AWAY) for socket in sockets))

    app = web.Application(middlewares=[_guard(token)])
    app.add_routes([web.get("/ws", connect), *(web.get(path, page) for path in pages)])
    app.on_shutdown.append(hang_up)
    return app


async def _listen(app: web.Application, host: str, port: int) -> None:
    runner, stop = web.AppRunner(app, access_log=None), asyncio.Event()
    await runner.setup()
    if threading.current_thread() is threading.main_thread():
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise SetupError(f"Cannot listen on {host}, port {port}: {error.strerror or error}.") from None
        address, bound = runner.addresses[0][:2]
        print(f"Listening on http://{f'[{address}]' if ':' in address else address}:{bound}", file=sys.stderr)
        await stop.wait()
    finally:
        await runner.cleanup()


async def _converse(socket: web.WebSocketResponse, player: OpenEnvPlayer) -> None:
    """Reading goes on during a step, because only a reader answers pings and learns that the client is gone."""
    unanswered: asyncio.Queue[Message | None] = asyncio.Queue(_MAX_UNANSWERED)

    async def read() -> None:
        async for frame in socket:
            message = _parsed(frame.data) if frame.type is WSMsgType.TEXT else None
            if frame.type is WSMsgType.ERROR or unanswered.full() or (message and message.get("type") == "close"):
                return
            unanswered.put_nowait(message)

    async def reply() -> None:
        while True:
            if (message := await unanswered.get()) is None:
                answer = error_message("INVALID_JSON", "A message must be a JSON object, sent as text.")
            else:
                answer = await player.answer(message.get("type"), message.get("data", {}))
            await socket.send_json(answer)

    both = [asyncio.create_task(read()), asyncio.create_task(reply())]
    try:
        await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in both:
            task.cancel()
        for end in await asyncio.gather(*both, return_exceptions=True):
            if isinstance(end, Exception) and not isinstance(end, ConnectionError):
                logging.getLogger(__name__).error("An unexpected error ended a client's episode.", exc_info=end)
        await player.leave()


def _parsed(text: str) -> Message | None:
    try:
        message = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return message if isinstance(message, dict) else None


def _guard(token: str | None) -> Middleware:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Any page may open a WebSocket to loopback. This server has no pages, so every origin is another site.
        if "Origin" in request.headers or request.headers.get("Sec-Fetch-Site", "none") != "none":
            raise web.HTTPForbidden(text="Requests from web pages are refused.")
        if token:
            if not hmac.compare_digest(_offered_token(request), token.encode(errors="surrogateescape")):
                text = "This server needs the header `Authorization: Bearer TOKEN`, with its ENVDEPLOY_TOKEN."
                raise web.HTTPUnauthorized(text=text, headers={"WWW-Authenticate": "Bearer"})
        elif not _is_loopback(request.url.host or ""):  # A site may point its own name at loopback.
            raise web.HTTPForbidden(text="Without a token, this server answers only as localhost or 127.0.0.1.")
        return await handler(request)

    return guard


def _offered_token(request: web.Request) -> bytes:
    scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "basic":  # A client that takes no headers, as in verifiers, sends its URL's password so.
        with contextlib.suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.encode(errors="surrogateescape") if scheme.lower() == "bearer" else b""


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
