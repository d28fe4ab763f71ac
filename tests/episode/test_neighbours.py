"""What else runs on the machine, and how long the policy thinks, decide no reward."""

import contextlib
import os
import secrets
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.conftest import require_backend
from tests.importers.made_up import small_image
from tests.waiting import wait_until

# One long process, then many short ones.
WORK = "python3 -S -c 'import time\nwhile time.process_time() < 0.25: pass'; for i in {1..100}; do /bin/true; done"


def task_toml(run, seconds=60, top='network = "none"'):
    return f'format = 1\n{top}\n[[milestones]]\nname = "a"\nstage = "setup"\nseconds = {seconds}\nrun = """{run}"""\n'


@pytest.mark.slow_on_docker
def test_a_crowd_gets_the_lone_reward_and_endless_commands_still_end(make_task, make_env, backend):
    task = make_task(task_toml(WORK, 1.5) + "[limits]\ncommand_seconds = 1.5\n")
    envs = [make_env(task, backend=backend, reward="final") for _ in range(min(12 * os.cpu_count(), 24))]
    for env in envs:
        env.reset(seed=0)

    def play(env, command):
        timed_out = env.step(command)[4]["timed_out"]
        _, reward, _, _, info = env.step("submit")
        return timed_out, reward, info["fault"]

    commands = ["sleep 900", "while :; do :; done", *[WORK] * (len(envs) - 2)]
    with ThreadPoolExecutor(len(envs)) as pool:
        assert list(pool.map(play, envs, commands)) == [(command != WORK, 1, "") for command in commands]


# Until its child has opened the pipe, the kernel holds this process in the state of one that waits for a disk.
HELD = """mkfifo /pipe; python3 -S -c 'import os
os.posix_spawn("/bin/true", ["true"], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 0, "/pipe", os.O_RDONLY, 0)])'"""


@pytest.mark.slow_on_docker
def test_a_wait_for_the_disk_counts_in_part_and_an_endless_one_still_ends(make_task, make_env, backend):
    task = make_task(task_toml("true"))
    for limit, command, is_late in ((3, f"(sleep 4; : >/pipe) & {HELD}", False), (0.3, HELD, True)):
        env = make_env(task, backend=backend, reward="final", command_timeout=limit)
        env.reset(seed=0)
        seen, *_, info = env.step(command)
        assert (seen["exit_code"], info["timed_out"]) == (124 if is_late else 0, is_late)


@pytest.mark.skipif(os.getuid() != 0, reason="It stops a container's process, which needs root.")
def test_a_standstill_does_not_use_up_a_commands_time(make_task, make_env, backend):
    env = make_env(make_task(task_toml("true")), backend=backend, reward="final", command_timeout=4)
    env.reset(seed=0)
    name = secrets.token_hex(8)
    env.step(f"(exec -a {name} sleep 900) & until grep -q {name} /proc/$!/cmdline; do :; done")
    psutil.process_iter.cache_clear()  # An id may have been used before.
    [job] = [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == [name, "900"]]
    first = job.parent().parent()  # Process 1, through which commands arrive.
    first.suspend()
    with ThreadPoolExecutor() as pool:
        step = pool.submit(env.step, "sleep 0.3; echo done")
        time.sleep(6)
        first.resume()
    assert (step.result()[0]["stdout"], step.result()[4]["timed_out"]) == ("done\n", False)


def test_a_job_goes_on_writing_between_steps(make_task, make_env, backend):
    env = make_env(make_task(task_toml("true")), backend=backend, reward="final")
    env.reset(seed=0)
    env.step("(sleep 0.5; seq 300000; touch /done) &")

    def is_done():
        with contextlib.suppress(FileNotFoundError):
            return env.unwrapped.read_file("/done") == b""

    wait_until(is_done, 60)
    assert env.step("wait")[0]["stdout"].endswith("299999\n300000\n")


def test_the_agents_own_server_is_reached_by_any_of_its_names(make_task, make_env, backend):
    env = make_env(make_task(task_toml("true", top="")), backend=backend, reward="final")
    env.reset(seed=0)
    env.step("echo here >page; python3 -m http.server 8000 &>/dev/null & until curl -s localhost:8000; do :; done")
    fetch = "import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode(), end='')"
    for name in ("0.0.0.0", "$(hostname)"):
        url = f"http://{name}:8000/page"
        assert env.step(f'curl -sS {url}; python3 -c "{fetch}" {url}')[0]["stdout"] == "here\nhere\n"


def test_what_lies_in_an_images_volume_reaches_the_check(make_task, make_env, backend, tmp_path):
    image = small_image(tmp_path, Volumes={"/etc": {}, "/data": {}}, Env=["KEPT=yes"])
    run = "test $KEPT = yes && grep ann /etc/passwd && cat /etc/a /data/b"
    env = make_env(make_task(task_toml(run, top=f'network = "none"\nimage = "{image}"')), backend=backend)
    env.reset(seed=0)
    assert env.step("mkdir -p /data; echo >/etc/a; echo >/data/b")[1] == 1


@pytest.mark.parametrize("folder", ["results/out", "/srv/out"])
def test_a_check_can_rename_a_folder_that_the_agent_made(make_task, make_env, backend, folder):
    run = f"python3 -S -c \"import os; os.rename('{folder}', '{folder}.old')\" && cat {folder}.old/deep/a"
    env = make_env(make_task(task_toml(run)), backend=backend)
    env.reset(seed=0)
    assert env.step(f"mkdir -p {folder}/deep; echo a >{folder}/deep/a")[1] == 1


RENAME = "python3 -S -c 'import os, sys; os.rename(*sys.argv[1:])'"
LISTING = "find . -printf '%p %y %m %U %T@ %l\\n' | sort; cat deep/a"


def test_a_fork_and_its_original_can_rename_a_folder_that_the_agent_made(make_task, make_env, backend):
    env = make_env(make_task(task_toml("false")), backend=backend)
    env.reset(seed=0)
    env.step("mkdir -p out/deep/empty; echo a >out/deep/a; ln -s /etc out/link; chown 7 out/deep; chmod 710 out/deep")
    with env.unwrapped.fork() as branch:
        for each in (branch, env):
            before = each.step(f"touch -d 2020-01-01 out; (cd out; {LISTING})")[0]["stdout"]
            after = each.step(f"{RENAME} out old && ls -A | grep -c 'out$\\|renaming'; cd old; {LISTING}")[0]
            assert (after["stdout"], after["stderr"]) == ("0\n" + before, "")


def test_any_rename_works_in_a_native_fork_and_a_refused_one_changes_nothing(make_task, make_env):
    run = 'python3 -S -c \'import os; os.rename("/opt/a", "/opt/b")\' 2>/dev/null'
    env = make_env(make_task(task_toml(run)), backend="native")
    env.reset(seed=0)
    assert env.step("mkdir -p /opt/a/b /opt/full/x /opt/deep/$(printf 'd/%.0s' {1..120}); echo 1 >/opt/deep/f")[1] == 1
    with env.unwrapped.fork() as branch:
        assert "not empty" in branch.step(f"ln -s /opt here; {RENAME} here/a/ /opt/full")[0]["stderr"]
        assert "cross-device" in branch.step(f"{RENAME} /opt/deep /opt/other")[0]["stderr"]
        moved = 'python3 -S -c \'import os; os.rename("full", "/opt/c", src_dir_fd=os.open("/opt", 0))\''
        listed = branch.step(f"{moved}; cd /opt; find . -mindepth 1 -maxdepth 2 | grep -v conda | sort")[0]["stdout"]
        assert listed.split() == ["./a", "./a/b", "./c", "./c/x", "./deep", "./deep/d", "./deep/f"]


FULL_DISK = """
import os, pathlib, sys, envdeploy
ballast = pathlib.Path(os.environ["ENVDEPLOY_SCRATCH"], "ballast")
with envdeploy.DeployEnv(sys.argv[1], backend="native") as env:
    for command in ("cat /dev/zero >big", "exec 9>big; rm big; cat /dev/zero >&9", "echo 'cat /dev/zero >big' >check"):
        env.reset(seed=0)
        print(repr(env.step(command)[4]["fault"]))
    env.reset(seed=0)
    os.system(f"cat /dev/zero >{ballast} 2>/dev/null")
    _, reward, _, truncated, info = env.step("submit")
    print(reward, truncated, info["false_claim"], bool(info["fault"]))
"""


@pytest.mark.skipif(os.getuid() != 0, reason="It mounts a small disk, which needs root.")
def test_a_full_disk_is_a_fault_only_if_others_filled_it(make_task, tmp_path):
    require_backend("native")
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=100m,mode=700 none "$ENVDEPLOY_SCRATCH" && exec "$@"'
    command = ["unshare", "--mount", "sh", "-c", script, "sh", sys.executable, "-c", FULL_DISK]
    variables = os.environ | {"ENVDEPLOY_SCRATCH": str(tmp_path / "disk")}
    printed = subprocess.check_output([*command, make_task(task_toml("sh check"))], env=variables, text=True)
    assert printed.splitlines() == ["''", "''", "''", "0.0 True False True"]
