"""The HTTP server, and the outside clients that play through it."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import tomli_w

from tests import venvs
from tests.models.services import KEY, Answer, Endpoint
from tests.waiting import wait_until

PLAYER = """
import json, sys
from openenv import GenericEnvClient

url, plays, headers = json.loads(sys.argv[1])
with GenericEnvClient(base_url=url, headers=headers, message_timeout_s=600).sync() as env:
    for reset, actions in plays:
        results = [vars(env.reset(**reset))]
        try:
            for action in actions:
                results.append(vars(env.step({"action": action})))
        except RuntimeError as error:
            results.append({"error": str(error)})
        print(json.dumps([results, env.state()]))
"""


class StreamingEndpoint(Endpoint):
    """verifiers asks for every reply as a stream."""

    def answer(self, request):
        whole = super().answer(request)
        if whole.status != 200 or not request.body.get("stream"):
            return whole
        choice = {"index": 0, "delta": whole.body["choices"][0]["message"], "finish_reason": "stop"}
        chunk = whole.body | {"object": "chat.completion.chunk", "created": 0, "choices": [choice]}
        return Answer(200, f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", {"Content-Type": "text/event-stream"})


def server_command(folders, max_episodes, out):
    flags = ["--http", "--port=0", f"--max-episodes={max_episodes}", *([f"--out={out}"] if out else [])]
    return [sys.executable, "-m", "envdeploy", "serve", *folders, *flags]


@contextlib.contextmanager
def serving(*folders, token="", max_episodes=64, out=None, flags=()):
    """A server on a free port of loopback. Gives its URL."""
    with tempfile.NamedTemporaryFile("w") as log:
        said = Path(log.name).read_text
        variables = os.environ | {"ENVDEPLOY_TOKEN": token}
        server = subprocess.Popen([*server_command(folders, max_episodes, out), *flags], stderr=log, env=variables)
        try:
            wait_until(lambda: re.search(r"http://\S+\n", said()) or server.poll() is not None, 120)
            assert server.poll() is None, said()
            yield re.search(r"http://\S+", said())[0]
        finally:
            server.terminate()
            server.wait()
        assert (server.returncode, "Traceback" in said()) == (0, False), said()


def play_with_openenv(url, *plays, headers=None):
    """For each pair of reset's arguments and actions: the results that OpenEnv's client returned, and its state."""
    return list(map(json.loads, venvs.run("openenv", PLAYER, json.dumps([url, plays, headers])).splitlines()))


def play_with_verifiers(url, reset, replies, folder):
    """The episode that `vf-eval` stored, and the last chat that the model was sent."""
    program = venvs.program("servers", "vf-eval")
    with contextlib.closing(StreamingEndpoint()) as model:
        model.script = list(replies)
        config = {
            "model": "tiny",
            "client": {"base_url": f"{model.url}/v1", "api_key_var": "MODEL_API_KEY"},
            "env": {
                "taskset": {"id": "openenv", "base_url": url, "resets": [reset]},
                "player": {"harness": {"id": "null"}, "runtime": {"type": "subprocess"}},
            },
        }
        (folder / "eval.toml").write_text(tomli_w.dumps(config))
        # The harness would download uv, and then its dependencies. The venv has those, so this uv names its Python.
        uv = folder / ".local" / "bin" / "uv"
        uv.parent.mkdir(parents=True)
        uv.write_text(f'#!/bin/sh\ncase "$*" in *--help) echo --script;; *) echo "{program.parent}/python";; esac\n')
        uv.chmod(0o755)
        variables = venvs.QUIET | {"MODEL_API_KEY": KEY, "HOME": str(folder)}
        command = [program, "@", "eval.toml", "--no-push", "--no-rich", "--output-dir", "verifiers"]
        done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
        files = list(folder.glob("verifiers/*/traces.jsonl"))
        assert files and model.chats, done.stdout[-2000:] + done.stderr[-4000:]
        return json.loads(files[0].read_text()), model.chats[-1]


def openenv(task_folder, actions, seed, tmp_path):
    venvs.program("openenv")
    with serving(task_folder) as url:
        [(results, _)] = play_with_openenv(url, ({"seed": seed}, [*actions, "submit"]))
    return results[-1]["metadata"]["score"]


def verifiers(task_folder, actions, seed, tmp_path):
    venvs.program("servers")
    replies = [json.dumps({"action": action}) for action in [*actions, "submit"]]
    with serving(task_folder) as url:
        episode, _ = play_with_verifiers(url, {"seed": seed}, replies, Path(tempfile.mkdtemp(dir=tmp_path)))
    return reward_in(episode)


def reward_in(episode):
    assert episode["ok"], [each["errors"] for each in (episode, *episode["traces"])]
    (trace,) = episode["traces"]
    return trace["rewards"]["openenv_reward"]["score"]
