"""The open network is the public one. Every address here lies in a network namespace that the tests made."""

import contextlib
import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import require_backend

pytestmark = pytest.mark.skipif(os.getuid() or not shutil.which("ip"), reason="It needs root, and iproute2.")

# Listens on two ports, and prints which of the addresses an episode reaches.
PROBE = """
import socket, sys, envdeploy
task, backend, *servers = sys.argv[1:]
listeners = [socket.create_server(("0.0.0.0", port)) for port in (18001, 18002)]
attempt = '''python3 -S -c "
import socket, sys
for server in sys.argv[1:]:
    for device in (b'', socket.if_nameindex()[-1][1].encode()):
        client = socket.socket()
        client.settimeout(30)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device)
        client.connect_ex((server[:-6], int(server[-5:]))) or print(server)
" '''
with envdeploy.DeployEnv(task, backend=backend, reward="final") as env:
    env.reset(seed=0)
    seen = env.step(attempt + " ".join(servers))[0]
    assert seen["exit_code"] == 0, seen
    print(*dict.fromkeys(seen["stdout"].split()))
"""
NETWORK = """
ip link set lo up
for address in 10.9.9.9 192.168.9.9 169.254.9.9 172.20.9.9 198.51.100.9; do ip address add $address dev lo; done
ip route add local 203.0.113.0/24 dev lo
exec "$@"
"""


def reached(enter, task, backend, servers, **variables):
    command = [*enter, sys.executable, "-c", PROBE, task, backend, *servers]
    return subprocess.check_output(command, env=os.environ | variables, text=True).split()


def test_only_public_addresses_registries_and_allowed_hosts_are_reached(make_task, make_env):
    task = make_task('format = 1\nnetwork = "open"\nallow_hosts = ["192.168.9.9:18002"]')
    with contextlib.closing(make_env(task, backend=require_backend("native"), reward="final", network="none")) as env:
        env.reset()  # The image is built out here.
    opened = ["203.0.113.5:18001", "192.168.9.9:18002", "172.20.9.9:18001"]
    closed = ["10.9.9.9:18001", "192.168.9.9:18001", "169.254.9.9:18001", "198.51.100.9:18001"]
    enter = ["unshare", "--net", "sh", "-ec", NETWORK, "sh"]
    assert reached(enter, task, "native", opened + closed, PIP_INDEX_URL="http://172.20.9.9:18001/simple") == opened


@pytest.mark.skipif("ENVDEPLOY_TEST_NETNS" not in os.environ, reason="It needs the tests' own Docker engine.")
def test_a_container_reaches_its_host_only_where_the_task_allows(make_task):
    enter = ["nsenter", f"--net={os.environ['ENVDEPLOY_TEST_NETNS']}"]
    bridge = subprocess.check_output([*enter, "ip", "-4", "-brief", "address", "show", "docker0"], text=True)
    host = bridge.split()[2].partition("/")[0]
    task = make_task(f'format = 1\nnetwork = "open"\nallow_hosts = ["{host}:18002"]')
    assert reached(enter, task, "docker", [f"{host}:18001", f"{host}:18002"]) == [f"{host}:18002"]
