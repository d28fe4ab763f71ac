"""What the bundled suite is made of. No sandbox is started: `envdeploy audit` shows that the tasks work."""

import json
import os
import subprocess
import sys
from collections import Counter

import gymnasium
import numpy as np
import pytest

from envdeploy.tasks import STAGES, bundled_tasks, check_files, load, scripts
from envdeploy.tasks.recording import MAX_BYTES, read_recording
from envdeploy.tasks.selection import select_tasks

TASKS = bundled_tasks()
# Published scores depend on the split, so no task ever changes sides.
TEST = {"batman", "fasttext", "mummer", "node2vec", "pystruct", "spin"}
TRAIN = {
    "autograd",
    "bert-score",
    "cmph",
    "emcee",
    "emcee-mpi",
    "galpy",
    "glove-python",
    "hdbscan",
    "lbfgsb",
    "lda",
    "liblinear",
    "libsvm",
    "lime",
    "lmdb",
    "minepy",
    "minisat2",
    "multicoretsne",
    "picosat",
    "pycuda",
    "rebound",
    "theano",
}
TEXTS = {"paper", "licence", "domain"}
FLAGS = {"third_party", "pre2020", "gpu", "qemu", "needs_external_artifact", "patch_code"}
CHOICES = {
    "type": {"ai", "sys", "scientific"},
    "difficulty": {"easy", "medium", "hard"},
    "main_language": {"Python", "C", "C++", "Fortran", "Java"},
    "split": {"train", "test"},
}

each_task = pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)


def names(*conditions):
    return {task.name for task in select_tasks(where=conditions)}


def test_there_are_enough_tasks_of_each_type_without_a_gpu():
    counts = Counter(task.metadata["type"] for task in TASKS if not task.limits.gpus)
    assert counts.total() >= 24
    assert counts >= Counter({"ai": 10, "sys": 6, "scientific": 7})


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


@each_task
def test_its_metadata_is_complete_and_agrees_with_its_limits(task):
    metadata = task.metadata
    assert metadata.keys() == TEXTS | FLAGS | CHOICES.keys()
    assert all(isinstance(metadata[key], str) and metadata[key] for key in TEXTS)
    assert all(isinstance(metadata[key], bool) for key in FLAGS)
    assert (metadata["gpu"], metadata["qemu"]) == (task.limits.gpus > 0, task.limits.qemu)
    assert task.image == ("cuda" if metadata["gpu"] else "qemu" if metadata["qemu"] else "cpu")


@each_task
def test_it_is_pinned_and_reaches_only_the_package_cache(task):
    assert (task.source.pypi or task.source.debian) and task.source.sha256
    assert task.as_of is not None
    assert (task.network, task.allow_hosts) == ("packages", ())


@each_task
def test_it_has_a_reference_a_change_an_alternative_and_a_shortcut(task):
    assert task.solution and task.prepare and scripts(task, "alternatives") and scripts(task, "shortcuts")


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
