"""A task's working deployment: the solution's result, built once, with the damages that could be done to it."""

import contextlib
import functools
import itertools
import secrets
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from envdeploy import folders
from envdeploy.breakage import kinds
from envdeploy.breakage.damage import Damage
from envdeploy.breakage.inside import FORGET
from envdeploy.breakage.inventory import EDITABLE_BYTES, Inventory, survey
from envdeploy.episode.actions.parsing import Shell
from envdeploy.episode.episode import LiveEpisode
from envdeploy.episode.options import Options, Settings
from envdeploy.episode.scoring.checks import Check
from envdeploy.episode.sessions import agent_session
from envdeploy.episode.task_setup import TaskSetup
from envdeploy.errors import TaskError, UsageError
from envdeploy.sandbox.archives import digest
from envdeploy.sandbox.protocol import Layer, Spec
from envdeploy.sandbox.shell.session import Session
from envdeploy.sandbox.shell.state import ShellState
from envdeploy.writing import replacing

# A layer that is built again may differ, so what is known of one is filed under a number that is written into it.
_STAMP = "/etc/machine-id"


class _Survey(BaseModel):
    variables: dict[str, str]
    damages: list[Damage]
    decoys: list[str]


@dataclass(frozen=True)
class ReferenceDeployment:
    """`decoys` are all the paths that its damages may edit. `folder` holds its certificates.

    Its variants show `note` after the instruction.
    """

    setup: TaskSetup
    layer: Layer
    state: ShellState
    damages: list[Damage]
    decoys: list[str]
    folder: Path
    note: str = ""


_known: dict[str, tuple[Path, _Survey]] = {}


def deploy(setup: TaskSetup) -> ReferenceDeployment:
    task = setup.task
    if task.solution is None or not task.milestones or task.verify == "live":
        need = "a solution.sh" if task.solution is None else 'milestones, and verify = "fork"'
        raise UsageError(f"The task {task.name} cannot have breakages: they need {need}.")
    first = setup.first_layer()
    for attempt in itertools.count():  # A layer whose record has been deleted is of no use.
        key = digest(setup.backend.name, first.id, setup.task_hash, repr(setup.state), _version(), str(attempt))
        layer = setup.backend.keep(f"deployed-{key}", functools.partial(_build, setup, key))
        if key not in _known or not _known[key][0].exists():
            with contextlib.closing(setup.backend.create(layer, Spec())) as sandbox:
                path = _record_path(sandbox.read_file(_STAMP).decode().strip())
            try:
                _known[key] = path, _Survey.model_validate_json(path.read_bytes())
            except (OSError, ValueError):
                continue
        path, record = _known[key]
        state = ShellState(setup.workspace, record.variables)
        return ReferenceDeployment(setup, layer, state, record.damages, record.decoys, path.parent)
    raise AssertionError


def own_settings(setup: TaskSetup) -> Settings:
    """The task's limits, whatever those of the env are."""
    return Options(reward="final", network=setup.network).for_task(setup.task)


def save(path: Path, value: BaseModel) -> None:
    with replacing(path) as partial:
        partial.write_text(value.model_dump_json())


def _record_path(stamp: str) -> Path:
    return folders.home() / "breakages" / stamp / "deployment.json"


@functools.cache
def _version() -> str:
    """Damages and certificates are of no use to code that makes or reads them differently."""
    package = Path(__file__).parent
    files = [
        *package.glob("kinds/*.py"),
        package / "scripts" / "inflict.py",
        package / "scripts" / "survey.py",
        package / "damage.py",
        package / "inventory.py",
    ]
    return digest(*(file.read_bytes() for file in sorted(files)))


def _build(setup: TaskSetup, key: str) -> Layer:
    task, stamp = setup.task, secrets.token_hex(16)
    _known.pop(key, None)
    with contextlib.closing(LiveEpisode(setup, own_settings(setup), 0)) as episode:
        solved = episode.act(Shell(task.solution or "")).completed
        layer, state = episode.session.snapshot(), ShellState(setup.workspace, episode.session.state.variables)
    with Session(setup.backend.create(layer, Spec()), ShellState("/", setup.base_variables)) as root:
        root.run(f"{FORGET}; rm -rf {shlex.quote(setup.workspace)}/.git {_STAMP}; echo {stamp} >{_STAMP}", 600)
        layer = root.snapshot()
    with agent_session(setup, layer, state, None) as session:
        session.start()
        verdict = Check(setup, task.milestones, 0, at_end=True).in_fork(session)
    if not verdict.success:
        failed = next(result for result in verdict.results if not result.passed)
        raise TaskError(
            f"Breakages start from a working deployment, but after the solution.sh of {task.name}, with "
            f"network={setup.network!r}, the milestone {failed.name} fails: {failed.reason}\n"
            f"{solved.stderr.text()[-1000:]}"
        )
    inventory = survey(setup, layer, state)
    damages = kinds.propose(inventory, task.name)
    record = _Survey(variables=dict(state.variables), damages=damages, decoys=decoys_for(inventory, damages))
    save(_record_path(stamp), record)
    return layer


def decoys_for(inventory: Inventory, damages: Sequence[Damage], more: Sequence[str] = ()) -> list[str]:
    edits = [edit for damage in damages for edit in damage.edits]
    paths = {edit.path for edit in edits} | {edit.text for edit in edits if edit.verb in ("copy", "move")}
    paths |= {"/var/lib/dpkg/status", *more, *(file.dist.site for file in inventory.files if file.dist)}
    large = {file.path for file in inventory.files if file.size > EDITABLE_BYTES}
    return sorted({str(place) for path in paths for place in (path, *Path(path).parents[:-1])} - large)
