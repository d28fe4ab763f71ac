"""The tools that ignore pip's settings, and go to PyPI's own address."""

import datetime
import json
import tomllib

import pytest
from yarl import URL

from envdeploy import upstreams
from envdeploy.packages.registries import defaults
from envdeploy.tasks.sources.downloads import pypi_files
from tests.conftest import require_backend
from tests.packages.mocks import JSON, ask, sha256, wheel
from tests.packages.test_sandboxes import run, works_and_again_offline

INDEX = upstreams.default_python_index()
SHOW = "python -c 'import six; print(\"six\", six.__version__)'"


def test_the_public_address_gives_the_hosts_index_with_the_tasks_limits(registry, make_lease):
    (old, content), (new, _) = wheel("demo", "1.0"), wheel("demo", "2.0")
    registry.publish(old, content)
    registry.publish(new, b"later", "2021-01-01")
    public, lease = INDEX.removesuffix("/simple/"), make_lease(datetime.date(2020, 6, 1))

    assert list(json.loads(ask(lease, f"{public}/pypi/Demo/json").body)["releases"]) == ["1.0"]
    (file,) = json.loads(ask(lease, f"{public}/pypi/demo/1/json").body)["urls"]
    assert file["digests"] == {"sha256": sha256(content)} and ask(lease, file["url"]).body == content
    assert ask(lease, f"{public}/packages/ab/cd/{old}").body == content
    refused = [f"packages/ab/cd/{new}", "pypi/demo/2.0/json", "account/"]
    assert [ask(lease, f"{public}/{path}").status for path in refused] == [403, 404, 403]
    assert ask(lease, f"{public}/legacy/", method="POST", body=b"upload").status == 403

    lease = make_lease(withheld=["demo"], allow_hosts=[URL(public).host])
    assert ask(lease, f"{public}/packages/ab/cd/{old}").status == 403
    assert list(json.loads(ask(lease, f"{public}/pypi/demo/json").body)["releases"]) == ["1+withheld", "2+withheld"]


def test_the_public_index_gives_addresses_that_hold_outside_a_sandbox(registry, lease):
    public, (name, content) = INDEX.removesuffix("/simple/"), wheel("demo", "1.0+cpu")
    registry.publish(name, content)
    registry.publish("demo-1.0.tar.gz", b"source")
    registry.publish("demo-2.0.tar.gz", b"", url=(own := f"{public}/packages/ab/cd/ef/demo-2.0.tar.gz"))

    listed = [file["url"] for file in json.loads(ask(lease, f"{INDEX}demo/", {"Accept": JSON}).body)["files"]]
    redirected = ["py2.py3/d/demo/demo-1.0%2Bcpu-py2.py3-none-any.whl", "source/d/demo/demo-1.0.tar.gz"]
    assert listed == [*(f"{public}/packages/{path}" for path in redirected), own]
    assert [ask(lease, address).body for address in listed[:2]] == [content, b"source"]


def test_a_lock_file_gets_neither_the_caches_address_nor_a_mirrors(start):
    env = start(require_backend("native"), "as_of = 2024-11-01")
    run(env, "pip install -q uv && cd $(mktemp -d) && uv init -q --name study && uv add -q six")
    lock = tomllib.loads(run(env, f"uv sync -q --locked && uv run {SHOW} >&2 && cat uv.lock"))
    (six,) = (package for package in lock["package"] if package["name"] == "six")
    assert six["source"] == {"registry": INDEX.rstrip("/")}
    assert {defaults.registry_at(URL(file["url"]).host) for file in (six["sdist"], *six["wheels"])} == {"pypi"}


@pytest.mark.slow_on_docker
def test_a_sandbox_trusts_the_cache_at_the_public_address(mocked, registry, start, backend):
    assert "pip-1.0.tar.gz" in run(start(backend), f"curl -fsS {INDEX}pip/")


def frozen_lock():
    """As uv writes it where it reaches PyPI itself."""
    file = next(file for file in pypi_files("six") if file.filename == "six-1.15.0-py2.py3-none-any.whl")
    if defaults.registry_at(URL(file.url).host) != "pypi":
        pytest.skip("This machine's index does not give PyPI's own addresses.")
    project = '[project]\nname = "study"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = ["six"]\n'
    lock = (
        'version = 1\nrequires-python = ">=3.8"\n'
        f'[[package]]\nname = "six"\nversion = "1.15.0"\nsource = {{ registry = "{INDEX.rstrip("/")}" }}\n'
        f'wheels = [{{ url = "{file.url}", hash = "sha256:{file.digests["sha256"]}" }}]\n'
        '[[package]]\nname = "study"\nversion = "1"\nsource = { virtual = "." }\ndependencies = [{ name = "six" }]\n'
        '[package.metadata]\nrequires-dist = [{ name = "six" }]\n'
    )
    return f"echo '{project}' >pyproject.toml; echo '{lock}' >uv.lock"


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["poetry", "pipenv", "uv"])
def test_each_tool_works_with_its_default_source_and_again_offline(start, backend, monkeypatch, tool):
    steps = [(f"pip install -q uv && uv venv -q /t && uv pip install -qp /t {tool} && PATH=$PATH:/t/bin", "")]
    if tool == "poetry":
        again = "rm -r ~/.cache/pypoetry && poetry install --no-root"
        steps += [(f"poetry init -n --name study && poetry add six && {again} && poetry run {SHOW}", "six 1.16.0")]
    elif tool == "pipenv":
        steps += [(f"pipenv install six && grep -q sha256: Pipfile.lock && pipenv run {SHOW}", "six 1.16.0")]
    else:
        steps += [(f"{frozen_lock()}; uv sync --frozen && .venv/bin/{SHOW}", "six 1.15.0")]
        steps += [("cp uv.lock first; uv sync --locked && uv sync && uv run true && cmp first uv.lock", "")]
        steps += [(f"uv lock --upgrade && ! grep -e 127.0.0.1 -e /pypi/files uv.lock && uv run {SHOW}", "six 1.16.0")]
    works_and_again_offline(start, backend, monkeypatch, steps)
