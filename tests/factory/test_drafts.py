"""What an author may hand in. Each is refused before anything is deployed."""

import pytest

from envdeploy.errors import TaskError
from envdeploy.factory import author
from envdeploy.factory.assignment import assignments
from envdeploy.factory.draft import write_task
from envdeploy.factory.fairness import unfair
from tests.factory.drafts import GOOD, scripted, writing

TOML, EXPERIMENT = GOOD["task.toml"], "verifier/experiment.py"


@pytest.fixture
def make(source, tmp_path):
    author(source, tmp_path / "tasks", "outside")
    (assignment,) = assignments(tmp_path / "tasks").values()
    return lambda changes: write_task(tmp_path / "made", assignment, GOOD | changes, plain_install=False)


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        (f'network = "open"\n{TOML}', "network: Extra inputs"),
        (f'allow_hosts = ["localhost"]\n{TOML}', "allow_hosts: Extra inputs"),
        (f'build = "verifier"\n{TOML}', "build: Extra inputs"),
        (f"withhold = false\n{TOML}", "withhold: Input should be a valid list"),
        (f'{TOML}[source]\npath = "."', "source: Extra inputs"),
        (f'{TOML}[[assets]]\npath = "../walks"', "assets: Extra inputs"),
        (f'{TOML}split = "train"', "metadata.split: Extra inputs"),
        (TOML.replace("compare = true", "compare = false", 1), "a needs `compare`"),
        (TOML.replace("compare = true", "compare = true\nseconds = 9999", 1), "at most 600 seconds"),
        (TOML.replace("compare = true", 'compare = true\n"x\\n[y]" = 1', 1), "unknown key"),
        (TOML.replace("kit.py a", "kit.py a; true"), "each `run` must be"),
        (TOML.replace("licence", "license"), "metadata.licence: Field required"),
        ("[[", "not valid TOML"),
    ],
)
def test_a_setting_that_is_not_the_authors_is_refused(make, toml, words):
    with pytest.raises(TaskError, match=words):
        make({"task.toml": toml})


def test_the_authors_text_stays_text(make):
    paper = '"Walks"\\n[source]\\npath = \\"x\\"'.replace('"Walks"', '\\"Walks\\"')
    task = make({"task.toml": TOML.replace('"none"', f'"{paper}"')})
    assert task.metadata["paper"] == '"Walks"\n[source]\npath = "x"' and task.source.path == "../walks"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("import scipy.sparse", "imports scipy"),
        ("from numpy import ones", "imports numpy"),
        ('kit.run(["plot-walk", "-x"] + [])', "runs plot-walk"),
        ('kit.run("summarise %s" % 1)', "runs summarise"),
        ('kit.read("/data/walks/all.txt")', "uses /data/walks/all.txt"),
        ('f"{1}"', "an old Python would fail"),
        ("print 1", "is not Python 3"),
    ],
)
def test_what_the_instruction_never_tells_is_found(make, line, words):
    changes = {EXPERIMENT: f"{GOOD[EXPERIMENT]}{line}\n"}
    (problem,) = unfair(make(changes), GOOD | changes)
    assert words in problem


def test_what_it_tells_passes_unless_it_is_a_fix(make):
    told = {
        EXPERIMENT: f'{GOOD[EXPERIMENT]}import os, numpy\nkit.run(["plot-walk", "/data/walks/all.txt"])\n',
        "instruction.md": "`walker`, NumPy and `plot-walk` must work on the files in /data/walks.",
    }
    assert list(unfair(make(told), GOOD | told)) == []
    for fix in ("Use numpy<1.24.", "Run pip install six."):
        spoilt = told | {"instruction.md": f"{told['instruction.md']} {fix}"}
        assert ["gives away a fix" in each for each in unfair(make(spoilt), GOOD | spoilt)] == [True]


def test_only_small_text_files_with_known_names_leave_the_sandbox(source, tmp_path):
    cases = {
        "touch /task/recorded.json /task/verifier/kit.py": "no use for: recorded.json, verifier/kit.py",
        "truncate -s 1G /task/verifier/data": "more than 100000 bytes",
        r"printf '\xff\xfe\xfd' >/task/verifier/data": "data cannot be read as text",
        f"ln -s {source}/walker.py /task/verifier/data": "data cannot be read as text",
        "mkfifo /task/verifier/data": "data cannot be read as text",
    }
    clean = "rm -f /task/recorded.json /task/verifier/{kit.py,data}"
    agent = scripted(writing(GOOD), *(step for case in cases for step in (f"{clean}; {case}", "submit")), "true")
    author(source, tmp_path / "tasks", agent, attempts=9, max_steps=12)
    assert [words in answer for words, answer in zip(cases.values(), agent.seen[2::2], strict=True)] == [True] * 5
