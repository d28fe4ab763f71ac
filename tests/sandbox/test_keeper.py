import subprocess
import sys
import time

import pytest

from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.native.keeper_client import KeeperClient
from envdeploy.sandbox.owner import Owner

PACK = """
import io, tarfile
from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.images.recipes import get_image
from envdeploy.sandbox.protocol import Spec

backend = get_backend("native")
sandbox = backend.create(get_image(backend, "cpu").layer, Spec(folders={"theirs": {"libc.so.6": b"no library"}}))
print(*tarfile.open(fileobj=io.BytesIO(b"".join(sandbox.pack("/theirs")))).getnames())
sandbox.close()
"""


@pytest.mark.parametrize("backend", ["native"], indirect=True)
def test_an_empty_entry_in_the_library_path_loads_nothing_of_a_sandbox(backend, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", ":", prepend=":")
    done = subprocess.run([sys.executable, "-c", PACK], capture_output=True, text=True, check=False)
    assert done.stdout.split() == [".", "./libc.so.6"], done.stderr


@pytest.mark.parametrize("backend", ["native"], indirect=True)
def test_a_new_keeper_waits_for_an_owner_that_is_held_up(backend, tmp_path):
    class HeldUp(KeeperClient):
        def _start(self):
            control = super()._start()
            time.sleep(2.5)  # Longer than a keeper stays idle.
            return control

    held_up = HeldUp(Owner(tmp_path / "scratch"), tmp_path / "cache")
    assert held_up.call("unenforced") == get_backend(backend).link.call("unenforced")
