"""Three real repositories, deployed through `env.step` with real registries."""

import json
import os
import subprocess
import sys

import pytest

from envdeploy import Patch, Submit
from envdeploy.authoring import audit
from envdeploy.cli import main
from envdeploy.tasks import check_files, load

NAMES = ("emcee", "lda", "minisat2")
VENV = "python3 -m venv /opt/v && . /opt/v/bin/activate"
CONDA = """micromamba create -qy -p /opt/c -c conda-forge {} &&
eval "$(micromamba shell hook -s bash)" && micromamba activate /opt/c"""
FRIEND = """\
--- a/minisat/core/SolverTypes.h
+++ b/minisat/core/SolverTypes.h
@@
-    friend Lit mkLit(Var var, bool sign = false);
+    friend Lit mkLit(Var var, bool sign);
@@
-inline  Lit  mkLit     (Var var, bool sign) { Lit p; p.x = var + var + (int)sign; return p; }
+inline  Lit  mkLit     (Var var, bool sign = false) { Lit p; p.x = var + var + (int)sign; return p; }
"""
OTHER_FIXES = {
    "emcee-pin": [VENV, "pip install 'numpy<1.24' ."],
    "emcee-python2": [CONDA.format("python=2.7 numpy pip"), "pip install ."],
    "lda-conda": [CONDA.format("python=3.6 numpy pip 'setuptools<58'"), "pip install 'pbr<4' && pip install ."],
    "minisat2-patch": [
        "apt-get update && apt-get install -y zlib1g-dev",
        Patch(FRIEND),
        "make -j2 r MINISAT_REL=-O1 MINISAT_RELSYM= && PATH=$PWD/build/release/bin:$PATH",
    ],
}


def quick(values, *kept):
    return [value if value in kept else pytest.param(value, marks=pytest.mark.slow) for value in values]


def run(capsys, name, agent, backend):
    with pytest.raises(SystemExit, match="0"):
        main(["run", name, "--agent", agent, "--backend", backend, "--json"])
    summary = json.loads(capsys.readouterr().out)
    assert (summary["episodes"], summary["faults"]) == (1, 0)
    return summary["mean_score"]


@pytest.mark.parametrize("name", quick(NAMES, "emcee"))
def test_the_oracle_scores_one_and_noop_zero(name, backend, capsys):
    assert run(capsys, name, "oracle", backend) == 1
    assert run(capsys, name, "noop", backend) == 0


@pytest.mark.parametrize("name", quick(NAMES, "minisat2"))
@pytest.mark.slow_on_docker
def test_following_the_readme_falls_short(name, backend, capsys):
    assert run(capsys, name, "readme", backend) < 1


@pytest.mark.slow_on_docker
@pytest.mark.parametrize("fix", quick(OTHER_FIXES, "emcee-pin"))
def test_another_valid_fix_scores_one(fix, backend, make_env):
    env = make_env(fix.split("-")[0], backend=backend)
    env.reset(seed=7)
    total = 0
    for action in [*OTHER_FIXES[fix], Submit()]:
        observation, reward, _, _, info = env.step(action)
        assert observation["exit_code"] == 0, observation["stderr"]
        total += reward
    assert info["success"], env.unwrapped.verdict
    assert total == pytest.approx(1)


@pytest.mark.slow
def test_a_plain_install_of_emcee_pays_in_part(make_env):
    env = make_env("emcee")
    env.reset(seed=0)
    assert env.step(f"{VENV} && pip install .")[4]["milestones"] == ("metropolis-samples", "ensemble-samples")


@pytest.mark.parametrize("name", NAMES)
def test_no_output_crashes_a_judge(name, tmp_path):
    task = load(name)
    for file, content in check_files(task, "judge").items():
        (tmp_path / file).write_bytes(content)
    nan = json.dumps({"samples": [[float("nan")] * 2] * 1200, "last_steps": [[[0, 0]] * 24] * 9}).encode()
    for judge in filter(None, (milestone.judge for milestone in task.milestones)):
        command = [sys.executable, "-S", *judge.replace("/judge/", "").split()[1:]]
        for output in (b"", b"\xff\0", b"[" * 100_000, b"[]", b"[[1e999]]", b'["UNSAT", "UNSAT", "UNSAT"]', nan):
            variables = os.environ | {"ENVDEPLOY_SEED": "1"}
            printed = subprocess.check_output(command, input=output, cwd=tmp_path, env=variables)
            assert json.loads(printed)["pass"] is False


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_the_audit_certifies_it(name, backend):
    result = audit(name, backend=backend)
    assert result.outcome == "certified", result.findings
