"""Certifying a hard variant. The cheapest tests come first."""

import contextlib
import functools
import shlex
from collections.abc import Callable, Sequence

from envdeploy.breakage import certify
from envdeploy.breakage.certify import Certificate, NotCached, broken_start
from envdeploy.breakage.damage import Damage
from envdeploy.breakage.deployment import ReferenceDeployment
from envdeploy.breakage.hard.damage import HardDamage
from envdeploy.breakage.hard.deployment import HardDeployment, repair_blindly
from envdeploy.episode.scoring.checks import Check
from envdeploy.episode.scoring.verdict import Verdict
from envdeploy.episode.sessions import agent_session
from envdeploy.episode.variant import BrokenStart
from envdeploy.errors import Fault
from envdeploy.sandbox.archives import digest
from envdeploy.sandbox.shell.session import Session

_SECONDS = 600


def certificate(deployment: ReferenceDeployment, damages: Sequence[Damage]) -> Certificate:
    """Together with an ordinary damage, a hard one is certified as an ordinary one."""
    hard = [damage for damage in damages if isinstance(damage, HardDamage)]
    if len(hard) < len(damages) or not isinstance(deployment, HardDeployment):
        return certify.certificate(deployment, damages)
    return certify.kept(deployment, damages, functools.partial(_try_out, deployment, hard))


def _try_out(deployment: HardDeployment, damages: Sequence[HardDamage], blank: Certificate) -> Certificate:
    def rejected(reason: str) -> Certificate:
        return blank.model_copy(update={"rejection": reason})

    setup = deployment.setup
    experiments, effect = (damages[0].experiments, damages[0].effect) if len(damages) == 1 else ((), "")
    if len(damages) == 1 and damages[0].behind:
        behind = certificate(deployment, [next(each for each in deployment.damages if each.id == damages[0].behind)])
        if behind.rejection:
            return rejected("hides nothing")
        experiments = (behind.shown_by,)
    start = broken_start(deployment, damages, blank, 0)
    shown_by, shown = deployment.report.first_symptom(setup, start.layer, start.state.for_programs(), experiments)
    if not shown:
        return rejected("shows no symptom")
    if shown == "too slow" or effect not in ("", shown):
        return rejected(f"has the wrong symptom: {shown}")
    with agent_session(setup, start.layer, start.state, None) as session:
        session.start()
        broken = _check(deployment, start, session)
        if broken.score >= 1:
            return rejected("breaks nothing")
        if any(result.reason.startswith("timed out") for result in broken.results):
            return rejected("makes a check time out")
        if not _is_mended(deployment, start, session, remember=all(damage.in_source for damage in damages)):
            return rejected("is not mended by its repair")
    if not all(damage.in_source for damage in damages) and (reason := _yields(deployment, damages, start, broken)):
        return rejected(reason)
    return blank.model_copy(update={"broken_score": broken.score, "passed": broken.milestones, "shown_by": shown_by})


def _is_mended(deployment: HardDeployment, start: BrokenStart, session: Session, *, remember: bool = False) -> bool:
    """Runs the repair. With `remember`, files that have passed a test, byte for byte, do not take it again."""
    session.run(start.variant.repair, _SECONDS)
    sums = session.run(shlex.join(["sha256sum", *deployment.watched]), _SECONDS, keep=1 << 20) if remember else None
    tests: dict[str, Callable[[], bool]] = {
        str(deployment.setup.check_seed(start.variant.seed)): lambda: _check(deployment, start, session).success,
        "report": lambda: not _has_symptom(deployment, session),
    }
    for name, passes in tests.items():
        known = deployment.folder / f"{digest(name, sums.stdout.text())}.sound" if sums and not sums.exit_code else None
        if not (known and known.exists()) and not passes():
            return False
        if known:
            known.touch()
    return True


def _yields(deployment: HardDeployment, damages: Sequence[Damage], start: BrokenStart, broken: Verdict) -> str:
    setup = deployment.setup
    with contextlib.ExitStack() as stack:
        lease = stack.enter_context(setup.leased())
        session = stack.enter_context(agent_session(setup, start.layer, start.state, lease))
        session.start()
        ended = repair_blindly(deployment, session, list(deployment.blind.against(damages)))
        if lease and (report := lease.report()) and (report.faults or report.misses):
            raise Fault(report.faults[0]) if report.faults else NotCached(report.misses[0])
        if not ended:
            return "makes a blind repair time out"
        if _check(deployment, start, session).score > broken.score:
            return "yields to the blind repairs"
        # If they wreck the deployment themselves, surviving them proves nothing.
        return "" if _is_mended(deployment, start, session) else "is not mended after the blind repairs"


def _check(deployment: HardDeployment, start: BrokenStart, session: Session) -> Verdict:
    """A slip may loop for ever, so a milestone that the report has timed gets less than its own limit."""
    report = deployment.report
    milestones = [
        each.model_copy(update={"seconds": min(each.seconds, 10 * report.cpu)}) if each.name in report.cases else each
        for each in deployment.setup.task.milestones
    ]
    return Check(deployment.setup, milestones, start.variant.seed, at_end=True).in_fork(session)


def _has_symptom(deployment: HardDeployment, session: Session) -> bool:
    with session.sandbox.view() as layer:
        return bool(deployment.report.first_symptom(deployment.setup, layer, session.state.for_programs())[1])
