"""A cluster that the user names: two nodes, each with its own ENVDEPLOY_HOME and ENVDEPLOY_SCRATCH."""

import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import ray

from envdeploy import DeployEnv, SetupError, UsageError, folders
from envdeploy.distributed import Job, connect, on_every_node, run_jobs
from envdeploy.distributed.cluster.local import start_node, token_variables
from envdeploy.sandbox import diagnose
from envdeploy.tasks import load, task_hash
from tests import toy_task
from tests.distributed.watching import PLAIN, inside, limited, long_sleep, running
from tests.waiting import eventually


@pytest.fixture(scope="module")
def cluster(toy):
    """The second node has two made-up GPUs, and borrows the base image, which takes a minute to build or unpack."""
    with DeployEnv(toy) as env:
        env.reset()
    root = Path(tempfile.mkdtemp(prefix="edn-", dir=folders.scratch().parent))
    places = {"ENVDEPLOY_HOME": str(root / "home"), "ENVDEPLOY_SCRATCH": str(root / "scratch")}
    shutil.copytree(folders.home() / "images", root / "home" / "images", copy_function=os.symlink)
    (layers := root / "home" / f"layers-{os.getuid()}").mkdir()
    for unpacked in (folders.home() / layers.name).glob("image-*[0-9a-f]"):
        (layers / unpacked.name).symlink_to(unpacked)
    ray.shutdown()
    with pytest.MonkeyPatch.context() as patch:
        for name, value in token_variables().items():
            patch.setenv(name, value)
        with (
            start_node(cpus=2, gpus=0, variables={"RAY_health_check_period_ms": "500"}) as head,
            start_node(join=head.address, cpus=2, gpus=2, variables=places) as second,
        ):
            patch.setenv("RAY_ADDRESS", head.address)
            connect()
            yield SimpleNamespace(head=head, second=second, homes={folders.home(), root / "home"}, home=root / "home")
            ray.shutdown()
    no_engine = {"DOCKER_HOST": f"unix://{root}/absent"}  # The engine's images belong to the other tests.
    subprocess.run([sys.executable, "-m", "envdeploy", "clean", "--caches"], env=os.environ | places | no_engine)
    shutil.rmtree(root, ignore_errors=True)


def test_every_node_is_checked_and_one_failure_spoils_no_other(cluster):
    home = cluster.home

    def check():
        if folders.home() == home:
            raise SetupError("This one is broken.")
        return Path.home(), diagnose()

    good, bad = sorted(on_every_node(check), key=lambda result: result.error)
    assert cluster.head.id[:8] in good.node
    assert good.value[0] == Path.home()
    assert [finding.name for finding in good.value[1]] == [finding.name for finding in diagnose()]
    assert (bad.value, bad.error) == (None, "SetupError: This one is broken.")
    with pytest.raises(UsageError, match="already uses"):
        connect("127.0.0.1:1")


def test_a_cluster_that_ray_start_left_is_joined_but_only_with_its_token(cluster, tmp_path):
    (tmp_path / "ray").mkdir()
    (tmp_path / "ray" / "ray_current_cluster").write_text(cluster.head.address)
    program = "import ray, envdeploy.distributed as d; d.connect(); print(len(ray.nodes()))"

    def join(**more):
        variables = os.environ | {"RAY_ADDRESS": "", "RAY_TMPDIR": str(tmp_path), **more}
        return subprocess.run([sys.executable, "-c", program], env=variables, capture_output=True, text=True)

    assert join().stdout == "2\n"
    refused = join(RAY_AUTH_TOKEN="of another cluster").stderr
    assert f"SetupError: Cannot join the Ray cluster at {cluster.head.address}" in refused


def test_a_task_with_outside_files_and_an_agent_reach_both_nodes(cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("ENVDEPLOY_EPISODE_CPUS", "1")  # So three jobs need both nodes.
    repository, data = tmp_path / "repository", tmp_path / "data.csv"
    inputs = f'[source]\npath = "../.."\n[[assets]]\npath = "{data}"\nto = "/data/d.csv"\n'
    folder = toy_task.write_task(repository / "tasks" / "mine", PLAIN.format(inputs))
    for name, text in {".gitignore": "*.log\n", "a.log": "", "kept.log": "", "run.sh": "echo ran\n"}.items():
        (repository / name).write_text(text)
    (repository / "run.sh").chmod(0o755)
    (repository / "link").symlink_to("/etc/passwd")
    subprocess.run("git init -q && git add -f kept.log", shell=True, cwd=repository, check=True)
    data.write_text("1,2\n")
    toy_task.write_task(tmp_path / "elsewhere", "", {"check.sh": "true\n"})
    (folder / "verifier").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "agent.py").write_text("ACTION = './run.sh; cat /data/d.csv; readlink link; ls -A'\n")
    task = load(folder)
    expected = task_hash(task)

    def play(job):
        eventually(lambda: not repository.exists())
        with DeployEnv(job.task, gpu_ids=job.gpu_ids) as env:
            env.reset()
            stdout = env.step(runpy.run_path(job.agent_file)["ACTION"])[0]["stdout"]
            return folders.home(), job.agent_file.name, env.provenance()["task_hash"], stdout

    results, jobs = [], [*[Job(task, "play", tmp_path / "agent.py")] * 3, Job(task)]
    for outcome in run_jobs(lambda job: job.payload and play(job), jobs, workers=4):
        # These nodes do share a disk, so the originals go as soon as they have been sent.
        shutil.rmtree(tmp_path, ignore_errors=True)
        results += [outcome.value] if outcome.value else []
    seen = "ran\n1,2\n/etc/passwd\n.gitignore\nkept.log\nlink\nrun.sh\n"
    assert set(results) == {(home, "agent.py", expected, seen) for home in cluster.homes}


def test_a_task_brings_the_one_that_it_extends(cluster, compared, tmp_path):
    base = shutil.copytree(compared, tmp_path / "base")
    task = load(toy_task.write_task(tmp_path / "port", 'format = 1\nextends = "../base"\n'))
    expected, solution = task_hash(task), load(base).solution

    def play(job):
        eventually(lambda: not base.exists())
        with DeployEnv(job.task) as env:
            env.reset()
            return env.step(solution)[1], env.provenance()["task_hash"]

    results = []
    for outcome in run_jobs(lambda job: job.payload and play(job), [Job(task, "play"), Job(task)], workers=2):
        shutil.rmtree(tmp_path, ignore_errors=True)
        results += [outcome.value] if outcome.value else []
    assert results == [(1, expected)]


def test_each_job_and_each_env_gets_gpus_of_its_own(cluster, make_task, make_vec, tmp_path):
    one, both = load(make_task(limited(gpus=1))), load(make_task(limited(gpus=2)))
    (marks := tmp_path / "marks").mkdir()

    def hold(job):
        for gpu in job.gpu_ids:
            (marks / gpu).touch(exist_ok=False)
        (tmp_path / f"began-{job.payload}").touch()
        eventually(lambda: (tmp_path / "began-0").exists() == (tmp_path / "began-1").exists())
        for gpu in job.gpu_ids:
            (marks / gpu).unlink()
        return sorted(job.gpu_ids), folders.home()

    done = list(run_jobs(hold, [Job(one, 0), Job(one, 1), Job(both, 2)], workers=2))
    assert sorted(outcome.value for outcome in done) == [(ids, cluster.home) for ids in (["0"], ["0", "1"], ["1"])]
    assert sorted(make_vec([one, one, make_task(limited())]).get_attr("_gpu_ids")) == [(), ("0",), ("1",)]


@pytest.mark.slow
def test_two_workers_of_a_node_build_its_image_once(cluster, make_task, make_vec, tmp_path, monkeypatch):
    monkeypatch.setenv("ENVDEPLOY_EPISODE_CPUS", "1")
    driver, log = os.getpid(), tmp_path / "builds"

    def with_a_quick_recipe(env):
        from envdeploy.sandbox.images import recipes

        if os.getpid() != driver:
            find, build = recipes.find_recipe, recipes._build
            recipe = recipes.Recipe("quick", (("stamping", "echo $RANDOM$RANDOM > /stamp"),), base="cpu")
            recipes.find_recipe = lambda name: recipe if name == "quick" else find(name)

            def counted(*arguments):
                with log.open("a") as file:
                    file.write(f"{folders.home()}\n")
                build(*arguments)

            recipes._build = counted
        return env

    envs = make_vec(make_task(limited()), 4, envs_per_worker=1, wrappers=[with_a_quick_recipe])
    quick = make_task(PLAIN.format('image = "quick"'))
    far = [home == cluster.home for home in inside(envs, lambda: folders.home())]
    envs.reset(options={"task": [quick if chosen else None for chosen in far]})
    stamps = envs.step(["cat /stamp"] * 4)[0]["stdout"]
    assert (sum(far), log.read_text()) == (2, f"{cluster.home}\n")
    assert ([bool(stamp) for stamp in stamps], len(set(stamps))) == (far, 2)


def test_envs_spread_follow_a_snapshot_and_survive_a_dead_node(cluster, toy, make_vec, monkeypatch):
    # What "auto" gives on a driver that has no vocabulary. The nodes have one.
    monkeypatch.setattr("envdeploy.distributed.vector.env.resolve_tokenizer", {"auto": "bytes"}.get)
    # Other work leaves room for two envs on each node, and ends in time for all four to fit on one.
    monkeypatch.setenv("ENVDEPLOY_EPISODE_CPUS", "0.5")
    other_work = ray.util.placement_group([{"CPU": 1}] * 2, "STRICT_SPREAD")
    assert other_work.wait(60)
    envs = make_vec(toy, 4)
    envs.reset(seed=0)
    ray.util.remove_placement_group(other_work)
    homes = inside(envs, lambda: folders.home())
    assert {homes.count(home) for home in cluster.homes} == {2}
    assert {(each["tokenizer"], each["task_hash"]) for each in envs.call("provenance")} == {
        ("bytes", task_hash(load(toy)))
    }

    envs.step([toy_task.CONFIGURE] * 4)
    near = next(index for index, home in enumerate(homes) if home != cluster.home)
    snapshot = envs.snapshot(homes.index(cluster.home))
    _, infos = envs.reset(options={"snapshot": [None if index == near else snapshot for index in range(4)]})
    far = [index != near for index in range(4)]
    assert [home == cluster.home for home in envs.call("probe")] == far
    assert list(infos["score"] == 0.25) == far

    sleep = long_sleep()
    envs.send([sleep if moved else toy_task.CONFIGURE for moved in far])
    assert eventually(lambda: len(running(sleep)) == 3)
    cluster.second.close()
    _, _, rewards, _, truncated, infos = envs.recv(min_ready=4)
    assert (list(truncated), [bool(fault) for fault in infos["fault"]], rewards[near]) == (far, far, 0.25)
    assert eventually(lambda: not running(sleep))

    envs.step(["true"] * 4)
    assert list(envs.step([toy_task.DOWNLOAD] * 4)[1]) == [0.25] * 4
    assert set(envs.call("probe")) == {folders.home()}
    assert eventually(lambda: len(envs._started._pool.nodes()) == 1)  # Ray misses a node later than its workers.
    with pytest.raises(UsageError, match="not a living node"):
        envs.reset(options={"snapshot": snapshot})
