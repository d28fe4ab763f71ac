import pickle

import pytest

import envdeploy
from envdeploy import DeployEnv, Submit, TaskError, UsageError
from envdeploy.breakage import HELD_OUT_SEEDS, TEST_KINDS, TRAIN_KINDS
from envdeploy.breakage.certify import certificate
from envdeploy.breakage.damage import Damage, edit
from envdeploy.breakage.deployment import deploy
from envdeploy.rollouts import read_episodes
from envdeploy.rollouts.export.dockerfile import export_dockerfiles
from tests.breakage.workshop import FILES, TOML
from tests.conftest import require_backend

BY_PACKAGE_MANAGERS = ("missing-dependency", "wrong-version", "missing-system-package")
LISTING = "find /workspace /usr/local /etc /opt /root /var/log /tmp -printf '%T@ %p\\n' >/dev/shm/listing"


@pytest.fixture
def native(make_env):
    require_backend("native")
    return lambda task, **options: make_env(task, **{"backend": "native", "breakages": 1, **options}).unwrapped


def play(env, actions):
    return [env.step(action) for action in actions]


def check_rewards(env, seed):
    env.reset(seed=seed)
    _, reward, _, _, info = env.step(Submit())
    assert (reward, info["score"], info["success"], info["false_claim"]) == (0, 0, False, True)
    env.reset(seed=seed)
    steps = play(env, env.reference())
    assert sum(step[1] for step in steps) == 1 and steps[-1][4]["success"]


@pytest.mark.parametrize("kind", [kind for kind in TRAIN_KINDS + TEST_KINDS if kind not in BY_PACKAGE_MANAGERS])
def test_each_kind_earns_0_untouched_and_1_repaired(native, workshop, kind):
    env = native(workshop, breakage_kinds=kind)
    try:
        check_rewards(env, 0)
    except UsageError:  # Its only damage is a held-out one.
        check_rewards(env, HELD_OUT_SEEDS[0])
    assert env.variant.kinds == (kind,)


@pytest.mark.slow
@pytest.mark.parametrize("kind", BY_PACKAGE_MANAGERS)
def test_the_kinds_that_need_a_registry(native, make_task, kind):
    toml = (
        'format = 1\nnetwork = "packages"\nas_of = 2026-12-01\n[[milestones]]\nname = "works"\nstage = "setup"\n'
        """run = '''hello && python -c "import six, idna; six.ensure_str; idna.intranges; idna.IDNAError" '''\n"""
    )
    solution = (
        "apt-get update && apt-get install -y hello\n"
        "python3 -m venv /opt/venv && . /opt/venv/bin/activate && pip install six==1.12.0 idna\n"
    )
    env = native(make_task(toml, {"solution.sh": solution}), breakage_kinds=kind)
    try:
        check_rewards(env, 0)
    except UsageError:
        check_rewards(env, HELD_OUT_SEEDS[0])
    env.reset(seed=env.provenance()["seed"])
    assert env.step("cat /var/log/dpkg.log /var/log/apt/* /var/lib/dpkg/status-old; ls ~/.cache/pip")[0]["stdout"] == ""


@pytest.mark.slow_on_docker
def test_several_breakages_on_both_backends(make_env, workshop, backend):
    env = make_env(workshop, backend=backend, breakages=2, reward="final").unwrapped
    check_rewards(env, 1)
    assert len(set(env.variant.targets)) == 2
    assert env.provenance()["variant"]["kinds"] == list(env.variant.kinds)


def test_a_seed_names_its_variant_and_held_out_seeds_share_no_damage(native, workshop):
    def drawn(env, seeds):
        return [env.reset(seed=seed) and env.variant.id for seed in seeds]

    env = native(workshop)
    training, held_out = drawn(env, range(8)), drawn(env, HELD_OUT_SEEDS[:8])
    assert drawn(native(workshop), range(7, 3, -1)) == training[:3:-1]
    assert len(set(training)) > 4 and not set(training) & set(held_out)


def test_the_score_is_rescaled_and_never_below_0(native, workshop):
    env = native(workshop, breakage_kinds="removed-api")
    _, info = env.reset(seed=0)
    assert (info["score"], info["milestones"], env.variant.broken_score) == (0, ("doubles",), 0.5)
    steps = play(env, ["chmod -x /usr/local/bin/double", env.variant.repair, "chmod +x /usr/local/bin/double"])
    assert [(step[1], step[4]["milestones"]) for step in steps] == [(0, ()), (0, ("sums",)), (1, ("doubles", "sums"))]


def test_nothing_tells_the_agent_what_was_broken(native, workshop):
    env = native(workshop, breakages=2, breakage_kinds="all")
    times, goals = [], set()
    for seed in range(4):
        observation, info = env.reset(seed=seed)
        goals.add(observation["instruction"])
        assert not any(kind in repr((observation, info)) for kind in env.variant.kinds)
        assert env.step("find /workspace /usr/local /etc /opt /root -newer /etc/machine-id")[0]["stdout"] in (
            "",
            "/etc\n",
        )
        seen = env.step(LISTING + "; cp /dev/shm/listing /listing; ls -a ~/.bash_history .git")[0]
        assert seen["stdout"] == ""
        times.append(dict(line.split(" ", 1)[::-1] for line in env.read_file("/listing").decode().splitlines()))
    assert goals == {FILES["instruction.md"]}
    files = set.intersection(*map(set, times)) - {"/tmp", "/etc", "/etc/hosts", "/etc/resolv.conf", "/etc/hostname"}
    assert "/workspace/summing.py" in files
    assert [path for path in files if len({each[path] for each in times}) > 1] == []
    assert not [
        path for each in times for path in each if path.endswith((".orig", ".bak", "~", "summing.cpython-311.pyc"))
    ]


@pytest.mark.parametrize("kind", ["cuda-assumed", "stale-build"])
def test_no_copy_of_a_damaged_program_mends_it(native, workshop, kind):
    env = native(workshop, breakage_kinds=kind)
    next(seed for seed in range(30) if env.reset(seed=seed) and "/bin/double" in env.variant.targets[0])
    copies = env.step("find /workspace /usr/local /opt -type f -name double")[0]["stdout"].split()
    assert len(copies) == 2
    assert [env.step(f"{copy} 21")[0]["stdout"] for copy in copies] == ["", ""]
    assert play(env, env.reference())[-1][4]["success"]


def test_what_is_not_certified_has_its_reason(native, workshop):
    env = native(workshop)
    env.reset(seed=0)
    deployment = deploy(env._setup)

    def rejection(path, repair):
        return certificate(deployment, [Damage(target=path, edits=(edit("delete", path),), repair=repair)]).rejection

    assert rejection("/workspace/twice.c", "true") == "breaks nothing"
    assert rejection("/workspace/numbers.txt", "true") == "is not mended by its repair"
    assert rejection("/workspace/absent", "true").startswith("cannot be done")
    assert rejection("/workspace/numbers.txt", "seq 100 >numbers.txt") == ""


def test_a_snapshot_carries_its_variant_to_an_env_without_breakages(native, workshop):
    env, plain = native(workshop), native(workshop, breakages=0)
    env.reset(seed=3)
    snapshot = env.snapshot()
    plain.reset(options={"snapshot": pickle.loads(pickle.dumps(snapshot))})
    assert plain.variant == env.variant and plain.provenance()["options"]["breakages"] == 1
    assert sum(step[1] for step in play(plain, plain.reference())) == 1
    plain.reset(seed=3)
    assert plain.variant is None


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"breakage_kinds": "crfl"}, "Did you mean crlf"),
        ({"breakage_kinds": "removed-api", "breakages": 9}, "no variant with breakages=9.*most that fitted.* 1"),
        ({"breakages": -1}, "breakages=-1"),
    ],
)
def test_bad_options(native, workshop, options, said):
    with pytest.raises(UsageError, match=said):
        native(workshop, **options).reset(seed=0)


def test_a_task_needs_a_solution_that_works(make_task):
    require_backend("native")
    sources = {name: text for name, text in FILES.items() if name != "solution.sh"}
    with DeployEnv(make_task(TOML, sources), breakages=1) as env, pytest.raises(UsageError, match=r"a solution\.sh"):
        env.reset()
    failing = make_task(TOML, sources | {"solution.sh": "true\n"})
    with DeployEnv(failing, breakages=1) as env, pytest.raises(TaskError, match="the milestone doubles fails"):
        env.reset()


def test_a_run_skips_a_task_that_is_too_small_and_exports_no_repair_as_a_dockerfile(workshop, toy, tmp_path):
    options = {"breakages": 1, "breakage_kinds": "removed-api", "backend": require_backend("native")}
    summary = envdeploy.run([workshop, toy], "oracle", out=tmp_path / "run", **options)
    assert (summary.success_rate, list(summary.tasks), list(summary.skipped)) == (1, ["workshop"], ["toy"])
    with pytest.raises(UsageError, match="with breakages do not count"):
        export_dockerfiles(read_episodes(tmp_path / "run"), tmp_path / "deployed")
