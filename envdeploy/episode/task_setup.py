"""What a task's episodes start from on one backend: its layers, user, variables, network and hidden files."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from envdeploy import packages
from envdeploy.episode.actions.editing import patch_command
from envdeploy.errors import Fault, SetupError, TaskError, UsageError
from envdeploy.sandbox import firewall
from envdeploy.sandbox.accounts import Account, find_account
from envdeploy.sandbox.archives import archive_of, digest
from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.bytecode import compiler
from envdeploy.sandbox.control.supervisor import PATH, quote, script
from envdeploy.sandbox.devices import choose_gpus, kvm_allowed
from envdeploy.sandbox.images.dockerfiles import build_image
from envdeploy.sandbox.images.recipes import Access, apt_sources, find_recipe, get_image
from envdeploy.sandbox.protocol import Backend, Firewall, Gateway, Image, Layer, Resources, Spec
from envdeploy.sandbox.shell.session import Session
from envdeploy.sandbox.shell.state import ShellState
from envdeploy.sandbox.sudo import becoming, may_sudo, sudo_front, sudo_settings
from envdeploy.tasks import Milestone, Network, Task, check_files, task_hash, workspace_archive
from envdeploy.tasks.comparison import Values
from envdeploy.tasks.names import own_names
from envdeploy.tasks.recording import read_recording

_PREPARE_SECONDS = 3600
# Nobody is at a terminal, so nothing may ask or page.
_VARIABLES = {
    "PATH": PATH,
    "HOME": "/root",
    "USER": "root",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "PAGER": "cat",
    "DEBIAN_FRONTEND": "noninteractive",
    "GIT_TERMINAL_PROMPT": "0",
    "PYTHONUNBUFFERED": "1",  # Or a command that times out would lose what it printed.
    "TAR_OPTIONS": "--no-same-owner",  # A sandbox may have only 65,536 ids.
}


class TaskSetup:
    reads_bashrc = True

    def __init__(self, task: Task, backend: Backend, network: Network, gpu_ids: Sequence[str] | None) -> None:
        if task.releases == "latest" and network == "open":
            raise UsageError(f'{task.name} has releases = "latest", which only the cache keeps to. Leave out network.')
        self.task, self.backend, self.network = task, backend, network
        limits = task.limits
        self.resources = Resources(
            memory_mb=limits.memory_mb or Resources.memory_mb,
            shm_mb=limits.shm_mb,
            disk_mb=limits.disk_mb,
            processes=limits.processes,
            cpus=limits.cpus,
            gpus=choose_gpus(limits.gpus, gpu_ids, task.name),
            kvm=limits.qemu and kvm_allowed(),
        )
        self._recording = read_recording(task) if any(each.compare for each in task.milestones) else None
        self._image_name = ""
        self.image = self._get_image()
        self._compiler = () if task.build else compiler(backend.name, task.image)
        self.workspace = (self.image.workdir or "/") if task.workspace == "image" else task.workspace
        image_user = self.image.user.partition(":")[0]
        self._user_name = task.user or (None if image_user in ("", "0", "root") else image_user)
        self.base_variables = {**_VARIABLES, **self.image.variables}
        self._clients = packages.client_settings(network)
        self._account: Account | None = None
        self._become: tuple[str, ...] = ()
        self.state = self._root_state = ShellState(
            self.workspace, self.base_variables | self._clients.variables | task.env
        )
        self.verifier = check_files(task, "verifier")
        self.judge = check_files(task, "judge")
        self.task_hash = task_hash(task)
        self.first_tree: str | None = None
        self.why_tests_cannot_start: str | None = None  # Empty once they are known to start.
        self.unclear_untouched: dict[tuple[str, str | None], bool] = {}

    def first_layer(self) -> Layer:
        """Looked up at each reset, so that a cache which was cleaned in between is filled again."""
        if self.separate:
            self.separate.first_layer()  # What is wrong with it shows before an episode is played.
        self.image = self._get_image()
        layer = self.image.layer
        if not all(archive.exists() for archive in self._archives):
            del self._archives
        for archive in self._archives:
            layer = self.backend.cached(digest(archive.name), archive.absolute, layer)
        for name, text in preparations(self.task).items():
            layer = self._after(layer, text, str(self.task.find(name)) if name == "prepare.sh" else name)
        if self.withheld and self.network == "packages":
            layer = self._after(layer, packages.debian_stand_ins(self.withheld), "Withholding from apt")
        if self._user_name:
            if self._account is None:
                self._find_user(layer)
            assert self._account
            if self._become:
                front = archive_of(sudo_front())
                layer = self.backend.cached(digest(front.name), front.absolute, layer)
            # A live check's files are put in place by the user, who cannot make a folder in /.
            owned = [quote(self.workspace)] * self._makes_workspace + ["/verifier"] * (self.task.verify == "live")
            if names := " ".join(owned):
                text = f"mkdir -p {names}; chown -hR {self._account.ids} {names}"
                layer = self._after(layer, text, f"Giving {names} to the task's user")
        return layer

    @cached_property
    def separate(self) -> "TaskSetup | None":
        """What the sandbox of the task's `[verifier]` starts from."""
        if (own := self.task.verifier) is None:
            return None
        keys: dict[str, object] = {"verifier": None, "milestones": (), "user": None, "network": self.network}
        keys["withhold"] = None if self.task.withhold is None else self.withheld
        if own.image or own.build:
            keys |= {"image": "cpu", "build": None, "source": None, "assets": (), "prepare": None}
        keys |= {name: value for name, value in own if value is not None and name != "artifacts"}
        task = self.task.model_copy(update=keys)
        return TaskSetup(task, self.backend, task.network, self.resources.gpus)

    def check_seed(self, seed: int) -> int:
        """What the milestones' seeds are made from. With recorded values, an episode's seed picks one of theirs."""
        return self._recording.pick(seed) if self._recording else seed

    def recorded(self, milestone: Milestone, seed: int) -> Values:
        return (self._recording or read_recording(self.task)).values_for(self.task, milestone, seed)

    @cached_property
    def own_names(self) -> tuple[str, ...]:
        return own_names(self.task, self._source_archive)

    @cached_property
    def withheld(self) -> tuple[str, ...]:
        return () if self.task.withhold is None else (*self.own_names, *self.task.withhold)

    def lease(self, *, withholding: bool = True) -> packages.Lease | None:
        """Without `withholding`, as for prepare.sh, it has the project itself and older releases too."""
        if self.network != "packages":
            return None
        if self.task.as_of:
            packages.require_dates(self.task.as_of, self.task.name)
        withheld = self.withheld if withholding else ()
        only_latest = withholding and self.task.releases == "latest"
        task = self.task
        return packages.Lease(
            task.as_of, task.allow_hosts, self._apt_sources, withheld, only_latest, task.tunnel_hosts, self._compiler
        )

    def online_spec(self, lease: packages.Lease | None, user: str | None) -> Spec:
        gateway = Gateway(packages.ADDRESS[1], lease, self._toolbox) if lease else None
        network = self._firewall if self.network == "open" else None
        return replace(self.offline_spec(user), network=network or "none", gateway=gateway)

    def offline_spec(self, user: str | None) -> Spec:
        return Spec(resources=self.resources, user=user, become=self._become if user else ())

    @cached_property
    def _firewall(self) -> Firewall:
        servers = packages.named_servers(self.task.allow_hosts + self.task.tunnel_hosts, self._apt_sources)
        return Firewall(firewall.rules(servers), self._toolbox)

    @property
    def user(self) -> str | None:
        if self._user_name and self._account is None:
            self.first_layer()
        return self._account.name if self._account else None

    def _get_image(self) -> Image:
        if self.task.build is None:
            return get_image(self.backend, self.task.image, build_access)
        if self._image_name:  # Hashing the Dockerfile's context at each reset would be slow.
            with contextlib.suppress(SetupError):
                return self.backend.pull(self._image_name)
        self._image_name = build_image(self.task.find(self.task.build), self.backend.name, build_access)
        return self.backend.pull(self._image_name)

    @cached_property
    def _makes_workspace(self) -> bool:
        """A workspace that comes with the image keeps its owner and its modes."""
        if self.workspace == "/" or self.task.source or (not self.task.build and find_recipe(self.task.image)):
            return self.workspace != "/"
        with contextlib.closing(self.backend.create(self.image.layer, Spec())) as sandbox:
            try:
                sandbox.read_file(self.workspace)
            except OSError as error:
                return not isinstance(error, IsADirectoryError)
        return True

    def _toolbox(self) -> Image:
        return get_image(self.backend, "cpu", build_access)

    def _find_user(self, layer: Layer) -> None:
        """The account may come from prepare.sh, so it is looked up in the layer that episodes start from."""
        account = self._account = find_account(self.backend, layer, str(self._user_name))
        if account is None:
            raise TaskError(f"{self.task.folder / 'task.toml'}: user: the image has no user {self._user_name!r}.")
        self._become = becoming(account) if may_sudo(self.backend, layer, account) else ()
        variables = {**self.state.variables, "HOME": account.home, "USER": account.name} | self.task.env
        self.state = ShellState(self.state.cwd, variables)

    @cached_property
    def _apt_sources(self) -> str:
        return apt_sources(self.backend, self.image)

    def _source_archive(self) -> Path | None:
        return workspace_archive(self.task, lambda: self._apt_sources)

    @cached_property
    def _archives(self) -> list[Path]:
        source = self._source_archive()
        is_empty = not self.task.source and self._makes_workspace
        files = dict(self._clients.files) | ({f"{self.workspace}/": b""} if is_empty else {})
        files |= dict([patch_command()]) | sudo_settings([*_VARIABLES, *self._clients.variables])
        return [archive for archive in (source, archive_of(files)) if archive]

    def _after(self, layer: Layer, text: str, name: str) -> Layer:
        """The files once root has run a script. That happens once, and the result is cached."""
        inputs = repr((self._root_state, self.task.as_of, self.task.allow_hosts, self.task.tunnel_hosts))
        return self.backend.keep(digest(layer.id, text, inputs), lambda: self._prepare(layer, text, name))

    def _prepare(self, layer: Layer, text: str, name: str) -> Layer:
        with (
            self.leased(withholding=False) as lease,
            Session(self.backend.create(layer, self.online_spec(lease, None)), self._root_state) as run,
        ):
            done = run.run(f"bash -ec {quote(text)} 2>&1", _PREPARE_SECONDS, keep=2000)
            if lease and (faults := lease.report().faults):
                raise Fault(faults[0])
            if done.exit_code:
                output = done.stdout.text()[-2000:] + done.stderr.text()
                raise TaskError(f"{name} exited with {done.exit_code}:\n{output}")
            return run.snapshot()

    @contextlib.contextmanager
    def leased(self, *, withholding: bool = True) -> Iterator[packages.Lease | None]:
        lease = self.lease(withholding=withholding)
        with contextlib.closing(lease) if lease else contextlib.nullcontext():
            yield lease


def preparations(task: Task) -> dict[str, str]:
    """The scripts that root runs on the image and the source, in order and by file name."""
    meets_shallow = (task.source and task.source.git) or (task.releases == "latest" and task.allow_hosts)
    scripts = {"git.sh": script("git_front.bash") if meets_shallow else None, "prepare.sh": task.prepare}
    return {name: text for name, text in scripts.items() if text}


def build_access() -> Access:
    settings = packages.client_settings("open")
    return Access(settings.files, settings.variables)


def image_apt_sources(image: str = "cpu") -> str:
    backend = get_backend("auto")
    return apt_sources(backend, get_image(backend, image, build_access))
