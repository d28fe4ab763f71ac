import re
import runpy

import pytest

from envdeploy import DeployEnv, Submit, UsageError, folders
from envdeploy.tasks import bundled_ids

FILE = folders.bundled("baselines") / "rules.py"
Agent = runpy.run_path(FILE)["Agent"]
TOML = """format = 1
network = "{network}"
[source]
path = "source"
[[milestones]]
name = "works"
stage = "setup"
run = '''{check}'''
"""


@pytest.fixture
def play(make_task):
    def play(check, source, instruction="Make it work.", network="none", seconds=180, **options):
        files = {f"source/{name}": text for name, text in source.items()} | {"instruction.md": instruction}
        with DeployEnv(make_task(TOML.format(check=check, network=network), files), reward="final", **options) as env:
            agent, (observation, info), ended = Agent(seconds), env.reset(seed=0), False
            agent.reset(info)
            while not ended:
                observation, _, terminated, truncated, info = env.step(agent.act(observation))
                ended = terminated or truncated
            *commands, last = (exchange.action for exchange in env.history[1:])
            assert isinstance(last, Submit) and last.claims_success == info["success"]
            return info["success"], commands

    return play


def test_it_names_no_bundled_task():
    words = set(re.findall(r"[a-z0-9]+", FILE.read_text().lower()))
    names = {name.split("-")[0] for name in bundled_ids()} - {"r", "scikit", "tree"}  # These name no one task.
    assert len(names) > 20
    assert not words & {form for name in names for form in (name, name.rstrip("0123456789"), f"lib{name}")}


def test_it_follows_the_readme_and_puts_the_program_on_the_path(play):
    source = {
        "README": (
            "First run 'mkdir out && cd out', then:\n\n    $ export CODE=0\n    $ sh ../prepare.sh && make -C ..\n"
            "    $ make clean\n    $ make DIR=<yours>\n"
        ),
        "prepare.sh": 'echo "int main(void) { return $CODE + 0 * $CODE; }" > a.c\n',
        "Makefile": "greet: out/a.c\n\tcc -o greet out/a.c\nclean:\n\trm greet\n",
    }
    success, commands = play("cd /; greet", source, "The checks will run `greet -x`.")
    assert success
    assert not [command for command in commands[1:] if re.search("clean|yours|apt-get", command)]


def test_it_finds_a_nested_build_and_installs_again_after_mending_the_source(play):
    source = {
        "code/Makefile": "all:\ninstall:\n\tcp aged.py $$(python -c 'import site; print(site.getsitepackages()[0])')\n",
        "code/aged.py": (
            "import types\nfrom collections import Mapping\n"
            "np = types.SimpleNamespace(float64=float)\ndef one(): return np.float(np.float64(1))\n"
        ),
    }
    assert play("cd /; python -c 'import aged; aged.one()'", source, "The checks will import `aged`.")[0]


@pytest.mark.parametrize(
    ("recipe", "source"),
    [
        ("g++ -c a.cc", {"a.cc": "int *f(void *p) { return p; }\n"}),
        ("python a.py", {"a.py": "import collections, inspect\nprint(collections.Set, inspect.getargspec)\n"}),
        (
            "cc -shared -o libmine.so a.c && cc -o b b.c -L. -lmine && ./b",
            {"a.c": "int f(void) { return 0; }\n", "b.c": "int f(void);\nint main(void) { return f(); }\n"},
        ),
        (
            "touch $$(echo /usr/lib/python3.*)/EXTERNALLY-MANAGED && pip install --no-index pip",
            {},
        ),
    ],
    ids=["lax C++", "old Python", "shared library", "externally managed"],
)
def test_it_repairs(play, recipe, source):
    success, commands = play("test -e built", {"Makefile": f"all:\n\t{recipe}\n\ttouch built\n", **source})
    assert success
    assert sum("make -j2" in command for command in commands) > 1


def test_it_never_installs_a_packaged_copy(play):
    source = {"README.md": "```\npip install -U thing==1\napt-get install thing\n```\n", "thing/__init__.py": ""}
    success, commands = play("false", source, "They will import `thing` and run `thing-cli`.")
    assert not success
    assert not [command for command in commands if re.search("install.* thing", command)]


@pytest.mark.parametrize(
    ("error", "runs"), [("no rule knows this", 1), ("cannot open shared object", 2), ("$$f: not found", 7)]
)
def test_it_gives_up_on_an_error_that_is_unknown_or_stays_or_has_no_end(play, error, runs):
    makefile = f'all:\n\t@f=$$(mktemp XXXXXX); chmod +x $$f; echo "{error}"; false\n'
    success, commands = play("false", {"Makefile": makefile})
    assert not success
    assert sum("make -j2" in command for command in commands) == runs


def test_it_stops_a_build_that_hangs_and_submits(play):
    success, commands = play("false", {"Makefile": "all:\n\techo 'cannot open shared object'; sleep 9999\n"}, seconds=3)
    assert not success
    assert not [command for command in commands if command.endswith("-c ldconfig")]


@pytest.mark.parametrize("seconds", [0, "long", True, float("nan")])
def test_it_refuses_a_wrong_time_limit(seconds):
    with pytest.raises(UsageError, match="seconds must be a positive number"):
        Agent(seconds)


def test_it_keeps_its_last_step_to_say_that_it_failed(play):
    assert len(play("false", {"Makefile": "all:\n"}, max_steps=3)[1]) == 2


@pytest.mark.slow
def test_it_installs_a_missing_program_library_and_module(play):
    source = {
        "Makefile": "all:\n\tm4 </dev/null\n\tcc -o pack pack.c -lblas\n\tpython -c 'import six'\n\ttouch built\n",
        "pack.c": "int main(void) { return 0; }\n",
    }
    success, commands = play("./pack && test -e built", source, network="packages")
    assert success
    assert re.findall(r"(?:-qy|pip install) ([\w-]+)", "\n".join(commands)) == ["m4", "libblas-dev", "six"]
