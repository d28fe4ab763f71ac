"""An episode as Harbor uses one: commands that overlap, each in a fresh bash and as any user, then one check."""

import asyncio
import contextlib
import itertools
import json
import re
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from envdeploy.episode.actions.parsing import Shell, Submit
from envdeploy.episode.episode import LiveEpisode
from envdeploy.episode.options import Options
from envdeploy.episode.scoring.verdict import Verdict
from envdeploy.episode.task_setup import TaskSetup
from envdeploy.errors import Fault, SetupError, Unsupported, UsageError
from envdeploy.packages import Lease
from envdeploy.sandbox.accounts import read_account
from envdeploy.sandbox.backends import get_backend, warn_of_unenforced
from envdeploy.sandbox.control.supervisor import PATH, NoResponse, quote
from envdeploy.sandbox.protocol import Spec
from envdeploy.sandbox.shell.session import Completed, Session
from envdeploy.sandbox.shell.state import ShellState, parse_state
from envdeploy.tasks import Task
from envdeploy.tasks.exported import SUBMISSION_FILE, VARIABLES_FILE

_T = TypeVar("_T")
_SPOOL = "/.envdeploy"
_OWN_SECONDS = 60
_OUTPUT_TOKENS = 1 << 18
_LINGER_SECONDS = 2  # A job that a command leaves behind may keep its output open for ever.
_MAX_SUBMISSION = 1 << 16


class _RootSetup(TaskSetup):
    """The sandbox starts as root, so that each command can become its own user. Checks keep the task's user."""

    reads_bashrc = False

    def online_spec(self, lease: Lease | None, user: str | None) -> Spec:
        return super().online_spec(lease, None)


class TrialEpisode:
    """After a fault every call raises it, so that no verifier can turn it into a reward."""

    def __init__(self) -> None:
        # One thread keeps the session's calls apart, and a long build from holding up other trials.
        self._thread = ThreadPoolExecutor(1, "envdeploy-trial")
        self._episode: LiveEpisode | None = None
        self.fault = ""
        self._numbers = itertools.count()

    async def start(self, make_task: Callable[[], Task], seed: int) -> None:
        await asyncio.wrap_future(self._thread.submit(lambda: self._start(make_task(), seed)))

    async def close(self) -> None:
        """A start that was cancelled is not waited for. Its sandbox is closed as soon as it exists."""
        closing = self._thread.submit(self._close)
        self._thread.shutdown(wait=False)
        if self._episode:
            await asyncio.shield(asyncio.wrap_future(closing))

    async def with_session(self, work: Callable[[Session], _T]) -> _T:
        return await self._call(lambda episode: work(episode.session))

    async def run(
        self,
        command: str,
        *,
        cwd: str | None = None,
        variables: Mapping[str, str] | None = None,
        user: str | None = None,
    ) -> Completed:
        """Cancelling this kills the command's process group."""
        spool = f"{_SPOOL}/{next(self._numbers)}"
        try:
            await self._call(lambda episode: _launch(episode, spool, command, cwd, variables or {}, user))
            pause, deadline = 0.002, float("inf")
            while time.monotonic() < deadline and (state := await self.with_session(lambda own: _look(own, spool))):
                if state == "ended":
                    deadline = min(deadline, time.monotonic() + _LINGER_SECONDS)
                await asyncio.sleep(pause := min(1.5 * pause, 0.1))
        except asyncio.CancelledError:
            with contextlib.suppress(RuntimeError):  # The episode is closed already.
                self._thread.submit(self._guarded, lambda episode: _kill(episode.session, spool))
            raise
        return await self._call(lambda episode: episode.act(Shell(_collecting(spool))).completed)

    async def score(self) -> Verdict:
        """The final check, with the variables and the answers that the export's instruction asks the agent to save."""
        unset = 'for name in $(compgen -e); do unset "$name"; done'
        saved = f"[[ -f {VARIABLES_FILE} ]] && {unset} && . {VARIABLES_FILE} >/dev/null && builtin declare -px"
        state = None
        with contextlib.suppress(TimeoutError, UsageError):  # The agent may have removed its own account.
            done = await asyncio.wait_for(self.run(saved, cwd="/"), 20)
            state = None if done.exit_code else parse_state(b"/\n\x01\n" + done.stdout.head)
        return await self._call(lambda episode: _check(episode, state or episode.setup.state))

    async def _call(self, work: Callable[[LiveEpisode], _T]) -> _T:
        return await asyncio.wrap_future(self._thread.submit(self._guarded, work))

    def _guarded(self, work: Callable[[LiveEpisode], _T]) -> _T:
        if self.fault:
            raise Fault(self.fault)
        if self._episode is None:
            raise UsageError("This trial's sandbox is not running.")
        try:
            return work(self._episode)
        except (Fault, SetupError) as fault:
            self.fault = str(fault)
            raise

    def _start(self, task: Task, seed: int) -> None:
        # Harbor keeps the time, and counts no steps.
        task = task.model_copy(update={"limits": task.limits.model_copy(update={"wall_seconds": None})})
        options = Options(reward="final", max_seconds=1e9, command_timeout=_OWN_SECONDS, output_tokens=_OUTPUT_TOKENS)
        settings = options.for_task(task).model_copy(update={"max_steps": sys.maxsize})
        backend = get_backend("native")
        warn_of_unenforced(backend)
        self._episode = LiveEpisode(_RootSetup(task, backend, task.network, None), settings, seed)
        self._episode.session.renew()  # The task's variables are for its commands, not for the shell that starts them.
        self._episode.session.run(f"export PATH={PATH}", _OWN_SECONDS)

    def _close(self) -> None:
        episode, self._episode = self._episode, None
        if episode:
            episode.close()


def _launch(
    episode: LiveEpisode, spool: str, command: str, cwd: str | None, given: Mapping[str, str], user: str | None
) -> None:
    setup, become = episode.setup, ""
    if odd := [name for name in given if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)]:
        raise UsageError(f"{odd[0]!r} is not the name of a shell variable.")
    if "\0" in "".join([command, cwd or "", *given.values()]):
        raise UsageError("A command, its folder and its variables cannot hold a NUL.")
    variables = dict(setup.state.variables)
    name, _, group = (user or setup.user or "root").partition(":")
    if name not in ("root", "0") or group:
        if (account := read_account(episode.session.sandbox, name)) is None:
            raise UsageError(f"The sandbox has no user {name!r}.")
        variables |= {"HOME": account.home, "USER": account.name} if user else {}
        # Without the chmod, the user could not open /dev/stdout.
        who = quote(f"{name}:{group}" if group else account.name)
        with_sudo = setup.offline_spec(setup.user).become if account.name == setup.user and not group else ()
        how = " ".join(map(quote, with_sudo)) or f"chroot --userspec={who} /"
        become = f"chmod 666 /proc/self/fd/3 /proc/self/fd/4 4>&2; {how} "
    elif setup.user:
        variables |= {"HOME": "/root", "USER": "root"}
    script = f"cd -- {quote(cwd or setup.workspace)} || exit\nbash=$BASH\n"
    script += "".join(f"export {key}={quote(value)}\n" for key, value in (variables | dict(given)).items())
    script += f'exec -a bash "$bash" -c {quote(command)} </dev/null'
    # Pipes stand before the files, since `>/dev/stderr` would empty a file.
    ran = f"{{ {become}bash -s <<<{quote(script)} >&3 3>&-; echo $? >{spool}.status; }} 2>&1"
    job = f"{{ {{ {ran} | cat >{spool}.err; }} 3>&1 | cat >{spool}.out; }} &>/dev/null"
    folder = f"[[ -d {_SPOOL} ]] || mkdir -m 700 {_SPOOL}"
    # With job control, the job leads a process group, and does not ignore SIGINT.
    episode.session.run(f"({folder}; set -m; {job} & echo $! >{spool}.pid)", _OWN_SECONDS)


def _look(session: Session, spool: str) -> str:
    """Says "running", "ended" while something still holds the command's output, and at last nothing."""
    text = (
        f"{_reading_pid(spool)} && kill -0 $job && if [[ -s {spool}.status ]]; then say Lended; else say Lrunning; fi"
    )
    try:
        return session.ask(text).decode(errors="replace").strip()
    except NoResponse:
        return ""


def _kill(session: Session, spool: str) -> None:
    session.run(f"({_reading_pid(spool)} && kill -KILL -- -$job; rm -f {spool}.*) &>/dev/null", _OWN_SECONDS)


def _reading_pid(spool: str) -> str:
    return f"[[ -f {spool}.pid ]] && read -r -n 9 job <{spool}.pid"


def _collecting(spool: str) -> str:
    """A command that has left no status was killed."""
    reading = f"cat {spool}.out; cat {spool}.err >&3; read -r status <{spool}.status"
    return f"({reading}; rm -f {spool}.*; exit ${{status:-137}}) 3>&2 2>/dev/null"


def _check(episode: LiveEpisode, state: ShellState) -> Verdict:
    if episode.task.verify == "live" and episode.setup.user:
        raise Unsupported(f'{episode.task.name} has a user and verify = "live". Score it with Harbor\'s own verifier.')
    episode.act(_submission(episode.session))
    episode.session.state = state
    episode.update_score(last=True)
    episode.finish()
    return episode.progress.verdict


def _submission(session: Session) -> Submit:
    with contextlib.suppress(OSError, ValueError, RecursionError):
        text = session.sandbox.read_file(SUBMISSION_FILE)
        if len(text) <= _MAX_SUBMISSION and isinstance(answers := json.loads(text), dict):
            return Submit(answers)
    return Submit()
