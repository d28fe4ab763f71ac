"""A task's `[verifier]`: the milestones run in a fresh sandbox, which gets only the artifacts."""

import re

import pytest

from envdeploy.errors import SetupError, TaskError
from envdeploy.tasks import load, task_hash
from envdeploy.tasks.files import source_files
from tests.importers.made_up import small_image, write

TOML = """\
format = 1
network = "none"
image = "{image}"
{top}
[verifier]
{verifier}
[[milestones]]
name = "answers"
stage = "setup"
run = "bash /verifier/look.sh"
"""
ANSWER = 'test "$(cat answer)" = 42'


@pytest.fixture
def task(make_task, tmp_path):
    def make(verifier='artifacts = ["/workspace/answer"]', look=ANSWER, top="", files=None):
        toml = TOML.format(image=small_image(tmp_path), verifier=verifier, top=top)
        return make_task(toml, {"verifier/look.sh": look} | (files or {}))

    return make


def seen(env, *commands):
    """The milestone's result after the commands."""
    env.reset(seed=0)
    for command in commands:
        observation, *_, info = env.step(command)
        assert (observation["exit_code"], info["fault"]) == (0, ""), observation["stderr"]
    return env.unwrapped.verdict.results[0]


@pytest.mark.slow_on_docker
def test_only_the_artifacts_reach_the_verifier(task, make_env, backend):
    env = make_env(task(), backend=backend)
    tamper = "printf '#!/bin/bash\\necho 42' >/tmp/cat; chmod +x /tmp/cat; cp -f /tmp/cat /bin; export PATH=/tmp:$PATH"
    assert not seen(env, f"echo 1 >answer; {tamper}").passed
    assert "/workspace/answer is left out" in seen(env, "echo 42 >other; ln -s other answer").reason
    assert seen(env, "echo 42 >answer; rm /bin/* /etc/passwd").passed
    assert not seen(env, "mkdir answer; echo 42 >answer/answer").passed


def test_a_folder_arrives_with_its_modes_times_and_inner_links(task, make_env, backend):
    artifacts = 'artifacts = [{ path = "/out", exclude = ["*.tmp", "cache"] }]'
    look = "cd /out; find . -mindepth 1 -printf '%P %y %m %l\\n'; stat -c %Y run; cat hard 'a b'"
    files = {"prepare.sh": "mkdir /out; : >/out/stale"}
    made = """cd /out; rm stale; mkdir -p sub cache/deep; echo a >x.tmp; ln x.tmp hard; echo b >'a b'; : >run
        chmod 600 'a b'; chmod 6777 run; touch -d @1000000000 run; ln -s ../run sub/up; ln -s .. sub/top
        ln -s /verifier/look.sh absolute; ln -s ../verifier climbs; ln -s sub/top/../verifier roundabout"""
    lines = seen(make_env(task(artifacts, look, files=files), backend=backend), made).stdout.splitlines()
    assert sorted(line.strip() for line in lines[:-3]) == [
        "a b f 600",
        "hard f 644",
        "run f 755",
        "sub d 755",
        "sub/top l 777 ..",
        "sub/up l 777 ../run",
    ]
    assert lines[-3:] == ["1000000000", "a", "b"]


@pytest.mark.slow_on_docker
def test_no_odd_tree_is_a_fault(task, make_env, backend):
    env = make_env(task('artifacts = ["/workspace"]'), backend=backend)
    names = """: >$'\\377\\n'; : >./--help; : >'a\\b'; ln -s loop loop"""
    deep = "(for n in {1..30}; do mkdir $(printf %0200d 0); cd 0*; done; : >f)"
    changing = "while :; do head -c 3000000 /dev/zero >log; done &"
    assert seen(env, f"echo 42 >answer; {names}").passed
    seen(env, deep, f"{changing} sleep 0.1")


def test_it_has_its_own_image_user_folder_and_variables(task, make_env, tmp_path):
    own = f"""artifacts = ["/workspace/answer"]
        image = "{small_image(tmp_path, WorkingDir="/app", Env=["FROM=image"])}"
        prepare = "echo own >/prepared"
        user = "ann"
        workspace = "image"
        env = {{ B = "b" }}"""
    look = 'echo "$(id -un) $PWD $FROM $A$B$C $(cat /prepared /workspace/*)"'
    folder = task(own, look, top='env = { A = "a" }', files={"prepare.sh": "echo task >/prepared"})
    assert seen(make_env(folder), "echo 42 >answer; export C=c").stdout == "ann /app image b own\n42\n"


def test_artifacts_that_wreck_the_verifier_are_no_fault(task, make_env):
    result = seen(make_env(task('artifacts = ["/etc"]\nuser = "ann"')), "echo >/etc/passwd")
    assert "does not start with the artifacts" in result.reason


def test_an_image_without_tar_is_not_blamed_on_the_agent(task, make_env):
    env = make_env(task('artifacts = ["/workspace"]\nprepare = "rm /bin/tar"'))
    env.reset()
    assert "needs tar" in env.step(": >answer")[4]["fault"]


def test_an_image_that_cannot_be_had_shows_at_the_reset(task, make_env):
    with pytest.raises(SetupError, match="/no/such"):
        make_env(task('artifacts = []\nimage = "docker-archive:/no/such"')).reset()


def test_its_dockerfile_is_hashed_and_is_no_part_of_a_source(task):
    folder = task('artifacts = []\nbuild = "tests"', top='source = { path = "." }', files={"tests/Dockerfile": "a"})
    before = task_hash(load(folder))
    write(folder, {"tests/Dockerfile": "b"})
    assert task_hash(load(folder)) != before and not source_files(load(folder))


@pytest.mark.parametrize(
    ("top", "verifier", "message"),
    [
        ("", "", "verifier.artifacts: is missing"),
        ("", 'artifacts = "/a"', "verifier.artifacts: must be an array"),
        ("", 'artifacts = ["a"]', "must be an absolute path"),
        ("", 'artifacts = ["/"]', "a file or a folder below /"),
        ("", 'artifacts = [{ path = "/a", exlude = [] }]', "did you mean exclude?"),
        ("", "artifacts = []\nlimits = { cpu = 1 }", "did you mean cpus?"),
        ("", "artifacts = []\nlimits = { gpus = 1 }", "cannot have more"),
        ("", 'artifacts = []\nbuild = "absent"', "absent/Dockerfile does not exist"),
        ('verify = "live"', "artifacts = []", 'cannot be "live"'),
    ],
)
def test_a_bad_table_is_named(task, top, verifier, message):
    with pytest.raises(TaskError, match=re.escape(message)):
        load(task(verifier, top=top))
