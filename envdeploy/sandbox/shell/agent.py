"""The agent's own shell, which starts as a person's does, and shows what a command printed before it was stopped."""

import contextlib
import time
from collections.abc import Callable
from typing import Literal

from envdeploy.sandbox.control.supervisor import NoResponse, Supervisor, quote, script
from envdeploy.sandbox.protocol import Sandbox
from envdeploy.sandbox.shell.clock import Clock
from envdeploy.sandbox.shell.session import Completed, Session, ShellEnded
from envdeploy.sandbox.shell.state import ShellState

_FLUSH_SECONDS = 6
_STARTUP_SECONDS = 10
# Some images make rm, cp and mv ask, and the end of the input is a no.
_STARTUP = r"""{
[[ ! -f /etc/bash.bashrc ]] || \builtin source /etc/bash.bashrc
[[ ! -f ~/.bashrc ]] || \builtin source ~/.bashrc
\builtin unalias rm cp mv || \builtin :
}"""


class AgentSession(Session):
    """Each new shell reads the startup files. One that `goes_on` from another sandbox keeps just its variables."""

    def __init__(self, sandbox: Sandbox, state: ShellState, *, goes_on: bool, reads_bashrc: bool) -> None:
        super().__init__(sandbox, state)
        self._goes_on = goes_on
        self._reads_bashrc = reads_bashrc

    def act(self, text: str, timeout: float, keep: int) -> Completed:
        """Take the agent's shell action."""
        return self.run(text, timeout, keep)

    def renew(self) -> dict[str, str]:
        self._reads_bashrc = False
        return super().renew()

    def _attend(self, work: Callable[[Supervisor, Clock], int | None], timeout: float, keep: int) -> Completed:
        done = super()._attend(work, timeout, keep)
        if not self._has_shell and done.exit_code == 0:  # What the next one exports belongs to this step.
            with contextlib.suppress(NoResponse):
                self.start()
        return self._with_notes(done)

    def _start_shell(self, supervisor: Supervisor) -> None:
        if self._dump is not None or not self._reads_bashrc:
            return super()._start_shell(supervisor)
        before = self.state
        try:
            self._quota.watch()
            self._prepare(supervisor, self._spawn(supervisor) + _STARTUP)
            if (wanted := self._after_startup(before)) != self.state:
                unwanted = " ".join(self.state.variables.keys() - wanted.variables.keys())
                self._prepare(supervisor, f"\\builtin unset -v {unwanted}\n{wanted.script()}")
        except ShellEnded:
            self.state = before
            super()._start_shell(supervisor)
            self._notes.append(f"~/.bashrc ended the shell or took over {_STARTUP_SECONDS} s, so it was left out.")
        self._goes_on = False

    def _after_startup(self, before: ShellState) -> ShellState:
        """`exit` and `exec bash` ask for what ~/.bashrc sets. A shell that died must not lose an active environment."""
        if self._goes_on:
            return before
        kept = before.variables if self._status else {}
        return ShellState(before.cwd, {**self.state.variables, **kept})

    def _prepare(self, supervisor: Supervisor, text: str) -> None:
        if self._source_quietly(supervisor, text, _STARTUP_SECONDS) is None:
            supervisor.tell("interrupt KILL")
            raise ShellEnded(None)
        self._read_state(supervisor)

    def _interrupt(self, supervisor: Supervisor) -> int:
        self._flush(supervisor, "end")
        return super()._interrupt(supervisor)

    def _flush(self, supervisor: Supervisor, mode: Literal["peek", "end"]) -> None:
        """Without a terminal, the C library holds output back until it has some kilobytes."""
        supervisor.tell(f"flush {mode} {self.sandbox.spec.resources.processes} {quote(script('shell/buffers.py'))}")
        deadline = time.monotonic() + _FLUSH_SECONDS
        while supervisor.ask('kill -0 "$flusher" && say L1') and time.monotonic() < deadline:
            time.sleep(0.005)
