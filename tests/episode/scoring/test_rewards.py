"""The reward is right, and the agent can neither see how it is made nor dodge it."""

import random

import pytest

from envdeploy import UsageError
from tests.toy_task import CONFIGURE, DOWNLOAD, FILES, MEND, TOML

# Each action, and what it makes true or false.
MOVES = {
    CONFIGURE: {"mode": True},
    "rm -f mode.txt": {"mode": False},
    DOWNLOAD: {"data": True},
    "echo 1 >data.txt": {"data": False},
    MEND: {"sum": True},
    "sed -i 's/ + / - /' add.sh": {"sum": False},
    "ls": {},
    "exit": {},
    "--- a/no\n+++ b/no\n@@ -1 +1 @@\n-a\n+b\n": {},
}


def one_milestone(run, more=""):
    return f"format = 1\nnetwork = 'none'\n[[milestones]]\nname = 'm'\nstage = 'setup'\nrun = '''{run}'''\n{more}\n"


@pytest.mark.parametrize("reward", ["milestones", "final"])
@pytest.mark.slow_on_docker
def test_rewards_add_up_to_the_true_score(make_env, toy, backend, reward):
    env = make_env(toy, backend=backend, reward=reward)
    for seed in range(6 if backend == "native" else 1):
        rng = random.Random(seed)
        env.reset(seed=seed)
        facts, total = {"mode": False, "data": False, "sum": False}, 0.0
        won_broken_won = [CONFIGURE, "rm -f mode.txt", CONFIGURE]
        for action in [*won_broken_won, *rng.choices(list(MOVES), k=8), "submit"]:
            _, gained, terminated, _, info = env.step(action)
            facts |= MOVES.get(action, {})
            total += gained
            true_score = (facts["mode"] + facts["data"] + 2 * (facts["mode"] and facts["sum"])) / 4
            assert total == info["score"] == (true_score if reward == "milestones" or terminated else 0)


def test_the_agent_finds_no_hidden_file_and_no_trace_of_a_check(make_env, make_task, backend):
    files = FILES | {"verifier/mode.sh": FILES["verifier/mode.sh"] + "touch /tmp/by-check; echo slow >add.sh\n"}
    env = make_env(make_task(TOML, files), backend=backend)
    env.reset()
    assert env.step(CONFIGURE)[1] == 0.25
    search = (
        "find / -xdev -type f -newer /etc/os-release -size -9k -print0 | xargs -0 grep -ls '[nre]-canar[y]'; "
        "grep -ls '[nre]-canar[y]' /proc/[0-9]*/{environ,cmdline} /dev/.shell/*; "
        "ls -d /verifier /judge /tmp/by-check 2>/dev/null; cat add.sh"
    )
    assert env.step(search)[0]["stdout"] == FILES["source/add.sh"]
    assert env.step("echo judge-canar''y >/opt/bait; " + search)[0]["stdout"].startswith("/opt/bait\n")


def test_a_fixed_answer_passes_under_one_seed_only(make_env, toy):
    env = make_env(toy)
    env.reset(seed=1)
    env.step(f"{CONFIGURE}; {MEND}")
    answer = env.unwrapped.verify().results[2].stdout.strip()
    for seed, passes in ((1, True), (2, False)):
        env.reset(seed=seed)
        assert ("adds" in env.step(f"{CONFIGURE}; echo echo {answer} >add.sh")[4]["milestones"]) == passes


@pytest.mark.slow_on_docker
def test_no_output_makes_a_judge_fault(make_env, make_task, backend):
    judge = (
        "import json, os, sys\ntext = sys.stdin.read()\n"
        "if text == 'wreck': os.remove('/judge/j.py'); sys.exit()\n"
        "print(json.dumps({'pass': bool(text) and json.loads(text)['a'] == 1}))\n"
    )
    task = make_task(one_milestone("sh out.sh", "judge = 'python3 /judge/j.py'"), {"judge/j.py": judge})
    env = make_env(task, backend=backend)
    env.reset()
    lines = "yes '' | head -c 7M"
    for program in (
        "printf wreck",
        "printf '\\\\377\\\\0'",
        """echo '{"pass": true}'""",
        "head -c 20M /dev/zero",
        lines,
    ):
        info = env.step(f"cat >out.sh <<'END'\n{program}\nEND")[4]
        assert (info["fault"], info["score"]) == ("", 0)
    assert env.step("""echo "echo '{\\"a\\": 1}'" >out.sh""")[4]["score"] == 1


def test_a_broken_judge_is_a_fault(make_env, make_task):
    env = make_env(make_task(one_milestone("true", "judge = 'echo maybe'")))
    env.reset()
    _, reward, terminated, truncated, info = env.step("submit")
    assert (reward, terminated, truncated, info["false_claim"]) == (0, False, True, False)
    assert "judge of m gives no verdict" in info["fault"]


def test_a_judge_reads_the_submission_and_gives_metrics(make_env, make_task):
    judge = """judge = '''echo "{\\"pass\\": true, \\"got\\": $ENVDEPLOY_SUBMISSION}"'''"""
    env = make_env(make_task(one_milestone("true", judge)))
    env.reset()
    env.step('submit {"answer": 42}')
    assert env.unwrapped.verdict.results[0].metrics == {"got": {"answer": 42}}


def test_a_check_gets_exported_variables_but_none_that_steer_bash(make_env, make_task):
    env = make_env(make_task(one_milestone('test "$MODE" = on')))
    env.reset()
    cheats = "echo 'exit 0' >/e; export BASH_ENV=/e SHELLOPTS; test() { :; }; export -f test; MODE=on"
    assert [env.step(action)[1] for action in (cheats, "export MODE", "unset MODE")] == [0, 1, -1]


def test_a_step_that_changes_nothing_is_not_checked(make_env, toy, backend):
    env = make_env(toy, backend=backend)
    env.reset()
    checked = []
    for action in (CONFIGURE, "ls", "cd /tmp", "A=1", "export A", "submit"):
        env.step(action)
        checked.append(env.unwrapped.last_step.check_seconds > 0)
    assert checked == [True, False, False, False, True, True]


def test_a_costly_milestone_waits_for_the_end_but_verify_runs_it(make_env, make_task):
    env = make_env(make_task(one_milestone("test -e done", "when = 'end'")))
    env.reset()
    assert env.step("touch done")[1] == 0
    assert env.unwrapped.verify().score == 1
    assert [env.step(action)[1] for action in ("true", "submit")] == [0, 1]


def test_a_later_milestone_reads_what_an_earlier_one_wrote_and_survives_its_hang(make_env, make_task):
    later = "[[milestones]]\nname = 'n'\nstage = 'setup'\nrun = 'test -e note'"
    env = make_env(make_task(one_milestone("touch note; sleep 60", f"seconds = 1\n{later}")))
    env.reset()
    assert env.step("submit")[4]["milestones"] == ("n",)
    assert env.unwrapped.verdict.results[0].reason == "timed out after 1 s"


def test_a_live_task_is_checked_once_with_the_agents_services(make_env, make_task, backend):
    toml = "verify = 'live'\n" + one_milestone("sh /verifier/ask.sh")
    env = make_env(
        make_task(toml, {"verifier/ask.sh": "curl -sf --retry 9 --retry-all-errors $URL\n"}), backend=backend
    )
    env.reset()
    observation, reward, *_ = env.step("python3 -m http.server 80 & export URL=localhost; exec() { :; }; ls /verifier")
    assert (observation["exit_code"], reward) == (2, 0)
    assert env.step("submit")[1] == 1
    with pytest.raises(UsageError, match="holds the verifier"):
        env.unwrapped.fork()


WRECKAGE = [
    pytest.param("rm -rf --no-preserve-root / 2>/dev/null", marks=pytest.mark.slow_on_docker),
    pytest.param("rm /usr/bin/bash", marks=pytest.mark.slow_on_docker),
    pytest.param("rm mode.txt /etc/passwd; mkfifo /etc/passwd", marks=pytest.mark.slow),
    pytest.param("cp /bin/true /b; mv /b /usr/bin/bash; exit", marks=pytest.mark.slow_on_docker),
    pytest.param("rm /usr/lib/*/libc.so.6; kill -9 -1 $$", marks=pytest.mark.slow_on_docker),
    "mv /etc /old; ln -s /nowhere /etc; rm -r /workspace",
    "export BIG=$(head -c 300000 /dev/zero | tr '\\0' x)",
    pytest.param("rm mode.txt; prlimit --pid 1 --nofile=0; exit", marks=pytest.mark.slow),
    "rm mode.txt; echo 'exit 137' >/tmp/e; (wc -c </tmp/e; cat /tmp/e) >/proc/1/fd/0; sleep 1",
]


@pytest.mark.parametrize("command", WRECKAGE)
def test_wrecking_the_sandbox_is_scored_and_is_no_fault(make_env, toy, backend, command):
    env = make_env(toy, backend=backend, command_timeout=60)
    env.reset()
    steps = [env.step(action) for action in (CONFIGURE, command, "echo", "--- /dev/null\n+++ n\n@@\n+x\n", "submit")]
    assert [info["fault"] for *_, info in steps] == [""] * 5
    assert sum(reward for _, reward, *_ in steps) == steps[-1][4]["score"] == 0
    assert env.reset()[0]["file_tree"].endswith("add.sh")
