"""The Ray that envdeploy starts: whom it talks to, and what is left of it."""

import contextlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.distributed.watching import alive, long_sleep, running
from tests.waiting import eventually

DRIVER = """
import json, os, sys, time
import envdeploy

before = dict(os.environ)
envs = envdeploy.make_vec(sys.argv[1], 2)
envs.reset()
envs.set_attr("probe", lambda: os.environ["RAY_TMPDIR"])
folder = envs.call("probe")[0]
envs.send([sys.argv[2]] * 2)
changed = [name for name in ("HOME", "RAY_TMPDIR", "RAY_AUTH_TOKEN") if os.environ.get(name) != before.get(name)]
print(json.dumps([folder, changed]), flush=True)
time.sleep(600)
"""

ON_TWO_NODES = """
import os, ray
from envdeploy.distributed import connect, on_every_node
from envdeploy.distributed.cluster.local import start_node

connect()
with start_node(join=ray.get_runtime_context().gcs_address):
    assert all("died" in result.error for result in on_every_node(lambda: print("noise", flush=True) or os._exit(1)))
    print(len(on_every_node(os.getpid)), "nodes")
"""


def names(processes):
    """Of those that are still there: Ray also starts some that end at once."""
    found = set()
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            found.add(process.name())
    return found


def test_a_killed_driver_leaves_no_process_and_no_folder(toy):
    sleep = long_sleep()
    with subprocess.Popen([sys.executable, "-c", DRIVER, toy, sleep], stdout=subprocess.PIPE) as driver:
        try:
            folder, changed = json.loads(driver.stdout.readline())
            assert eventually(lambda: len(running(sleep)) == 2)
            family = psutil.Process(driver.pid).children(recursive=True)
            assert {"gcs_server", "raylet"} <= names(family)
        finally:
            driver.send_signal(signal.SIGKILL)
    assert changed == []
    assert eventually(lambda: not any(map(alive, family))), [p.cmdline() for p in family if alive(p)]
    assert eventually(lambda: not running(sleep) and not os.path.exists(folder))


def test_a_driver_killed_while_ray_starts_leaves_nothing():
    with subprocess.Popen([sys.executable, "-c", "import envdeploy.distributed as d; d.connect()"]) as driver:
        try:
            process = psutil.Process(driver.pid)
            assert eventually(lambda: "gcs_server" in names(process.children(recursive=True)))
            family = process.children(recursive=True)
            folder = family[0].environ()["RAY_TMPDIR"]
        finally:
            driver.kill()
    assert eventually(lambda: not any(map(alive, family)) and not os.path.exists(folder))


def test_it_addresses_only_loopback_and_keeps_off_stdout(tmp_path):
    # In a network of its own, so that even a failure of this test sends nothing anywhere.
    apart = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    trace = ["strace", "-f", "--seccomp-bpf", "-qq", "-s0", "-o", tmp_path / "trace"]
    trace += ["-e", "trace=bind,connect,sendto,sendmsg,sendmmsg"]
    if not shutil.which("unshare") or subprocess.run([*apart, *trace, "true"], capture_output=True).returncode:
        pytest.skip("needs strace, ip and a network namespace")
    done = subprocess.run([*apart, *trace, sys.executable, "-c", ON_TWO_NODES], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "2 nodes\n"), done.stderr
    calls = (tmp_path / "trace").read_text()
    addresses = set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', calls))
    assert "127.0.0.1" in addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_a_wrong_address_is_an_error_not_a_wait_or_a_local_ray(tmp_path):
    program = """
import sys
from envdeploy import EnvDeployError
from envdeploy.distributed import connect

for address in sys.argv[1:]:
    try:
        connect(address)
    except EnvDeployError as error:
        print(type(error).__name__, error)
"""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = f"127.0.0.1:{unused.getsockname()[1]}"
        Path(tmp_path, "ray").mkdir()
        Path(tmp_path, "ray", "ray_current_cluster").write_text(dead)
        command = [sys.executable, "-c", program, dead, "auto", "localhost", f"http://{dead}"]
        lines = subprocess.check_output(command, env=os.environ | {"RAY_TMPDIR": str(tmp_path)}, text=True).splitlines()
    assert lines[0].startswith(f"SetupError No Ray cluster answers at {dead}.")
    assert lines[1].startswith("SetupError No Ray cluster runs on this machine.")
    assert [line.startswith("UsageError") and "not a Ray address" in line for line in lines[2:]] == [True, True]
