import pytest

from envdeploy.tasks import bundled_ids
from tests import toy_task

METADATA = {
    "a": 'type = "ai"\ngpu = true\nyear = 2019\ntags = ["x", "y"]\npaper = "[red]Red\\u001b[31m"\nseen = 2020-01-02',
    "b": 'type = "AI"\ngpu = false\nsplit = "test"',
    "more/c": 'type = "sys"\ngpu = false\nsplit = "test"\npaper = "One, Two"',
}


@pytest.fixture
def suite(tmp_path):
    for name, metadata in METADATA.items():
        toy_task.write_task(tmp_path / name, f"{toy_task.TOML}[metadata]\n{metadata}\n", toy_task.FILES)
    return tmp_path


def test_the_bundled_tasks_are_listed_with_their_metadata(cli):
    listed = cli("tasks", "--json").json
    assert [task["name"] for task in listed] == list(bundled_ids())
    assert all(task["paper"] and task["milestones"] for task in listed)


@pytest.mark.parametrize(
    ("conditions", "names"),
    [
        ([], "abc"),
        (["type=ai"], "ab"),
        (["type=ai", "split=test"], "b"),
        (["type = ai, sys"], "abc"),
        (["gpu=yes"], "a"),
        (["gpu=False"], "bc"),
        (["split!=test"], "a"),
        (["year=2019"], "a"),
        (["tags=y"], "a"),
        (["name=a,c"], "ac"),
        (["paper=One, Two"], "c"),
        (["type=none"], ""),
    ],
)
def test_a_folder_of_tasks_is_filtered(cli, suite, conditions, names):
    flags = [word for condition in conditions for word in ("--where", condition)]
    assert [task["name"] for task in cli("tasks", suite, *flags, "--json").json] == list(names)


@pytest.mark.parametrize(("condition", "words"), [("typ=ai", "Did you mean type?"), ("ai", "KEY=VALUE")])
def test_a_mistyped_condition_is_an_error(cli, suite, condition, words):
    ran = cli("tasks", suite, "--where", condition)
    assert ran.status == 2 and words in ran.err


def test_metadata_stays_text(cli, suite):
    assert "[red]Red\\x1b[31m" in cli("tasks", suite).out


def test_one_task_twice_is_one_but_two_of_a_name_are_refused(cli, suite):
    assert len(cli("tasks", suite, suite / "a", "--json").json) == 3
    toy_task.write_toy(suite / "more" / "a")
    ran = cli("tasks", suite)
    assert ran.status == 2 and "both called a" in ran.err
