"""One episode: a sandbox, its budgets and its score."""

import contextlib
import json
import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from envdeploy.episode.actions import BadAction, Patch, Shell, Submit, parse_action
from envdeploy.episode.checks import Check
from envdeploy.episode.editing import apply_patch, describe
from envdeploy.episode.history import Exchange, HeldLayer, Progress, Snapshot
from envdeploy.episode.options import Options, Settings
from envdeploy.episode.output import bytes_worth_keeping
from envdeploy.episode.patches import FileChange
from envdeploy.episode.renaming import branching_script
from envdeploy.episode.variant import BrokenStart
from envdeploy.episode.venue import Venue
from envdeploy.episode.verdict import Verdict
from envdeploy.errors import Fault, Unsupported, UsageError
from envdeploy.packages import Report
from envdeploy.sandbox import node_name
from envdeploy.sandbox.files import list_tree
from envdeploy.sandbox.output import Output
from envdeploy.sandbox.room import Room
from envdeploy.sandbox.session import Completed
from envdeploy.sandbox.supervisor import Silence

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


class Episode:
    """Starts from the task's first layer, from a broken deployment, or from a snapshot. Its methods raise Fault."""

    def __init__(self, venue: Venue, settings: Settings, start: int | BrokenStart | Snapshot) -> None:
        self.venue, self.settings, self.task = venue, settings, venue.task
        self.history: list[Exchange] = []
        self.over = False
        self.pid = os.getpid()
        self.checked = False
        self._submission = "{}"
        self._tree_too_slow = self._is_control = False
        self._closed_host = ""
        if venue.why_tests_cannot_start:
            raise Unsupported(venue.why_tests_cannot_start)
        if isinstance(start, Snapshot):
            layer, state, self.progress = start._layer.get(), start._state, start._progress
            self.history, self.tree = list(start.history), str(start.history[-1].observation["file_tree"])
        elif isinstance(start, BrokenStart):
            layer, state, self.tree = start.layer, start.state, ""
            self.progress = Progress(start.seed, start.verdict, variant=start.variant)
        else:
            layer = venue.first_layer()
            state = venue.state
            self.progress = Progress(start, Verdict.nothing_passed(self.task.milestones, "not checked yet"))
        with contextlib.ExitStack() as undo:
            self._lease = venue.lease()
            if self._lease:
                undo.callback(self._lease.close)
            self.session = undo.enter_context(venue.agent_session(layer, state, self._lease))
            self._room = Room(self.session)
            try:
                self.session.start()
                if isinstance(start, Snapshot) and venue.backend.name == "docker":
                    script, variables = branching_script(venue.workspace), venue.state.for_programs()
                    self.session.execute(script, cwd=state.cwd, variables=variables, timeout=60, keep=1)
            except Silence as silence:
                # An agent may have wrecked a snapshot's files. Each step then says so.
                if not isinstance(start, Snapshot):
                    raise Fault(f"The sandbox of {self.task.name} does not start: {silence}") from None
            if isinstance(start, BrokenStart):
                self._refresh_tree()
            elif not isinstance(start, Snapshot):
                self.tree = venue.first_tree or ""
                if not self.tree:
                    self._refresh_tree()
                    venue.first_tree = self.tree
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
        self._room.check()
        changed = self._files_changed(hurry=not self._is_dense)
        unchecked = self.progress.unchecked or changed or variables != self.session.state.variables
        self.progress = replace(
            self.progress, seconds=self.progress.seconds + effect.completed.seconds, unchecked=unchecked
        )
        return effect

    def settle(self, *, last: bool) -> bool:
        """Bring the score up to date. Says whether that took a check."""
        if not last and not (self._is_dense and self.progress.unchecked):
            return False
        check = self.check(at_end=last)
        if last and self.task.verify == "live":
            state = self.session.state
            verdict = check.in_place(self.session)
            self.session.state = state
            report = self._cache_report()
            self._closed_host = _closed_host(verdict, report.notices if report else ())
            if self._closed_host and not self._is_control and (reason := self._why_tests_cannot_start()):
                raise Fault(reason)
        else:
            verdict = self.judge(check)
        if not verdict.success:
            self._room.check()
        self.progress, self.checked = replace(self.progress, verdict=verdict, unchecked=False), True
        return True

    def check(self, *, at_end: bool) -> Check:
        seed = (self.progress.variant or self.progress).seed
        return Check(self.venue, self.task.milestones, seed, at_end, self._submission)

    def judge(self, check: Check) -> Verdict:
        started = time.monotonic()
        try:
            verdict = check.in_fork(self.session)
        except Fault:
            if not self._room.is_used_up():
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
        layer = HeldLayer(self.session.snapshot())
        unchecked = self._files_changed(hurry=True) or self.progress.unchecked
        self.progress = replace(self.progress, unchecked=unchecked, wall_seconds=time.monotonic() - self._clock)
        venue, history = self.venue, tuple(self.history)
        breakage = self.settings.model_dump(include={"breakages", "breakage_kinds"})
        private = (venue.network, breakage, layer, self.session.state, self.progress)
        return Snapshot(self.task, node_name(), venue.backend.name, history, *private)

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
                    return Effect(action, self.session.run(action.command, timeout, keep))
                case Patch():
                    changes = apply_patch(self.session, action.diff, self.venue.workspace)
                    summary = describe(changes, self.venue.workspace).encode(errors="replace")
                    return Effect(action, Completed(0, Output(summary)), changes)
                case Submit():
                    self._submission = json.dumps(action.answers)
                    return Effect(action, Completed(0))
        except BadAction as refusal:
            return Effect(action, Completed(1, stderr=Output().with_line(f"envdeploy: {refusal}")))

    def _why_tests_cannot_start(self) -> str:
        """Only the reference can show that: an agent can make its own check print anything."""
        venue = self.venue
        if venue.why_tests_cannot_start is None and self.task.solution:
            settings = Options(reward="final", network=venue.network, tokenizer="bytes").for_task(self.task)
            with contextlib.closing(Episode(venue, settings, self.progress.seed)) as control:
                control._is_control = True
                control.act(Shell(self.task.solution))
                control.settle(last=True)
            venue.why_tests_cannot_start = control._closed_host and (
                f"The tests of {self.task.name} need a host that they cannot reach, and fail for its reference too: "
                f"{control._closed_host}"
            )
        return venue.why_tests_cannot_start or ""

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
        stderr = effect.completed.stderr
        for notice in report.notices:  # Clients hide what a proxy tells them.
            stderr = stderr.with_line(notice if notice.startswith("envdeploy") else f"envdeploy: {notice}")
        return replace(effect, completed=replace(effect.completed, stderr=stderr), cache_misses=report.misses)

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
            self.tree = list_tree(self.session, self.venue.workspace) or self.tree
        except Silence:
            # Listing millions of files again would cost every later step as much, and the shell with it.
            self._tree_too_slow = time.monotonic() - started > 5
            self.tree = f"{self.venue.workspace.rstrip('/')}/ cannot be listed"


def _closed_host(verdict: Verdict, notices: Sequence[str]) -> str:
    """The line, if any, in which a failed check tells of a host that it could not reach."""
    failed = [f"{result.stdout}\n{result.reason}" for result in verdict.results if not result.passed]
    lines = "\n".join([*notices, *failed]).splitlines() if failed else ()
    return next((line.strip()[:300] for line in lines if _NO_CONNECTION.search(line)), "")
