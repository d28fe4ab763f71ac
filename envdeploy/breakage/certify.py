"""Doing damages to a deployment, and proving that they break it and that their repair mends it."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

from filelock import FileLock
from pydantic import BaseModel

from envdeploy.breakage.damage import Damage
from envdeploy.breakage.deployment import ReferenceDeployment, own_settings, save
from envdeploy.breakage.inside import FORGET, run_script
from envdeploy.episode.actions.parsing import Shell
from envdeploy.episode.episode import LiveEpisode
from envdeploy.episode.scoring.verdict import Result, Verdict
from envdeploy.episode.sessions import agent_session, offline_session
from envdeploy.episode.variant import BrokenStart, Variant
from envdeploy.errors import Fault
from envdeploy.sandbox.archives import digest
from envdeploy.sandbox.protocol import Layer
from envdeploy.sandbox.shell.state import ShellState

_SECONDS = 600


class Certificate(BaseModel):
    """`rejection` is empty for a variant that may be served. `shown_by` is an experiment of its bug report."""

    kinds: tuple[str, ...]
    targets: tuple[str, ...]
    rejection: str = ""
    broken_score: float = 0.0
    passed: tuple[str, ...] = ()
    shown_by: str = ""


class NotDone(Fault):
    """The damage could not be done."""


class NotCached(Fault):
    """Offline, the package cache lacks something. That says nothing about the variant."""


def certificate(deployment: ReferenceDeployment, damages: Sequence[Damage]) -> Certificate:
    return kept(deployment, damages, functools.partial(_try_out, deployment, damages))


def kept(
    deployment: ReferenceDeployment, damages: Sequence[Damage], try_out: Callable[[Certificate], Certificate]
) -> Certificate:
    """The first time, `try_out` fills in a blank certificate."""
    variant = _variant(damages)
    path = deployment.folder / f"{variant.id}.json"
    with contextlib.suppress(OSError, ValueError):
        return Certificate.model_validate_json(path.read_bytes())
    with FileLock(path.with_suffix(".lock")):
        with contextlib.suppress(OSError, ValueError):
            return Certificate.model_validate_json(path.read_bytes())
        blank = Certificate(kinds=variant.kinds, targets=variant.targets)
        try:
            found = try_out(blank)
        except NotCached as miss:
            return blank.model_copy(update={"rejection": str(miss)})
        except NotDone as failure:
            found = blank.model_copy(update={"rejection": f"cannot be done: {failure}"})
        save(path, found)
    return found


def broken_start(
    deployment: ReferenceDeployment, damages: Sequence[Damage], found: Certificate, seed: int, *, keep: bool = False
) -> BrokenStart:
    """With `keep`, what has to be compiled is compiled once."""
    setup, layer, variables = deployment.setup, deployment.layer, dict(deployment.state.variables)
    for damage in damages:
        if damage.command:
            key = f"broken-{digest(deployment.folder.name, damage.id)}"
            layer = setup.backend.keep(key, functools.partial(_after_command, deployment, damage.command))
        variables = {name: value for name, value in (variables | damage.variables).items() if value is not None}
    variant = replace(_variant(damages), broken_score=found.broken_score, note=deployment.note)
    if keep and any(damage.build for damage in damages):
        key = f"compiled-{digest(deployment.folder.name, variant.id)}"
        layer = setup.backend.keep(key, functools.partial(edited, deployment, layer, damages, disguise=False))
        layer = edited(deployment, layer, ())
    else:
        layer = edited(deployment, layer, damages)
    # A costly milestone counts as not passed until the end, here as in every later check.
    milestones = setup.task.milestones
    results = [Result(each.name, each.stage, each.name in found.passed and each.when != "end") for each in milestones]
    verdict = replace(Verdict.of(milestones, results), score=0.0)
    return BrokenStart(seed, layer, ShellState(setup.workspace, variables), variant, verdict)


def edited(deployment: ReferenceDeployment, layer: Layer, damages: Sequence[Damage], *, disguise: bool = True) -> Layer:
    setup, build = deployment.setup, "\n".join(damage.build for damage in damages if damage.build)
    edits = [edit.model_dump() for damage in damages for edit in damage.edits]
    order = {"edits": edits, "decoys": deployment.decoys, "build": build, "disguise": disguise}
    variables = deployment.state.for_programs() if build else setup.base_variables
    with offline_session(setup, layer) as session:
        done = run_script(session, "inflict", order, variables, _SECONDS)
        if done.exit_code:
            raise NotDone(done.stderr.text()[-300:])
        return session.snapshot()


def _variant(damages: Sequence[Damage]) -> Variant:
    # Variables first, since other repairs may need them. Then small mendings, before any rebuild copies the files.
    ordered = sorted(damages, key=lambda damage: (not damage.variables, len(damage.repair), damage.id))
    return Variant(
        id=digest(*(damage.id for damage in ordered)),
        kinds=tuple(damage.kind for damage in ordered),
        targets=tuple(damage.target for damage in ordered),
        repair="\n".join(damage.repair for damage in ordered),
    )


def _try_out(deployment: ReferenceDeployment, damages: Sequence[Damage], blank: Certificate) -> Certificate:
    setup, start = deployment.setup, broken_start(deployment, damages, blank, 0)
    with contextlib.closing(LiveEpisode(setup, own_settings(setup), start)) as episode:
        broken = episode.run_check(episode.make_check(at_end=True))
        if broken.score >= 1:
            rejection = "breaks nothing"
        elif any(result.reason.startswith("timed out") for result in broken.results):
            rejection = "makes a check time out"
        else:
            if misses := episode.act(Shell(start.variant.repair)).cache_misses:
                raise NotCached(misses[0])
            rejection = (
                "" if episode.run_check(episode.make_check(at_end=True)).success else "is not mended by its repair"
            )
    return blank.model_copy(update={"rejection": rejection, "broken_score": broken.score, "passed": broken.milestones})


def _after_command(deployment: ReferenceDeployment, command: str) -> Layer:
    setup, state = deployment.setup, deployment.state
    with setup.leased() as lease, agent_session(setup, deployment.layer, state, lease) as session:
        done = run_script(session, "inflict", {"command": f"{command}\n{FORGET}"}, {}, _SECONDS)
        if lease and (report := lease.report()) and (report.faults or report.misses):
            raise Fault(report.faults[0]) if report.faults else NotCached(report.misses[0])
        if done.exit_code:
            raise NotDone(done.stderr.text()[-300:])
        return session.snapshot()
