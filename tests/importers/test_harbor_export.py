import json
import shutil

import pytest

from envdeploy import folders
from envdeploy.importers import export_harbor, import_benchmark
from envdeploy.tasks import bundled_tasks, load
from envdeploy.tasks.recording import read_recording, without_comparing
from tests import venvs
from tests.conftest import require_backend
from tests.importers.made_up import contents, write
from tests.toy_task import BUILD, CONFIGURE, DOWNLOAD, MEND

LOAD = """
import json, sys
from harbor.models.task.task import Task
tasks = [Task(folder) for folder in sys.argv[1:] if Task.is_valid_dir(folder)]
print(json.dumps([[task.name, task.config.model_dump(mode="json", exclude_unset=True)] for task in tasks]))
"""


def without_building(task, tmp_path):
    """The export imported again, with the recipe and the source in place of the Dockerfile that has both."""
    (exported,) = export_harbor([task], tmp_path / "harbor").folders
    (folder,) = import_benchmark("harbor", exported, tmp_path / "again").folders
    source = f'source = {{ path = "{task / "source"}" }}'
    return write(folder, {"task.toml": (folder / "task.toml").read_text().replace('build = "environment"', source)})


def test_the_exported_tests_score_as_the_milestones_do(toy, tmp_path, play):
    again = without_building(toy, tmp_path)
    assert play(again)[0]["success"]
    for actions, score in [([DOWNLOAD, MEND], 0.25), ([CONFIGURE, "echo 'echo 17' >add.sh"], 0.25), (["true"], 0)]:
        assert play(again, *actions)[0]["score"] == play(toy, *actions)[0]["score"] == score


def test_compared_milestones_score_as_at_home_and_their_values_stay_there(compared, tmp_path, play):
    again = without_building(compared, tmp_path)
    assert play(again)[0]["success"]
    for action, score in [(BUILD, 0.5), ("echo 48272 >factor", 0)]:
        assert play(again, action)[0]["score"] == play(compared, action)[0]["score"] == score
    printed = read_recording(load(compared)).milestones
    numbers = [text.split()[1] for text in printed["steps"].values]
    numbers += [str(values["short"][1]) for values in printed["walks"].values]
    exported = b"".join(contents(tmp_path / "harbor").values())
    assert not any(number.partition(".")[0].encode() in exported for number in numbers)


def test_saved_variables_and_answers_reach_the_checks_and_the_judge_stays_hidden(make_task, tmp_path, play):
    toml = "format = 1\nnetwork = 'none'\n[source]\npath = 'source'\n[[milestones]]\nname = 'm'\nstage = 'setup'\n"
    toml += "run = 'echo $TOOL $(find /judge /tests /verifier -name secret.sh)'\njudge = 'sh /judge/secret.sh'"
    judge = """[ "$(cat) $ENVDEPLOY_SUBMISSION" = 'a b {"x": 1}' ] && echo '{"pass": true}' || echo '{"pass": false}'"""
    solution = """export TOOL='a b'; echo '{"x":1}' >/var/tmp/submission.json"""
    task = make_task(toml, {"judge/secret.sh": judge, "solution.sh": solution, "source/a": ""})
    again = without_building(task, tmp_path)
    assert play(again)[0]["success"]
    assert not play(again, solution)[0]["success"]
    instruction = (again / "instruction.md").read_text()
    assert "export -p >/var/tmp/environment.sh" in instruction and "/var/tmp/submission.json" in instruction


def test_the_image_holds_nothing_hidden(toy, tmp_path, cli):
    assert cli("export", toy, "--format", "harbor", "--out", tmp_path).status == 0
    assert not any(b"canary" in data for data in contents(tmp_path / "toy/environment").values())
    assert b"judge-canary" in contents(tmp_path / "toy/tests")["judge/sum.py"]


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("", "has no milestones"),
        ("limits.qemu = true\nmilestones = [{name='a', stage='setup', run='a'}]", "limits.qemu"),
    ],
)
def test_what_harbor_cannot_hold_is_refused(make_task, out, cli, toml, message):
    ran = cli("export", make_task(f"format = 1\n{toml}"), "--format", "harbor", "--out", out)
    assert ran.status == 2 and message in ran.err and not out.exists()


@pytest.mark.slow
def test_harbors_own_models_accept_the_export(toy, compared, out):
    # The bundled tasks go without their sources, which would have to be downloaded and which Harbor does not read.
    tasks = [without_comparing(task) for task in bundled_tasks() if not task.limits.qemu]
    tasks = [task.model_copy(update={"source": None, "assets": ()}) for task in tasks]
    written = export_harbor([toy, compared, *tasks], out).folders
    loaded = json.loads(venvs.run("harbor", LOAD, *written))
    assert [name for name, _ in loaded] == [f"envdeploy/{folder.name}" for folder in written]
    assert loaded[0][1]["environment"]["network_mode"] == "no-network"


@pytest.mark.slow
def test_a_round_trip_keeps_the_oracle_at_1(toy, tmp_path, play, monkeypatch, request):
    require_backend("docker")
    request.addfinalizer(lambda: shutil.rmtree(tmp_path))  # It comes to gigabytes.
    (exported,) = export_harbor([toy], tmp_path / "harbor", self_contained=True).folders
    (again,) = import_benchmark("harbor", exported, tmp_path / "again").folders
    monkeypatch.setenv("ENVDEPLOY_HOME", str(tmp_path / "home"))
    assert not (folders.home() / "images").exists()
    assert play(again)[0]["score"] == 1
    assert play(again, DOWNLOAD)[0]["score"] == 0.25
