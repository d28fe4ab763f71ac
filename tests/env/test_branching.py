import gc
import pickle
import subprocess
import sys

import psutil
import pytest

from envdeploy import UsageError
from tests.conftest import require_backend
from tests.toy_task import CONFIGURE, DOWNLOAD, MEND

STATE = (
    "f() { echo fn; }; plain=var; list=(a 'b c'); declare -A map=([k]=v); alias say='echo alias'; set -o noglob; "
    "shopt -s extglob; umask 027; trap 'echo trap' USR1; set -- one two; pushd /tmp >/dev/null; export OUT=exported"
)
SHOW = 'echo $? $(f) $plain "${list[1]}" ${map[k]} $2 * $OUT $PWD; say; shopt -p extglob; umask; kill -USR1 $$; popd'
SHOWN = "7 fn var b c v two * exported /tmp\nalias\nshopt -s extglob\n0027\ntrap\n/workspace\n"


def test_a_fork_carries_the_episode_and_is_independent(make_env, toy, backend):
    env = make_env(toy, backend=backend, max_steps=10)
    env.reset(seed=5)
    env.step(f"{CONFIGURE}; export A=1; B=2; cd /tmp; sleep 600 &")
    with env.unwrapped.fork() as fork:
        observation, reward, *_, info = fork.step(f"echo $A$B $PWD; pgrep sleep; cd /workspace; {DOWNLOAD}")
        assert (observation["stdout"], observation["steps_left"], reward, info["score"]) == ("1 /tmp\n", 8, 0.25, 0.5)
        assert fork.provenance()["seed"] == 5
        assert len(fork.history) == 3
        observation, reward, *_ = env.step("echo $A$B; jobs -r | wc -l; ls /workspace/data.txt")
        assert (observation["stdout"], reward) == ("12\n1\n", 0)
        env.close()
        assert fork.step(MEND)[4]["success"]


@pytest.mark.parametrize(
    ("extra", "probe", "shown"),
    [("", "", ""), ("ulimit -n 99", "ulimit -n", "99\n"), ("echo shm >/dev/shm/x", "cat /dev/shm/x", "shm\n")],
)
def test_a_snapshot_leaves_the_originals_shell_as_it_was(make_env, toy, backend, extra, probe, shown):
    env = make_env(toy, backend=backend, reward="final")
    env.reset()
    env.step(f"{CONFIGURE}; {STATE}\n{extra}\n(exit 7)")
    env.unwrapped.snapshot()
    env.unwrapped.snapshot()
    assert env.step(f"{SHOW}\n{probe}")[0]["stdout"] == SHOWN + shown


def test_a_snapshot_can_be_used_again_and_outlives_its_env(make_env, toy, backend):
    env = make_env(toy, backend=backend)
    env.reset()
    env.step(CONFIGURE)
    snapshot = env.unwrapped.snapshot()
    env.close()
    other = make_env(None)
    for _ in range(2):
        assert other.reset(options={"snapshot": snapshot})[1]["score"] == 0.25
        assert other.step(DOWNLOAD)[1] == 0.25
    with pytest.raises(UsageError, match=f"from the {backend} backend"):
        make_env(toy, backend={"native": "docker", "docker": "native"}[backend]).reset(options={"snapshot": snapshot})


def test_another_process_holds_a_snapshot_by_itself(make_env, toy, backend):
    env = make_env(toy, backend=backend, reward="final")
    env.reset()
    env.step("echo kept >note")
    program = (
        "import pickle, sys, envdeploy; snapshot = pickle.load(sys.stdin.buffer); print(flush=True); input()\n"
        "env = envdeploy.DeployEnv(); env.reset(options={'snapshot': snapshot}); print(env.read_file('note'))"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        snapshot = env.unwrapped.snapshot()
        pickle.dump(snapshot, child.stdin)
        child.stdin.flush()
        child.stdout.readline()
        env.close()
        del snapshot
        gc.collect()
        assert child.communicate(b"\n", timeout=120)[0] == b"b'kept\\n'\n"


def test_a_snapshot_does_not_fire_the_exit_trap(make_env, toy):
    env = make_env(toy, reward="final")
    env.reset()
    env.step("trap ': >/workspace/note' EXIT")
    for number in range(20):
        env.step(f"echo {number} >note")
        with env.unwrapped.fork() as fork:
            assert fork.step("cat note")[0]["stdout"] == f"{number}\n"


def test_a_fork_gets_no_more_steps_than_the_original(make_env, toy):
    env = make_env(toy, max_steps=1)
    env.reset()
    env.step("true")
    with env.unwrapped.fork() as fork:
        assert fork.step(CONFIGURE)[1:4] == (0, False, True)


def test_paths_too_long_to_copy_are_in_a_snapshot_too(make_env, toy):
    env = make_env(toy, backend=require_backend("native"), reward="final")
    env.reset()
    env.step("(for i in {1..30}; do mkdir $(printf %0200d 0); cd 0*; done; touch deepest); sleep 600 &")
    with env.unwrapped.fork() as fork:
        assert fork.step("find -name deepest -printf %f")[0]["stdout"] == "deepest"


def test_snapshots_leave_no_descriptors(make_env, toy):
    env = make_env(toy, network="packages", reward="final")
    env.reset()
    counts = []
    for _ in range(12):
        env.step(": >changed")
        env.unwrapped.snapshot()
        counts.append(psutil.Process().num_fds())
    assert counts[-1] - counts[0] < 5


def chain(env, length):
    env.reset()
    env.step("mkdir -p d gone/deep; echo old >gone/deep/old; chmod 750 d; touch -d 2001-01-01 /opt")
    for command in ("mkdir brief; touch brief/a brief/b", "rm brief/a"):
        env.step(command)
        env.unwrapped.snapshot()
    for number in range(length):
        # Deletions and replaced folders must survive the merging of layers.
        env.step(f"echo {number} >d/{number}; rm -f d/{number - 2} /etc/issue; rm -r gone; mkdir -p gone/{number}")
        env.reset(options={"snapshot": env.unwrapped.snapshot()})
    shown = env.step("echo brief/*; cat d/*; ls gone; stat -c %a d; ls /etc/issue; date -r /opt +%Y")[0][
        "stdout"
    ].split()
    assert shown == ["brief/b", str(length - 2), str(length - 1), str(length - 1), "750", "2001"]
    assert env.step(env.unwrapped.reference()[0])[4]["fault"] == ""
    assert env.step("submit")[4]["success"]


def test_a_chain_that_outgrows_the_native_backends_layers(make_env, toy):
    chain(make_env(toy, backend=require_backend("native"), reward="final", max_steps=300), 85)


@pytest.mark.slow
def test_a_chain_of_200_snapshots(make_env, toy, backend):
    chain(make_env(toy, backend=backend, reward="final", max_steps=300), 200)
