import codecs
import json
import math
import pickle
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envdeploy.errors import TaskError
from envdeploy.tasks import Expectation, bundled_ids, bundled_tasks, hidden_files, load, scripts, task_hash

STEP = '[[milestones]]\nname = "a"\nstage = "setup"\nrun = "true"\n'
NEXT = STEP.replace('"a"', '"b"')
HASH = f'sha256 = "{"0" * 64}"\n'


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('netwrok = "none"', "netwrok: unknown key (did you mean network?)"),
        ('network = "wifi"', "network: must be 'packages', 'open' or 'none', not 'wifi'"),
        ('name = "x"', "name: not a key of task.toml"),
        ("as_of = 20260101", "as_of: must be a date"),
        ('workspace = "code"', "workspace: must be an absolute path"),
        ('workspace = "/lib/code"', "workspace: must not lie in /lib"),
        ('workspace = "/"\n[source]\npath = "."', "workspace: a source cannot"),
        ('workspace = "image"\n[source]\npath = "."', "workspace: a source needs a path"),
        ('build = "context"', "context/Dockerfile does not exist"),
        ('build = "a/../.."', "build: must be a folder inside the task's own"),
        ('build = "context"\nimage = "qemu"', "build: takes the place of `image`"),
        ('check_variables = "none"', "check_variables: must be 'agent' or 'start'"),
        ('[source]\nurl = "http://127.0.0.1/a"', "source: a url source needs `sha256`"),
        ('[source]\npypi = "a==1"\nunpinned = true', "source: `unpinned` belongs to a url source"),
        ('allow_hosts = ["https://a.example"]', "allow_hosts[0]: must be a host name"),
        ('[env]\n"A B" = "c"', "env.A B: must be a variable's name"),
        ("[env]\nA = 1", "env.A: must be a valid string, not 1"),
        ('[limits]\nsteps = "50"', "limits.steps: must be a valid integer, not '50'"),
        ("[limits]\nsteps = true", "limits.steps: must be a valid integer"),
        ("[limits]\nsteps = 0", "limits.steps: must be greater than 0"),
        ("[limits]\nseconds = nan", "limits.seconds: must be"),
        ("[limits]\nqemu = 1", "limits.qemu: must be a valid boolean"),
        ('[limits]\nimage = "cpu"', "limits.image: unknown key (it belongs above the first [table])"),
        ("[source]", "source: needs exactly one of"),
        ('[source]\npypi = "a==1"\npath = "."', "it has pypi and path"),
        ('[source]\npypi = "a==1"', "source: a pypi source needs `sha256`"),
        (f'[source]\npypi = "a>=1"\n{HASH}', "source.pypi: must be like 'name==1.0'"),
        ('[source]\npypi = "a==1"\nsha256 = "abc"', "source.sha256: must be 64 hexadecimal digits"),
        ('[source]\ngit = "repo"\ncommit = "main"', "source.commit: must be a full commit hash"),
        (f'[source]\ngit = "--upload-pack=x"\ncommit = "{"a" * 40}"', "source.git: must be"),
        ('[source]\npath = "gone"', "gone does not exist"),
        ('[[assets]]\npath = "gone.pdf"', "assets[0].path: "),
        ('[[assets]]\nurl = "http://127.0.0.1/a"', "assets[0]: an asset from a url needs `sha256`"),
        ('[milestones]\nname = "a"', "milestones: must be written as [[milestones]] tables"),
        (STEP.replace("run", "runs"), "milestones[0].runs: unknown key (did you mean run?)"),
        (STEP.replace('run = "true"', ""), "milestones[0].run: is missing"),
        (STEP + STEP, "milestones: two have the name 'a'"),
        (STEP + 'needs = ["b"]\n' + NEXT, "'a' needs 'b', which is not an earlier milestone"),
        (STEP + 'needs = ["a"]', "'a' needs 'a', which is not an earlier milestone"),
        (STEP + NEXT + 'needs = "a"', "milestones[1].needs: must be an array"),
        (STEP + 'when = "end"\n' + NEXT + 'needs = ["a"]', "'b' needs 'a', which has when = \"end\""),
        (STEP + "weight = -1", "milestones[0].weight: must be greater than 0"),
        (STEP + 'compare = "yes"', "milestones[0].compare: must be true, false or a table"),
        (STEP + "compare = { rtoll = 0.1 }", "did you mean rtol?"),
        (STEP + "compare = { rtol = 1 }", "milestones[0].compare.rtol: must be less than 1"),
        (STEP + "compare = { atol = inf }", "milestones[0].compare.atol: must be"),
        (STEP.replace("true", "python /verifier/kit.py a"), "verifier/experiment.py does not exist"),
        ('withhold = "lda"', "withhold: must be false or an array of names"),
        ('withhold = ["*"]', "withhold[0]: must be a package's name"),
        (STEP + "expect = { x = 1 }", "milestones[0].expect.x: must be a table such as"),
        (STEP + "expect = { x = {} }", "needs `equals`, `min` or `max`"),
        (STEP + "expect = { x = { min = 2, max = 1 } }", "is above `max`"),
        (STEP + "expect = { x = { equals = nan } }", "a value that JSON can hold"),
        (STEP + "expect = { x = { equal = 1 } }", "did you mean equals?"),
        (STEP.replace("true", "python /verifier/fit.py"), "verifier/fit.py does not exist"),
        (STEP + "judge = \"python3 '/judge/a.py' x\"", "milestones[0].judge: "),
        ("steps = = 1", "not valid TOML: Invalid value (at line 2"),
    ],
)
def test_a_bad_task_gets_one_line_naming_file_and_field(folder, toml, message):
    root = folder(toml)
    with pytest.raises(TaskError) as caught:
        load(root)
    assert str(caught.value).startswith(f"{root}/task.toml: ")
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_newer_format_is_refused_before_its_keys(folder):
    with pytest.raises(TaskError, match=r"format: this task has format 2.*upgrade envdeploy$"):
        load(folder(files={"task.toml": "format = 2\nfuture = 1"}))


@pytest.mark.parametrize(
    ("content", "message"), [(None, "cannot be read"), (b" \n", "is empty"), (b"a\n\xe9", "line 2")]
)
def test_a_bad_instruction_is_named(folder, content, message):
    root = folder(files={"instruction.md": content or b""})
    if content is None:
        (root / "instruction.md").unlink()
    with pytest.raises(TaskError, match=f"instruction.md: {message}"):
        load(root)


@pytest.mark.parametrize("run", ["cat /logs/verifier/a", "sh /verifier/*.sh", "sh /verifier/t$N", "echo $(( 1 ))"])
def test_only_plain_hidden_paths_are_looked_up(folder, run):
    assert load(folder(STEP.replace("true", run))).milestones[0].run == run


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_how_an_editor_saved_the_files_changes_nothing(folder, save):
    names = ("instruction.md", "solution.sh", "prepare.sh", "verifier/a.sh", "judge/deep/b.py", "shortcuts/c.sh")
    texts = {"task.toml": "format = 1\n" + STEP.replace('"true"', '"""a\nb"""')} | dict.fromkeys(names, "é\nb\n")
    texts["judge/deep/b.py"] = "#!python\né\n"
    binary = {"verifier/data": b"\0\r\n"}
    plain = load(folder(files=texts | binary, at="one/task"))
    saved = load(folder(files={name: save(text) for name, text in texts.items()} | binary, at="two/task"))
    assert saved.model_copy(update={"folder": plain.folder}) == plain
    assert task_hash(saved) == task_hash(plain)
    assert hidden_files(saved, "verifier") == {"a.sh": "é\nb\n".encode(), "data": b"\0\r\n"}
    assert hidden_files(saved, "judge") == {"deep/b.py": "#!python\né\n".encode()}
    assert scripts(saved, "shortcuts") == {"c": "é\nb\n"}


@pytest.mark.parametrize("data", [b"a,b\r\n1,2\r\n", codecs.BOM_UTF8 + b"a\n", "é\r\n".encode("utf-16"), b"\xe9\r\n"])
def test_data_for_a_check_arrives_byte_for_byte(folder, data):
    task = load(folder(files={"verifier/table.csv": data, "judge/expected": data}))
    assert (hidden_files(task, "verifier"), hidden_files(task, "judge")) == ({"table.csv": data}, {"expected": data})


def test_the_hash_follows_content_and_not_place(folder, tmp_path):
    files = {"solution.sh": "a", "verifier/a": "a", "code/a": "a", "paper": "a"}
    root = folder('[source]\npath = "code"\n[[assets]]\npath = "paper"', files)
    hashes = [task_hash(load(root))]
    folder(files={"verifier/__pycache__/a.pyc": "x"}, at="copy")
    assert task_hash(load(shutil.copytree(root, tmp_path / "copy", dirs_exist_ok=True))) == hashes[0]
    for name in [*files, "instruction.md"]:
        (root / name).write_text("b")
        hashes.append(task_hash(load(root)))
    hashes.append(task_hash(load(root).model_copy(update={"network": "none"})))
    assert len(set(hashes)) == len(hashes)


def test_a_task_is_found_by_name_folder_or_file(folder, monkeypatch):
    root = folder("[metadata]\nseen = 2020-01-02", at="lda")
    monkeypatch.chdir(root.parent)
    task = load(root)
    assert task == load("./lda") == load("lda/task.toml") == load(task) == pickle.loads(pickle.dumps(task))
    assert (task.name, task.milestones, task.solution) == ("lda", (), None)
    assert json.dumps(task.metadata) == '{"seen": "2020-01-02"}'
    assert load("lda").source.pypi == "lda==1.1.0"


@pytest.mark.parametrize(
    ("name", "message"), [("emce", "Did you mean emcee"), ("qqqqqqqq", "envdeploy tasks"), ("", "not ''")]
)
def test_an_unknown_name_gets_a_hint(name, message):
    with pytest.raises(TaskError, match=message):
        load(name)


def test_the_quick_listing_agrees_with_the_full_one():
    assert bundled_ids() == {task.name: task.version for task in bundled_tasks()}
    assert {"lda", "emcee", "minisat2"} <= bundled_ids().keys()


@pytest.mark.parametrize(
    ("wanted", "meets", "fails"),
    [
        ({"equals": 1}, [1, 1.0], [True, "1", None, [1], math.nan]),
        ({"equals": False}, [False], [0, 0.0, None, ""]),
        ({"equals": "1.0"}, ["1.0"], [1.0, "1.0 "]),
        ({"equals": [1, {"a": True}]}, [[1.0, {"a": True}]], [[True, {"a": True}], [1, {"a": 1}], [1], [1, {}]]),
        ({"min": 0}, [0, 0.5, 10**400], [-1e-9, True, "1", math.nan, math.inf, None, -(10**400)]),
        ({"min": 0, "max": 1}, [0, 1], [1.0000001, 10**400, [0.5]]),
    ],
)
def test_expectations(wanted, meets, fails):
    expectation = Expectation(**wanted)
    assert [expectation.unmet(value) for value in meets] == [None] * len(meets)
    assert all(expectation.unmet(value) for value in [*fails, -(10**5000)])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.recursive(st.none() | st.floats() | st.integers() | st.text(), lambda inner: st.lists(inner, max_size=9)))
def test_any_value_gets_a_short_reason(value):
    assert 0 < len(Expectation(equals={"never": 1}).unmet(value)) < 300
