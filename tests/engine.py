"""A Docker engine for the tests, in a network namespace of its own, so that the machine's firewall stays untouched.

`python -m tests.engine COMMAND...` runs a command with DOCKER_HOST pointing at one, unless an engine answers
already. With `--kind=containerd` or `--kind=podman` first, it always starts one of that kind. Starting one needs root.
"""

import contextlib
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import docker

_NEWER = Path(__file__).resolve().parent.parent / ".cache" / "dockerd"
_DNS = "10.0.2.3"  # slirp4netns answers there.


def answers(host=None):
    try:
        client = docker.DockerClient(base_url=host, timeout=5) if host else docker.from_env(timeout=5)
        with contextlib.closing(client):
            return client.ping()
    except Exception:
        return False


def can_start():
    return os.getuid() == 0 and all(map(shutil.which, ("dockerd", "slirp4netns", "ip", "nsenter")))


def path_with_newer_dockerd():
    """The containerd image store came with Docker 24. Beside an older one, Debian 13's is unpacked, not installed."""
    if int(re.search(r"\d+", subprocess.check_output(["dockerd", "--version"], text=True))[0]) >= 24:
        return os.environ["PATH"]
    if not _NEWER.exists():
        _NEWER.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_NEWER.parent) as folder:
            root, programs = Path(folder, "root"), Path(folder, "programs")
            options = ["--quiet", "--variant=extract", "--keyring=/usr/share/keyrings/debian-archive-keyring.gpg"]
            subprocess.run(["mmdebstrap", *options, "--include=docker.io", "trixie", root], check=True)
            programs.mkdir()
            for name in ("sbin/dockerd", "bin/containerd", "bin/containerd-shim-runc-v2"):
                shutil.move(root / "usr" / name, programs)
            programs.rename(_NEWER)
    return f"{_NEWER}:{os.environ['PATH']}"


class Engine:
    def __init__(self, kind="docker"):
        self._command = {"docker": self._dockerd, "containerd": self._containerd, "podman": self._podman}[kind]
        self.folder = Path(tempfile.mkdtemp(prefix="envdeploy-engine-", dir="/var/tmp"))
        self.host = f"unix://{self.folder}/docker.sock"
        self._namespace = f"envdeploy-{secrets.token_hex(4)}"
        self.variables = {"DOCKER_HOST": self.host, "ENVDEPLOY_TEST_NETNS": f"/run/netns/{self._namespace}"}

    def __enter__(self):
        subprocess.run(["ip", "netns", "add", self._namespace], check=True)
        slirp = ["slirp4netns", "-c", "--mtu=65520", "--disable-host-loopback", "--netns-type=path"]
        self._slirp = self._spawn(*slirp, f"/run/netns/{self._namespace}", "tap0")
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in (self.process, self._slirp):
            process.terminate()
            process.wait(60)
        subprocess.run(["ip", "netns", "delete", self._namespace], check=True)
        mounts = [line.split()[1] for line in Path("/proc/self/mounts").read_text().splitlines()]
        for point in reversed(mounts):
            if point.startswith(f"{self.folder}/"):
                subprocess.run(["umount", "--lazy", point], check=True)
        shutil.rmtree(self.folder)

    def start(self):
        self.process = self._spawn("nsenter", f"--net=/run/netns/{self._namespace}", *self._command())
        deadline = time.monotonic() + 90
        while not answers(self.host):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The engine did not start:\n{(self.folder / 'log').read_text()[-2000:]}")
            time.sleep(0.2)

    def _dockerd(self):
        # A killed engine's containerd dies with it, but passes for alive until it is reaped.
        (self.folder / "exec-root/containerd/containerd.pid").unlink(missing_ok=True)
        places = [f"--{name}={self.folder}/{name}" for name in ("data-root", "exec-root", "pidfile")]
        return ["dockerd", f"--dns={_DNS}", *places, f"--host={self.host}"]

    def _containerd(self):
        (settings := self.folder / "daemon.json").write_text(json.dumps({"features": {"containerd-snapshotter": True}}))
        return ["env", f"PATH={path_with_newer_dockerd()}", *self._dockerd(), f"--config-file={settings}"]

    def _podman(self):
        # Its default limits may lie above this machine's hard ones, which not every root may raise.
        limits = '["nofile=4096:4096", "nproc=4096:4096"]'
        settings = self.folder / "containers.conf"
        settings.write_text(f'[containers]\ndns_servers = ["{_DNS}"]\ndefault_ulimits = {limits}\n')
        places = [f"--{name}={self.folder}/{name}" for name in ("root", "runroot", "tmpdir", "network-config-dir")]
        options = ["--storage-driver=overlay", "--runtime=runc", "--cgroup-manager=cgroupfs", "--events-backend=file"]
        service = ["system", "service", "--time=0", self.host]
        return ["env", f"CONTAINERS_CONF={settings}", "podman", *places, *options, *service]

    def _spawn(self, *command):
        with (self.folder / "log").open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            return subprocess.Popen(command, cwd=self.folder, start_new_session=True, **streams)  # Podman writes there.


if __name__ == "__main__":
    command = sys.argv[1:]
    kind = command.pop(0).removeprefix("--kind=") if command[0].startswith("--kind=") else None
    if kind and not can_start():
        sys.exit("Starting an engine needs root, dockerd, slirp4netns, ip and nsenter.")
    with Engine(kind or "docker") if kind or (can_start() and not answers()) else contextlib.nullcontext() as engine:
        status = subprocess.run(command, env=os.environ | (engine.variables if engine else {}), check=False).returncode
    sys.exit(status)
