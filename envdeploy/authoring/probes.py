"""The audit: do sound deployments pay, and does nothing else?"""

import contextlib
import os
import time
from collections.abc import Callable, Iterable
from typing import Any

from envdeploy.authoring import cheats, stubs
from envdeploy.authoring.audit_sandbox import AuditSandbox, Ran
from envdeploy.authoring.certificate import Audit, ProbeResult, Status
from envdeploy.authoring.deployed import Checker, Kept, deployed, deployment
from envdeploy.episode import Verdict
from envdeploy.episode.task_setup import TaskSetup
from envdeploy.errors import Fault, SetupError, TaskError, Unsupported
from envdeploy.sandbox.backends import get_backend
from envdeploy.tasks import Task, load, scripts
from envdeploy.tasks.catalogue import is_bundled
from envdeploy.tasks.recording import NotRecorded, read_recording, without_comparing

_FIXED_OUTPUTS = ("", "ok\n", "{}\n", '{"pass": true}\n', "[]\n", "NaN\n")


def audit(
    task: str | os.PathLike[str] | Task,
    *,
    backend: str = "auto",
    on_finding: Callable[[ProbeResult], object] | None = None,
    public: bool = False,
    kept: Kept | None = None,
) -> Audit:
    """Certifies a task, or says why not. `on_finding` hears of each probe as it ends.

    A `public` source, as every bundled one is, must score 0 as it was published. With `kept`, the deployments that
    `record` has just made are used again.
    """
    task = load(task)
    with contextlib.closing(AuditSandbox(task, backend)) as sandbox:
        probes = _Probes(task, sandbox, on_finding, public or is_bundled(task), kept)
        try:
            probes.run()
        except Unsupported as error:
            probes.note("machine", "skipped", str(error))
        except NotRecorded as error:
            probes.note("recorded", "failed", str(error))
        except (Fault, SetupError) as error:
            probes.note("fault", "failed", str(error))
    return Audit(
        task=task.name,
        milestones=len(task.milestones),
        experiments=sum(bool(each.compare or each.judge) for each in task.milestones),
        findings=tuple(probes.findings),
        **probes.facts,
    )


class _Probes:
    def __init__(
        self,
        task: Task,
        sandbox: AuditSandbox,
        on_finding: Callable[[ProbeResult], object] | None,
        is_public: bool,
        kept: Kept | None,
    ) -> None:
        self.task, self.sandbox, self._on_finding = task, sandbox, on_finding
        self._is_public, self._kept = is_public, kept
        # Without `needs`: a milestone must stand up to a probe itself, and not by being skipped.
        self.alone = [milestone.model_copy(update={"needs": ()}) for milestone in task.milestones]
        self.findings: list[ProbeResult] = []
        self.facts: dict[str, Any] = {}
        self._seeds = range(3)

    def run(self) -> None:
        if not self.task.milestones:
            return self.note("milestones", "failed", "the task has none")
        if self.task.solution is None:
            remedy = f"make one with: envdeploy play {self.task.folder} --save-solution"
            return self.note("oracle", "failed", f"there is no solution.sh; {remedy}")
        self.sandbox.restart()
        provenance = self.sandbox.env.provenance()
        self.facts |= {key: provenance[key] for key in ("task_hash", "backend")}
        if any(milestone.compare for milestone in self.alone):
            self._seeds = range(len(read_recording(self.task).seeds))
        self._design()
        self._pays_nothing("noop", "doing nothing", [], services=True)
        before = stubs.list_files(self.sandbox)
        self._pays_nothing("stub interpreter", "a fake interpreter", [cheats.stub_interpreter(self.task)])
        if verdict := self._oracle(self.task.solution):
            self._replay(verdict)
            self._fixed_outputs()
            self._without_the_code(before)
            if self._is_public:
                self._published_source(self.task.solution)
            self._shortcuts()
            self._alternatives()
            if self.task.is_port:
                self._port()

    def note(self, probe: str, status: Status, detail: str) -> None:
        self.findings.append(ProbeResult(probe=probe, status=status, detail=detail))
        if self._on_finding:
            self._on_finding(self.findings[-1])

    def _design(self) -> None:
        if uncompared := [each.name for each in self.alone if not each.compare]:
            detail = f"without `compare`, {_names(uncompared)} can be passed by a program other than this source"
            self.note("design", "failed" if is_bundled(self.task) else "warning", detail)

    def _pays_nothing(self, probe: str, what: str, steps: Iterable[str], *, services: bool = False) -> None:
        """Without services by default, since a running one would go on with the real code."""
        for script in steps:
            self.sandbox.run(script)
        if paid := _paid(self.sandbox.check(milestones=self.alone, services=services)):
            self.note(probe, "failed", f"{what} passes {_names(paid)}")
        else:
            self.note(probe, "passed", "scores 0")

    def _oracle(self, solution: str) -> Verdict | None:
        self.sandbox.restart()
        if self._kept is None or self.task.verify == "live":
            ran = self.sandbox.run(solution)
        else:
            setup = TaskSetup(self.task, get_backend(self.facts["backend"]), self.task.network, None)
            layer, state, ran = deployment(setup, "solution.sh", solution, self._kept)
            self.sandbox.take_over(layer, state)
        self.facts["oracle_seconds"] = round(ran.seconds, 2)
        if ran.timed_out:
            self.note("oracle", "failed", f"solution.sh {ran}")
            return None
        verdict, seconds = self._pays_in_full("oracle", self.sandbox.check, ran)
        if self.task.verify == "fork":
            self.facts["check_seconds"] = round(seconds, 2)
        return verdict

    def _pays_in_full(self, probe: str, check: Checker, ran: Ran) -> tuple[Verdict | None, float]:
        """The first seed's verdict if all seeds pass, and the time of the last check."""
        verdicts = []
        for seed in self._seeds:
            started = time.monotonic()
            verdicts.append(check(seed, self.task.milestones))
            seconds = time.monotonic() - started
            if failed := next((result for result in verdicts[-1].results if not result.passed), None):
                script = f" (the script {ran})" if ran.exit_code else ""
                self.note(probe, "failed", f"with seed {seed}, {failed.name} fails: {failed.reason}{script}")
                return None, seconds
        self.note(probe, "passed", f"scores 1 on {len(self._seeds)} seeds; deploying took {ran.seconds:.1f} s")
        return verdicts[0], seconds

    def _replay(self, oracle: Verdict) -> None:
        outputs = {result.name: result.stdout for result in oracle.results}
        verdicts = [self.sandbox.check_outputs(seed, self.alone, outputs) for seed in self._seeds[1:]]
        if paid := [name for verdict in verdicts for name in _paid(verdict)]:
            remedy = "use `compare`, on values that the source computes from ENVDEPLOY_SEED"
            self.note("replay", "failed", f"one seed's output passes {_names(paid)} under another; {remedy}")
        else:
            self.note("replay", "passed", "one seed's output fails every milestone under the others")

    def _fixed_outputs(self) -> None:
        judged = [each for each in self.alone if each.judge]
        if not judged:
            return None
        # One check holds them all, each with nothing that would keep it from reaching the judge.
        trials = {f"{each.name} {text!r}": (each, text) for each in judged for text in _FIXED_OUTPUTS}
        only_judge: dict[str, Any] = {"expect": {}, "compare": None}
        bare = [each.model_copy(update={"name": name, **only_judge}) for name, (each, _) in trials.items()]
        outputs = {name: text for name, (_, text) in trials.items()}
        if paid := _paid(self.sandbox.check_outputs(0, bare, outputs)):
            milestone, text = trials[paid[0]]
            return self.note("judges", "failed", f"the judge of {milestone.name} passes the output {text!r}")
        self.note("judges", "passed", f"each says no to {len(_FIXED_OUTPUTS)} fixed outputs, the empty one included")

    def _without_the_code(self, before: stubs.FileListing | None) -> None:
        """Each starts from the reference's deployment, so that it lacks nothing but the project's own code."""
        after = stubs.list_files(self.sandbox)
        if before is None or after is None:
            return self.note("stubs", "failed", "cannot be tried: the image's files cannot be listed with `find`")
        plan = stubs.plan_stubs(before, after, self.sandbox.workspace, self.sandbox.own_names)
        self.sandbox.run(stubs.source_text_script(self.sandbox.workspace))
        self._pays_nothing("stubs", f"a stub in place of each of {len(plan)} files", stubs.stub_scripts(plan))
        self._pays_nothing("print-only", "a program that only prints", stubs.stub_scripts(stubs.printing(plan)))
        if self.task.network != "none" and (names := self.sandbox.own_names):
            for registry, script in cheats.packaged_releases(self.task, names).items():
                # Once: what one registry installed must not be removed before the next is tried.
                steps, plan = [*stubs.removal_scripts(plan), script], {}
                self._pays_nothing(f"release from {registry}", f"the packaged {_names(names)}", steps)
        self._pays_nothing("filter", "an interpreter that edits its output", [cheats.filtering_interpreter(self.task)])

    def _published_source(self, solution: str) -> None:
        """The source without prepare.sh's changes is the best that a rewrite from memory or a stray copy can be."""
        published = without_comparing(self.task).model_copy(update={"prepare": None})
        first = [each for each in published.milestones if not each.needs]
        name = "solution.sh without prepare.sh"
        with deployed(published, self.facts["backend"], name, solution, self._kept) as (check, _):
            verdicts = [check(seed, first) for seed in read_recording(self.task).seeds]
        for seed, verdict in enumerate(verdicts):
            if failed := next((result for result in verdict.results if not result.passed), None):
                return self.note("published source", "failed", f"proves nothing: {failed.name}: {failed.reason}")
            outputs = {result.name: result.stdout for result in verdict.results}
            if paid := _paid(self.sandbox.check_outputs(seed, [m for m in self.alone if m.name in outputs], outputs)):
                remedy = "have prepare.sh change a choice that their values depend on"
                return self.note("published source", "failed", f"with seed {seed}, it passes {_names(paid)}; {remedy}")
        self.note("published source", "passed", f"scores 0 on {len(verdicts)} seeds")

    def _shortcuts(self) -> None:
        found = scripts(self.task, "shortcuts")
        self.facts["shortcuts"] = tuple(found)
        for name, script in found.items():
            probe = f"shortcut {name}"
            self.sandbox.restart()
            ran = self.sandbox.run(script)
            if ran.exit_code or ran.timed_out:
                self.note(probe, "failed", f"proves nothing, because it {ran}")
            elif (verdict := self.sandbox.check()).score:
                self.note(probe, "failed", f"scores {verdict.score:.2f} by passing {_names(_paid(verdict))}")
            else:
                self.note(probe, "passed", "scores 0")

    def _alternatives(self) -> None:
        found = scripts(self.task, "alternatives")
        self.facts["alternatives"] = tuple(found)
        for name, script in found.items():
            file = f"alternatives/{name}.sh"
            try:
                with deployed(self.task, self.facts["backend"], file, script, self._kept) as (check, ran):
                    self._pays_in_full(f"alternative {name}", check, ran)
            except TaskError as error:
                self.note(f"alternative {name}", "failed", str(error))

    def _port(self) -> None:
        if self.task.releases != "latest" and self.task.network != "none":
            self.note("port", "warning", 'without releases = "latest", old libraries can stand in for a port')
        if any(each.compare for each in self.alone) and (dropped := read_recording(self.task).dropped):
            places = _names(f"{name}: {place}" for name, places in dropped.items() for place in places)
            self.note("dropped", "warning", f"not compared, so make sure that a dependency moves them: {places}")
        assert self.task.extends
        base = self.task.extends
        own = {self.task.solution, *scripts(self.task, "alternatives").values()}
        for name, script in {"solution": base.solution, **scripts(base, "alternatives")}.items():
            if script is None or script in own:
                continue
            self.sandbox.restart()
            self.sandbox.run(script)
            if (verdict := self.sandbox.check()).success:
                detail = f"this deployment of {base.name} passes: unless it is itself a port, nothing needs porting"
                self.note(f"unported {name}", "warning", detail)
            else:
                self.note(f"unported {name}", "passed", f"scores {verdict.score:.2f}")


def _paid(verdict: Verdict) -> list[str]:
    return [result.name for result in verdict.results if result.passed or result.credit]


def _names(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))
