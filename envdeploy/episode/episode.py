"""One episode: a sandbox, its budgets and its score."""

import contextlib
import json
import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from envdeploy.episode.actions.editing import SandboxFiles
from envdeploy.episode.actions.parsing import Patch, Shell, Submit, parse_action
from envdeploy.episode.actions.patches import FileChange
from envdeploy.episode.actions.patches.writing import apply_patch, describe
from envdeploy.episode.actions.refusal import BadAction
from envdeploy.episode.history import Exchange, HeldLayer, Progress, Snapshot
from envdeploy.episode.observations.explanations import explain
from envdeploy.episode.observations.output import bytes_worth_keeping
from envdeploy.episode.options import Options, Settings
from envdeploy.episode.scoring.checks import Check
from envdeploy.episode.scoring.renaming import branching_script
from envdeploy.episode.scoring.skipping import Skipper
from envdeploy.episode.scoring.verdict import Verdict
from envdeploy.episode.sessions import agent_session
from envdeploy.episode.task_setup import TaskSetup
from envdeploy.episode.variant import BrokenStart
from envdeploy.errors import Fault, Unsupported, UsageError
from envdeploy.packages import Report
from envdeploy.sandbox import node_name
from envdeploy.sandbox.control.output import Output
from envdeploy.sandbox.control.supervisor import NoResponse
from envdeploy.sandbox.shell.disk_space import DiskSpace
from envdeploy.sandbox.shell.files import list_tree
from envdeploy.sandbox.shell.session import Completed

_REFUSED_ACTION_KEPT = 10_000
_NO_CONNECTION = re.compile(
    r"(?i)cannot be reached from this sandbox|(could not|unable to|failure|failed to) resolv|failure in name resolution"
    r"|name or service not known|network is unreachable|no route to host|dns error|EAI_AGAIN|ENOTFOUND"
)


@dataclass(frozen=True)
class Effect:
    """What an action did. A refused one is kept as plain text."""

    action: str
    completed: Completed
    changes: tuple[FileChange, ...] = ()
    cache_misses: tuple[str, ...] = ()


class LiveEpisode:
    """Starts from the task's first layer, from a broken deployment, or from a snapshot. Its methods raise Fault."""

    def __init__(self, setup: TaskSetup, settings: Settings, start: int | BrokenStart | Snapshot) -> None:
        self.setup, self.settings, self.task = setup, settings, setup.task
        self.history: list[Exchange] = []
        self.over = False
        self.pid = os.getpid()
        self.checked = False
        self._submission = "{}"
        self._skipper = Skipper()
        self._tree_too_slow = self._is_control = False
        self._closed_host = ""
        if setup.why_tests_cannot_start:
            raise Unsupported(setup.why_tests_cannot_start)
        if isinstance(start, Snapshot):
            layer, state, self.progress = start._layer.get(), start._state, start._progress
            self.history, self.tree = list(start.history), str(start.history[-1].observation["file_tree"])
        elif isinstance(start, BrokenStart):
            layer, state, self.tree = start.layer, start.state, ""
            self.progress = Progress(start.seed, start.verdict, variant=start.variant)
        else:
            layer = setup.first_layer()
            state = setup.state
            self.progress = Progress(start, Verdict.nothing_passed(self.task.milestones, "not checked yet"))
        with contextlib.ExitStack() as undo:
            self._lease = setup.lease()
            if self._lease:
                undo.callback(self._lease.close)
            self.session = undo.enter_context(
                agent_session(setup, layer, state, self._lease, interactive=settings.interactive)
            )
            self._disk = DiskSpace(self.session)
            try:
                self.session.start()
                if isinstance(start, Snapshot) and setup.backend.name == "docker":
                    script, variables = branching_script(setup.workspace), setup.state.for_programs()
                    self.session.execute(script, cwd=state.cwd, variables=variables, timeout=60, keep=1)
            except NoResponse as no_response:
                # An agent may have wrecked a snapshot's files. Each step then says so.
                if not isinstance(start, Snapshot):
                    raise Fault(f"The sandbox of {self.task.name} does not start: {no_response}") from None
            if isinstance(start, BrokenStart):
                self._refresh_tree()
            elif isinstance(start, Snapshot):
                # The agent's next action is meant for that command, and must not be run as one.
                self.session.running = settings.interactive and start.history[-1].running
            else:
                self.tree = setup.first_tree or ""
                if not self.tree:
                    self._refresh_tree()
                    setup.first_tree = self.tree
            undo.pop_all()
        self._clock = time.monotonic() - self.progress.wall_seconds

    def close(self, *, wait: bool = True) -> None:
        if os.getpid() != self.pid:  # A forked child's copy of an episode that is still its parent's.
            return
        self.session.close(wait=wait)
        if self._lease:
            self._lease.close()

    @property
    def steps_left(self) -> int:
        return max(0, self.settings.max_steps - self.progress.steps)

    @property
    def seconds_left(self) -> float:
        left = self.settings.max_seconds - self.progress.seconds
        wall = self.task.limits.wall_seconds
        return left if wall is None else min(left, wall - (time.monotonic() - self._clock))

    def act(self, text: object) -> Effect:
        """Take one step's action, whatever it is, and note what it changed."""
        variables = self.session.state.variables
        self.progress = replace(self.progress, steps=self.progress.steps + 1)
        effect = self._with_cache_report(self._apply(text))
        self._clock += effect.completed.waited
        self._disk.check()
        changed = self._files_changed(hurry=not self._is_dense)
        unchecked = self.progress.unchecked or changed or variables != self.session.state.variables
        self.progress = replace(
            self.progress, seconds=self.progress.seconds + effect.completed.seconds, unchecked=unchecked
        )
        return effect

    def update_score(self, *, last: bool) -> bool:
        """Bring the score up to date. Says whether that took a check."""
        if not last and not (self._is_dense and self.progress.unchecked):
            return False
        check = self.make_check(at_end=last)
        if last and self.task.verify == "live":
            state = self.session.state
            verdict = check.in_place(self.session)
            self.session.state = state
            report = self._cache_report()
            self._closed_host = _closed_host(verdict, report.notices if report else ())
        else:
            verdict = self.run_check(check)
            self._closed_host = _closed_host(verdict, ()) if last and self.task.verifier else ""
        if self._closed_host and not self._is_control and (reason := self._why_tests_cannot_start()):
            raise Fault(reason)
        if not verdict.success:
            self._disk.check()
        self.progress, self.checked = replace(self.progress, verdict=verdict, unchecked=False), True
        return True

    def make_check(self, *, at_end: bool) -> Check:
        seed = (self.progress.variant or self.progress).seed
        return Check(self.setup, self.task.milestones, seed, at_end, self._submission)

    def run_check(self, check: Check) -> Verdict:
        started = time.monotonic()
        try:
            verdict = check.in_fork(self.session) if check.at_end else self._skipper.verdict(check, self.session)
        except Fault:
            if not self._disk.is_used_up():
                raise
            verdict = Verdict.nothing_passed(check.milestones, "the agent's files fill the disk")
        finally:
            self._clock += time.monotonic() - started
        return self.progress.variant.rescale(verdict) if self.progress.variant else verdict

    def finish(self) -> None:
        """The files stay for whoever wants to look, but nothing goes on running."""
        self.over = True
        self.session.retire()

    def snapshot(self) -> Snapshot:
        if self.over and self.task.verify == "live":
            raise UsageError("This episode has ended, and its sandbox now holds the verifier. Take snapshots earlier.")
        layer = HeldLayer(self.setup.backend.name, self.session.snapshot())
        unchecked = self._files_changed(hurry=True) or self.progress.unchecked
        self.progress = replace(self.progress, unchecked=unchecked, wall_seconds=time.monotonic() - self._clock)
        setup, history = self.setup, tuple(self.history)
        breakage = self.settings.model_dump(include={"breakages", "breakage_kinds"})
        private = (setup.network, breakage, layer, self.session.state, self.progress)
        return Snapshot(self.task, node_name(), setup.backend.name, history, *private)

    @property
    def _is_dense(self) -> bool:
        return self.settings.reward == "milestones" and self.task.verify == "fork"

    def _apply(self, text: object) -> Effect:
        action = text[:_REFUSED_ACTION_KEPT] if isinstance(text, str) else repr(text)[:_REFUSED_ACTION_KEPT]
        try:
            if (seconds := self.seconds_left) <= 0:
                raise BadAction("The episode's time is up.")
            if self.progress.steps > self.settings.max_steps:  # It went on from a snapshot of its last step.
                raise BadAction("The episode has no steps left.")
            match action := parse_action(text):
                case Shell():
                    timeout = min(self.settings.command_timeout, seconds)
                    keep = bytes_worth_keeping(self.settings.output_tokens)
                    done = self.session.act(action.command, timeout, keep)
                    return Effect(action, explain(done, action.command, self.session, self.setup))
                case Patch():
                    changes = apply_patch(SandboxFiles(self.session), action.diff, self.setup.workspace)
                    summary = describe(changes, self.setup.workspace).encode(errors="replace")
                    return Effect(action, Completed(0, Output(summary)), changes)
                case Submit():
                    self._submission = json.dumps(action.answers)
                    return Effect(action, Completed(0))
        except BadAction as refusal:
            return Effect(action, Completed(1, stderr=Output().with_line(f"envdeploy: {refusal}")))

    def _why_tests_cannot_start(self) -> str:
        """Only the reference can show that: an agent can make its own check print anything."""
        setup = self.setup
        if setup.why_tests_cannot_start is None and self.task.solution:
            settings = Options(reward="final", network=setup.network, tokenizer="bytes").for_task(self.task)
            with contextlib.closing(LiveEpisode(setup, settings, self.progress.seed)) as control:
                control._is_control = True
                control.act(Shell(self.task.solution))
                control.update_score(last=True)
            setup.why_tests_cannot_start = control._closed_host and (
                f"The tests of {self.task.name} need a host that they cannot reach, and fail for its reference too: "
                f"{control._closed_host}"
            )
        return setup.why_tests_cannot_start or ""

    def _cache_report(self) -> Report | None:
        """What the package cache has met since the last call. A registry that is down is a fault."""
        if self._lease is None:
            return None
        self._lease.settle()
        report = self._lease.report()
        if report.faults:
            raise Fault(report.faults[0])
        return report

    def _with_cache_report(self, effect: Effect) -> Effect:
        report = self._cache_report()
        if not report or not (report.notices or report.misses):
            return effect
        # Clients hide what a proxy tells them.
        return replace(effect, completed=effect.completed.with_notes(report.notices), cache_misses=report.misses)

    def _files_changed(self, *, hurry: bool) -> bool:
        changed = self.session.sandbox.changed(hurry=hurry)
        if changed:
            self._refresh_tree()
        return changed

    def _refresh_tree(self) -> None:
        if self._tree_too_slow:
            return
        started = time.monotonic()
        try:
            self.tree = list_tree(self.session, self.setup.workspace) or self.tree
        except NoResponse:
            # Listing millions of files again would cost every later step as much, and the shell with it.
            self._tree_too_slow = time.monotonic() - started > 5
            self.tree = f"{self.setup.workspace.rstrip('/')}/ cannot be listed"


def _closed_host(verdict: Verdict, notices: Sequence[str]) -> str:
    """The line, if any, in which a failed check tells of a host that it could not reach."""
    failed = [f"{result.stdout}\n{result.reason}" for result in verdict.results if not result.passed]
    lines = "\n".join([*notices, *failed]).splitlines() if failed else ()
    return next((line.strip()[:300] for line in lines if _NO_CONNECTION.search(line)), "")
