"""The connection to Docker, and the end of everything that this process makes there."""

import contextlib
import json
import logging
import os
import queue
import re
import secrets
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import docker
import docker.errors
import requests
import urllib3

from envdeploy.errors import Fault, SetupError
from envdeploy.private_apis import closing_docker_socket
from envdeploy.sandbox.control.channel import Channel, Chunk
from envdeploy.sandbox.docker import leftovers
from envdeploy.sandbox.owner import Owner
from envdeploy.sandbox.protocol import HOSTNAME

_log = logging.getLogger(__name__)

_IDLE_SECONDS = 1.5
_DELETED = re.compile(r"(image|layer) not known|locating image with ID")
# Small while it waits. It imports the rest only if the owner dies with something left.
_JANITOR = """
import os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
while os.getppid() == int(sys.argv[1]):
    time.sleep(0.2)
sys.path.insert(0, sys.argv[3])
from envdeploy.sandbox.docker.leftovers import after_death
after_death(sys.argv[2])
"""


class Refused(Fault):
    """The engine works, and said no."""

    def __init__(self, reason: str, status: int | None) -> None:
        super().__init__(f"The Docker engine refused: {reason}")
        self.reason, self.status = reason, status


class Engine:
    def __init__(self, owner: Owner) -> None:
        self.owner = owner
        self.name = leftovers.owner_name(owner.folder)
        try:
            self._quick = _connect(timeout=60)
            self._slow = _connect(timeout=3600, version=self._quick.api_version)
            self.info: dict[str, Any] = self._quick.info()
        except (docker.errors.DockerException, requests.RequestException) as error:
            where = os.environ.get("DOCKER_HOST", "its default socket")
            why = "permission denied" if "Permission" in str(error) else "no answer"
            raise SetupError(f"No Docker engine at {where} ({why}). Start one, or set DOCKER_HOST.") from error
        self.is_local = (self.info["KernelVersion"], self.info["Name"]) == (os.uname().release, os.uname().nodename)
        root = Path(self.info["DockerRootDir"])
        self.disk_folder = root if self.is_local and os.path.isdir(root) else None
        self.has_containerd_store = "io.containerd.snapshotter" in str(self.info.get("DriverStatus"))
        self.is_podman = "BuildahVersion" in self.info
        self.unpacked_sizes: dict[str, int] = {}  # Of cached images, by id.
        self.when_idle: Callable[[], None] = lambda: None
        self._lock = threading.Lock()
        self._held: set[str] = set()
        self._chores: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._janitor: subprocess.Popen[bytes] | None = None
        self._postponed: list[Callable[[], None]] = []

    @contextlib.contextmanager
    def api(self, *, slow: bool = False) -> Iterator[docker.APIClient]:
        """The client, with its errors turned into faults. `slow` is for calls that copy whole filesystems."""
        try:
            yield self._slow if slow else self._quick
        except docker.errors.APIError as error:
            raise Refused(str(error.explanation), error.status_code) from error
        except (docker.errors.DockerException, requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise Fault(f"The Docker engine was killed or does not answer ({type(error).__name__})") from error

    def run_id(self) -> str:
        """Changes when the engine restarts, since it then makes its default network anew."""
        with self.api() as api:
            return " ".join(network["Id"] for network in api.networks() if network["Name"] == "bridge")

    def was_killed(self, container_id: str, since: Any) -> bool:
        filters = {"container": [container_id], "event": ["kill"]}
        with self.api() as api:
            if not self.is_podman:
                now = timestamp(api.info()["SystemTime"])
                return bool(list(api.events(since=since, until=now, filters=filters, decode=True)))
            # Given an end that has passed, Podman says nothing at all.
            query = {"since": str(since), "stream": "false", "filters": json.dumps(filters)}
            answer = api.get(f"{api.base_url}/v{api.api_version}/events", params=query, timeout=api.timeout)
            answer.raise_for_status()
            return bool(answer.text.strip())

    def new_name(self) -> str:
        """A name for a container or a live image, which is from now on removed if this process dies."""
        name = f"{self.name}-{secrets.token_hex(5)}"
        with self._lock:
            self._held.add(name)
            if self._janitor is None:
                root = str(Path(__file__).parents[3])
                self._janitor = subprocess.Popen(
                    [sys.executable, "-c", _JANITOR, str(os.getpid()), str(self.owner.folder), root],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    start_new_session=True,
                )
                threading.Thread(target=self._do_chores, name="envdeploy-docker", daemon=True).start()
        return name

    def create(self, image: str, command: list[str], *, user: str = "0:0", **host: Any) -> str:
        """A container that ends when its input does."""
        name = self.new_name()
        shares_network = host.setdefault("network_mode", "none").startswith("container:")
        try:
            with self.api() as api:
                host_config = api.create_host_config(
                    cap_drop=["ALL"],
                    security_opt=["no-new-privileges"],
                    log_config=docker.types.LogConfig(type="none"),
                    extra_hosts=None if shares_network else {HOSTNAME: "127.0.0.1"},
                    init=False,
                    **host,
                )
                api.create_container(
                    image,
                    name=f"envdeploy-{name}",
                    entrypoint=command[:1],
                    command=command[1:],
                    stdin_open=True,
                    user=user,
                    working_dir="/",
                    hostname=None if shares_network else HOSTNAME,
                    labels={leftovers.LABEL: self.name},
                    healthcheck={"test": ["NONE"]},
                    host_config=host_config,
                    use_config_proxy=False,
                )
        except BaseException:
            self.later(lambda: self.remove_container(f"envdeploy-{name}"))
            raise
        return f"envdeploy-{name}"

    def start(self, container: str) -> int:
        """Start a container, and return a descriptor attached to its three streams."""
        with self.api() as api:
            attached: Any = api.attach_socket(container, params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
            with closing_docker_socket(attached):
                api.start(container)
                return os.dup(attached.fileno())

    def remove_container(self, container: str) -> None:
        self._remove(
            container.removeprefix("envdeploy-"), lambda api: api.remove_container(container, v=True, force=True)
        )

    def remove_image(self, tag: str) -> None:
        self._remove(tag.partition(":")[2], lambda api: api.remove_image(tag))

    def later(self, chore: Callable[[], None]) -> None:
        """Have it done soon, in order. Takes no lock, since the garbage collector calls it."""
        if os.getpid() == self.owner.pid:
            self._chores.put(chore)

    def _remove(self, name: str, remove: Callable[[docker.APIClient], object], tries: int = 5) -> None:
        try:
            with self.api() as api:
                remove(api)
        except Fault as error:
            refused = isinstance(error, Refused)
            # What a dead engine holds is removed once it is back.
            if not (isinstance(error, Refused) and error.status == 404) and tries:
                self._postponed.append(lambda: self._remove(name, remove, tries - refused))
                return
        self._held.discard(name)

    def _do_chores(self) -> None:
        while True:
            with contextlib.suppress(queue.Empty):
                _attempt(self._chores.get(timeout=_IDLE_SECONDS))
                continue
            for _ in range(len(self._postponed)):
                _attempt(self._postponed.pop(0))
            _attempt(self.when_idle)
            with self._lock:
                if not self._held and self._janitor:
                    self._janitor.kill()
                    self._janitor.wait()
                    self._janitor = None
                    return


def timestamp(text: str) -> Any:
    """The engine takes fractions of a second, though the SDK's types do not say so."""
    return max(1.0, datetime.fromisoformat(text).timestamp())


def _connect(**options: Any) -> docker.APIClient:
    """A client that reads the variables once. Walking them for each call fails when another thread unsets one."""
    api = docker.from_env(max_pool_size=64, **options).api
    settings = api.merge_environment_settings(api.base_url, {}, None, None, None)
    api.proxies, api.verify = settings["proxies"], settings["verify"]
    api.auth, api.trust_env = requests.utils.get_netrc_auth(api.base_url), False
    api.hooks["response"].append(_despite_deletions)
    return api


def _despite_deletions(response: requests.Response, **options: Any) -> requests.Response:
    """Podman fails many a request if another image, or an equal layer, is deleted meanwhile. So it is sent again."""
    for _ in range(8):
        can_repeat = isinstance(response.request.body, str | bytes | None)
        if response.status_code != 500 or not can_repeat or not _DELETED.search(response.text):
            break
        response = response.connection.send(response.request, **options)
    return response


def _attempt(chore: Callable[[], None]) -> None:
    """All later chores need this thread. What a failed one leaves behind goes when the process ends."""
    try:
        chore()
    except Exception:
        _log.exception("Could not clean up in the Docker engine")


class Demultiplexer:
    """Undoes Docker's framing of stdout and stderr on one connection."""

    def __init__(self) -> None:
        self._data = b""

    def __call__(self, data: bytes) -> list[Chunk]:
        data, chunks, start = self._data + data, [], 0
        while len(data) - start >= 8 and len(data) >= (stop := start + 8 + int.from_bytes(data[start + 4 : start + 8])):
            chunks.append((int(data[start] != 1), data[start + 8 : stop]))
            start = stop
        self._data = data[start:]
        return chunks


def channel_on(descriptor: int) -> Channel:
    return Channel(os.dup(descriptor), {descriptor: Demultiplexer()})
