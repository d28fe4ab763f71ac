"""npm and CRAN: their rules against mocks, and their real clients in sandboxes."""

import base64
import datetime
import gzip
import hashlib
import json

import pytest

from envdeploy.packages import Report, host
from envdeploy.packages.registries import defaults
from envdeploy.sandbox.archives import tar_bytes
from tests.packages.mocks import ask
from tests.packages.test_sandboxes import run, works_and_again_offline
from tests.waiting import wait_until

NPM, CRAN = defaults.npm_registry(), f"{defaults.cran_mirror()}/src/contrib"
DAY = datetime.date(2026, 6, 1)


def publish_npm(registry, name, dates, tag):
    versions = {}
    for version in dates:
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(version.encode()).digest()).decode()
        versions[version] = {"dist": {"tarball": f"{registry.url}/blobs/{version}", "integrity": integrity}}
        registry.routes[f"/blobs/{version}"] = version.encode()
    page = {"versions": versions, "time": dates, "dist-tags": {"latest": tag}}
    registry.routes |= {f"/npm/{name.replace('/', '%2f')}": json.dumps(page).encode(), "/npm/npm": b"{}"}


def test_npm_keeps_to_the_date_to_current_releases_and_to_withheld_names(registry, make_lease):
    dates = {"1.9.0": "2020-01-01", "1.10.0": "2025-01-01", "2.0.0-rc.1": "2025-02-01", "2.0.0": "2026-06-01"}
    publish_npm(registry, "@lab/demo", dates | {"3.0.0": "2026-06-02"}, "3.0.0")
    registry.routes["/blobs/2.0.0"] = [b"corrupt", b"2.0.0"]
    cases = [((), [*dates, "3.0.0"]), ((DAY,), list(dates)), ((DAY, (), "", (), True), list(dates)[1:])]
    for arguments, expected in cases:
        lease = make_lease(*arguments)
        page = json.loads(ask(lease, f"{NPM}/@lab%2fdemo").body)
        assert (list(page["versions"]), page["dist-tags"]["latest"]) == (expected, expected[-1])
        assert ask(lease, page["versions"]["2.0.0"]["dist"]["tarball"]).body == b"2.0.0"
        files = {version: f"{NPM}/@lab/demo/-/demo-{version}.tgz" for version in cases[0][1]}
        assert [version for version, url in files.items() if ask(lease, url).status == 200] == expected
    assert registry.count("/npm/@lab%2fdemo") == 1 and ask(lease, f"{NPM}/absent").status == 404
    assert ask(lease, f"{NPM}/@lab%2fdemo", method="PUT", body=b"{}").status == 403 and not lease.report().faults
    assert "is withheld" in ask(make_lease(withheld=["demo"]), files["2.0.0"]).reason


def test_what_an_npm_token_fetched_is_served_only_with_that_token(registry, make_lease, monkeypatch, tmp_path):
    publish_npm(registry, "demo", {"1.0.0": "2020-01-01"}, "1.0.0")
    lines = ["\ufeff; mine", f'registry = "{registry.url}/npm/"', f"//{registry.authority}/:_authToken=${{MINE}}"]
    (tmp_path / "npmrc").write_text("\r\n".join(lines))
    with monkeypatch.context() as patch:
        patch.delenv("npm_config_registry")
        patch.setenv("MINE", "secret")
        patch.setenv("NPM_CONFIG_USERCONFIG", str(tmp_path / "npmrc"))
        assert ask(make_lease(), f"{NPM}/demo").status == 200
    assert registry.seen[0][2]["Authorization"] == "Bearer secret"
    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "1")
    assert ask(make_lease(), f"{NPM}/demo").status == 404


def publish_cran(registry):
    index = ""
    for name, version, needs in (("base1", "1.0", ""), ("base1", "2.0-1", ""), ("model", "1.0", "Imports: base1\n")):
        facts = f"Package: {name}\nVersion: {version}\n{needs}"
        rest = "Title: T\nDescription: D.\nLicense: MIT\nAuthor: A\nMaintainer: A <a@example.invalid>\n"
        files = {"DESCRIPTION": facts + rest, "NAMESPACE": "export(answer)\n", "R/a.R": "answer <- function() 42\n"}
        packed = gzip.compress(tar_bytes((f"{name}/{file}", text.encode()) for file, text in files.items()), mtime=0)
        is_old = (name, version) == ("base1", "1.0")
        registry.routes[f"/cran/src/contrib/{'Archive/base1/' * is_old}{name}_{version}.tar.gz"] = packed
        index += "" if is_old else f"{facts}MD5sum: {hashlib.md5(packed).hexdigest()}\nNeedsCompilation: no\n\n"
    registry.routes["/cran/src/contrib/PACKAGES.gz"] = gzip.compress(index.encode())


def test_cran_is_checked_and_keeps_to_current_releases_and_to_withheld_names(registry, make_lease):
    publish_cran(registry)
    moved = registry.routes.pop("/cran/src/contrib/model_1.0.tar.gz")
    registry.routes["/cran/src/contrib/Archive/model/model_1.0.tar.gz"] = [b"corrupt", moved]
    every, port = make_lease(DAY), make_lease(DAY, only_latest=True)
    assert b"Package: model" in ask(every, "https://cran.mirror.test/R/src/contrib/PACKAGES").body
    assert ask(every, f"{CRAN}/model_1.0.tar.gz").body == moved

    files = [f"{CRAN}/{name}.tar.gz" for name in ("base1_2.0-1", "Archive/base1/base1_1.0", "base1_1.0")]
    assert [ask(every, url).status for url in files] == [200, 200, 404] and every.report() == Report()
    assert [ask(port, url).status for url in files] == [200, 403, 403]
    assert "is withheld" in ask(make_lease(withheld=["r-cran-base1"]), files[0]).reason


@pytest.mark.parametrize(
    "text",
    [
        'options(repos = c(CRAN = "https://mirror.test/"))',
        "local({r <- getOption('repos')\r\n  r['CRAN'] <- 'https://mirror.test'\r\n# CRAN='https://no.test'\r\n})",
    ],
)
def test_rs_own_setting_names_the_mirror(text, tmp_path, monkeypatch):
    (tmp_path / "profile").write_text(text)
    monkeypatch.setenv("R_PROFILE_USER", str(tmp_path / "profile"))
    monkeypatch.delenv("ENVDEPLOY_CRAN", raising=False)
    assert host.cran_mirror() == "https://mirror.test"


@pytest.mark.slow
def test_a_registry_that_this_network_lacks_is_refused_and_one_that_is_down_is_a_fault(
    registry, make_lease, monkeypatch, tmp_path
):
    registry.everything = 503
    for target in (f"{NPM}/demo", f"{CRAN}/PACKAGES.gz"):
        assert ask(lease := make_lease(), target).status == 502 and lease.report().faults
    for name in ("npm_config_registry", "ENVDEPLOY_CRAN"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("https_proxy", registry.url)  # It lets nothing out.
    for target in (f"{NPM}/demo", f"{CRAN}/PACKAGES.gz"):
        registry.seen.clear()
        with (lease := make_lease()).connect() as impatient:
            impatient.sendall(f"GET {target} HTTP/1.1\r\nHost: cache\r\n\r\n".encode())
            wait_until(lambda: registry.seen)
        lease.settle()
        answer = ask(lease, target)
        assert "cannot be reached from this machine" in answer.reason and not lease.report().faults


@pytest.mark.slow
def test_npm_installs_from_its_registry_and_again_offline(start, backend, monkeypatch):
    steps = [
        ("micromamba create -qy -p /n nodejs=20 && PATH=/n/bin:$PATH", ""),
        ("npm install is-odd && rm -r node_modules ~/.npm && npm ci && node -p 'require(\"is-odd\")(3)'", "true"),
        ("cat package-lock.json", f"{NPM}/is-number/-/is-number-6.0.0.tgz"),
    ]
    works_and_again_offline(start, backend, monkeypatch, steps)


@pytest.mark.slow
def test_r_installs_from_its_default_mirror_and_again_offline(registry, start, backend, monkeypatch):
    publish_cran(registry)
    monkeypatch.setenv("ENVDEPLOY_CRAN", f"http://test:{registry.server_port}@{registry.authority}/cran")
    for offline in ("0", "1"):
        monkeypatch.setenv("ENVDEPLOY_OFFLINE", offline)
        registry.seen.clear()
        env = start(backend)
        run(env, "apt-get -qq install -y r-base-core >/dev/null")
        assert run(env, "Rscript -e 'install.packages(\"model\")' -e 'cat(model::answer())'").endswith("42")
        assert bool(registry.seen) == (offline == "0") and not env.unwrapped.last_step.cache_misses
        env.close()
