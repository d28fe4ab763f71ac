"""`fallocate` works, in memory and on disk, and the disk limit holds against it."""

import os
import subprocess
import sys

import pytest

from envdeploy.errors import Fault
from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.protocol import Resources

LIMIT = Resources(disk_mb=40, shm_mb=20)
native = pytest.mark.parametrize("backend", ["native"], indirect=True)


def megabytes(shell):
    return int(shell.out("du -sm /srv | cut -f1"))


def test_it_works_within_the_limits(start):
    shell = start(resources=LIMIT)
    for path in ("/dev/shm/ring", "/srv/file"):
        assert shell.out(f"fallocate -l 15M {path} && du -m {path} | cut -f1") == "15"
    assert shell.out("fallocate -l 30M /srv/file && stat -c %s /srv/file") == str(30 << 20)
    assert shell.out("fallocate --punch-hole -l 20M /srv/file && du -m /srv/file | cut -f1") == "10"
    assert shell.fails("fallocate -l 15M /dev/shm/more")
    assert shell.fails("fallocate -l 100M /srv/huge")
    assert megabytes(shell) <= 11


def test_many_files_hit_the_limit_in_a_step_too_short_to_have_written_them(start):
    shell = start(resources=Resources(disk_mb=1000))
    said = shell.run("fallocate -l 900M /srv/a; fallocate -l 900M /srv/b", 60).stderr.text()
    assert "disk limit of 1000 MB" in said or "Disk quota exceeded" in said
    # Left to go with the sandbox, the file would give its space back just as the next test takes as much.
    assert shell.out("rm /srv/*; fallocate -l 900M /srv/c && rm /srv/c && echo made") == "made"


@pytest.mark.parametrize("is_remote", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_space_past_a_files_end_is_not_kept_beyond_the_limit(start, backend, is_remote, monkeypatch):
    if is_remote and backend == "docker":
        monkeypatch.setattr(get_backend(backend).engine, "disk_folder", None)
    shell = start(resources=LIMIT)
    for _ in range(2):
        said = shell.run("echo kept >'/srv/a b'; fallocate --keep-size -l 1G '/srv/a b'; sleep 0.02", 60).stderr.text()
        assert "disk limit of 40 MB" in said or "Disk quota exceeded" in said
        assert (megabytes(shell), shell.out("cat /srv/*")) == (1, "kept")


@pytest.mark.parametrize(
    "filler",
    [
        "fallocate -l 15M /srv/$i",
        pytest.param("fallocate --keep-size -o $((i * 15))M -l 15M /srv/a", marks=pytest.mark.slow_on_docker),
        pytest.param("fallocate -l 15M /srv/$i; echo end >>/srv/$i", marks=pytest.mark.slow_on_docker),
    ],
)
def test_a_loop_keeps_no_more_than_the_limit(start, filler):
    shell = start(resources=LIMIT)
    for count in (20, 3):
        # A shorter step is measured only if the disk's free space falls, which the deletions of others can hide.
        said = shell.run(f"touch /srv/a; for i in {{1..{count}}}; do {filler}; done; sleep 0.02", 60)
        assert "disk limit of 40 MB" in said.stderr.text() or "Disk quota exceeded" in said.stderr.text()
        assert megabytes(shell) <= 40
        shell.out("rm /srv/*")


@pytest.mark.slow_on_docker
def test_what_was_written_or_allocated_within_the_limit_outlasts_a_loop(start):
    shell = start(resources=LIMIT)
    shell.out("cd /srv; fallocate -l 10M early; truncate -s 5M sparse; head -c 5M /dev/zero >zeros")
    shell.run("for i in {1..20}; do echo text >$i; fallocate -l 15M $i; echo x 1<>early; done", 60)
    assert shell.out("stat -c %s early sparse zeros 1").split() == [str(size << 20) for size in (10, 5, 5, 15)]
    assert shell.out("head -qn1 early 1 2").split() == ["x", "text", "text"]
    assert megabytes(shell) <= 40


@pytest.mark.parametrize("backend", ["docker"], indirect=True)
def test_sparse_files_cannot_make_a_copy_fill_the_disk(start):
    shell = start(resources=Resources(disk_mb=1000))
    shell.run("truncate -s 900M /srv/{1..6}", 60)
    with pytest.raises(Fault, match="Docker would copy 5400 MB"):
        shell.snapshot()


@native
def test_a_snapshots_files_count_and_shared_memory_does_not(start):
    shell = start(resources=LIMIT)
    shell.out("fallocate -l 30M /srv/a")
    fork = start(shell.snapshot(), resources=LIMIT)
    assert fork.fails("fallocate -l 15M /srv/b")
    assert not fork.fails("fallocate -l 15M /dev/shm/b")


UNDER_A_LISTENER = """
import struct, sys
from envdeploy import DeployEnv
from envdeploy.sandbox.native.keeper import system

listener = system.hold_calls(struct.pack("HBBI", 0x06, 0, 0, 0x7FFF0000))
with DeployEnv(sys.argv[1], backend="native", tokenizer="bytes") as env:
    env.reset()
    print(env.step("for size in 64M 65M 4097M; do fallocate -l $size /dev/shm/a; echo $?; done")[0]["stdout"])
"""


@native
def test_where_the_keeper_cannot_hold_calls_only_small_ones_pass(backend, toy):
    if os.getuid():
        pytest.skip("taking the listener needs root")
    done = subprocess.run([sys.executable, "-c", UNDER_A_LISTENER, toy], capture_output=True, text=True)
    assert done.stdout.split() == ["0", "1", "1"], done.stderr
