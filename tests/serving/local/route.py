"""The same actions over MCP, and from a shell."""

import asyncio
import os
import subprocess
import sys

from envdeploy.rollouts import read_episodes


def stored(folder):
    [(_, episode)] = read_episodes(folder)
    return episode


def with_mcp_client(play, *arguments):
    """What the coroutine function `play` returns, given a client of `envdeploy serve`."""
    from mcp import Client, StdioServerParameters, stdio_client

    async def run():
        command = ["-m", "envdeploy", "serve", *map(str, arguments)]
        server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
        async with Client(stdio_client(server, sys.__stderr__)) as client:
            return await play(client)

    return asyncio.run(run())


def envdeploy(*arguments, typed=""):
    command = [sys.executable, "-m", "envdeploy", *map(str, arguments)]
    return subprocess.run(command, input=typed, capture_output=True, text=True)


def mcp(task_folder, actions: list[str], seed: int, tmp_path) -> float:
    async def play(client):
        for command in actions:
            assert not (await client.call_tool("shell", {"command": command})).is_error
        assert not (await client.call_tool("submit", {})).is_error

    with_mcp_client(play, task_folder, "--seed", seed, "--out", tmp_path / "mcp")
    return stored(tmp_path / "mcp").score


def shell(task_folder, actions: list[str], seed: int, tmp_path) -> float:
    started = envdeploy("start", task_folder, "--seed", seed, "--out", tmp_path / "shell", "--idle-seconds", 120)
    assert started.returncode == 0, started.stderr
    for action in [*actions, "submit"]:
        stepped = envdeploy("step", started.stdout.split()[1], typed=action)
        assert stepped.returncode == 0, stepped.stderr
    return stored(tmp_path / "shell").score
