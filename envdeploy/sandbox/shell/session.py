"""One persistent bash in a sandbox, which survives whatever is typed into it."""

import contextlib
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from envdeploy.sandbox.control.output import Output
from envdeploy.sandbox.control.supervisor import ANSWER_SECONDS, NoResponse, Supervisor, quote, script
from envdeploy.sandbox.protocol import Layer, Sandbox
from envdeploy.sandbox.shell import cancelling
from envdeploy.sandbox.shell.clock import Clock
from envdeploy.sandbox.shell.quota import Quota
from envdeploy.sandbox.shell.state import DUMP, ShellState, parse_state

TIMED_OUT = 124
NO_SHELL = 127
KILLED = 137
_FILE_TOO_LARGE = 153
_OUTPUTS = ">|/proc/1/fd/3 2>|/proc/1/fd/4 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-"
_NO_INPUT = "/proc/1/fd/7"
# Signal 63 makes the shell interrupt itself, which ends a loop too. A builtin that waits needs a real SIGINT.
_INTERRUPTS = (("63", 0.5), ("INT", 1.5))


@dataclass(frozen=True)
class Completed:
    """`seconds` is what counts against a limit. `waited` is the rest of its time, in which others had the cores.

    `reply` is None, unless this was a reply to a running command. Then it is what reached that one's input.
    """

    exit_code: int
    stdout: Output = Output()
    stderr: Output = Output()
    timed_out: bool = False
    seconds: float = 0.0
    waited: float = 0.0
    reply: str | None = None

    def with_notes(self, notes: Iterable[str]) -> "Completed":
        stderr = self.stderr
        for note in notes:
            stderr = stderr.with_line(note if note.startswith("envdeploy") else f"envdeploy: {note}")
        return self if stderr is self.stderr else replace(self, stderr=stderr)


class ShellEnded(Exception):
    def __init__(self, status: int | None) -> None:
        self.status = status  # None if it was gone before the command reached it.


class Session:
    """Runs commands in a sandbox, which it owns. What the agent can cause is a result; the rest raises Fault."""

    def __init__(self, sandbox: Sandbox, state: ShellState) -> None:
        self.sandbox = sandbox
        self.state = state
        self.running = False  # A command has outlasted its step.
        self._supervisor: Supervisor | None = None
        self._has_shell = False
        self._dump: str | None = None
        self._step = 0
        self._status = 0
        self._counts: dict[str, int] = {}
        self._notes: list[str] = []  # For the next result.
        disk_limit = sandbox.spec.resources.disk_mb << 20
        self._quota = Quota(disk_limit, sandbox.disk_used, self._kill_processes, sandbox.disk_folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: object, _traceback: object) -> None:
        # Whoever interrupts a step may count on it that nothing goes on running, in a check either.
        self.close(wait=isinstance(error, cancelling.Cancelled | KeyboardInterrupt))

    def close(self, *, wait: bool = True) -> None:
        self._quota.rest()
        self.sandbox.close(wait=wait)

    def start(self) -> None:
        """Start the sandbox and the shell unless they run. Raises Silence if the files do not allow it."""
        try:
            self._ensure_shell()
        except NoResponse:
            self._give_up()
            raise

    def ask(self, text: str) -> bytes:
        """Run a script in process 1. Raises Silence, after which the next call finds the sandbox restarted."""
        try:
            return self._ensure_supervisor().ask(text)
        except NoResponse:
            self._give_up()
            raise

    def run(self, command: str, timeout: float, keep: int = 1 << 16) -> Completed:
        """Run a command in the shell, keeping `keep` bytes at each end of each stream."""

        def work(supervisor: Supervisor, clock: Clock) -> int | None:
            self._send(supervisor, command, self._streams(_NO_INPUT))
            return self._await(supervisor, timeout, clock)

        return self._attend(work, timeout, keep)

    def _attend(self, work: Callable[[Supervisor, Clock], int | None], timeout: float, keep: int) -> Completed:
        """The result of `work`, which returns a command's status, or None to have it killed for its time."""
        notes = self._notes
        clock, status, timed_out = self._new_clock(), NO_SHELL, False
        supervisor = None
        try:
            for attempt in range(2):
                supervisor = self._ensure_shell()
                supervisor.keep(keep)
                self._quota.watch()
                clock, status = self._new_clock(), KILLED
                try:
                    finished = work(supervisor, clock)
                    timed_out = finished is None
                    status = self._interrupt(supervisor) if finished is None else finished
                except ShellEnded as ended:
                    self._has_shell = False
                    if ended.status is None and not attempt:
                        continue
                    status = KILLED if ended.status is None else ended.status
                    notes.append("The shell ended. The next one keeps its directory and exported variables.")
                break
            seconds, wall = clock.seconds, clock.wall_seconds
            assert supervisor is not None
            self._read_state(supervisor)
            notes += self._limits_hit(status, quiet=status == 0 and wall < 0.02)
        except NoResponse as no_response:
            seconds, wall = clock.seconds, clock.wall_seconds
            notes += self._limits_hit(status, quiet=False)
            self._give_up()
            notes.append(
                f"No shell can be started in this sandbox: {no_response}"
                if status == NO_SHELL
                else "The sandbox stopped answering, so all its processes were ended. Its files are kept."
            )
        stdout, stderr = supervisor.take_output() if supervisor else (Output(), Output())
        stderr = replace(stderr, head=stderr.head.replace(b"bash: /proc/1/fd/5: ", b"bash: "))
        waited = max(wall - seconds, 0)
        if timed_out:
            status, seconds = TIMED_OUT, timeout
            notes.append(f"The command passed its time limit of {timeout:.4g} s, and its processes were killed.")
        self._status = status
        return self._with_notes(Completed(status, stdout, stderr, timed_out, min(seconds, timeout), waited))

    def execute(
        self, command: str, *, cwd: str, variables: Mapping[str, str], timeout: float, keep: int, stdin: str = ""
    ) -> Completed:
        """Run a command in a bash of its own, with more variables, and with the file `stdin` as its input."""
        setup = ShellState(cwd, variables).script().replace("\n", " || exit\n", 1)
        source = f" <{quote(stdin)}" if stdin else ""
        return self.run(f"({setup}exec -a bash /proc/1/exe -c {quote(command)}{source})", timeout, keep)

    def _kill_processes(self) -> None:
        """End the shell and its jobs. Another thread may call this."""
        if self._supervisor:
            self._supervisor.tell("kill -KILL -1; insist shell_is_gone")

    def retire(self) -> None:
        """Leave nothing running."""
        self._kill_processes()
        self._quota.rest()

    def has_room(self) -> bool:
        return self._quota.has_room()

    def renew(self) -> dict[str, str]:
        """Replace the shell with one that knows nothing of the old one, and return what that one had exported."""
        variables = self.state.for_programs()
        self.state, self._has_shell, self._dump = ShellState("/", {}), False, None
        self.start()
        self._ensure_supervisor().take_output()
        return variables

    def snapshot(self) -> Layer:
        """The files as they are. The shell keeps its state and its jobs."""
        layer = self.sandbox.snapshot(prepare_restart=self._prepare_restart)
        if self._supervisor and self._supervisor.closed:
            with contextlib.suppress(NoResponse):
                self._ensure_supervisor()
        return layer

    def _with_notes(self, done: Completed) -> Completed:
        notes, self._notes = self._notes, []
        return done.with_notes(notes)

    def _ensure_supervisor(self) -> Supervisor:
        if self._supervisor is None or self._supervisor.closed:
            self._has_shell, self._counts = False, {}
            self._supervisor = self.sandbox.boot()
            self._supervisor.tell(f"ulimit -f {self.sandbox.spec.resources.disk_mb << 10}")
        return self._supervisor

    def _ensure_shell(self) -> Supervisor:
        supervisor = self._ensure_supervisor()
        if not self._has_shell:
            self._start_shell(supervisor)
            self._has_shell = True
        return supervisor

    def _start_shell(self, supervisor: Supervisor) -> None:
        try:
            if self._source_quietly(supervisor, self._spawn(supervisor), ANSWER_SECONDS) is None:
                raise NoResponse("bash does not answer")
        except ShellEnded:
            raise NoResponse("bash or a library that it needs is broken") from None

    def _spawn(self, supervisor: Supervisor) -> str:
        """Start a shell, and return the first thing that it must run."""
        dump, self._dump = self._dump, None
        restore = self.state.script() if dump is None else f"cd -- {quote(self.state.cwd)}\n{dump}"
        supervisor.tell("spawn")
        return f"{script('shell/shell.bash')}\n{restore}"

    def _source_quietly(self, supervisor: Supervisor, text: str, timeout: float) -> int | None:
        self._send(supervisor, text, f"<{_NO_INPUT}")
        return self._await(supervisor, timeout, self._new_clock())

    def _streams(self, stdin: str) -> str:
        return f"<{stdin} {_OUTPUTS}"

    def _new_clock(self) -> Clock:
        return Clock(self.sandbox.spec.resources.cpus)

    def _send(self, supervisor: Supervisor, command: str, streams: str) -> None:
        self._step += 1
        # An error or an interrupt makes bash skip the rest of a line, so the end is called from the next one too.
        end = f'\\__ed_end "$?" {self._step} {supervisor.mark}'
        # `&& :` keeps `set -e` off our own statuses. Behind `builtin`, it still holds inside the command.
        calm = "&&\\builtin :"
        line = f"\\__ed_begin {self._status}{calm};\\builtin source /proc/1/fd/5 {streams}{calm};{end}\n{end}"
        supervisor.tell(f"step={self._step};run {quote(command)} {quote(line)}")

    def _await(self, supervisor: Supervisor, timeout: float, clock: Clock, also: str = "") -> int | None:
        """The status of the current command, or None if it still runs after `timeout`, or the probe `also` says so."""
        pause = 0.01
        done, ended = b"D%d " % self._step, b"X%d " % self._step
        next_probe = time.monotonic() + pause
        while True:
            cancelling.raise_if_wanted()
            frame = supervisor.frame(next_probe)
            if frame and frame.startswith((done, ended)):
                word = frame[len(done) :]
                status = int(word) & 0xFF if word.isdigit() and len(word) < 4 else None
                if frame.startswith(ended) or status is None:
                    raise ShellEnded(status)
                return status
            clock.hear(frame or b"")
            if clock.is_past(timeout) or (also and frame == b"W%d" % self._step):
                return None
            if (now := time.monotonic()) >= next_probe:
                supervisor.tell(f"probe\n{also}\n{clock.question()}")
                pause = min(2 * pause, 0.25)
                next_probe = now + min(pause, max(timeout - clock.seconds, 0.02))

    def _interrupt(self, supervisor: Supervisor) -> int:
        for signal, grace in _INTERRUPTS:
            # It looks at every process several times, which takes long for a thousand on a part of a core.
            supervisor.ask(f"interrupt {signal}", 4 * ANSWER_SECONDS)
            if self._await(supervisor, grace, self._new_clock()) is not None:
                return TIMED_OUT
        supervisor.tell("interrupt KILL")
        raise ShellEnded(TIMED_OUT)

    def _read_state(self, supervisor: Supervisor) -> None:
        answer = supervisor.ask("say_state;say L;say_jobs")
        supervisor.has_jobs = self.running or answer.endswith(b"1\n")
        if supervisor.has_jobs:
            supervisor.keep_reading()
        else:
            self._quota.rest()
        self.state = parse_state(answer) or self.state

    def _limits_hit(self, status: int, *, quiet: bool) -> list[str]:
        limits = self.sandbox.spec.resources
        notes = []
        if self._quota.was_hit() or status == _FILE_TOO_LARGE:
            notes.append(f"The disk limit of {limits.disk_mb} MB was hit, so writing was stopped. Delete some files.")
        if not quiet:
            before, self._counts = self._counts, self.sandbox.limit_counts()
            risen = {name for name, count in self._counts.items() if count > before.get(name, 0)}
            if "memory" in risen:
                notes.append(f"The memory limit of {limits.memory_mb} MB was hit, so a process was killed.")
            if "processes" in risen:
                notes.append(f"The limit of {limits.processes} processes and threads was hit.")
        return notes

    def _prepare_restart(self) -> bool:
        supervisor = self._supervisor
        if supervisor is None or supervisor.closed:
            return True
        try:
            if self.running or supervisor.ask("say_busy"):
                return False
            if self._has_shell:
                if self._source_quietly(supervisor, DUMP, 2) is None:
                    self._interrupt(supervisor)
                    return False
                # Left to end by itself, the shell would run its EXIT trap on the files that are being sealed.
                dump = supervisor.ask('say_lines </proc/1/fd/8; kill -KILL "$shell"; wait "$shell"')
                self._dump = dump.decode(errors="surrogateescape")
        except ShellEnded:
            self._has_shell = False
        except NoResponse:
            self._give_up()
        return True

    def _give_up(self) -> None:
        if self._supervisor:
            self._supervisor.close()
        self._quota.rest()
        self.sandbox.check_runtime()
