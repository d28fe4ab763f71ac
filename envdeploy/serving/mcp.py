"""One episode over MCP, on the standard streams."""

import asyncio
import contextlib
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

from pydantic import Field

from envdeploy.episode import Patch, Shell, Submit
from envdeploy.errors import EnvDeployError, Fault, SetupError
from envdeploy.rollouts.running.driven import ENDED, FAULTED, DrivenEpisode
from envdeploy.rollouts.storage.chat import TOOLS

try:
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
except ImportError as error:
    raise SetupError(f"Serving over MCP needs the extra `serve`: pip install 'envdeploy[serve]' ({error}).") from error

_MANNER = "Use the tools shell and patch, which act in the task's sandbox, and call submit when you are done."
_BROKEN = "The episode cannot go on, through a fault that is not yours. The server's log has the reason."
_TOOLS = {tool["function"]["name"]: tool["function"] for tool in TOOLS}


def serve_mcp(episode: DrivenEpisode) -> None:
    """Serve until the client leaves, and then raise whatever cut the episode short.

    The sandbox starts at the first call, since clients allow a server only seconds to start.
    """
    server = MCPServer("envdeploy", instructions=f"{_MANNER}\n\n{episode.instruction}", log_level="WARNING")
    failures: list[EnvDeployError] = []
    # Clients send the calls of one reply at once. A single thread takes them in order.
    worker = ThreadPoolExecutor(1, "envdeploy-mcp")

    def step(action: str) -> str:
        if episode.over:
            raise ToolError(ENDED)
        is_first = episode.episode is None
        try:
            stepped = episode.step(action)
        except EnvDeployError as error:
            failures.append(error)
            episode.close()
            raise ToolError(FAULTED if isinstance(error, Fault) else _BROKEN) from None
        # Some clients cut a server's instructions short, or never show them.
        return f"{episode.prompt().rstrip()}\n\n{stepped.text}" if is_first and not stepped.over else stepped.text

    async def shell(command: Annotated[str, _described("shell", "command")]) -> str:
        return await asyncio.wrap_future(worker.submit(step, Shell(command)))

    async def patch(diff: Annotated[str, _described("patch", "diff")]) -> str:
        return await asyncio.wrap_future(worker.submit(step, Patch(diff)))

    async def submit(answers: Annotated[dict[str, Any] | None, _described("submit", "answers")] = None) -> str:
        return await asyncio.wrap_future(worker.submit(step, Submit(answers)))

    for tool in (shell, patch, submit):
        server.add_tool(tool, description=_TOOLS[tool.__name__]["description"], structured_output=False)
    with contextlib.closing(episode), worker:
        server.run()
    if failures:
        raise failures[0]


def _described(tool: str, argument: str) -> Any:
    return Field(description=_TOOLS[tool]["parameters"]["properties"][argument]["description"])
