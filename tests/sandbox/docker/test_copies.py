"""A fork that was made from the changes alone has the files of its original, exactly as a commit would give them."""

import io
import json
import random
import shlex
import struct
import tarfile

import pytest

from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.docker import layers
from envdeploy.sandbox.images.recipes import get_image

pytestmark = pytest.mark.parametrize("backend", ["docker"], indirect=True)

INSTALLED = 40 << 20
INSTALL = f"head -c {INSTALLED} /dev/zero >/opt/installed"
NAMES = ["a", "b", "c", "-d \\n\n\udcff" + "é" * 60]
MOVES = [
    "mkdir -p {0}",
    "mkdir -p {0}/a; echo $RANDOM >{0}/a/b",
    "echo $RANDOM >{0}",
    "echo $RANDOM >>{0}",
    't=$(stat -c %y {0}); [ -f {0} ] && printf {n} 1<>{0}; touch -d "$t" {0}',
    "head -c {n}00K /dev/urandom >{0}",
    "rm -rf {0}",
    "rm -rf {0}; mkdir -p {0}/c",
    "rm -rf {0}; echo file >{0}",
    "rm -rf {0}; ln -s /srv/{1} {0}",
    "mv -T {0} {1}",
    "mv -T {0} swap; mv -T {1} {0}; mv -T swap {1}",
    "ln -f {0} {1}",
    "cp -al {0} {1}",
    "chmod {n}7{n}{n} {0}",
    "chown -h {n}:1{n} {0}",
    "touch -h -d 200{n}-01-01T00:00:00.{n} {0}",
    'python3 -Sc \'import os, sys; os.setxattr(sys.argv[1], "user.x", b"{n}")\' ./{0}',
    "rm -rf {0}; mkfifo {0}.pipe",
]
DESCRIBE = """
import hashlib, json, os, stat
found, first = {}, {}
inside = [os.path.join(top, name) for top, folders, files in os.walk("/srv") for name in folders + files]
for path in ["/srv", "/opt", *sorted(inside)]:
    s = os.lstat(path)
    content = os.readlink(path) if stat.S_ISLNK(s.st_mode) else ""
    if stat.S_ISREG(s.st_mode):
        content = hashlib.md5(open(path, "rb").read()).hexdigest(), s.st_nlink, first.setdefault(s.st_ino, path)
    names = os.listxattr(path, follow_symlinks=False)
    attributes = {name: os.getxattr(path, name, follow_symlinks=False).hex() for name in names}
    found[path] = [s.st_mode, s.st_uid, s.st_gid, content, s.st_mtime_ns, attributes]
print(json.dumps(found))
"""


@pytest.fixture
def image(backend, tmp_path):
    """It has folders and files under the names that the moves use. The files have a capability."""

    def archive():
        with tarfile.open(tmp_path / "tree.tar", "w") as tar:
            for path in (f"srv/{top}/{middle}/{name}" for top in "ab" for middle in "ab" for name in "abc"):
                entry = tarfile.TarInfo(path)
                entry.size, entry.mtime = len(path), 1_000_000_000
                entry.pax_headers = {
                    "SCHILY.xattr.security.capability": struct.pack("<5I", 2 << 24, 1, 0, 0, 0).decode()
                }
                tar.addfile(entry, io.BytesIO(path.encode()))
        return tmp_path / "tree.tar"

    return get_backend(backend).cached("test-copies", archive, get_image(get_backend(backend), "cpu").layer)


def described(shell):
    return json.loads(shell.run(f"python3 -Sc {shlex.quote(DESCRIBE)}", 60, keep=1 << 22).stdout.text())


def as_images_hold_it(description):
    """An engine keeps whole seconds, and only Podman keeps the attributes of users."""
    is_podman = get_backend("docker").engine.is_podman
    return {
        path: [
            *rest,
            time // 10**9,
            {name: value for name, value in attributes.items() if is_podman or name != "user.x"},
        ]
        for path, (*rest, time, attributes) in description.items()
    }


def copied(layer):
    return layers.top_size(get_backend("docker").engine, layer)


def moves(chance, count):
    def path():
        return "./" + shlex.quote("/".join(chance.choices(NAMES, [4, 3, 2, 1], k=chance.randint(1, 3))))

    chosen = [chance.choice(MOVES).format(path(), path(), n=chance.randint(1, 7)) for _ in range(count)]
    return "\n".join([f"cd /srv; RANDOM={chance.randrange(9999)}", *chosen, "true"])


@pytest.mark.parametrize(
    ("seed", "rounds"), [(0, 3), *(pytest.param(seed, 12, marks=pytest.mark.slow) for seed in range(1, 5))]
)
def test_a_fork_has_the_files_of_its_original_after_random_moves(start, image, seed, rounds):
    chance, shell = random.Random(seed), start(image)
    shell.out(f"{INSTALL}; {moves(chance, 10)}")
    assert copied(shell.snapshot()) >= INSTALLED
    for left in reversed(range(rounds)):
        shell.out(moves(chance, chance.choice([3, 25]) if seed else 30) + "; touch /srv")
        original, layer = described(shell), shell.snapshot()
        assert copied(layer) < INSTALLED / 2
        fork = start(layer)
        forked = described(fork)
        assert as_images_hold_it(forked) == as_images_hold_it(original)
        if left == 6:  # The rest is done to a fork, which has layers of changes below it.
            shell = fork
            shell.out(INSTALL)
            shell.snapshot()
        elif left:
            fork.close(wait=False)
    committed = start(shell.sandbox._copies._commit())
    assert forked == described(committed)
    assert fork.sandbox.disk_used()[0] == pytest.approx(committed.sandbox.disk_used()[0], abs=500_000)


def test_jobs_go_on_unaware_and_their_writes_through_memory_are_copied(start):
    shell = start()
    program = (
        "import mmap, os, signal, time\nsignal.signal(signal.SIGCONT, lambda *_: os._exit(1))\n"
        "f = open('/srv/f', 'r+b'); m = mmap.mmap(f.fileno(), 1); m[0] = 97\n"
        "known = set(os.listdir('/proc')); os.mkdir('/dev/shm/ready')\n"
        "while not os.path.exists('/dev/shm/go'): time.sleep(0.001); known.update(os.listdir('/proc'))\n"
        "m[0] = 98; print(*sorted(int(name) for name in known if name.isdigit()))"
    )
    shell.out(f'{INSTALL}; kept=yes; echo 0 >/srv/f; python3 -Sc "{program}" >/dev/shm/seen &')
    ours = shell.out("until [ -e /dev/shm/ready ]; do :; done; echo 1 $$ $!")
    # Such a write does leave a timestamp after a sync, which most engines cause. So this shows that none is needed.
    assert shell.snapshot() is not shell.snapshot()
    assert shell.out(": >/dev/shm/go; wait $! && echo $kept $(</dev/shm/seen)") == f"yes {ours}"
    layer = shell.snapshot()
    assert copied(layer) < INSTALLED / 2
    assert start(layer).out("cat /srv/f") == "b"
    assert shell.snapshot() is layer


@pytest.mark.slow
@pytest.mark.parametrize("user", [None, "nobody"])
def test_the_agents_programs_and_permissions_hide_no_change(start, user):
    shell = start()
    shell.out("chmod 777 /opt; for program in find tar grep head; do cp /bin/true /usr/local/bin/$program; done")
    shell = start(shell.snapshot(), user=user)
    shell.out(INSTALL.replace("head", "/bin/head"))
    shell.snapshot()
    shell.out("mkdir /tmp/closed; echo new >/tmp/closed/f; chmod 0 /tmp/closed")
    layer = shell.snapshot()
    assert copied(layer) < INSTALLED / 2
    assert start(layer).out("cat /tmp/closed/f") == "new"


@pytest.mark.slow
@pytest.mark.parametrize("obstacle", [": >/tmp/.wh.other", "kill -KILL -1; exit", "rm /opt/installed"])
def test_a_commit_is_made_where_a_layer_of_changes_will_not_do(start, obstacle):
    shell = start()
    shell.out(INSTALL)
    first = shell.snapshot()
    shell.run(f"echo new >/srv/f; {obstacle}", 60)
    if "kill" in obstacle:
        get_backend("docker").engine._quick.kill(shell.sandbox._container)
    layer = shell.sandbox.snapshot(prepare_restart=lambda: False)
    assert len(layer.details["RootFS"]["Layers"]) == len(first.details["RootFS"]["Layers"])
    assert start(layer).out("cat /srv/f") == "new"


@pytest.mark.slow
def test_many_small_files_are_not_copied_again(start):
    shell = start()
    for command in ("cd /srv; touch {1..30000}", ": >a", ": >b"):
        shell.out(command)
        layer = shell.snapshot()
    assert len(shell.sandbox._copies._kept) == 2
    assert start(layer).out("ls /srv | wc -l") == "30002"


@pytest.mark.slow
def test_what_was_deleted_does_not_count_against_a_forks_disk(start):
    shell = start()
    shell.out(f"{INSTALL}; head -c 20M /dev/zero >/srv/gone")
    shell.snapshot()
    shell.out("rm /srv/gone")
    layer = shell.snapshot()
    assert copied(layer) < 1 << 20
    fork = start(get_backend("docker").borrow(layer.ticket))
    fork.start()
    assert fork.sandbox.disk_used()[0] == pytest.approx(INSTALLED, abs=500_000)
