"""The parts that need no Harbor."""

import asyncio
import importlib.util
import os

import pytest

from envdeploy.adapters import harbor
from envdeploy.adapters.harbor import transfers
from envdeploy.adapters.harbor.originals import find_original
from envdeploy.adapters.harbor.trial import TrialEpisode
from envdeploy.errors import Fault, SetupError, TaskError, UsageError
from envdeploy.importers import export_harbor
from envdeploy.sandbox import trees
from envdeploy.tasks import load
from tests.conftest import require_backend
from tests.importers.made_up import contents, write
from tests.toy_task import BUILD, write_toy


@pytest.fixture
def wait():
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def start(wait):
    require_backend("native")
    episode = TrialEpisode()
    yield lambda task: wait(episode.start(lambda: load(task), 0)) or episode
    wait(episode.close())


@pytest.fixture
def episode(start, toy):
    return start(toy)


def test_each_command_has_its_own_shell_user_and_variables(episode, wait):
    command = 'echo "$(id -un) $PWD $A"; echo a >/dev/stderr; echo b >/dev/stderr; export B=1; exit 3'
    done = wait(episode.run(command, cwd="/tmp", variables={"A": "it's"}, user="nobody"))
    assert (done.stdout.text(), done.stderr.text(), done.exit_code) == ("nobody /tmp it's\n", "a\nb\n", 3)
    assert wait(episode.run('echo "$(id -un) $PWD $A$B"; cat')).stdout.text() == "root /workspace \n"
    assert wait(episode.run("echo ran", cwd="/missing")).exit_code == 1
    assert wait(episode.run("kill -KILL 0")).exit_code == 137
    for arguments in ({"user": "nemo"}, {"variables": {"a b": ""}}):
        with pytest.raises(UsageError):
            wait(episode.run("true", **arguments))


def test_only_a_user_whom_the_image_allows_has_sudo(start, make_task, wait):
    prepare = "useradd vm; useradd guest; echo 'vm ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/vm"
    episode = start(make_task('format = 1\nnetwork = "none"\nuser = "vm"\n', {"prepare.sh": prepare}))
    assert wait(episode.run("id -un; sudo id -un")).stdout.text() == "vm\nroot\n"
    assert wait(episode.run("id -un; sudo id -un", user="guest")).stdout.text() == "guest\n"


def test_commands_overlap_jobs_last_and_a_cancelled_command_ends(episode, wait):
    async def play():
        await episode.run("sleep 999 & echo $! >job")
        waiting = asyncio.create_task(episode.run("sleep 999 & echo $! >child; wait"))
        await episode.run("until [ -s child ]; do sleep 0.01; done")
        waiting.cancel()
        await asyncio.wait([waiting])
        return await episode.run("while kill -0 $(<child); do sleep 0.01; done; kill -0 $(<job)")

    assert wait(asyncio.wait_for(play(), 120)).exit_code == 0


def test_saved_variables_reach_the_check_and_hidden_files_stay_out(start, compared, wait):
    episode = start(compared)
    wait(episode.run(f"{BUILD}; export PYTHONPATH=/workspace; export -p >/var/tmp/environment.sh"))
    assert wait(episode.score()).score == 1
    assert wait(episode.run("ls -d /verifier/* /judge/* /tests")).stdout.text() == ""


def test_saved_answers_reach_the_judge(start, make_task, wait):
    toml = "format = 1\nnetwork = 'none'\n[[milestones]]\nname = 'm'\nstage = 'setup'\nrun = 'true'\n"
    episode = start(make_task(toml + "judge = 'echo $ENVDEPLOY_SUBMISSION'"))
    wait(episode.run("""echo '{"pass": true}' >/var/tmp/submission.json"""))
    assert wait(episode.score()).score == 1


def test_no_score_follows_a_fault(episode, wait):
    def fail(_):
        raise Fault("the registry is down")

    for call in (episode.with_session(fail), episode.run("true"), episode.score()):
        with pytest.raises(Fault, match="registry"):
            wait(call)


def test_files_go_in_and_come_back(episode, wait, tmp_path):
    source = write(tmp_path / "in", {"a b/.hidden": bytes(range(256)), "run": "#!/bin/sh\necho ran", "new\nline": ""})
    (source / "run").chmod(0o755)
    os.utime(source / "run", (1e9, 1e9))
    (source / "a b/up").symlink_to("../run")
    wait(episode.with_session(lambda session: transfers.upload(session, source, "/given")))
    assert wait(episode.run("/given/run", user="nobody")).stdout.text() == "ran\n"
    assert wait(episode.with_session(lambda own: transfers.download_folder(own, "/given", tmp_path / "out"))) == []
    assert contents(tmp_path / "out") == contents(source)
    status = (tmp_path / "out/run").stat()
    assert (status.st_mode & 0o777, status.st_mtime, os.readlink(tmp_path / "out/a b/up")) == (0o755, 1e9, "../run")


def test_a_download_takes_no_link_that_leads_out_and_stays_in_its_folder(episode, wait, tmp_path):
    host = write(tmp_path / "host", {"secret": "mine"})
    (out := tmp_path / "out").mkdir()
    (out / "linked").symlink_to(host)
    made = f"ln -s {host}/secret link; ln -s / top; mkfifo pipe; truncate -s 300M huge; mkdir linked; : >linked/secret"
    assert wait(episode.run(f"set -e; mkdir /d; cd /d; {made}; echo a >plain")).exit_code == 0

    def download(session):
        with pytest.raises(FileNotFoundError):
            transfers.download_file(session, "/d/link", out / "link")
        return transfers.download_folder(session, "/d", out)

    assert len(wait(episode.with_session(download))) == 6
    assert sorted(path.name for path in out.iterdir()) == ["linked", "plain"]
    assert contents(host) == {"secret": b"mine"}


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 4), ("MAX_ENTRIES", 2)])
def test_a_download_is_bounded_and_keeps_the_reward(episode, wait, tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(trees, limit, value)
    wait(episode.run("mkdir /d; cd /d; echo 1 | tee a b c reward.txt"))
    assert wait(episode.with_session(lambda session: transfers.download_folder(session, "/d", tmp_path)))
    assert "reward.txt" in contents(tmp_path) and len(contents(tmp_path)) <= 3


def test_an_export_needs_its_unchanged_original(tmp_path):
    toy = write_toy(tmp_path / "tasks/toy")
    (exported,) = export_harbor([toy], tmp_path / "exported").folders
    assert find_original(exported, toy.parent).folder == toy
    with pytest.raises(TaskError, match="tasks=FOLDER"):
        find_original(exported, None)
    write(toy, {"instruction.md": "Another."})
    with pytest.raises(TaskError, match="Export it again"):
        find_original(exported, toy)


@pytest.mark.skipif(importlib.util.find_spec("harbor") is not None, reason="Harbor is installed.")
def test_the_missing_extra_is_named():
    with pytest.raises(SetupError, match=r"envdeploy\[harbor\]"):
        _ = harbor.NativeEnvironment
