"""A working deployment with its bug report and its hard damages. It is made only once a hard kind is asked for."""

import contextlib
import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from envdeploy.breakage.certify import edited
from envdeploy.breakage.damage import Damage, splice
from envdeploy.breakage.deployment import ReferenceDeployment, decoys_for, own_settings, save
from envdeploy.breakage.hard import edits, shadows
from envdeploy.breakage.hard.blind import BlindRepairs
from envdeploy.breakage.hard.code import executed_code
from envdeploy.breakage.hard.damage import HardDamage
from envdeploy.breakage.hard.report import NOTE, Report, reported
from envdeploy.breakage.hard.slips import Slip, slips_in
from envdeploy.breakage.inventory import survey
from envdeploy.episode.sessions import agent_session
from envdeploy.errors import Fault
from envdeploy.sandbox.archives import digest
from envdeploy.sandbox.protocol import Layer
from envdeploy.sandbox.shell.session import Session

_SLIPS, _LOUD_SLIPS = 300, 60
# Each of these takes a certificate several runs of the solution, and a reset may have to try them all.
_PER_SLOW_KIND = 8


class _Survey(BaseModel):
    damages: list[HardDamage]
    decoys: list[str]
    watched: list[str]
    blind: BlindRepairs
    report: Report


@dataclass(frozen=True, kw_only=True)
class HardDeployment(ReferenceDeployment):
    """`watched` are the files in use that a slip, or its repair, can change."""

    watched: list[str]
    blind: BlindRepairs
    report: Report


def harden(plain: ReferenceDeployment) -> HardDeployment:
    for attempt in itertools.count():  # A layer whose record has been deleted is of no use.
        name = f"hard-{digest(plain.folder.name, _version(), str(attempt))}"
        path = plain.folder / name / "deployment.json"
        layer = plain.setup.backend.keep(name, functools.partial(_build, plain, path))
        try:
            record = _read(path, path.stat().st_mtime_ns)
        except (OSError, ValueError):
            continue
        damages = [*plain.damages, *record.damages]
        return HardDeployment(
            plain.setup,
            layer,
            plain.state,
            damages,
            sorted({*plain.decoys, *record.decoys}),
            path.parent,
            NOTE,
            watched=record.watched,
            blind=record.blind,
            report=record.report,
        )
    raise AssertionError


def repair_blindly(deployment: ReferenceDeployment, session: Session, commands: Sequence[str]) -> bool:
    """Says whether they all came to their end."""
    seconds = own_settings(deployment.setup).command_timeout
    return not any(session.run(command, seconds).timed_out for command in commands)


@functools.lru_cache(maxsize=64)
def _read(path: Path, _written: int) -> _Survey:
    return _Survey.model_validate_json(path.read_bytes())


@functools.cache
def _version() -> str:
    package = Path(__file__).parent
    files = [*package.glob("*.py"), *package.parent.glob("scripts/*.py")]
    return digest(*(file.read_bytes() for file in sorted(files)))


def _build(plain: ReferenceDeployment, path: Path) -> Layer:
    inventory = survey(plain.setup, plain.layer, plain.state)
    blind, (layer, report) = BlindRepairs.of(inventory, plain.damages), reported(plain)
    record = _Survey(damages=[], decoys=[], watched=[], blind=blind, report=report)
    if report.cases:
        code = executed_code(plain.setup, plain.layer, plain.state, inventory, report)
        slips = sorted((slip for source in code.sources for slip in slips_in(source)), key=lambda slip: slip.rank)
        quiet, loud = ([slip for slip in slips if slip.loud == side] for side in (False, True))
        chosen = quiet[:_SLIPS] + loud[:_LOUD_SLIPS]
        # A slip that runs on import may stop the solution from installing anything. Every experiment runs such a line.
        lasting = _outlasting(plain, blind, chosen) or _outlasting(
            plain, blind, [slip for slip in chosen if len(slip.experiments) < len(report.cases)]
        )
        record.damages = [*edits.wrong_values(lasting, code.build), *edits.hidden_faults(lasting, code.build)]
        for kind in (
            shadows.stale_copies(quiet, code, inventory),
            shadows.wrong_build_flags(code, inventory),
            shadows.shadowed_dependencies(inventory),
        ):
            record.damages += itertools.islice(kind, _PER_SLOW_KIND)
        sources = [path for source in code.sources for path in source.copies]
        record.watched = sorted({*sources, *inventory.products})
        record.decoys = decoys_for(inventory, record.damages, [*sources, *code.build.after(sources)[1]])
    save(path, record)
    return layer


def _outlasting(plain: ReferenceDeployment, blind: BlindRepairs, slips: Sequence[Slip]) -> list[Slip]:
    """Makes all the slips at once and runs the blind repairs. Returns those that every copy still holds."""
    by_file: dict[tuple[str, ...], list[Slip]] = {}
    for slip in slips:
        by_file.setdefault(tuple(slip.source.copies), []).append(slip)
    changes = [edit for paths, some in by_file.items() for edit in splice(paths, (slip.piece for slip in some))]
    if not changes:
        return []
    setup, together = plain.setup, Damage(target="", repair="", edits=tuple(changes))
    layer = edited(plain, plain.layer, [together])
    with setup.leased() as lease, agent_session(setup, layer, plain.state, lease) as session:
        session.start()
        before = {edit.path: _lines(session, edit.path) for edit in changes}
        if not repair_blindly(plain, session, list(blind.against([together]))):
            return []
        if lease and (report := lease.report()) and (trouble := report.faults or report.misses):
            raise Fault(trouble[0])
        after = {path: _lines(session, path) for path in before}

    def lasts(slip: Slip, path: str) -> bool:
        line = before[path][slip.line - 1]  # A solution that is rerun may move it.
        return after[path].count(line) >= before[path].count(line)

    return [slip for slip in slips if all(lasts(slip, path) for path in slip.source.copies)]


def _lines(session: Session, path: str) -> list[bytes]:
    with contextlib.suppress(OSError):
        return session.sandbox.read_file(path).split(b"\n")
    return []
