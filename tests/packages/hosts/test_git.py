"""The real git, through the cache, against git's own server on loopback."""

import datetime
import os
import socket
import subprocess

import pytest

from envdeploy import folders, upstreams
from envdeploy.packages import Report, authority
from envdeploy.packages.hosts import visits
from tests.git_host import GitHost, git
from tests.packages.fetch.test_downloads import age
from tests.packages.test_sandboxes import run


@pytest.fixture
def site(tmp_path):
    with GitHost(tmp_path / "site") as site:
        yield site


@pytest.fixture
def client(make_lease, site, tmp_path_factory):
    """Makes a lease, and a function that runs a script with it as the proxy."""

    def client(*arguments, **keywords):
        lease, folder = make_lease(*arguments, allow_hosts=[site.authority], **keywords), tmp_path_factory.mktemp("c")
        with socket.create_server(("127.0.0.1", 0)) as listener:
            lease.serve(listener)
            variables = {"http_proxy": f"http://127.0.0.1:{listener.getsockname()[1]}", "PATH": os.environ["PATH"]}
        variables |= {"GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_NOSYSTEM": "1", "SITE": site.url}

        def shell(script, fails=False):
            done = subprocess.run(["sh", "-ec", script], cwd=folder, env=variables, capture_output=True, text=True)
            assert bool(done.returncode) == fails, done.stderr
            return done.stderr if fails else done.stdout.split()

        return lease, shell

    return client


def history(site):
    commits = []
    for year in (2019, 2020, 2021):
        commits.append(site.commit("lab/tool", {"a": f"{year}\n"}, date=f"{year}-06-01"))
        git(site.root / "lab/tool", "tag", "-am", "release", f"v{year}", date=f"{year}-06-01")
    return commits


def test_one_clone_serves_every_later_kind_of_fetch_offline(site, client, monkeypatch):
    commits = history(site)
    assert client()[1]("git clone -q --depth 1 $SITE/lab/tool.git; git -C tool rev-list HEAD") == commits[-1:]
    asked = len(site.seen)
    for offline in ("0", "1"):
        monkeypatch.setenv("ENVDEPLOY_OFFLINE", offline)
        lease, shell = client()
        script = f"""
            git -c protocol.version=0 clone -q $SITE/lab/tool.git/ old; cat old/a
            git clone -q --filter=blob:none -b v2020 $SITE/lab/tool.git part; cat part/a
            git init -q one; cd one; git fetch -q --depth 1 $SITE/lab/tool.git {commits[0]}; git show FETCH_HEAD:a
            git fetch -q --unshallow --tags $SITE/lab/tool.git; git tag
        """
        assert shell(script) == ["2021", "2020", "2019", "v2019", "v2020", "v2021"] and lease.report() == Report()
    assert shell("git clone -q $SITE/lab/tool; cat tool/a") == ["2021"] and len(site.seen) == asked == 2
    shell("git clone $SITE/lab/new", fails=True)
    assert lease.report().misses == (f"the git repository {site.url}/lab/new",)


def test_a_mirror_is_renewed_and_a_commit_on_no_branch_is_fetched(site, client, home):
    history(site)
    stray = site.commit("lab/tool", {"a": "stray"})
    git(site.root / "lab/tool", "reset", "-q", "--hard", "HEAD~")
    site.routes["/old/info/refs?service=git-upload-pack"] = (
        301,
        b"",
        {"Location": "/lab/tool/info/refs?service=git-upload-pack"},
    )
    _, shell = client()
    assert shell(f"git clone -q $SITE/old; cd old; git fetch -q origin {stray}; git show {stray}:a") == ["stray"]
    assert "not our ref" in shell(f"git -C old fetch origin {'1' * 40}", fails=True)

    packs = site.count("/lab/tool/git-upload-pack")
    for change, expected in ((None, "2021"), ({"a": "new"}, "new")):
        assert site.count("/lab/tool/git-upload-pack") == packs
        change and site.commit("lab/tool", change)
        age(home, visits.key("git", f"{site.url}/old"))
        assert shell("cd old; git pull -q; cat a") == [expected]
    assert "is withheld" in client(withheld=["tool"])[1]("git clone $SITE/old", fails=True)


def test_a_date_rewinds_branches_and_a_port_gets_only_the_tip(site, client):
    commits, day = history(site), datetime.date(2020, 6, 1)
    script = "git clone -q $SITE/lab/tool; cd tool; git rev-list --all; git tag"
    assert client(day)[1](script) == [commits[1], commits[0], "v2019", "v2020"]

    lease, shell = client(day, only_latest=True)
    assert shell(script) == [commits[1]] and "only the default branch" in lease.report().notices[0]
    assert shell("cd tool; git fetch -q --unshallow || true; git rev-list --all") == [commits[1]]
    assert shell("GIT_NO_LAZY_FETCH=1 git clone -q --filter=blob:none $SITE/lab/tool pips; cat pips/a") == ["2020"]
    for old in (commits[0], "v2019", git(site.root / "lab/tool", "rev-parse", "v2019:a")):
        shell(f"git -C tool fetch origin {old}", fails=True)
    assert client()[1](script)[:3] == commits[::-1]


def test_a_push_is_refused_and_a_private_repository_is_never_kept(site, client, home):
    tip = site.commit("private", {"a": "classified"})
    _, shell = client()
    login = site.url.replace("//", "//me:secret@")
    assert shell(f"git clone -q {login}/private; cat private/a") == ["classified"]
    assert "uploads are refused" in shell("git -C private push origin HEAD:refs/heads/mine", fails=True)
    assert "could not read Username" in shell("git clone $SITE/private again", fails=True)
    assert git(site.root / "private", "for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert not any(tip.encode() in file.read_bytes() for file in home.glob("packages/v1/files/*/*"))


def test_an_empty_repository_and_one_of_plain_files_are_cloned(site, client):
    site.commit("plain", {"a": "dumb"})
    git(site.root, "init", "-q", "empty")
    git(site.root / "plain", "update-server-info")
    for file in filter(os.path.isfile, (top := site.root / "plain/.git").rglob("*")):
        site.routes[f"/files/{file.relative_to(top)}"] = file.read_bytes()
    site.routes["/files/info/refs?service=git-upload-pack"] = site.routes["/files/info/refs"]
    assert client()[1]("git clone -q $SITE/empty; git clone -q $SITE/files; cat files/a") == ["dumb"]


@pytest.fixture
def secure(request, tmp_path, monkeypatch):
    """A host that speaks HTTPS, and a function that has the cache trust it."""
    name = getattr(request, "param", "127.0.0.2")
    own = authority.of_home(folders.home())
    (tmp_path / "trusted.pem").write_text(upstreams.ca_bundle().read_text() + authority.certificate(own))
    with GitHost(tmp_path / "site", name.replace("0.0.0.0", "127.0.0.1"), authority.server_context(own, name)) as site:
        site.authority = f"{name}:{site.server_port}"
        site.url = f"https://{site.authority}"
        yield site, lambda: monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted.pem"))


def twice(start, backend, monkeypatch, site, steps, settings=""):
    """With the host, and then offline."""
    for offline in ("0", "1"):
        monkeypatch.setenv("ENVDEPLOY_OFFLINE", offline)
        site.seen.clear()
        env = start(backend, f'allow_hosts = ["{site.authority}"]\n{settings}')
        for command, expected in steps:
            assert run(env, command).split()[-1:] == [expected]
            assert not env.unwrapped.last_step.cache_misses
        env.close()
    assert not site.seen


@pytest.mark.slow_on_docker
def test_a_sandboxes_ordinary_commands_work_over_https_and_again_offline(mocked, secure, start, backend, monkeypatch):
    site, trust = secure
    trust()
    library = site.commit("lab/library", {"a": "inside"})
    listed = '[submodule "library"]\npath = library\nurl = ../library.git\n'
    site.commit("lab/paper", {".gitmodules": listed}, {"library": library})
    site.routes |= {"/moved": (301, b"", {"Location": "/data"}), "/data": b"0123456789"}
    steps = [
        (f"git clone -q --recursive {site.url}/lab/paper.git && cat paper/library/a", "inside"),
        (f"curl -fsSL -r 2-4 {site.url}/moved", "234"),
        (
            f"python -c \"from urllib.request import *; print(urlopen('{site.url}/moved').read().decode())\"",
            "0123456789",
        ),
    ]
    twice(start, backend, monkeypatch, site, steps)


@pytest.mark.slow
@pytest.mark.parametrize("secure", ["0.0.0.0"], indirect=True)  # git-lfs uses no proxy for loopback's usual names.
def test_pip_wget_and_git_lfs_work_and_again_offline(secure, start, backend, monkeypatch):
    site, trust = secure
    trust()
    setup = "import setuptools; setuptools.setup(name='tool', py_modules=['tool'])"
    site.commit("lab/tool", {"setup.py": setup, "tool.py": "print('installed')"} | site.in_lfs("w.bin", b"weights"))
    site.routes["/data"] = b"0123456789"
    steps = [
        ("unset no_proxy NO_PROXY; apt-get -qq install -y git-lfs wget >/dev/null && git lfs install", "initialized."),
        (f"git clone -q {site.url}/lab/tool && cat tool/w.bin", "weights"),
        (f"pip install -q --no-build-isolation git+{site.url}/lab/tool.git@main && python -m tool", "installed"),
        (f"printf 012 >data && wget -qc {site.url}/data && cat data", "0123456789"),
    ]
    twice(start, backend, monkeypatch, site, steps)
