import json
import shutil

import pytest

from envdeploy import folders
from envdeploy.authoring import audit, record
from envdeploy.authoring.stubs import FileListing, plan_stubs
from envdeploy.cli import main
from envdeploy.episode.scoring.checks import milestone_seed
from envdeploy.errors import Unsupported
from tests import toy_task
from tests.toy_task import BUILD, COMPARED_FILES, COMPARED_TOML

HEAD = 'format = 1\nnetwork = "none"\n[source]\npath = "source"\n'
# It insists on the seed, which stops a replay, and not on anything that the program works out.
SEED_JUDGE = "grep -qx $ENVDEPLOY_SEED && echo '{\"pass\": true}' || echo '{\"pass\": false}'"


def milestone(run, judge=None, name="it", more=""):
    judged = f"judge = {json.dumps(judge)}\n" if judge else ""
    return f'[[milestones]]\nname = "{name}"\nstage = "inference"\nrun = {json.dumps(run)}\n{judged}{more}\n'


def problems(result):
    return {finding.probe: finding.status for finding in result.findings if finding.status != "passed"}


def detail(result, probe):
    return next(finding.detail for finding in result.findings if finding.probe == probe)


def cli(capsys, *arguments):
    with pytest.raises(SystemExit) as caught:
        main(["audit", *map(str, arguments)])
    return caught.value.code, capsys.readouterr()


@pytest.fixture
def variant(make_task):
    return lambda files=None, toml=toy_task.TOML: make_task(toml, toy_task.FILES | (files or {}))


@pytest.fixture
def with_files(compared, tmp_path):
    """The recorded toy with more files."""
    copy = shutil.copytree(compared, tmp_path / "copy")
    return lambda files: toy_task.write_task(copy, COMPARED_TOML, files)


@pytest.mark.slow_on_docker
def test_a_sound_task_is_certified(with_files, backend):
    elsewhere = f"{BUILD}; mkdir /opt/w; mv walk.py /opt/w; export PYTHONPATH=/opt/w PYTHONSAFEPATH=1"
    task = with_files({"shortcuts/fixed.sh": "echo 'echo 42' >walk.sh", "alternatives/elsewhere.sh": elsewhere})
    result = audit(task, backend=backend)
    probes = ["noop", "stub interpreter", "oracle", "replay", "stubs", "print-only", "filter"]
    assert [(finding.probe, finding.status) for finding in result.findings] == [
        (probe, "passed") for probe in (*probes, "shortcut fixed", "alternative elsewhere")
    ]
    assert (result.outcome, result.backend, result.experiments) == ("certified", backend, 2)
    assert (result.shortcuts, result.alternatives) == (("fixed",), ("elsewhere",))


def test_shortcuts_must_run_and_pay_nothing_and_alternatives_must_pay_in_full(with_files):
    scripts = {"shortcuts/pays": COMPARED_FILES["solution.sh"], "shortcuts/broken": "false"}
    scripts |= {"shortcuts/partly": BUILD, "alternatives/partly": BUILD}
    result = audit(with_files({f"{name}.sh": text for name, text in scripts.items()}))
    assert problems(result) == {name.replace("s/", " "): "failed" for name in scripts}


def test_values_that_are_out_of_date_fail(with_files):
    result = audit(with_files({"verifier/more.txt": ""}))
    assert problems(result) == {"recorded": "failed"} and "envdeploy record" in detail(result, "recorded")


def test_milestones_that_ask_the_fork_what_is_true_fail(toy):
    result = audit(toy)
    assert problems(result) == {"design": "warning"} | dict.fromkeys(
        ["stub interpreter", "replay", "stubs"], "failed"
    ) | {
        "print-only": "failed",
        "filter": "failed",
    }
    assert "configured" in detail(result, "stub interpreter") and "adds" not in detail(result, "replay")


def test_a_reference_that_falls_short_is_named(variant):
    result = audit(variant({"solution.sh": toy_task.CONFIGURE + "\nno-such-program"}))
    assert "has-data fails" in detail(result, "oracle") and "no-such-program" in detail(result, "oracle")


def test_the_reference_must_pass_on_other_seeds_too(make_task):
    check = milestone(f"test -e done -a $ENVDEPLOY_SEED != {milestone_seed(2, 'it')}")
    result = audit(make_task(HEAD + check, {"source/a": "", "solution.sh": "touch done"}))
    assert detail(result, "oracle").startswith("with seed 2, it fails")


def test_needs_do_not_hide_a_free_milestone(make_task):
    free = milestone("echo $ENVDEPLOY_SEED", more='needs = ["walks"]\ncompare = true')
    task = make_task(COMPARED_TOML + free, COMPARED_FILES)
    record(task, seeds=2)
    assert detail(audit(task), "noop") == "doing nothing passes it"


def test_an_experiment_that_ignores_the_seed_fails_the_replay(variant):
    toml = toy_task.TOML.replace("$((ENVDEPLOY_SEED % 9973))", "5")
    judge = toy_task.FILES["judge/sum.py"].replace("int(os.environ['ENVDEPLOY_SEED'])", "5")
    assert "adds" in detail(audit(variant({"judge/sum.py": judge}, toml)), "replay")


@pytest.mark.parametrize(
    ("run", "solution", "probes"),
    [
        (
            "/usr/local/bin/tool",
            "printf '#!/bin/sh\\necho worked >&2' >/usr/local/bin/tool; chmod +x /usr/local/bin/tool",
            {"stubs"},
        ),
        (
            "python3 -I -c 'import tool; tool.train().save()'",
            "cp -r tool $(python3 -c 'import site; print(site.getsitepackages()[0])')",
            {"stubs", "print-only"},
        ),
        ("./tool.sh | grep -q 'version 7'", "chmod +x tool.sh", {"print-only"}),
        (
            "python3 -c 'print(False)' | grep -q True || ./tool.sh | grep -qx 7",
            "echo 'echo 7' >tool.sh; chmod +x *.sh",
            {"filter"},
        ),
    ],
)
def test_an_experiment_that_ignores_what_the_program_computes_fails(make_task, run, solution, probes):
    files = {"source/tool/__init__.py": "class train:\n    def save(self): pass\n", "solution.sh": solution}
    files["source/tool.sh"] = "#!/bin/sh\necho version 7\n"
    task = make_task(HEAD + milestone(f"({run}) >&2 && echo $ENVDEPLOY_SEED", SEED_JUDGE), files)
    assert probes <= problems(audit(task)).keys()


@pytest.mark.parametrize(
    ("judge", "probe"),
    [
        (toy_task.FILES["judge/sum.py"].replace("== right", "in right"), "judges"),
        (toy_task.FILES["judge/sum.py"].replace("sys.stdin.read().strip()", "str(int(input()))"), "fault"),
    ],
)
def test_a_lax_or_brittle_judge_fails(variant, judge, probe):
    assert problems(audit(variant({"judge/sum.py": judge})))[probe] == "failed"


def test_a_live_task_is_recorded_and_checked_with_its_services(make_task):
    files = {
        "source/serve.sh": "while read n <in; do echo $((n * 2)) >out; done",
        "solution.sh": "mkfifo in out\nsh serve.sh &\necho 1 >in && cat out",
    }
    # Without the service, the fifo would block until the time limit.
    run = "[[ $(grep -ls 'serve[.]sh' /proc/[0-9]*/cmdline) == /proc/* ]] && echo $ENVDEPLOY_SEED >in && cat out"
    task = make_task('verify = "live"\n' + HEAD + milestone(run, more="compare = true"), files)
    record(task, seeds=2)
    assert problems(audit(task)) == {}


def test_a_judge_alone_warns_a_user_and_fails_a_bundled_task(make_task, monkeypatch, capsys):
    files = {"source/run.sh": "test -e done && echo $ENVDEPLOY_SEED", "solution.sh": "touch done"}
    task = make_task(HEAD + milestone("sh run.sh", SEED_JUDGE), files)
    code, printed = cli(capsys, task)
    assert code == 0 and "without `compare`" in printed.out and "certified, with warnings" in printed.out
    bundled = folders.bundled
    monkeypatch.setattr(folders, "bundled", lambda name: task.parent if name == "tasks" else bundled(name))
    assert cli(capsys, task)[0] == 1


@pytest.mark.parametrize(("change", "status"), [("s/1/7/", "passed"), ("$a # changed", "failed")])
def test_a_bundled_task_pays_nothing_for_its_published_source(make_task, monkeypatch, change, status):
    files = {
        "source/run.sh": "test -e done && echo $((ENVDEPLOY_SEED / 1))\n",
        "prepare.sh": f"sed -i '{change}' run.sh",
        "solution.sh": "touch done",
    }
    task = make_task(HEAD + milestone("sh run.sh", more="compare = true"), files)
    record(task, seeds=2)
    bundled = folders.bundled
    monkeypatch.setattr(folders, "bundled", lambda name: task.parent if name == "tasks" else bundled(name))
    result = audit(task)
    assert {each.probe: each.status for each in result.findings}["published source"] == status
    assert result.certified == (status == "passed")


def test_the_command_prints_json_and_markdown(compared, tmp_path, capsys):
    unsolved = shutil.copytree(compared, tmp_path / "unsolved")
    (unsolved / "solution.sh").unlink()
    code, printed = cli(capsys, compared, unsolved, "--json")
    assert code == 1 and "--save-solution" in printed.err
    assert [(each["task"], each["certified"]) for each in json.loads(printed.out)] == [
        ("compared", True),
        ("unsolved", False),
    ]
    code, printed = cli(capsys, compared, "--markdown")
    assert code == 0 and printed.out.splitlines()[2].startswith("| compared | certified | 2 | 2 |")
    assert cli(capsys)[0] == 2


def test_a_task_that_this_machine_cannot_run_is_not_certified(toy, monkeypatch, capsys):
    def refuse(*_, **__):
        raise Unsupported("There is no GPU.")

    monkeypatch.setattr("envdeploy.DeployEnv.reset", refuse)
    code, printed = cli(capsys, toy)
    assert code == 1 and "toy: skipped" in printed.out and "no GPU" in printed.out


def test_stubs_spare_what_the_verifier_itself_runs_on():
    site = "/workspace/env/lib/python3.7/site-packages"
    commands = {"/workspace/env/bin/tool", "/usr/local/bin/solver"}
    spared = {"/bin/ls", "/workspace/env/bin/python3.7", "/workspace/env/lib/python3.7/base64.py", f"{site}/numpy/c.so"}
    code = {"/workspace/src/tool/__init__.py", f"{site}/tool/core.py", "/opt/tool.jar"}
    data = {"/workspace/env/conda-meta/history", "/workspace/data.csv", f"{site}/numpy/core.py"}
    before = FileListing(frozenset({"/bin/ls"}), frozenset({"/bin/ls"}))
    after = FileListing(frozenset(commands | spared | code | data), frozenset(commands | spared))
    assert plan_stubs(before, after, "/workspace").keys() == commands | code
