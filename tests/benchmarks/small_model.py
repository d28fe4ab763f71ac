"""Both language-model agents with a real model on loopback, and the rows of docs/measurements.md.

    pip install '.[trl]' fastapi uvicorn
    python -m tests.benchmarks.small_model [OUT]

The model is far too small to deploy anything. This shows that the agents work with a real server and real replies.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from envdeploy.rollouts import read_episodes
from envdeploy.rollouts.metrics.summary import EpisodeStats, summarize

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SPLITS = {"train": ("picosat", "lmdb"), "test": ("spin",)}
SHARED = ["temperature=0", "context_tokens=1200"]
# The model's chat template drops tool calls, so it writes fenced blocks.
AGENTS = {"react": (4, ["tools=false", "max_tokens=64"]), "csr-agents": (6, ["max_tokens=128"])}


@contextlib.contextmanager
def served(log):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    command = [program, "serve", MODEL, "--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]
    command += ["--dtype", "float32"]  # Many CPUs only emulate the weights' bfloat16, which is several times slower.
    variables = os.environ | {"OMP_NUM_THREADS": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with log.open("w") as file, subprocess.Popen(command, env=variables, stdout=file, stderr=file) as server:
        try:
            while not is_healthy(port):
                if server.poll() is not None:
                    sys.exit(f"The server did not start:\n{log.read_text()}")
                time.sleep(1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def is_healthy(port):
    with contextlib.suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health").is_success
    return False


def run(agent, url, out, model=MODEL):
    steps, options = AGENTS[agent]
    command = [sys.executable, "-m", "envdeploy", "run", *(task for tasks in SPLITS.values() for task in tasks)]
    command += ["--agent", agent, "--model", model, "--base-url", url, "--out", out, "--json"]
    command += ["--max-steps", str(steps), "--command-timeout", "30", "--reward", "final", "--tokenizer", "bytes"]
    command += [f"--agent-option={option}" for option in (*SHARED, *options)]
    return subprocess.run(command, stdout=subprocess.PIPE, env=os.environ | {"OPENAI_API_KEY": ""})


def rows(agent, out):
    episodes = [episode for _, episode in read_episodes([out])]
    for split, tasks in SPLITS.items():
        chosen = [episode for episode in episodes if episode.provenance.task in tasks]
        summary = summarize([EpisodeStats.of(episode) for episode in chosen])
        replies = [step for episode in chosen for step in episode.steps if step.usage]
        usable = sum("reply held no" not in step.arguments.get("command", "") for step in replies)
        usable -= sum(step.tool == "submit" and agent == "csr-agents" for step in replies)
        low, high = summary.success_interval
        yield (
            f"| `{agent}` | {split} | {summary.episodes} | {summary.success_rate:.0%} ({low:.0%} to {high:.0%}) "
            f"| {summary.mean_score:.2f} | {usable} of {len(replies)} "
            f"| {summary.tokens['prompt']:,} + {summary.tokens['completion']:,} |"
        )


def main(out):
    out.mkdir(parents=True, exist_ok=True)
    with served(out / "server.log") as url:
        if run("react", url, out / "wrong-name", model="wrong-name").returncode != 2:
            sys.exit("A wrong model name did not stop the run.")
        for agent in AGENTS:
            done = run(agent, url, out / agent)
            if done.returncode or json.loads(done.stdout)["episodes"] != sum(map(len, SPLITS.values())):
                sys.exit(f"{agent} did not complete its episodes.")
    print("| Agent | Split | Tasks | Success | Mean score | Replies with an action | Tokens read + written |")
    print("|---" * 7 + "|")
    for agent in AGENTS:
        print(*rows(agent, out / agent), sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
