"""What the bundled suite is made of. No sandbox is started: `envdeploy audit` shows that the tasks work."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from envdeploy.factory.fairness import unfair
from envdeploy.tasks import STAGES, bundled_tasks, check_files, hidden_files, load, scripts
from envdeploy.tasks.recording import MAX_BYTES, read_recording
from envdeploy.tasks.selection import select_tasks

ALL = bundled_tasks()
TASKS, PORTS = [task for task in ALL if not task.is_port], [task for task in ALL if task.is_port]
# Published scores depend on the split, so no task ever changes sides.
SPLIT = tomllib.loads(Path(__file__).with_name("split.toml").read_text())
TRAIN, TEST = set(SPLIT["train"]), set(SPLIT["test"])
TEXTS = {"paper", "licence", "domain"}
FLAGS = {"third_party", "pre2020", "gpu", "qemu", "needs_external_artifact", "patch_code"}
FLAGS |= {"deep_learning", "from_checkout", "plain_install"}
CHOICES = {
    "type": {"ai", "sys", "scientific"},
    "difficulty": {"easy", "medium", "hard"},
    "main_language": {"Python", "C", "C++", "Fortran", "Java", "R", "Go", "Perl", "Awk"},
    "split": {"train", "test"},
}

each_task = pytest.mark.parametrize("task", ALL, ids=lambda task: task.name)


def names(*conditions):
    return {task.name for task in select_tasks(TASKS, conditions)}


@pytest.mark.parametrize(
    ("conditions", "least"),
    [
        ([], 100),
        (["type=ai"], 25),
        (["type=ai", "deep_learning=yes"], 8),
        (["type=sys"], 17),
        (["type=sys", "qemu=yes"], 3),
        (["type=scientific"], 35),
        (["main_language!=Python"], 30),
        (["from_checkout=yes"], 15),
        (["needs_external_artifact=yes"], 8),
    ],
    ids=str,
)
def test_there_are_enough_repositories_of_each_kind_without_a_gpu(conditions, least):
    chosen = select_tasks(TASKS, ["gpu=no", *conditions])
    assert len({(task.source.pypi or task.source.debian).partition("=")[0].lower() for task in chosen}) >= least


def test_few_tasks_deploy_by_a_plain_install():
    assert len(names("plain_install=yes")) <= len(TASKS) / 10


@pytest.mark.parametrize("key", CHOICES)
def test_every_allowed_value_occurs_and_no_other(key):
    assert {task.metadata[key] for task in TASKS} == CHOICES[key]


@pytest.mark.parametrize("flag", sorted(FLAGS))
def test_every_flag_divides_the_suite(flag):
    yes, no = names(f"{flag}=yes"), names(f"{flag}=no")
    assert yes and no
    assert sorted([*yes, *no]) == sorted(task.name for task in TASKS)


def test_all_five_stages_occur():
    assert {milestone.stage for task in TASKS for milestone in task.milestones} == set(STAGES)


def test_the_special_kinds_of_task_are_there():
    assert "bert-score" in names("needs_external_artifact=yes")
    assert "lime" in names("qemu=yes")
    assert "pycuda" in names("gpu=yes")
    assert "python=2.7" in load("pystruct").solution
    assert any("mpi" in milestone.run for milestone in load("emcee-mpi").milestones if milestone.judge)


def test_the_split_is_fixed():
    assert (names("split=train"), names("split=test")) == (TRAIN, TEST)
    assert len(TEST) / len(TASKS) == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("key", ["type", "difficulty"])
def test_both_splits_have_every_kind(key):
    for split in (TRAIN, TEST):
        assert {task.metadata[key] for task in TASKS if task.name in split} == CHOICES[key]


def test_no_paper_or_source_is_in_both_splits():
    train, test = (
        {mark for task in TASKS if task.name in split for mark in (task.metadata["paper"], task.source.sha256)}
        for split in (TRAIN, TEST)
    )
    assert not train & test


def test_the_ports_are_the_hard_tier():
    assert len(PORTS) >= 25 and select_tasks(ALL, "tier=hard") == PORTS


@pytest.mark.parametrize("port", PORTS, ids=lambda task: task.name)
def test_a_port_has_only_current_releases_and_stays_on_its_tasks_side(port):
    assert (port.name, port.releases) == (f"{port.extends.name}-port", "latest")
    assert port.metadata["split"] == port.extends.metadata["split"]
    assert "This is a port." in " ".join(port.instruction.split())


@each_task
def test_its_metadata_is_complete_and_agrees_with_its_limits(task):
    metadata = task.metadata
    assert metadata.keys() == TEXTS | FLAGS | CHOICES.keys() | ({"kind", "tier"} if task.is_port else set())
    assert all(isinstance(metadata[key], str) and metadata[key] for key in TEXTS)
    assert all(isinstance(metadata[key], bool) for key in FLAGS)
    assert (metadata["gpu"], metadata["qemu"]) == (task.limits.gpus > 0, task.limits.qemu)
    assert metadata["needs_external_artifact"] == any(each.stage == "download" for each in task.milestones)
    assert task.image == ("cuda" if metadata["gpu"] else "qemu" if metadata["qemu"] else "cpu")


@each_task
def test_it_is_pinned_and_reaches_only_the_package_cache(task):
    assert (task.source.pypi or task.source.debian) and task.source.sha256
    assert task.as_of is not None
    assert (task.network, task.allow_hosts) == ("packages", ())


@each_task
def test_it_has_a_reference_a_change_and_an_alternative(task):
    assert task.solution and task.prepare and (task.is_port or scripts(task, "alternatives"))


@each_task
def test_its_instruction_names_what_the_checks_use_and_no_fix(task):
    files = {f"verifier/{name}": text.decode("latin-1") for name, text in hidden_files(task, "verifier").items()}
    problems = list(unfair(task, files | {"instruction.md": task.instruction}))
    needs_python_3 = task.name in ("bert-score", "pycuda")  # Their sources have f-strings too.
    assert [each for each in problems if not (needs_python_3 and "an old Python" in each)] == []


@each_task
def test_its_milestones_compare_with_values_that_are_up_to_date(task):
    uncompared = [milestone for milestone in task.milestones if not milestone.compare]
    assert uncompared == list(task.milestones[-1:] if task.limits.gpus else [])  # No GPU has recorded that one.
    assert len(task.milestones) >= 3
    assert len(read_recording(task).text()) < MAX_BYTES


@each_task
def test_it_has_a_gymnasium_id(task):
    assert gymnasium.spec(f"envdeploy/{task.name}-v{task.version}").kwargs == {"task": task.name}


def test_the_gpu_tasks_judge_takes_only_the_right_output(tmp_path):
    """No audit reaches this judge on a machine without a GPU."""
    for name, content in check_files(load("pycuda"), "judge").items():
        (tmp_path / name).write_bytes(content)

    def python(*words, stdin="", seed="1"):
        command, variables = [sys.executable, "-S", *words], os.environ | {"ENVDEPLOY_SEED": seed}
        return json.loads(subprocess.check_output(command, input=stdin, text=True, cwd=tmp_path, env=variables))

    def passes(product, seed="1"):
        return python("kernel.py", stdin=json.dumps({"product": product}), seed=seed)["pass"]

    right = np.matmul(*python("-c", "import problem; print([problem.INPUTS, problem.WEIGHTS])")).tolist()
    assert passes(right)
    assert not passes(right, seed="2")
    one_off = [*right[:-1], [*right[-1][:-1], right[-1][-1] + 1]]
    for wrong in (one_off, right[:-1], [row[:-1] for row in right], [[0] * 8] * 12, [], None):
        assert not passes(wrong)
