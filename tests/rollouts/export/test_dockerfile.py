import contextlib
import shutil
import time
import uuid

import docker
import pytest

import envdeploy
from envdeploy import Record, Submit, UsageError
from envdeploy.rollouts.export.dockerfile import export_dockerfiles
from envdeploy.rollouts.export.replay import step_script
from envdeploy.rollouts.storage.store import read_episodes, write_episode
from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.images.recipes import get_image
from envdeploy.tasks import load
from envdeploy.tasks.recording import read_recording
from tests import toy_task
from tests.conftest import require_backend
from tests.distributed.watching import PLAIN
from tests.tasks.sources.test_sources import commit

FILES = r"printf 'a\r\nb\r\n' >dos; printf 'caf\351\nb' >latin; echo a >old; chmod +x old; echo a >gone; echo a >'a b'"
PATCH = """\
*** Begin Patch
*** Update File: dos
-b
+c
*** Update File: latin
-b
+c
*** Update File: old
*** Move to: sub/new
-a
+$(b) `c` \\
*** Update File: a b
-a
+END_OF_FILE
*** Delete File: gone
*** End Patch
"""
LISTING = "find . -type f -printf '%p %m ' -exec cksum {} ';' | sort"


def test_a_patch_as_bash_leaves_the_same_files(make_env, toy, tmp_path):
    with Record(make_env(toy), tmp_path) as env:
        env.reset()
        env.step(FILES)
        assert env.step(PATCH)[0]["exit_code"] == 0
        patched = env.step(LISTING)[0]["stdout"]
        env.reset()
        ((_, episode),) = read_episodes([tmp_path])
        env.step(FILES)
        env.step(step_script(episode.steps[1]))
        assert env.step(LISTING)[0]["stdout"] == patched and "./sub/new 755" in patched


@pytest.fixture
def solved(tmp_path):
    envdeploy.run(toy_task.write_toy(tmp_path / "toy"), "oracle", out=tmp_path / "run")
    return lambda: read_episodes([tmp_path / "run"])


def test_the_context_holds_the_steps_and_nothing_hidden(solved, tmp_path):
    for _ in range(2):
        (dockerfile,) = export_dockerfiles(solved(), tmp_path / "out")
    everything = b"".join(path.read_bytes() for path in dockerfile.parent.rglob("*") if path.is_file())
    assert toy_task.MEND.encode() in everything and b"# Adder" in everything
    assert b"verifier-canary" not in everything and b"judge-canary" not in everything


def test_someone_elses_dockerfile_is_not_overwritten(solved, tmp_path):
    (tmp_path / "Dockerfile").write_text("FROM mine")
    with pytest.raises(UsageError, match="did not write it"):
        export_dockerfiles(solved(), tmp_path)
    assert (tmp_path / "Dockerfile").read_text() == "FROM mine"


def test_the_task_must_be_the_one_that_was_solved(solved, tmp_path):
    moved = shutil.copytree(tmp_path / "toy", tmp_path / "elsewhere" / "toy")
    (tmp_path / "toy" / "source" / "add.sh").write_text("changed")
    with pytest.raises(UsageError, match="has changed since"):
        export_dockerfiles(solved(), tmp_path / "out")
    assert export_dockerfiles(solved(), tmp_path / "out", [load(moved)])[0].exists()


def test_without_a_success_there_is_nothing_to_export(toy, tmp_path):
    envdeploy.run(toy, "noop", out=tmp_path)
    with pytest.raises(UsageError, match="No episode passed"):
        export_dockerfiles(read_episodes([tmp_path]), tmp_path / "out")


def replaying(make_env, make_task, tmp_path):
    """An episode of the toy whose workspace also holds the exported steps of tmp_path/run."""
    export_dockerfiles(read_episodes([tmp_path / "run"]), tmp_path / "out")
    replay = tmp_path / "out" / "deployment" / "replay"
    files = {f"source/{path.relative_to(replay)}": path.read_bytes() for path in replay.rglob("*.*")}
    env = make_env(make_task(toy_task.TOML, {**toy_task.FILES, **files, "source/host.sh": ""}), reward="final")
    env.reset()
    return env


def test_jobs_are_awaited_as_in_the_episode_and_outlive_a_step_that_is_stopped(make_env, make_task, toy, tmp_path):
    with Record(make_env(toy, reward="final", command_timeout=3), tmp_path / "run") as env:
        env.reset()
        for action in ("(sleep 1; echo a >a; exit 7) &", "wait $!; echo $? >>a", "sleep 800 &", "sleep 900"):
            env.step(action)
        env.step(f"{load(toy).solution}\n(sleep 1; echo b >b) &")
        time.sleep(1.5)
        env.step("submit")
    env = replaying(make_env, make_task, tmp_path)
    # Only the fourth step is to meet the short limit.
    assert env.step("for step in steps/*[1235].*sh; do echo 60 >${step%.sh}.limit; done")[0]["exit_code"] == 0
    seen = env.step("bash replay.bash 1 1 &>/dev/null; echo $?; cat a b; pgrep -a sleep | cut -d ' ' -f 3")[0]
    assert seen["stdout"].split() == ["0", "a", "7", "b", "800"]


def test_a_step_that_is_stopped_before_it_began_does_not_run_later(solved, make_env, make_task, tmp_path):
    env = replaying(make_env, make_task, tmp_path)
    env.step("rm steps/*; for n in 1 2; do echo echo ran $n >steps/$n.sh; done; echo 0 >steps/1.limit")
    seen = env.step("echo 'rm ~/.bashrc; sleep 900' >~/.bashrc; bash replay.bash 60 0")[0]["stdout"]
    assert seen.splitlines() == ["== step 1.sh", "== exit code 124", "== step 2.sh", "ran 2"]


def test_the_replay_reads_bashrc_as_the_episode_did(make_env, make_task, toy, tmp_path):
    steps = [
        "echo '[[ $- == *i* ]] || return; export FROM=bashrc; show() { echo $FROM >>seen; }' >~/.bashrc; exec bash",
        "show; export FROM=agent; exit 3",
        f"show\n{load(toy).solution}",
    ]
    with Record(make_env(toy, reward="final"), tmp_path / "run") as env:
        env.reset()
        for action in (*steps, "submit"):
            env.step(action)
        assert env.unwrapped.read_file("seen") == b"bashrc\nagent\n"
    env = replaying(make_env, make_task, tmp_path)
    assert env.step("bash replay.bash 60 1 >/dev/null; cat seen")[0]["stdout"] == "bashrc\nagent\n"


def test_names_cannot_become_instructions(solved, tmp_path):
    ((path, episode),) = solved()
    write_episode(path, episode.model_copy(update={"id": "a\nRUN touch /in"}))
    (dockerfile,) = export_dockerfiles(solved(), tmp_path / "out")
    assert [line[0] for line in dockerfile.read_text().splitlines() if "touch /in" in line] == ["#"]


@pytest.mark.parametrize(("strict", "status"), [(1, 1), (0, 0)])
def test_the_replay_carries_the_shell_on_or_stops(make_env, make_task, toy, tmp_path, strict, status):
    first = ["cd /usr; here=$PWD; say() { echo $here; }", "export FROM=$(say); cd -; exit 3", "fi", "cat; unset PAGER"]
    with Record(make_env(toy, reward="final"), tmp_path / "run") as env:
        env.reset()
        for action in (
            *first,
            "test -f README.md",
            "export WHERE=$PWD LEFT=${PAGER-gone}",
            load(toy).solution,
            "submit",
        ):
            env.step(action)
    env = replaying(make_env, make_task, tmp_path)
    assert env.step(f"rm README.md; bash replay.bash 60 {strict}")[0]["exit_code"] == status
    exported = env.step("(. ./environment.sh; echo $FROM $WHERE $LEFT)")[0]["stdout"]
    assert exported == ("\n" if strict else "/usr /workspace gone\n")


@contextlib.contextmanager
def built(episodes, out):
    """Builds on our own image of Debian, since a registry may be out of reach."""
    require_backend("docker")
    (dockerfile,) = export_dockerfiles(read_episodes([episodes]), out)
    base, tag = get_image(get_backend("docker"), "cpu").layer.id, f"exported:{uuid.uuid4().hex}"
    with contextlib.closing(docker.from_env(timeout=900)) as client:
        client.images.build(path=str(dockerfile.parent), tag=tag, buildargs={"BASE": base}, forcerm=True)
        try:
            yield client, tag
        finally:
            client.images.remove(tag, force=True)


@pytest.mark.slow
def test_a_workspace_from_git_can_be_cloned_as_in_the_episode(make_env, make_task, tmp_path):
    commit(tmp_path / "study", {"a": "old"})
    source = f'[source]\ngit = "{tmp_path}/study"\ncommit = "{commit(tmp_path / "study", {"a": "new"})}"'
    with Record(make_env(make_task(PLAIN.format(source))), tmp_path / "run") as env:
        env.reset()
        env.step("timeout -s KILL 10 git clone -q --filter=blob:none file://$PWD done")
        env.step("submit")
    with built(tmp_path / "run", tmp_path / "out") as (client, tag):
        assert client.containers.run(tag, ["cat", "done/a"], remove=True) == b"new"


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_a_real_tasks_dockerfile_builds_and_passes_its_verifier(make_env, tmp_path, monkeypatch):
    task = load("emcee")
    with Record(make_env(task, reward="final", command_timeout=300), tmp_path / "run") as env:
        env.reset(seed=0)
        patch = "--- /dev/null\n+++ b/notes.txt\n@@ -0,0 +1 @@\n+patched\n"
        for action in ("export FROM=/usr; false", patch, task.solution):
            env.step(action)
        assert env.step(Submit())[4]["success"]

    with built(tmp_path / "run", tmp_path / "out") as (client, tag):
        probe = "cd /; echo $FROM; cat /workspace/notes.txt; python -c 'import emcee; print(emcee.__version__)'"
        assert client.containers.run(tag, ["bash", "-c", probe], remove=True).split() == [b"/usr", b"patched", b"2.2.1"]
        # The image holds the prepared source, so the task's recording still applies.
        monkeypatch.setattr("envdeploy.episode.task_setup.read_recording", lambda _: read_recording(task))
        exported = task.model_copy(update={"image": tag, "source": None, "prepare": None})
        with make_env(exported, backend="docker", reward="final") as env:
            env.reset(seed=1)
            env.step(". /opt/envdeploy/environment.sh")
            assert env.step(Submit())[4]["score"] == 1
