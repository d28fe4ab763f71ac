"""pip takes bytecode from the cache, and nothing but its speed shows it."""

import io
import marshal
import re
import shlex
import sys
import zipfile

import pytest

from tests.packages.mocks import ask, wheel
from tests.packages.test_sandboxes import run
from tests.waiting import wait_until

MODULES = {
    "large.py": "".join(f"def f{n}(x):\n    return lambda: x in {{{n}, 1.5}} or {'x' * 400!r}\n" for n in range(500)),
    "kinds.py": '"""Text."""\nfrom __future__ import annotations\nclass A:\n  async def b(c: int):\n    assert c\n',
    "latin.py": "# coding: latin-1\r\nname = 'é'\r\n",
    "empty.py": "",
    "warns.py": "x = 1 is 1\n",
    "broken.py": "print 'old'\n",
}
# Every file under a folder, and every part of the code in each .pyc. marshal's own bytes differ between any two runs.
DESCRIBE = """
import hashlib, marshal, pathlib, sys, types
def parts(value):
    if isinstance(value, types.CodeType):
        plain = [name for name in dir(value) if name.startswith("co_") and not callable(getattr(value, name))]
        return [(name, parts(getattr(value, name))) for name in plain]
    if isinstance(value, tuple):
        return [parts(each) for each in value]
    return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)
total, paths = hashlib.sha256(), sorted(pathlib.Path(sys.argv[1]).rglob("*"))
for path in paths:
    content = path.read_bytes() if path.is_file() and not path.is_symlink() else b""
    if path.suffix == ".pyc":
        source = (path.parent.parent / (path.name.partition(".")[0] + ".py")).stat()
        assert int.from_bytes(content[8:12], "little") == int(source.st_mtime)
        content = content[:8], content[12:16], parts(marshal.loads(content[16:]))
    total.update(repr((str(path), path.lstat().st_mode, content)).encode())
print(sum(path.suffix == ".pyc" for path in paths), total.hexdigest())
"""
# Notes what Python compiles, in every process that reads it.
WATCH = """
import os, sys
log = os.open("/tmp/compiled", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
sys.addaudithook(lambda event, args: event == "compile" and os.write(log, f"{args[1]}\\n".encode()))
"""
WATCHING = f"echo {shlex.quote(WATCH)} >/etc/python3.11/sitecustomize.py"
AS_DEBIAN_SHIPS_IT = (
    "echo 'from importlib.machinery import SourceFileLoader as L; join_pip, importable = lambda: L, str'"
    " >/usr/lib/python3.11/_envdeploy_pip.py"
)


def large_wheel():
    name, content = wheel("demo", "1.0")
    archive = io.BytesIO(content)
    with zipfile.ZipFile(archive, "a") as files:
        for module, text in MODULES.items():
            files.writestr(f"demo/{module}", text.encode("latin-1"))
    return name, archive.getvalue()


def outcome(env, command, folder):
    """What the command printed and left in the folder, and apart from that the modules that it compiled."""
    run(env, f"rm -rf {folder}; {WATCHING}; : >/tmp/compiled")
    printed = re.sub(r"(?m)^.* eta .*\n", "", run(env, f"{command} 2>&1"))
    compiled = run(env, r"grep -o '[^/]*/[^/]*\.py$' /tmp/compiled | sort -u | grep -E '^(demo|pip)/' || :").split()
    return (printed, run(env, f"python -c {shlex.quote(DESCRIBE)} {folder}")), compiled


@pytest.mark.slow_on_docker
def test_pip_prints_and_installs_the_same_without_compiling(mocked, registry, start, backend):
    name, content = large_wheel()
    registry.publish(name, content)
    registry.publish("demo-2.0-cp311-cp311-win_amd64.whl", b"for another platform")
    install, folder = "pip install --prefix /p demo", "/p"
    first = start(backend)
    run(first, AS_DEBIAN_SHIPS_IT)
    usual, compiled = outcome(first, install, folder)
    assert usual[1].startswith("6 ") and len(compiled) == 7
    # This episode is the one that asks for the bundle, and what it has done to its own Python must not matter.
    run(first, "echo 'raise SystemExit' >/usr/lib/python3.11/_envdeploy_pip.py; rm -r /p")
    asking = f"curl -so /dev/null -w %{{http_code}} $(cat /etc/envdeploy/bytecode-url){name}"
    assert run(first, f"while [ $({asking}) = 202 ]; do sleep 0.2; done; {asking}") == "200"

    second = start(backend)
    assert run(second, asking) == "404"
    assert outcome(second, install, folder) == (usual, ["demo/broken.py", "demo/warns.py"])

    assert "demo-2.0" in second.step("pip download --platform win_amd64 --no-deps demo")[0]["stdout"]
    mended = "import pip._internal.commands.install, pip._internal.models.wheel as w; w.Wheel.supported.__wrapped__"
    run(second, f"python -c '{mended}'")

    optimized = "PYTHONOPTIMIZE=2 python -c 'import pip._internal, py_compile as p, marshal\n{}'".format(
        'def _install_wheel(wheel_path): p.compile(*__import__("glob").glob("/p/**/kinds.py", recursive=True), "/k")\n'
        f'_install_wheel("{name}"); print("Text." in marshal.loads(open("/k", "rb").read()[16:]).co_consts)'
    )
    assert run(second, optimized) == "False\n"


@pytest.mark.slow
def test_a_venv_is_the_same_without_compiling(start, backend):
    env, command = start(backend, 'network = "none"'), "python -m venv /v"
    quick, compiled = outcome(env, command, "/v")
    assert not compiled
    run(env, AS_DEBIAN_SHIPS_IT)
    usual, compiled = outcome(env, command, "/v")
    assert quick == usual and "pip/__init__.py" in compiled and int(usual[1].split()[0]) > 500


def test_a_bundle_is_made_once_for_each_python_and_kept_for_offline_use(registry, make_lease, tmp_path, monkeypatch):
    name, content = large_wheel()
    path = registry.publish(name, content)

    def bundle(python):
        lease = make_lease(compiler=[python, "sh", "-c", f"echo {python} >>{tmp_path}/runs; cat"])
        assert ask(lease, path).body == content
        wait_until(lambda: ask(lease, f"/bytecode/{name}").status == 200)
        return marshal.loads(ask(lease, f"/bytecode/{name}").body)

    assert bundle("a")[1:] == [text.encode("latin-1") for text in MODULES.values()]
    assert bundle("a") == bundle("b")
    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "1")
    assert bundle("a") == bundle("c")
    assert (tmp_path / "runs").read_text().split() == ["a", "b", "c"]


@pytest.mark.parametrize("command", [[sys.executable, "-c", "exit('no engine')"], ["/no/such/program"]])
def test_a_compiler_that_fails_is_nobodys_fault(registry, make_lease, command):
    name, content = large_wheel()
    lease = make_lease(compiler=["a", *command])
    ask(lease, registry.publish(name, content))
    assert ask(lease, f"/bytecode/{name}").status == 202
    wait_until(lambda: ask(lease, f"/bytecode/{name}").status == 404)
    assert lease.report() == type(lease.report())()


@pytest.mark.parametrize("content", [wheel("demo", "1.0")[1], b"not an archive"], ids=["small", "damaged"])
def test_a_wheel_that_is_not_worth_it_starts_no_compiler(registry, make_lease, content):
    name, lease = wheel("demo", "1.0")[0], make_lease(compiler=["a", "false"])
    ask(lease, registry.publish(name, content))
    wait_until(lambda: ask(lease, f"/bytecode/{name}").status == 200)
    assert marshal.loads(ask(lease, f"/bytecode/{name}").body) == {}
