"""Leaving out a milestone never changes what a check finds."""

import json
import os
import random
import subprocess

import psutil
import pytest

from envdeploy import folders
from tests.conftest import require_backend

VALUE = (
    "PYTHONPATH=lib:more /usr/bin/python3 -B -c 'import builtins, model; print(model.value, hasattr(builtins, \"x\"))'"
)

pytestmark = pytest.mark.skipif(not os.access("/dev/fuse", os.W_OK), reason="tracing needs /dev/fuse")


@pytest.fixture
def start(make_env, make_task):
    def start(*runs, head="", files=None, **options):
        tables = [
            f"[[milestones]]\nname = 'm{n}'\nstage = 'setup'\nrun = {json.dumps(run)}\n" for n, run in enumerate(runs)
        ]
        task = make_task(f"format = 1\nnetwork = 'none'\n{head}\n" + "".join(tables), files)
        env = make_env(task, backend=require_backend("native"), max_steps=1000, **options).unwrapped
        env.reset(seed=0)
        kind = subprocess.check_output(["stat", "-f", "-c", "%T", folders.scratch()], text=True).strip()
        if kind not in ("ext2/ext3", "xfs", "btrfs"):
            pytest.skip(f"checks are not traced on {kind}")
        env.step("touch first")
        return env

    return start


def rerun(env, action):
    """Takes a step, holds its verdict against a full check, and returns the numbers of the milestones that ran."""
    before = env.verdict.results
    env.step(action)
    assert env.verdict == env.verify(), action
    return [n for n, result in enumerate(env.verdict.results) if result is not before[n]]


def move(draw):
    folder, other = (draw.choice(["lib", "more", "bin", "data", "spare", "spare/in"]) for _ in range(2))
    name, second = (draw.choice(["model.py", "tool", "a.txt", "b.txt", "sitecustomize.py", "note"]) for _ in range(2))
    file, target, n = f"{folder}/{name}", f"{other}/{second}", draw.randrange(10)
    text = f"echo {n}" if name == "tool" else f"import builtins; builtins.x = value = {n}"
    return draw.choice(
        [
            *[f"mkdir -p {folder}; echo '{text}' >{file}; chmod +x {file}"] * 3,
            f"cp -p {file} /tmp/old; sed s/[0-9]/{n}/ /tmp/old 1<>{file}; touch -r /tmp/old {file}",
            f"mkdir -p {folder}/model; echo 'value = -{n}' >{folder}/model/__init__.py",
            "echo 'import builtins; builtins.x = 1' >$(echo /usr/local/lib/python3*/*-packages)/x.pth",
            "rm -f /usr/local/lib/python3*/*-packages/x.pth",
            f"printf '#!/bin/sh\\necho shadow{n}' >/usr/local/bin/cat; chmod +x /usr/local/bin/cat",
            "rm /usr/local/bin/cat",
            f"ln -sfn /workspace/{target} {file}",
            f"ln -f {target} {file}",
            f"rm -rf {folder}; ln -s /workspace/{other} {folder}",
            f"mv {target} {file}",
            f"mv -T {other} {folder}",
            f"mv {folder} swap && mv {other} {folder}; mv swap {other}",
            f"rm -f {file}",
            f"rm -rf {folder}",
            f"chmod {draw.choice(['700', '755', '644'])} {draw.choice([file, folder])}",
            f"chown {n} {draw.choice([file, folder])}",
            f"export MODE={n % 2}",
            *[f"echo {n} >{draw.choice(['.', '/tmp', '/root'])}/scratch{n}"] * 2,
        ]
    )


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 20))])
def test_random_moves_give_the_verdicts_of_checking_everything(start, seed):
    env = start(
        "cat data/*.txt; echo $MODE",
        "PATH=bin:spare:$PATH tool",
        "stat -L -c '%a %u %F' data lib/model.py; test -e more/note",
        "rm -f /tmp/left; cp bin/a.txt /tmp/left; ls -p data",
        f"cat /tmp/left; {VALUE}",
    )
    draw, counts = random.Random(seed), set()
    env.step("mkdir lib more bin data spare; echo 'value = 0' >more/model.py; echo 0 | tee data/a.txt bin/a.txt")
    for _ in range(45):
        if draw.random() < 0.1:
            env.snapshot()
        action = move(draw)
        ran = rerun(env, action)
        if env.last_step.check_seconds:
            counts.add(len(ran))
    assert {0, 5} < counts


def test_a_write_that_no_check_reads_runs_nothing_but_the_last_verdict_is_a_full_one(start):
    env = start("python3 -Ic 'import json, tempfile; tempfile.TemporaryFile()'; test -e done")
    assert rerun(env, "echo x >note; mkdir -p /tmp/a/b; touch /root/x") == []
    assert rerun(env, "touch done") == [0]
    assert rerun(env, "rm note") == []
    assert rerun(env, "submit") == [0]


@pytest.mark.parametrize(
    ("earlier", "ran"),
    [
        ("true", [1]),
        ("touch /tmp/left", [0, 1]),
        ("touch /dev/shm/left", [0, 1]),
        ("sleep 100 &", [0, 1]),
        ("ipcmk -M 100 >/dev/null", [0, 1]),
    ],
)
def test_an_earlier_milestone_runs_again_if_it_leaves_something_for_a_later_one(start, earlier, ran):
    assert rerun(start(earlier, "test -e done"), "touch done") == ran


def test_variables_count_unless_checks_get_the_initial_ones(start):
    assert rerun(start("echo $A"), "export A=1") == [0]
    assert rerun(start("echo $A", head="check_variables = 'start'"), "export A=1") == []


def test_a_job_that_writes_through_memory_is_noticed(start):
    env = start("cat mapped")
    job = (
        "import mmap, os, time\nfile = open('mapped', 'r+b'); memory = mmap.mmap(file.fileno(), 1); memory[0] = 49\n"
        "os.mkdir('/dev/shm/ready')\nwhile not os.path.exists('/dev/shm/go'): time.sleep(0.01)\nmemory[0] = 50"
    )
    rerun(env, f'echo 0 >mapped; python3 -c "{job}" & until [ -e /dev/shm/ready ]; do sleep 0.01; done')
    rerun(env, "touch /dev/shm/go; wait")
    assert env.verdict.results[0].stdout == "2\n"


def test_a_traced_check_sees_the_files_as_any_other_does(start):
    looks = "stat -c '%n %a %u %g %Y %F' a a/* /usr; ls -f a; stat -c %d / a a/file /bin/sh | uniq | wc -l"
    env = start(f"{looks}; mv a b && rm -r b/in && mkdir b/in && ls -R b", "cat $'odd\\n\\xff'/*")
    made = "mkdir -p a/in/deep $'odd\\n\\xff'; touch a/file; chown 7:8 a/in; chmod 2751 a; touch -d 1960-01-01 a"
    assert rerun(env, made) == [0, 1]
    assert env.verdict.results[0].passed
    assert rerun(env, "echo 1 >$'odd\\n\\xff'/x") == [0, 1]
    assert rerun(env, "touch unread") == []


def test_a_folders_extended_attributes_are_seen(start):
    env = start('python3 -c \'import os; os.listxattr("a"); os.getxattr("a", "user.k")\'')
    rerun(env, "mkdir a")
    rerun(env, 'python3 -c \'import os; os.setxattr("a", "user.k", b"v")\'')
    assert env.verdict.success


def test_paths_too_long_to_trace_are_checked_all_the_same(start):
    descend = "for n in {1..30}; do %s cd $(printf %%0200d 0) || exit; done"
    env = start(f"{descend % ''}; test -e done")
    rerun(env, f"({descend % 'mkdir $(printf %0200d 0);'})")
    rerun(env, f"({descend % ''}; touch done)")
    assert env.verdict.success


def test_near_the_disk_limit_everything_is_checked(start):
    env = start("fallocate -l 30M /tmp/room", head="[limits]\ndisk_mb = 64")
    assert env.verdict.success
    rerun(env, "head -c 50M /dev/zero >unread")
    assert not env.verdict.success


def test_checks_leave_no_sign_of_what_they_list_and_no_tracer(start):
    env = start("ls /opt/listed")
    env.step("mkdir /opt/listed")
    env.step("touch -a -d 2001-01-01 /opt/listed")
    assert rerun(env, "touch unread") == []
    assert env.step("stat -c %x /opt/listed")[0]["stdout"].startswith("2001")
    env.close()
    tracers = [each for each in psutil.Process().children(recursive=True) if _is_tracer(each)]
    assert not psutil.wait_procs(tracers, timeout=30)[1]


def _is_tracer(process):
    try:
        return "keeper.tracing" in " ".join(process.cmdline())
    except psutil.Error:
        return False
