"""Leaving out the milestones that nothing has changed for. It is for the checks before the last."""

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from envdeploy.episode.scoring.checks import Check
from envdeploy.episode.scoring.renaming import copying_script
from envdeploy.episode.scoring.verdict import Result, Verdict
from envdeploy.episode.sessions import verifier_session
from envdeploy.errors import Fault
from envdeploy.sandbox.control.supervisor import NoResponse
from envdeploy.sandbox.protocol import Layer, Traceable
from envdeploy.sandbox.shell.session import Session

# Whatever a milestone can leave for a later one, outside the layer.
_SAY_REMAINS = """
say_jobs
for name in /dev/* /dev/shm/* /dev/mqueue/* /sys/*; do say "L$name"; done
for name in /proc/sysvipc/*; do say_lines <"$name"; done
"""


@dataclass(frozen=True)
class _Run:
    """`trail` has what it used beyond the earlier ones. `is_clean` says that it left nothing for the later ones."""

    result: Result
    trail: bytes
    is_clean: bool


class _Inexact(Exception):
    """The tracing may have changed a result."""


class Skipper:
    """Remembers what an episode's last check found, and what that depended on. In doubt, it checks everything."""

    def __init__(self) -> None:
        self._runs: Sequence[_Run] = ()
        self._variables: Mapping[str, str] = {}
        self._has_given_up = False

    def verdict(self, check: Check, agent: Session) -> Verdict:
        """The same as `check.in_fork(agent)`."""
        earlier, self._runs = self._runs, ()
        variables = check.variables(agent.state.for_programs())
        if not self._has_given_up and check.needs_fork and agent.has_room():
            try:
                self._runs = self._update(earlier if variables == self._variables else (), check, agent)
            except (_Inexact, NoResponse, Fault):
                self._has_given_up = True  # Or every later check might run twice too.
        self._variables = variables
        return Verdict.of(check.milestones, [run.result for run in self._runs]) if self._runs else check.in_fork(agent)

    def _update(self, earlier: Sequence[_Run], check: Check, agent: Session) -> Sequence[_Run]:
        """Empty where files cannot be traced."""
        if not isinstance(sandbox := agent.sandbox, Traceable):
            return ()
        with sandbox.view() as layer:
            length = sandbox.unchanged(b"".join(run.trail for run in earlier)) if earlier else 0
            holding = sum(end <= length for end in itertools.accumulate(len(run.trail) for run in earlier))
            if earlier and holding == len(earlier):
                return earlier
            kept = list(itertools.takewhile(lambda run: run.is_clean, earlier[:holding]))
            return _traced(check, layer, agent.state.for_programs(), kept) if sandbox.can_trace() else ()


def _traced(check: Check, layer: Layer, variables: Mapping[str, str], kept: Sequence[_Run]) -> list[_Run]:
    """Runs the milestones that follow those that are kept."""
    runs = list(kept)
    with verifier_session(check.setup, layer, traced=True) as fork:
        assert isinstance(fork.sandbox, Traceable)
        fork.start()
        fork.sandbox.changed()
        at_start, is_clean = fork.ask(_SAY_REMAINS), True
        with contextlib.closing(check.results(fork, variables, [run.result for run in kept])) as results:
            for result in results:
                is_clean = is_clean and not fork.sandbox.changed() and fork.ask(_SAY_REMAINS) == at_start
                if (trail := fork.sandbox.take_trail()) is None or result.reason.startswith("timed out"):
                    raise _Inexact
                runs.append(_Run(result, trail, is_clean))
    if copying_script(Verdict.of(check.milestones, [run.result for run in runs]), check.setup.workspace):
        raise _Inexact
    return runs
