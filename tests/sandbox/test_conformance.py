"""What every backend must do."""

import errno
import os
import random
import socket
import subprocess
import threading

import pytest

from envdeploy.sandbox import firewall
from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.images.recipes import get_image
from envdeploy.sandbox.protocol import Firewall, Gateway
from envdeploy.sandbox.shell.files import list_tree, write_file
from tests.waiting import wait_until


def test_nothing_of_the_host_shows(start, tmp_path, monkeypatch):
    monkeypatch.setenv("HOST_SECRET", "swordfish")
    (tmp_path / "secret").write_text("swordfish")
    with subprocess.Popen(["sleep", "4321"]) as process:
        try:
            shell = start()
            assert shell.out("id -u; hostname").split() == ["0", "sandbox"]
            assert shell.fails(f"test -e {tmp_path}")
            assert "swordfish" not in shell.out("env; cat /proc/[0-9]*/environ")
            assert "4321" not in shell.out("ps -eo args")
            assert shell.out("ls /dev/[sv]d* /dev/kvm /dev/mem /dev/kmsg 2>/dev/null | wc -l") == "0"
        finally:
            process.kill()


@pytest.mark.parametrize("network", ["none", "open"])
def test_the_hosts_loopback_is_out_of_reach(start, backend, network):
    if (backend, network) == ("native", "open") and not os.access("/dev/net/tun", os.W_OK):
        pytest.skip("/dev/net/tun cannot be opened")
    with socket.create_server(("127.0.0.1", 0)) as server:
        fenced = Firewall(firewall.rules(()), lambda: get_image(get_backend(backend), "cpu"))
        shell, port = start(network=fenced if network == "open" else network), server.getsockname()[1]
        # The second is where slirp4netns would offer the host's loopback.
        for address in ["127.0.0.1"] + ["10.0.2.2"] * ((backend, network) == ("native", "open")):
            assert shell.fails(f"timeout 2 bash -c ': </dev/tcp/{address}/{port}'")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert (shell.out("grep -c : /proc/net/dev") == "1") == (network == "none")


def test_root_cannot_reach_the_kernel(start):
    shell = start()
    assert shell.out("grep -E 'CapEff|NoNewPrivs' /proc/self/status").split()[1::2] == ["00000000000404fb", "1"]
    for command in ("mount -t tmpfs x /mnt", "unshare -Ur true", "mknod /tmp/n c 1 3", "hostname other"):
        assert shell.fails(command), command
    assert shell.fails("test -w /proc/sys/kernel/core_pattern")


def test_root_can_act_for_other_users(start):
    shell = start()
    assert shell.out("useradd -m ada && su ada -c 'touch ~/f /tmp/g' && stat -c %U /home/ada/f") == "ada"


def test_sandboxes_share_nothing(start):
    first, second = start(), start()
    first.out("touch /tmp/mine /dev/shm/mine; rm /bin/ls; sleep 777 &")
    assert second.out("ls /tmp /dev/shm | grep -c mine; pgrep -c sleep; true").split() == ["0", "0"]


def test_a_snapshot_holds_every_kind_of_change(start):
    shell = start()
    shell.out("echo new >/new; rm /etc/issue; chmod 700 /opt; rm -r /usr/games /etc/skel; mkdir /etc/skel; ln -s a /b")
    layer = shell.snapshot()
    shell.out("echo later >/new")
    copy = start(layer)
    assert copy.out("cat /new; stat -c %a /opt; ls -A /etc/skel; readlink /b").split() == ["new", "700", "a"]
    assert copy.fails("test -e /etc/issue -o -e /usr/games")
    copy.out("echo copy >/new")
    assert shell.out("cat /new") == "later"


def test_a_view_sees_the_files_and_writes_nowhere(start):
    shell = start()
    shell.out("echo mine >/file; mkdir -p /hidden/planted; ln -s /etc /linked; sleep 600 &")
    folders = {"hidden": {"sub/a": b"A"}, "linked": {"b": b"B"}}
    with shell.sandbox.view() as layer, start(layer, folders=folders) as fork:
        assert fork.out("cat /file /hidden/sub/a /linked/b; echo; ls /hidden /linked/").split() == (
            ["mine", "AB", "/hidden:", "sub", "/linked/:", "b"]
        )
        assert fork.fails("pgrep sleep")
        fork.out("echo theirs >/file")
    assert shell.out("cat /file; ls /hidden").split() == ["mine", "planted"]
    wait_until(lambda: shell.out("ps -o stat= -C sleep; :") == "S")  # A job that is resumed first wants a core.


CHANGES = [
    "mkdir -p /tmp/a/b/c",
    "touch /tmp/a/b/c/f",
    "echo 1 >/tmp/a/b/c/f",
    "echo 2 >/tmp/a/b/c/f; touch -d 2001-01-01 /tmp/a/b/c/f",
    "chmod +x /tmp/a/b/c/f",
    "mv /tmp/a/b /tmp/b",
    "echo 3 >/tmp/b/c/f",
    "chown 7 /tmp/b/c/f",
    "ln /tmp/b/c/f /tmp/g",
    "rm /etc/issue",
    "chmod 700 /opt",
    "truncate -s 0 /etc/debian_version",
    "rm -r /tmp/b",
    # Deep in the image, where no folder has been touched yet.
    "echo '# 1' >>/usr/lib/python3.11/xml/dom/minidom.py",
    "echo '# 2' >>/usr/lib/python3.11/xml/dom/minidom.py",
    "chmod 700 /usr/share/base-files/profile",
    "rm /var/lib/dpkg/info/bash.list",
]


def test_changed_misses_nothing_and_invents_nothing(start):
    shell = start()
    shell.out(":")
    shell.sandbox.changed()
    for command in CHANGES:
        shell.out(command)
        assert shell.sandbox.changed(), command
        shell.out("cat /etc/passwd; ls -R /tmp; cd /tmp")
        assert not shell.sandbox.changed(), command


@pytest.mark.parametrize(
    ("moves", "folder"),
    [("mv a b; mkdir b/in/new", "b/in/new"), ("mkdir a/in/new; mv a b; ln -s /usr a", "b/in/new"), ("mv a/in c", "c")],
)
def test_changed_follows_folders_that_move(start, moves, folder):
    shell = start()
    for command in ("cd /tmp; mkdir -p a/in", moves, f"mkdir {folder}/last", f"echo x >{folder}/last/f"):
        shell.out(command)
        assert shell.sandbox.changed(), command
        assert not shell.sandbox.changed(), command


def test_changed_tells_apart_steps_within_one_tick_of_the_clock(start):
    shell = start()
    shell.out("unexported=kept")
    for _ in range(100):
        shell.out("echo x >/tmp/f")
        assert shell.sandbox.changed()
    assert not shell.sandbox.changed()
    assert shell.out("echo $unexported") == "kept"


@pytest.mark.parametrize("body", ["exit", "exec sleep 600 >&- 2>&-", "kill -KILL $$"])
def test_changed_costs_no_shell_and_leaves_no_process_when_find_is_broken(start, body):
    shell = start()
    shell.out(f"unexported=kept; printf '#!/bin/sh\\n%s\\n' '{body}' >/usr/bin/find")
    shell.sandbox.changed()
    shell.out("echo x >/tmp/f")
    assert shell.sandbox.changed()
    assert shell.out("echo $unexported; ps -eo comm=").split() == ["kept", "bash", "exe", "ps"]


def test_process_1_says_a_file_byte_for_byte(start):
    noise = bytes(random.Random(0).choices(range(1, 256), k=20_000))
    texts = [b"", b"no newline", b"%0A%25%\n\1\x7f\\&\n", noise, *(b"\n" * size for size in (1299, 1300, 1301))]
    shell = start(folders={"texts": {str(number): text for number, text in enumerate(texts)}})
    assert [shell.ask(f"say_lines </texts/{number}") for number in range(len(texts))] == texts


def test_no_signal_ends_process_1_after_a_search_for_changes(start):
    shell = start()
    shell.out("unexported=kept")
    shell.sandbox.changed()
    shell.out("for signal in {1..64}; do kill -$signal 1; done")
    assert shell.out("echo $unexported") == "kept"


def test_changed_sees_a_write_deeper_than_a_path_may_be_long(start):
    shell = start()
    shell.out("cd /tmp; for i in {1..30}; do mkdir $(printf %0200d 0); cd 0*; done")
    shell.sandbox.changed()
    shell.out("echo x >f")
    assert shell.sandbox.changed()


@pytest.mark.parametrize("write", ["open('/f', 'w').write('b')", "m[0] = 98"])
def test_changed_sees_a_background_jobs_write(start, write):
    shell = start()
    program = (
        "import mmap, os, time\nf = open('/f', 'r+b'); m = mmap.mmap(f.fileno(), 1); m[0] = 97\n"
        "os.mkdir('/dev/shm/ready')\nwhile not os.path.exists('/dev/shm/go'): time.sleep(0.01)\n"
        f"{write}\nos.mkdir('/dev/shm/done'); time.sleep(600)"
    )
    shell.out(f'echo a >/f; python3 -c "{program}" & until [ -e /dev/shm/ready ]; do sleep 0.01; done')
    shell.sandbox.changed()
    shell.sandbox.changed()
    assert shell.out("mkdir /dev/shm/go; until [ -e /dev/shm/done ]; do sleep 0.01; done; cat /f") == "b"
    assert shell.sandbox.changed()


def test_files_go_in_and_out_byte_for_byte(start):
    shell = start()
    content = bytes(range(256)) * 5000 + b"\\0\\c%s'\n\n"
    for tricky in (b"-n", b"a\\n\xff\x01\x7f\n" * 50000):
        write_file(shell, "/text", tricky)
        assert shell.sandbox.read_file("/text") == tricky
    write_file(shell, "/new folder/it's", content)
    shell.out('ln -s "/new folder/it\'s" /one; ln -s ../../one /tmp/two; mkfifo /pipe; ln -s loop /loop')
    assert shell.sandbox.read_file("/tmp/two") == content
    with pytest.raises(FileNotFoundError):
        shell.sandbox.read_file("/missing")
    with pytest.raises(IsADirectoryError):
        shell.sandbox.read_file("/usr")
    for path in ("/pipe", "/loop", "/one/below", "/dev/zero", "/proc/1/fd/0"):
        with pytest.raises(OSError, match=path) as raised:
            shell.sandbox.read_file(path)
        assert raised.value.errno in (errno.EINVAL, errno.ELOOP, errno.ENOTDIR, errno.EXDEV, errno.ENOENT)


def test_links_never_lead_to_the_host(start, tmp_path):
    (tmp_path / "secret").write_text("swordfish")
    shell = start()
    shell.out(f"ln -s {tmp_path}/secret /absolute; ln -s ../../../../../../../..{tmp_path}/secret /relative")
    for path in ("/absolute", "/relative", f"/../../../../..{tmp_path}/secret"):
        with pytest.raises(FileNotFoundError):
            shell.sandbox.read_file(path)


def test_the_tree_is_bounded_and_shows_the_top_first(start):
    shell = start()
    shell.out("mkdir -p /w/{.git/x,many,z}; cd /w; touch z/last $'odd\\nname'; seq -f many/%g 5000 | xargs touch")
    lines = list_tree(shell, "/w").splitlines()
    assert lines[:4] == ["/w/", "  .git/", "  many/", "    1"]
    assert lines[-4:] == ["    ... 4976 more", "  odd?name", "  z/", "    last"]
    assert list_tree(shell, "/w") is None


class Echo:
    def serve(self, listener):
        threading.Thread(target=self._accept, args=(listener.dup(),), daemon=True).start()

    def connect(self):
        ours, theirs = socket.socketpair()
        threading.Thread(target=self._echo, args=(ours,), daemon=True).start()
        return theirs

    def _accept(self, listener):
        with listener:
            listener.setblocking(True)
            self._echo(listener.accept()[0])

    def _echo(self, connection):
        with connection:
            while data := connection.recv(1 << 16):
                connection.sendall(data)


@pytest.mark.parametrize("port", [4000, 4001])
def test_a_gateway_carries_large_streams_both_ways(start, backend, port, monkeypatch):
    if backend == "docker" and port == 4001:  # As on Docker Desktop.
        monkeypatch.setattr(get_backend(backend).engine, "is_local", False)
    gateway = Gateway(port, Echo(), lambda: get_image(get_backend(backend), "cpu"))
    program = (
        "import os, socket, threading\nsent = os.urandom(20 << 20)\n"
        f"s = socket.create_connection(('127.0.0.1', {port}))\n"
        "threading.Thread(target=lambda: (s.sendall(sent), s.shutdown(1))).start()\n"
        "print(s.makefile('rb').read() == sent)"
    )
    first = start(gateway=gateway)
    assert first.out(f'echo planted >>/etc/hosts; python3 -c "{program}"') == "True"
    first.close()
    assert "planted" not in start(gateway=gateway).out("cat /etc/hosts")
