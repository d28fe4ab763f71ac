"""envdeploy beside its peers and the bare floor, in one run: `make bench`. Prints Markdown.

All of envdeploy is timed through the public API, with dense rewards and the default network unless a row says
otherwise. Each figure is a median.
"""

import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import docker
import gymnasium as gym

from envdeploy import folders
from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.images.recipes import get_image
from tests import vocabulary
from tests.toy_task import write_task

HERE = Path(__file__).parent
PEERS = HERE.parents[1] / ".cache" / "peers"
TASK = "emcee"
# A check that does nothing, so that all of its time is ours. It looks at the file that changes, or it would be skipped.
EMPTY_CHECK = 'format = 1\n[[milestones]]\nname = "nothing"\nstage = "setup"\nrun = "test -e changed"\n'
MANY_FILES = "mkdir -p /opt/many && cd /opt/many && for d in {1..200}; do mkdir $d; touch $d/{1..100}; done; cd -"
LARGE_FILE = "head -c 500M /dev/urandom >/opt/large"
INSTALLS = {"Nothing": ":", "500 MB": LARGE_FILE, "20,000 files": MANY_FILES}
ROUNDS = {"native": 60, "docker": 10}


def timed(action, rounds, *, rest=0.0):
    """The median, in milliseconds. `rest` lets the last round's clean-up end before the next is timed."""
    times = []
    for _ in range(rounds):
        time.sleep(rest)
        started = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - started)
        if hasattr(result, "close"):
            result.close()
    return statistics.median(times) * 1000


@contextlib.contextmanager
def started(task, backend, **options):
    env = gym.make("envdeploy/Deploy-v0", task=task, backend=backend, max_steps=100_000, **options)
    with contextlib.closing(env):
        env.reset(seed=0)
        yield env


def run(env, command="echo hi"):
    observation, *_, info = env.step(command)
    assert (observation["exit_code"], info["fault"]) == (0, ""), (observation["stderr"], info["fault"])


def fork(env):
    twin = env.unwrapped.fork()
    run(twin)
    return twin


def ours(backend):
    rounds, found = ROUNDS[backend], {}
    with started(TASK, backend, reward="final") as env:
        found["final"] = timed(lambda: run(env), 300)
    with started(TASK, backend) as env:
        found["reset"] = timed(lambda: (env.reset(), run(env)), rounds)
        found["step"] = timed(lambda: run(env), 10 * rounds)
        run(env, MANY_FILES)
        found["many"] = timed(lambda: run(env), 10 * rounds)
    with started(TASK, backend) as env:
        run(env, LARGE_FILE)
        # A change before each fork, so that none can reuse the last one's layer.
        times = [
            (run(env, ": >changed"), timed(lambda: fork(env), 1))[1] for _ in range(20 if backend == "native" else 3)
        ]
        found["fork"] = statistics.median(times)
    with tempfile.TemporaryDirectory() as folder, started(write_task(Path(folder), EMPTY_CHECK), backend) as env:
        found["check"] = timed(lambda: run(env, ": >changed"), rounds)
    found["memory"], found["disk"] = idle(backend)
    return found


def after_installs(backend, action, **options):
    """For each install, the time of the first action after it, and that of one after a small change.

    The episodes take turns, so that a busy machine slows all alike.
    """
    rest = 0.5 if backend == "docker" else 0.05
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        task = write_task(Path(folder), EMPTY_CHECK)
        envs = {name: stack.enter_context(started(task, backend, **options)) for name in INSTALLS}
        first = {name: action(env, INSTALLS[name] + "; echo >>changed", rest) for name, env in envs.items()}
        rounds = [{name: action(env, "echo >>changed", rest) for name, env in envs.items()} for _ in range(7)]
    return {name: (first[name], statistics.median(each[name] for each in rounds)) for name in INSTALLS}


def report_installs(backend):
    def check(env, command, rest):
        time.sleep(rest)
        run(env, command)
        return env.unwrapped.history[-1].cost.check_seconds * 1000

    def branch(env, command, rest):
        run(env, command)
        return timed(lambda: fork(env), 1, rest=rest)

    # Without dense rewards, no check has copied the change before the fork does.
    found = after_installs(backend, check), after_installs(backend, branch, reward="final")
    later = ("Check after a small change", "Fork and first step, likewise")
    table(
        (f"Installed, {backend}", *later, "First check", "First fork"),
        *(
            (
                name,
                *(f"{each[name][1]:.0f} ms, {each[name][1] / each['Nothing'][1]:.1f}x" for each in found),
                *(f"{each[name][0]:.0f} ms" for each in found),
            )
            for name in INSTALLS
        ),
    )


def used():
    """Megabytes of the machine's memory that cannot be reclaimed, the kernel's included, and of its disk."""
    time.sleep(4)
    os.sync()
    table = dict(line.split()[:2] for line in Path("/proc/meminfo").read_text().splitlines())
    kinds = ("AnonPages:", "Shmem:", "SUnreclaim:", "KernelStack:", "PageTables:", "Percpu:", "VmallocUsed:")
    return sum(int(table[kind]) for kind in kinds) / 1024, shutil.disk_usage(folders.scratch()).used / 2**20


def idle(backend, count=64):
    before = used()
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            run(stack.enter_context(started(TASK, backend)))
        return [(now - then) / count for then, now in zip(before, used(), strict=True)]


def episode(backend):
    """Seconds of a whole episode of the oracle on lda, with a warm package cache."""
    for _ in range(2):
        began = time.perf_counter()
        with started("lda", backend) as env:
            reset = time.perf_counter() - began
            for action in env.unwrapped.reference():
                info = env.step(action)[4]
            assert info["success"], env.unwrapped.verdict
            costs = [exchange.cost for exchange in env.unwrapped.history]
            total = time.perf_counter() - began
    commands, checks = sum(cost.command_seconds for cost in costs), sum(cost.check_seconds for cost in costs)
    return total, reset, commands, checks, total - reset - commands - checks


def floor():
    """Bare bubblewrap on an overlay of the same image, with one bash, and no limits, network or timeouts."""
    root = folders.home() / f"layers-{os.getuid()}" / get_image(get_backend("native"), "cpu").layer.cached[0]
    overlay = b"--tmp-overlay" in subprocess.run(["bwrap", "--help"], capture_output=True, check=False).stdout
    mount = ["--overlay-src", root, "--tmp-overlay", "/"] if overlay else ["--ro-bind", root, "/"]
    command = ["bwrap", *mount, "--proc", "/proc", "--dev", "/dev", "--unshare-pid", "--unshare-net", "/bin/bash"]
    first, later = [], []

    def echo(shell):
        shell.stdin.write(b"echo hi\n")
        assert shell.stdout.read(3) == b"hi\n"

    for _ in range(20):
        began = time.perf_counter()
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as shell:
            echo(shell)
            first.append(time.perf_counter() - began)
            later.append(timed(lambda shell=shell: echo(shell), 50))
    return statistics.median(later), statistics.median(first) * 1000


def peers():
    python = PEERS / "bin" / "python"
    if not (PEERS / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "swe-rex", "aiohttp", "mini-swe-agent"], check=True)
        (PEERS / "ready").touch()
    # Our own image with SWE-ReX's server already in it, which is its quickest way to start.
    with tempfile.NamedTemporaryFile() as archive, started(TASK, "docker", reward="final") as env:
        run(env, "pip install swe-rex")
        env.unwrapped._episode.session.sandbox.export(Path(archive.name))
        docker.from_env(timeout=600).api.import_image_from_file(archive.name, "envdeploy-peers")
    enter = ["nsenter", f"--net={netns}"] if (netns := os.environ.get("ENVDEPLOY_TEST_NETNS")) else []
    variables = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "MSWEA_GLOBAL_CONFIG_DIR": str(PEERS)}
    time.sleep(4)
    try:
        output = subprocess.check_output(
            [*enter, python, HERE / "peers.py", "envdeploy-peers", "8", "15"], env=variables
        )
    finally:
        docker.from_env().images.remove("envdeploy-peers", force=True)
    times = json.loads(output.splitlines()[-1])
    return {name: [statistics.median(each) * 1000 for each in (later, first)] for name, (first, later) in times.items()}


def table(*rows):
    print("\n".join("| " + " | ".join(map(str, row)) + " |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])))
    print(flush=True)


def report(rivals, bare, native, dock):
    rows = {**rivals, "bare bubblewrap (the floor)": bare}
    rows |= {"envdeploy, native": (native["step"], native["reset"]), "envdeploy, Docker": (dock["step"], dock["reset"])}
    rows['envdeploy, Docker, `reward="final"`'] = (dock["final"], dock["reset"])
    table(
        ("", "Step (ms)", "Reset and first step (ms)"),
        *((name, f"{step:.3g}", f"{start:.0f}") for name, (step, start) in rows.items()),
    )
    step, reset = (min(times) for times in zip(*rivals.values(), strict=True))

    def against(key, base):
        return [f"{each[key]:.4g} ms, {each[key] / each[base]:.1f}x" for each in (native, dock)]

    docker_step = f'{step / dock["final"]:.0f}x with `reward="final"`, {step / dock["step"]:.1f}x dense'
    table(
        ("", "Native target", "Native", "Docker"),
        ("Step, times faster than the faster peer", "50x", f"{step / native['step']:.0f}x", docker_step),
        ("Reset and first step, likewise", "8x", *(f"{reset / each['reset']:.1f}x" for each in (native, dock))),
        ("Step with 20,000 files installed, against none", "at most 2x", *against("many", "step")),
        ("Fork and first step with 500 MB installed, against a reset", "at most 2x", *against("fork", "reset")),
        ("Step that triggers an empty check, against a reset", "at most 2x", *against("check", "reset")),
        (
            "Memory and disk for each of 64 idle episodes",
            "15 MB, 1 MB",
            *(f"{each['memory']:.1f} MB, {each['disk']:.2f} MB" for each in (native, dock)),
        ),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(ROUNDS), help="time one backend alone, while tuning")
    parser.add_argument("--installs", choices=list(ROUNDS), help="time only its checks and forks after installs")
    arguments = parser.parse_args()
    os.environ["TIKTOKEN_CACHE_DIR"] = str(vocabulary.fill())
    if arguments.only:
        print(json.dumps(ours(arguments.only), indent=1), end="\n\n")
    if one := arguments.only or arguments.installs:
        report_installs(one)
        sys.exit()
    print(f"{os.cpu_count()} cores, Linux {os.uname().release}\n")
    report(peers(), floor(), ours("native"), ours("docker"))
    for backend in ROUNDS:
        report_installs(backend)
    table(
        ("Oracle on lda (s)", "In all", "Reset", "Its commands", "Checks", "The rest"),
        *((backend, *(f"{seconds:.2f}" for seconds in episode(backend))) for backend in ROUNDS),
    )
