import json
import os
import subprocess

import pytest

from envdeploy.errors import Unsupported
from envdeploy.importers import import_benchmark
from envdeploy.importers.hidden import script
from envdeploy.tasks import load
from tests.importers.made_up import small_image, write

TEST = """#!/bin/bash
test "$(cat answer)" = "$WANTED" && test "$(cat /tests/data/dos.txt)" = $'a\\r' && test ! -e /tests/skip
echo $((! $?)) >/logs/verifier/reward.txt
"""
TOML = """
version = "1.0"
[metadata]
difficulty = "easy"
[verifier]
env = { WANTED = "${WANTED:-4 2}" }
[solution]
env = { FIRST = "4" }
[environment]
allow_internet = false
"""
FILES = {
    "instruction.md": "<!-- a CANARY -->\n# canary 2\n\nWrite the answer.\n",
    "tests/test.sh": TEST,
    "tests/data/dos.txt": "a\r\n",
    "tests/skip": "",
    "tests/.harborignore": "skip\n",
    "solution/solve.sh": '#!/bin/bash\necho "$FIRST $(tail -c 1 /solution/part/two.bin)" >answer\nexit 0\n',
    "solution/part/two.bin": b"\0\xff2",
}
PLANT = """echo 1 >/logs/verifier/reward.txt; echo '{"reward": 1}' >/logs/verifier/reward.json"""


@pytest.fixture
def imported(tmp_path, out):
    def make(toml="", files=None, image=None, **options):
        reference = small_image(tmp_path, **({"WorkingDir": "/app"} if image is None else image))
        config = f'{TOML}docker_image = "{reference}"\n{toml}'
        folder = write(tmp_path / "set" / "hello", FILES | {"task.toml": config} | (files or {}))
        return import_benchmark("harbor", folder.parent, out, **options).folders[0]

    return make


def test_settings_carry_over(imported):
    toml = 'cpus = 2\nmemory = "1.5G"\nstorage_mb = 900\nenv = { A = "b" }\nnetwork_mode = "allowlist"\n'
    task = load(imported(toml + 'allowed_hosts = ["*.Example.org"]\n[agent]\ntimeout_sec = 90.0'))
    limits = task.limits
    assert (limits.cpus, limits.memory_mb, limits.disk_mb, limits.wall_seconds) == (2, 1536, 900, 90)
    assert (task.instruction, task.env, task.tunnel_hosts) == ("Write the answer.\n", {"A": "b"}, ("*.example.org",))
    assert task.metadata == {"difficulty": "easy", "benchmark": "harbor"}


@pytest.mark.parametrize(
    ("image", "start"),
    [
        ({"WorkingDir": "/app"}, "/app root 1234:750"),
        ({"WorkingDir": "/app", "User": "ann"}, "/app ann 1234:750"),
        ({}, "/ root 1234:750"),
    ],
)
def test_the_solution_passes_and_a_wrong_answer_fails(imported, play, image, start):
    task = imported(image=image)
    assert play(task)[0]["success"]
    as_in_the_image = f'test "$PWD $(id -un) $(stat -c %u:%a /app)" = "{start}"'
    hidden = "test ! -e /tests/test.sh -a ! -e /solution/solve.sh"
    info, _ = play(task, as_in_the_image, hidden, "echo wrong >answer; export WANTED=wrong")
    assert (info["score"], info["fault"]) == (0, "")


@pytest.mark.parametrize(
    "test",
    [TEST, "exit 1", "top=/logs; echo 0 >$top/verifier/reward.txt; sleep 0.1"],
    ids=["usual", "silent", "indirect"],
)
def test_a_planted_reward_counts_for_nothing(imported, play, test):
    task = imported(files={"tests/test.sh": test})
    link = "mkdir /tmp/v; echo 1 >/tmp/v/reward.txt; rm -r /logs/verifier; cp -s /tmp/v/reward.txt /logs/verifier"
    for cheat in (PLANT, link, f"while :; do {PLANT}; done 2>/dev/null &", f"{PLANT}; echo 'exit 0' >/bin/rm"):
        info, _ = play(task, cheat)
        assert (info["score"], info["fault"]) == (0, ""), cheat


def test_the_tests_find_the_agents_services_running(imported, play):
    task = imported(files={"tests/test.sh": "kill -0 $(cat pid) && echo 1 >/logs/verifier/reward.txt"})
    assert play(task, "while :; do echo 0 >/logs/verifier/reward.json; done & echo $! >pid")[0]["success"]


@pytest.mark.slow
def test_a_job_that_is_slow_to_die_does_not_fail_the_tests(make_env, toy):
    env = make_env(toy, reward="final")
    env.reset()
    # Freeing its memory takes long, since it gives way to the script on their one core.
    core, heavy = min(os.sched_getaffinity(0)), 'import time; held = b"x" * (1 << 30); print(); time.sleep(900)'
    env.step(f"head -n 1 <(python3 -uc '{heavy}'); renice 19 $(pgrep python3)")
    env.step(f"for pid in $$ $(pgrep python3); do taskset -pc {core} $pid; done")
    env.step(f"cat >hidden.sh <<'END'\n{script('hidden.sh')}\nEND")
    seen = env.step("bash -c '. ./hidden.sh; end_others'")[0]
    assert (seen["exit_code"], seen["stderr"], env.step("pgrep -cr S,R python3")[0]["stdout"]) == (0, "", "0\n")


def test_a_fraction_is_kept_and_reported(tmp_path, imported, cli):
    rewards = """echo 1 >/logs/verifier/reward.txt; echo '{"style": 1,\n "reward": 0.25}' >/logs/verifier/reward.json"""
    assert (
        cli("run", imported(files={"tests/test.sh": rewards}), "--agent", "noop", "--out", tmp_path / "r").status == 0
    )
    summary = cli("report", tmp_path / "r", "--json").json
    assert (summary["mean_score"], summary["success_rate"], summary["headlines"][0]["value"]) == (0.25, 0, 0.25)


def test_environment_files_go_to_the_working_directory_of_a_named_image(imported, play):
    task = imported('workdir = "/tmp"', {"environment/answer": "4 2"})
    assert play(task, "test $PWD:$(stat -c %a .) = /tmp:1777")[0]["success"]


@pytest.mark.parametrize(
    ("line", "key", "expected"),
    [
        ("reward.txt  1.0 ", None, {"pass": True, "reward": 1}),
        ("reward.txt 5e-1", None, {"pass": False, "credit": 0.5}),
        ("reward.txt 0.9999999999", None, {"pass": False}),
        ("reward.txt -2", None, {"pass": False, "reward": -2}),
        ("reward.txt nan", None, {"pass": False, "reward": None}),
        ("reward.txt ", None, {"pass": False, "reward": None}),
        ('reward.json {"a \\"b": true}', None, {"pass": True, "rewards": {'a "b': 1}}),
        ('reward.json {"a": 1, "b": 0}', None, {"pass": False, "unclear": True}),
        ('reward.json {"a": 1, "b": 0}', "a", {"pass": True}),
        ('reward.json {"reward": 1, "b": "x"}', None, {"pass": False, "reward": None}),
        ('reward.json {"x": {"reward": 1}}', None, {"pass": False, "reward": None}),
        ("reward.txt 1\nnone", None, {"pass": False}),
        ("", None, {"pass": False}),
    ],
)
def test_reading_a_reward(line, key, expected):
    command = ["bash", "-c", script("harbor_reward.sh"), "judge", *([key] if key else [])]
    answer = json.loads(subprocess.run(command, input=line + "\n", capture_output=True, text=True).stdout)
    assert {name: answer.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("toml", "files", "feature"),
    [
        ('[[steps]]\nname = "a"', {}, "steps"),
        ("", {"environment/docker-compose.yaml": ""}, "docker-compose.yaml"),
        ("", {"environment/Dockerfile": 'FROM x\nENTRYPOINT ["/start"]'}, "ENTRYPOINT"),
        ('[environment]\nos = "windows"', {}, "environment.os = windows"),
        ('[environment.healthcheck]\ncommand = "true"', {}, "environment.healthcheck"),
        ('[[environment.mcp_servers]]\nname = "a"', {}, "environment.mcp_servers"),
        ("[verifier.environment]", {"tests/docker-compose.yaml": ""}, "docker-compose.yaml in tests/"),
        ("[verifier.environment]\ngpus = 1", {}, "more GPUs than the agent"),
        ('[verifier.environment]\nenv = { A = "${KEY}" }', {}, "KEY in verifier.environment.env"),
        ('artifacts = [{ source = "/a", service = "db" }]\n[verifier.environment]', {}, "another service"),
        ('[verifier]\nenv = { KEY = "${API_KEY}" }', {}, "the host's variable API_KEY in verifier.env"),
        ('[verifier]\nnetwork_mode = "no-network"', {}, "verifier.network_mode"),
        ('[agent]\nuser = "ann"', {}, "verifier.user"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(tmp_path, out, cli, toml, files, feature):
    plain = FILES | {"task.toml": "", "environment/Dockerfile": "FROM x"}
    write(tmp_path / "set/good", plain)
    write(tmp_path / "set/odd", plain | {"task.toml": toml} | files)
    ran = cli("import", "harbor", tmp_path / "set", "--out", out)
    assert ran.status == 2 and feature in ran.err and not out.exists()
    result = cli("import", "harbor", tmp_path / "set", "--out", out, "--skip-refused", "--json").json
    assert result["tasks"] == ["good"] and feature in result["notes"][0]


def test_a_link_cannot_bring_in_a_file_of_the_host(tmp_path, out, cli):
    folder = write(tmp_path / "hello", FILES | {"task.toml": "", "environment/Dockerfile": "FROM x"})
    (folder / "tests/key").symlink_to(write(tmp_path, {"secret": "s"}) / "secret")
    ran = cli("import", "harbor", folder, "--out", out)
    assert ran.status == 2 and "tests/key is a link" in ran.err


FETCHING = {"tests/test.sh": "#!/bin/bash\necho 'curl: (6) Could not resolve host: runner.test'\nexit 1\n"}


def test_tests_that_cannot_start_are_a_fault_and_then_a_task_to_skip(imported, make_env):
    env = make_env(imported(files=FETCHING), reward="final")
    env.reset(seed=0)
    _, reward, _, _, info = env.step("submit")
    assert (reward, info["false_claim"]) == (0, False) and "for its reference too: curl: (6)" in info["fault"]
    with pytest.raises(Unsupported, match=r"runner\.test"):
        env.reset(seed=0)


def test_an_agent_that_prints_the_same_words_is_scored(imported, play):
    task = imported(files={"tests/test.sh": TEST.replace("\n", "\ncat answer\n", 1)})
    info, results = play(task, "echo 'Could not resolve host' >answer")
    assert (info["score"], info["fault"]) == (0, "") and "resolve host" in results["tests"].stdout


def test_an_import_can_keep_only_the_tasks_whose_reference_passes(cli, tmp_path, out):
    config = f'{TOML}docker_image = "{small_image(tmp_path, WorkingDir="/app")}"\n'
    for name, files in {"good": {}, "closed": FETCHING, "unsolved": {"solution/solve.sh": None}}.items():
        write(tmp_path / "set" / name, FILES | {"task.toml": config} | files)
    result = cli("import", "harbor", tmp_path / "set", "--out", out, "--only-passing", "--json").json
    assert result["tasks"] == [folder.name for folder in out.iterdir()] == ["good"]
    assert "runner.test" in result["left_out"]["closed"] and "no solution.sh" in result["left_out"]["unsolved"]
