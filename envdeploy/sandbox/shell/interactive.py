"""A shell whose command goes on after a step, and takes the next actions as its input."""

from dataclasses import replace

from envdeploy.sandbox.control.supervisor import ANSWER_SECONDS, Supervisor, quote, script
from envdeploy.sandbox.shell.agent import AgentSession
from envdeploy.sandbox.shell.clock import Clock
from envdeploy.sandbox.shell.session import KILLED, TIMED_OUT, Completed, ShellEnded

INTERRUPTED = 130
_INPUT = "/proc/1/fd/22"
_MAX_LINE_BYTES = 4096  # The least that a pipe holds. Process 1 must never wait to write.
_GRACE_SECONDS = 3
_CHOICES = (
    "Your next action goes to it: `wait` waits again, `C-c` interrupts it, `C-d` ends its input, `Enter` is an empty "
    "line, and other text is a line of input."
)
# bash shows the prompt of `read -p` only to a terminal.
_PROMPTING = f"""read() {{
  if [[ /proc/self/fd/0 -ef {_INPUT} ]]; then
    local OPTIND=1 OPTARG __ed_option
    while getopts :a:d:i:n:N:p:t:u:ers __ed_option; do [[ $__ed_option != p ]] || printf %s "$OPTARG" >&2; done
  fi
  builtin read "$@"
}}
export -f read"""


class InteractiveSession(AgentSession):
    _running_step = 0  # A session that is marked as running from outside has no such command.
    _asks = False
    _typed = ""

    def act(self, text: str, timeout: float, keep: int) -> Completed:
        """Start a command, or reply to the one that runs. Then wait until it ends or asks, for `timeout` at most."""
        is_reply, self._typed = self.running, ""
        work = self._reply if is_reply else self._begin
        done = self._attend(lambda supervisor, clock: work(supervisor, text, timeout, clock), timeout, keep)
        self.running = self.running and self._has_shell and not (self._supervisor and self._supervisor.closed)
        done = replace(done, reply=self._typed if is_reply else None)
        if not self.running:
            return done
        state = "is waiting for input" if self._asks else f"is still running after a wait of {timeout:.4g} s"
        return replace(done, timed_out=not self._asks).with_notes([f"The command {state}. {_CHOICES}"])

    def run(self, command: str, timeout: float, keep: int = 1 << 16) -> Completed:
        if self.running:
            self.act("C-c", _GRACE_SECONDS, keep)
        return super().run(command, timeout, keep)

    def _start_shell(self, supervisor: Supervisor) -> None:
        supervisor.tell(script("shell/input.bash"))
        super()._start_shell(supervisor)
        if self._reads_bashrc:
            try:
                self._source_quietly(supervisor, _PROMPTING, ANSWER_SECONDS)
            except ShellEnded:
                super()._start_shell(supervisor)

    def _begin(self, supervisor: Supervisor, command: str, timeout: float, clock: Clock) -> int:
        supervisor.tell("open_input")
        self._send(supervisor, command, self._streams(_INPUT))
        self._running_step = self._step
        return self._wait(supervisor, timeout, clock, until_it_asks=True)

    def _reply(self, supervisor: Supervisor, text: str, timeout: float, clock: Clock) -> int:
        self.running = False
        if self._running_step != self._step:
            self._notes.append("The command no longer runs, so this action was dropped. The next one is a command.")
            return KILLED
        try:
            match word := text.strip():
                case "C-c" | "^C":
                    return self._stop(supervisor, clock)
                case "C-d" | "^D":
                    supervisor.tell("close_input")
                case "wait" | "":
                    # Something may read all the time, beside the work that the agent wants to wait for.
                    return self._wait(supervisor, timeout, clock, until_it_asks=not self._asks)
                case _:
                    self._type(supervisor, "\n" if word == "Enter" else text.removesuffix("\n") + "\n")
            return self._wait(supervisor, timeout, clock, until_it_asks=True)
        except ShellEnded as ended:  # Without a status, this reply would be tried again as a command.
            raise ShellEnded(KILLED if ended.status is None else ended.status) from None

    def _type(self, supervisor: Supervisor, line: str) -> None:
        if len(line.encode()) > _MAX_LINE_BYTES:
            reason = f"it is longer than {_MAX_LINE_BYTES} bytes"
        else:
            reason = supervisor.ask(f"type_input {quote(line)}").decode(errors="replace").strip()[:100]
        if reason:
            self._notes.append(f"The input was not sent: {reason}.")
        else:
            self._typed = line

    def _wait(self, supervisor: Supervisor, timeout: float, clock: Clock, *, until_it_asks: bool) -> int:
        status = self._await(supervisor, timeout, clock, also="probe_input" * until_it_asks)
        if status is None:
            self._asks = not clock.is_past(timeout)
            self._flush(supervisor, "peek")
            self.running = True
            return TIMED_OUT
        if supervisor.ask("close_input; say_unread"):
            self._notes.append("The command ended without reading all of your input. That was not run as a command.")
        return status

    def _stop(self, supervisor: Supervisor, clock: Clock) -> int:
        """As Ctrl-C does, so that a program can save its work. One that lives on is killed."""
        if (status := self._await(supervisor, 0, clock)) is None:
            self._flush(supervisor, "peek")
            supervisor.tell("press_control_c")
            if self._await(supervisor, _GRACE_SECONDS, self._new_clock()) is None:
                self._interrupt(supervisor)
        supervisor.tell("close_input")
        return INTERRUPTED if status is None else status
