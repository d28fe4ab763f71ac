"""How soon RayVectorEnv starts, how well it overlaps waiting steps, and what Ray costs on trivial ones, as a table.

Run `make bench-vector` on an otherwise idle machine. The exit status is 1 if a target is missed.
"""

import contextlib
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium as gym

import envdeploy
from envdeploy.distributed import connect
from tests.toy_task import write_toy

OPTIONS = {"backend": "native", "max_steps": 100_000, "tokenizer": "bytes"}
MANY, SLEEPERS, ENVS, ROUNDS, ROUND_SECONDS = 256, 64, 32, 3, 3


def checked(result):
    """The number of steps in a vector step, all of which must really have run."""
    observations, _, terminated, truncated, _ = result
    assert set(observations["stdout"]) == {"ok\n"} and not (terminated | truncated).any(), result
    return len(terminated)


def starting_seconds(task):
    """From make_vec to the first observations, Ray's start within that, and a second reset. Ray must not run yet."""
    with gym.make("envdeploy/Deploy-v0", task=task, **OPTIONS) as env:
        env.reset()  # An image is built once on a machine, and is no part of this.
    assert "ray" not in sys.modules
    started = time.perf_counter()
    with envdeploy.make_vec(task, MANY, **OPTIONS) as envs:
        connecting = time.perf_counter()
        connect("local")  # The reset would do this first.
        ray = time.perf_counter() - connecting
        envs.reset(seed=0)
        first = time.perf_counter() - started
        checked(envs.step(["echo ok"] * MANY))
        started = time.perf_counter()
        envs.reset(seed=0)
        return first, ray, time.perf_counter() - started


def sleeping_seconds(task):
    with envdeploy.make_vec(task, SLEEPERS, **OPTIONS) as envs:
        envs.reset(seed=0)
        times = []
        for _ in range(7):
            started = time.perf_counter()
            checked(envs.step(["sleep 1; echo ok"] * SLEEPERS))
            times.append(time.perf_counter() - started)
    return statistics.median(times), max(times)


def rate(step):
    step()
    steps, started = 0, time.perf_counter()
    while (seconds := time.perf_counter() - started) < ROUND_SECONDS:
        steps += step()
    return steps / seconds


def trivial_rates(task):
    """Steps a second for each way to drive the envs. The ways take turns, so that they share any noise."""
    actions = ["echo ok"] * ENVS
    plain = gym.make_vec("envdeploy/Deploy-v0", ENVS, vectorization_mode="sync", task=task, **OPTIONS)
    with contextlib.closing(plain), envdeploy.make_vec(task, ENVS, **OPTIONS) as envs, ThreadPoolExecutor(ENVS) as pool:
        plain.reset(seed=0)
        envs.reset(seed=0)

        def in_threads():
            results = list(pool.map(lambda env: env.step("echo ok"), plain.envs))
            assert all(result[0]["stdout"] == "ok\n" for result in results)
            return len(results)

        def whichever_is_ready():
            ids, *result = envs.recv()
            envs.send(actions[: len(ids)], ids)
            return checked(result)

        def asynchronous():
            envs.send(actions)
            measured = rate(whichever_is_ready)
            envs.recv(ENVS)
            return measured

        ways = {
            "sync": lambda: rate(lambda: checked(plain.step(actions))),
            "threads": lambda: rate(in_threads),
            "step": lambda: rate(lambda: checked(envs.step(actions))),
            "recv": asynchronous,
        }
        rounds = [{name: measure() for name, measure in ways.items()} for _ in range(ROUNDS)]
    return {name: statistics.median(each[name] for each in rounds) for name in ways}


def main():
    load = os.getloadavg()[0]
    with tempfile.TemporaryDirectory() as folder:
        task = write_toy(Path(folder, "toy"))
        first, ray, again = starting_seconds(task)
        median, worst = sleeping_seconds(task)
        rates = trivial_rates(task)
    without = max(rates["sync"], rates["threads"])
    target = min(500, without / 2)
    verdicts = ["met" if met else "MISSED" for met in (median < 1.5, rates["step"] >= target, first < 20)]

    def speed(name):
        return f"{rates[name]:,.0f} steps/s ({rates[name] / without:.2f} of the best without Ray)"

    print("| Native envs | Driven by | Result | Target |\n|---|---|---|---|")
    for row in [
        (str(MANY), "`make_vec` and `reset`", f"{first:.1f} s (Ray's start {ray:.1f} s)", f"under 20 s: {verdicts[2]}"),
        (str(MANY), "a second `reset`", f"{again:.1f} s", ""),
        (f"{SLEEPERS}, `sleep 1`", "`step`", f"{median:.2f} s (worst {worst:.2f} s)", f"under 1.5 s: {verdicts[0]}"),
        (f"{ENVS}, `echo`", "`step`", speed("step"), f"{target:,.0f} steps/s: {verdicts[1]}"),
        (f"{ENVS}, `echo`", "`send` and `recv`", speed("recv"), ""),
        (f"{ENVS}, `echo`", "`SyncVectorEnv`, no Ray", f"{rates['sync']:,.0f} steps/s", ""),
        (f"{ENVS}, `echo`", "one thread each, no Ray", f"{rates['threads']:,.0f} steps/s", ""),
    ]:
        print(f"| {' | '.join(row)} |")
    print(f"\n{len(os.sched_getaffinity(0))} cores; load average {load:.1f} at the start.")
    return "MISSED" in verdicts


if __name__ == "__main__":
    sys.exit(main())
