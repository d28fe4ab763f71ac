import http.client
import os
import signal
import socket
import subprocess
import sys
import threading
import time

import psutil
import pytest

from envdeploy import packages
from envdeploy.errors import Fault, SetupError
from envdeploy.packages import Report
from tests.packages.mocks import ask, begin, stalled
from tests.waiting import wait_until

PAGE = "/pypi/simple/pip/"


def serve(lease):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    with socket.create_server(address) as listener:  # Bound by number, as in a sandbox.
        lease.serve(listener)
    return address[1]


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def refused(port):
    try:
        socket.create_connection(("127.0.0.1", port)).close()
    except ConnectionError:
        return True
    return False


def test_closing_a_lease_ends_its_port_its_streams_and_its_downloads(registry, make_lease, home, monkeypatch, tmp_path):
    monkeypatch.setenv("ENVDEPLOY_SCRATCH", str(tmp_path / ("longer-than-a-socket-path-" * 6)))
    path, gate = registry.publish("big-1.0.tar.gz", b"x" * 100_000), threading.Event()
    registry.routes["/files/big-1.0.tar.gz"] = stalled(b"x" * 100_000, gate)
    lease, neighbour = make_lease(), make_lease()
    port = serve(lease)
    assert ask(port, PAGE).status == ask(neighbour, PAGE).status == 200
    cache = psutil.Process(packages.traffic().pid)
    with lease.connect() as stream:
        stream.sendall(f"GET {path} HTTP/1.1\r\nHost: cache\r\n\r\n".encode())
        wait_until(lambda: registry.count("/files/big-1.0.tar.gz"))
        lease.close()
        stream.settimeout(30)
        while stream.recv(1 << 16):
            pass

    wait_until(lambda: refused(port) and not list(home.glob("packages/v1/partial/*")))
    gate.set()
    with pytest.raises(Fault, match="closed"):
        lease.connect()
    before = cache.num_fds()
    for _ in range(50):
        with packages.Lease() as brief:
            assert ask(serve(brief), PAGE).status == 200
    wait_until(lambda: cache.num_fds() <= before)


def test_a_cache_killed_mid_write_is_replaced_and_leaves_nothing_bad(registry, make_lease, home):
    content, gate = os.urandom(1_000_000), threading.Event()
    path = registry.publish("big-1.0.tar.gz", content)
    registry.routes["/files/big-1.0.tar.gz"] = [stalled(content, gate), content]
    busy, idle = make_lease(), make_lease()
    port, idle_port = serve(busy), serve(idle)
    assert ask(idle_port, PAGE).status == 200 and idle.report() == Report()
    response = begin(port, path)
    (draft,) = home.glob("packages/v1/partial/*")

    os.kill(packages.traffic().pid, signal.SIGKILL)
    gate.set()
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        response.read()

    assert ask(idle_port, path).body == ask(port, path).body == ask(busy, path).body == content
    assert not draft.exists()
    assert idle.report() == Report()
    assert "died while in use" in busy.report().faults[0]
    assert busy.report() == Report()


def test_a_cache_that_is_slow_to_die_is_replaced(lease):
    port, pid = serve(lease), packages.traffic().pid
    lease._link.cache.socket_path.unlink()
    lease._link.lifeline.shutdown(socket.SHUT_RD)
    time.sleep(0.7)  # It has closed those two, and the lease's connection not yet.
    os.kill(pid, signal.SIGKILL)
    assert ask(port, PAGE).status == 200 and lease.report() == Report()


def test_reaching_a_cache_in_its_last_moment_is_no_fault(lease, monkeypatch):
    def too_late(*_):
        monkeypatch.setattr(socket, "send_fds", send_fds)
        raise BrokenPipeError

    port, send_fds = serve(lease), socket.send_fds
    monkeypatch.setattr(socket, "send_fds", too_late)
    os.kill(packages.traffic().pid, signal.SIGKILL)
    assert ask(port, PAGE).status == 200 and lease.report() == Report()
    assert socket.send_fds is send_fds


def test_a_lease_survives_the_deletion_of_the_caches_socket(lease, tmp_path):
    old = packages.traffic().pid
    next(tmp_path.glob("scratch/*.sock")).unlink()
    assert ask(lease, PAGE).status == 200
    wait_until(lambda: gone(old))
    assert lease.report() == Report()


def test_a_cache_that_cannot_run_is_a_fault_and_refuses_at_once(make_lease, monkeypatch):
    lease = make_lease()
    port = serve(lease)
    pid = packages.traffic().pid
    python = sys.executable
    monkeypatch.setattr(sys, "executable", "false")
    os.kill(pid, signal.SIGKILL)

    wait_until(lambda: any("times within a minute" in fault for fault in lease.report().faults))
    assert refused(port)
    assert "cannot be restarted" in lease.report().faults[0]
    with pytest.raises(Fault, match="cannot be restarted"):
        lease.connect()
    with pytest.raises(SetupError, match="Cannot start the package cache"):
        make_lease()

    monkeypatch.setattr(sys, "executable", python)
    lease._link._deaths.clear()  # As a minute would.
    lease.report()
    assert ask(port, PAGE).status == 200


CLIENT = """
import os, sys, time
from envdeploy import packages
lease = packages.Lease()
pid = packages.traffic().pid
if (child := os.fork()) == 0:
    lease.close()
    sys.stdin.read()
    os._exit(0)
time.sleep(0.2)
stream = lease.connect()
stream.sendall(b"GET /pypi/simple/ HTTP/1.1\\r\\nHost: cache\\r\\n\\r\\n")
print(pid, stream.recv(12).split()[1].decode(), flush=True)
sys.stdin.read()
"""


def test_processes_share_one_cache_which_ends_after_they_are_killed_though_their_children_live(home, tmp_path):
    command = [sys.executable, "-c", CLIENT]
    clients = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(2)]
    try:
        ((pid, status),) = {tuple(map(int, client.stdout.readline().split())) for client in clients}
        assert status == 200
        assert psutil.Process(pid).ppid() not in [client.pid for client in clients]
        for client in clients:
            client.kill()
        wait_until(lambda: gone(pid))
        assert not list(tmp_path.glob("scratch/*.sock"))
    finally:
        for client in clients:
            client.kill()
            client.communicate()
