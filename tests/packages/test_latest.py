"""With `releases = "latest"`, no registry gives an older release, and the agent learns why."""

import datetime
import json
import lzma

import pytest
import zstandard

from envdeploy import UsageError
from envdeploy.packages.registries.apt import _ARCHITECTURE
from envdeploy.packages.registries.conda import _NATIVE
from tests.packages.conftest import MILESTONE
from tests.packages.mocks import ask, listed, sha256, wheel

DAY = datetime.date(2026, 6, 1)
LATEST = f'as_of = {DAY}\nreleases = "latest"'


def test_python_releases_are_current_from_the_newest_of_a_year_before(registry, make_lease):
    dates = {"1.9": "2020-01-01", "1.10": "2025-06-01", "1.9.1": "2026-01-01", "2.0rc1": "2025-01-01"}
    dates |= {"2.0": "2025-06-02", "3.0": "2026-06-02"}
    paths = {version: registry.publish(f"demo-{version}.tar.gz", b"x", date) for version, date in dates.items()}
    registry.publish("demo-1.11.tar.gz", b"x", "2025-01-01", yanked=True)
    registry.publish("abandoned-0.1.tar.gz", b"x", "2010-01-01")
    every, lease = make_lease(DAY), make_lease(DAY, only_latest=True)
    assert ask(every, paths["1.9"]).status == 200 and len(listed(every, "demo")) == 6

    assert listed(lease, "demo") == [f"demo-{version}.tar.gz" for version in ("1.10", "2.0rc1", "2.0", "1.11")]
    assert listed(lease, "abandoned") == ["abandoned-0.1.tar.gz"]
    assert [version for version, path in paths.items() if ask(lease, path).status == 403] == ["1.9", "1.9.1", "3.0"]
    assert "older than demo 1.10" in ask(lease, paths["1.9"]).reason


def test_pip_meets_a_dependencys_bound_but_gets_nothing_old(mocked, registry, start, backend):
    for version, date in {"1.0": "2020-01-01", "2.0": "2024-01-01", "3.0": "2026-05-01"}.items():
        registry.publish(*wheel("demo", version), date)
    registry.publish(*wheel("plugin", "1.0", requires="demo<3"))
    env = start(backend, LATEST)
    refused = env.step("pip install demo==1.0")[0]
    assert refused["exit_code"] and "none that was superseded by 2025-06-01" in refused["stderr"]
    assert env.step("pip install -q plugin && python -c 'import demo; print(demo.VERSION)'")[0]["stdout"] == "2.0\n"


def test_the_open_network_cannot_be_chosen(make_task, make_env):
    with pytest.raises(UsageError, match="only the cache"):
        make_env(make_task(f"format = 1\n{LATEST}\n{MILESTONE}"), network="open").reset()


def test_conda_marks_in_its_index_what_it_refuses(registry, make_lease):
    native = {
        "python-2.7.18-0": (None, False),
        "python-3.9.9-1": (2026, False),
        "python-3.13.1-0": (2025, True),
        "python-3.14.0rc1-0": (2025, True),
        "python-3.15.0-0": (2027, False),
        "hdf5-1.12-0": (2021, False),
        "hdf5-1.14-9": (2026, True),
        "hdf5-2.0-0": (2025, True),
        "hdf5-2-1": (2024, True),
        "moved-1.0-0": (2018, False),
        "gsl-1.16-0": (2018, False),
        "gsl-2.7-0": (2021, True),
        "gsl-2.8-0": (2024, True),
    }
    pins = {"python-2.7.18-0": ["gsl >=1.16,<1.17.0a0"], "python-3.13.1-0": ["gsl >=2.7,<2.8.0a0"]}
    for subdir, packages in {_NATIVE: native, "noarch": {"moved-2.0-0": (2020, True)}}.items():
        records = {}
        for name, (year, _) in packages.items():
            stamp = (
                {"timestamp": int(datetime.datetime(year, 1, 9, tzinfo=datetime.UTC).timestamp() * 1000)}
                if year
                else {}
            )
            records[f"{name}.conda"] = {"depends": pins.get(name, []), "extra": {}, **stamp}
            registry.routes[f"/conda/conda-forge/{subdir}/{name}.conda"] = b"x"
        index = json.dumps({"packages.conda": records}, indent=1).encode()
        registry.routes[f"/conda/conda-forge/{subdir}/repodata.json.zst"] = zstandard.compress(index)
    lease, folder = make_lease(DAY, only_latest=True), f"/conda/conda-forge/{_NATIVE}"
    assert ask(make_lease(DAY), f"{folder}/python-2.7.18-0.conda").status == 200

    current = {name: is_current for name, (_, is_current) in native.items()}
    assert {name: ask(lease, f"{folder}/{name}.conda").status == 200 for name in native} == current
    lease.report()
    index = zstandard.ZstdDecompressor().decompressobj().decompress(ask(lease, f"{folder}/repodata.json.zst").body)
    needs = {name: json.loads(index)["packages.conda"][f"{name}.conda"]["depends"] for name in native}
    assert {name: needs[name] == pins.get(name, []) for name in native} == current
    assert "only current releases" in lease.report().notices[-1]
    assert needs["python-2.7.18-0"] == ["a-current-release-as-this-task-refuses-older-ones", *pins["python-2.7.18-0"]]
    assert "labels" in ask(lease, "/conda/conda-forge/label/cf201901/noarch/repodata.json").reason


def test_apt_gives_the_images_suite_without_its_python_libraries(registry, make_lease):
    suite = ["gfortran_12.deb", "python3-dev_3.11.deb", "python3-numpy_1.24.deb"]
    stanzas = [f"Package: p\nFilename: pool/{file}\nSHA256: {sha256(b'x')}\n\n" for file in suite]
    index, name = lzma.compress("".join(stanzas).encode()), f"main/binary-{_ARCHITECTURE}/Packages.xz"
    registry.routes["/apt/dists/mock/InRelease"] = f"SHA256:\n {sha256(index)}  {len(index)} {name}\n".encode()
    registry.routes[f"/apt/dists/mock/{name}"] = index
    files = [*suite, "gfortran_8.deb", "numpy_1.24.orig.tar.gz"]
    registry.routes |= {f"/apt/pool/{file}": b"x" for file in files}
    for only_latest, statuses in ((False, [200] * 5), (True, [200, 200, 403, 403, 403])):
        lease = make_lease(DAY, apt_sources=f"deb {registry.url}/apt mock main\n", only_latest=only_latest)
        assert [ask(lease, f"{registry.url}/apt/pool/{file}").status for file in files] == statuses
    assert ["only current releases" in notice for notice in lease.report().notices] == [True] * 3


def test_the_hub_gives_no_packages(make_lease):
    answer = ask(make_lease(DAY, only_latest=True), "/hf/org/wheels/resolve/main/demo-1.0-py3-none-any.whl")
    assert answer.status == 403 and "only current releases" in answer.reason
