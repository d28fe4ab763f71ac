"""No other copy of a task's own project comes through the cache."""

import pytest

from envdeploy.packages.withholding import Withheld
from envdeploy.tasks import load, workspace_archive
from envdeploy.tasks.names import own_names
from tests.conftest import require_backend
from tests.packages.mocks import ask, listed, wheel
from tests.packages.test_sandboxes import run


@pytest.mark.parametrize(
    ("name", "covered"),
    [("My.Tool", True), ("python3-my-tool", True), ("libmy-tool", True), ("fork2", True)]
    + [(name, False) for name in ("my-tools", "not-my-tool", "fork-data")],
)
def test_names(name, covered):
    assert Withheld(["my_tool", "fork*", "!fork-data"]).covers(name) == covered


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pyproject.toml", '[tool.other]\nname = "no"\n[project]\nversion = "1"\nname = "tool"\n'),
        ("setup.cfg", "\ufeff[metadata]\r\nname = tool\r\n"),
        ("setup.py", "print 'old'\nsetup(\n    version='1',\n    name='tool')"),
        ("debian/control", "Source: tool\n"),
        ("package.json", '{"name": "@lab/tool", "author": {"name": "no"}}'),
        ("DESCRIPTION", "Type: Package\nPackage: tool\n"),
    ],
)
def test_a_folders_project_is_known_by_the_name_that_it_declares(make_task, file, text):
    task = load(make_task('format = 1\n[source]\npath = "source"', {f"source/{file}": text}))
    others = ("r-tool", "r-cran-tool") if file == "DESCRIPTION" else ()
    assert own_names(task, lambda: workspace_archive(task, str)) == ("tool", *others)


def test_a_file_that_another_lease_has_cached_is_still_withheld(registry, make_lease):
    path = registry.publish(*wheel("demo", "1.0"))
    assert ask(make_lease(), path).status == 200
    lease = make_lease(withheld=["Demo"])
    assert ask(lease, path).status == 403
    assert listed(lease, "demo") == ["demo-1+withheld-py2.py3-none-any.whl"]
    assert listed(make_lease(), "demo") == ["demo-1.0-py2.py3-none-any.whl"]


def test_pip_gets_no_copy_but_what_needs_the_project_installs(mocked, registry, make_task, make_env, backend):
    registry.publish(*wheel("demo", "1.0"))
    registry.publish(*wheel("plugin", "1.0", requires="demo>=1"))
    for setting, is_served in (("", False), ("withhold = false", True)):
        task = make_task(f'format = 1\n{setting}\n[source]\npath = "source"', {"source/PKG-INFO": "Name: demo\n"})
        env = make_env(task, backend=backend, reward="final")
        env.reset(seed=0)
        observation = env.step("pip install plugin && python -c 'import plugin'")[0]
        assert (observation["exit_code"], "demo is withheld" in observation["stderr"]) == (0, not is_served)
        assert (env.step("python -c 'import demo'")[0]["exit_code"] == 0) == is_served


def test_debian_gives_neither_binary_nor_source_but_what_needs_them_installs(start):
    env = start(require_backend("native"), 'withhold = ["lmdb"]')
    run(env, "sed -n 's/^deb /deb-src /p' /etc/apt/sources.list >/etc/apt/sources.list.d/src.list; apt-get -qq update")
    run(env, "apt-get -qq install -y --no-install-recommends liblmdb-file-perl")
    for command in ("install -y lmdb-utils", "download liblmdb0", "source --download-only lmdb"):
        observation, *_, info = env.step(f"apt-get -qq {command}")
        assert observation["exit_code"] and "is withheld" in observation["stderr"] and not info["fault"], command
    assert run(env, "find /usr /workspace -name 'liblmdb.*' -o -name 'mdb_*' -o -name '*lmdb*.orig.*'") == ""


def test_conda_installs_an_empty_package(start):
    env = start(require_backend("native"), 'withhold = ["lmdb"]')
    observation = env.step("micromamba create -qy -p /c lmdb")[0]
    assert observation["exit_code"] == 0 and "is withheld" in observation["stderr"]
    assert run(env, "ls /c/conda-meta/lmdb-* >/dev/null && find /c -name 'liblmdb*'") == ""
