"""The kit, run as a check runs it."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from envdeploy.tasks import kit

EXPERIMENT = """
import atexit, os, warnings
import kit

atexit.register(os.system, "echo '{}'")

@kit.feature("good")
def draws(draw):
    print("noise")
    warnings.warn("old", DeprecationWarning)
    return [draw.seed(), draw.normal(), draw.text(4), draw.shuffled(range(4)), draw.uniforms(1, 2)]

@kit.feature("good")
def summaries(draw):
    kit.write("file", kit.run("cat", stdin="a"))
    return os.listdir("."), kit.digest({"k": [1, b"x", kit.read("file")]}), kit.sketch([[1, -2], [0.5]])

@kit.feature("mixed")
def broken(draw):
    raise SystemExit(0)

@kit.feature("mixed")
def whole(draw):
    return 1
"""
# Recorded values depend on these, so they may never change.
VALUES = {
    "draws": [524241504, -0.223424767, "jsik", [1, 0, 2, 3], [[0.745719694, 0.3455816526]]],
    "summaries": [["file"], "3ec4c4c435e3e955", [3, 1.804707642, -2.515908806]],
}


def run(tmp_path, group, experiment=EXPERIMENT, **variables):
    (tmp_path / "experiment.py").write_text(experiment)
    command = [sys.executable, "-B", shutil.copy(kit.__file__, tmp_path), group]
    variables = os.environ | {"ENVDEPLOY_SEED": "1"} | variables
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "variables",
    [{}, {"PYTHONSAFEPATH": "1", "PYTHONWARNINGS": "error", "PYTHONOPTIMIZE": "2", "PYTHONIOENCODING": "utf-16"}],
)
def test_only_the_values_reach_stdout_whatever_the_variables(tmp_path, variables):
    done = run(tmp_path, "good", **variables)
    assert (done.returncode, json.loads(done.stdout)) == (0, VALUES)


def test_a_feature_keeps_its_stream_when_another_is_added(tmp_path):
    more = EXPERIMENT.replace("atexit.register", "kit.feature('good')(lambda draw: draw.seed()); atexit.register")
    assert json.loads(run(tmp_path, "good", more).stdout)["draws"] == VALUES["draws"]
    assert json.loads(run(tmp_path, "good", ENVDEPLOY_SEED="2").stdout)["draws"] != VALUES["draws"]


def test_a_failing_feature_is_named_and_hides_no_other(tmp_path):
    done = run(tmp_path, "mixed")
    assert (done.returncode, json.loads(done.stdout)) == (1, {"whole": 1})
    assert "failed: broken, line" in done.stderr
    assert "no feature in the group 'absent'" in run(tmp_path, "absent").stderr


def test_a_digest_refuses_floats():
    with pytest.raises(TypeError, match="sketch"):
        kit.digest({"a": [1, 0.5]})


@pytest.mark.slow  # The audit of emcee, which has an alternative on Python 2.7, covers it in CI.
def test_python_2_gives_the_same_values(make_task, make_env):
    toml = "format = 1\n[[milestones]]\nname = 'm'\nstage = 'setup'\n"
    toml += "run = 'ENVDEPLOY_SEED=1 /old/bin/python /verifier/kit.py good'"
    env = make_env(make_task(toml, {"verifier/experiment.py": EXPERIMENT}))
    env.reset(seed=0)
    env.step("micromamba create -qy -p /old python=2.7")
    assert json.loads(env.unwrapped.verify().results[0].stdout) == VALUES
