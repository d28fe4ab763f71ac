"""The host's end of a sandbox's process 1, which `supervisor.bash` defines."""

import functools
import secrets
import threading
import time
from collections import deque
from pathlib import Path
from urllib.parse import unquote_to_bytes

from envdeploy.sandbox.control.channel import STDERR, STDOUT, Channel
from envdeploy.sandbox.control.output import Capture, Output

# Process 1 ends with its input, so a sandbox does not outlive the process that owns it.
COMMAND = ("bash", "--norc", "-c", 'LC_ALL=C; while read -r n && IFS= read -r -N "$n" s; do eval "$s"; done')
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
PRIVATE_FOLDER = "/dev/.shell"
ANSWER_SECONDS = 15.0

_MAX_FRAME = 4096
_MAX_ANSWER = 16 << 20
_MAX_UNREAD_FRAMES = 1000
_MAX_ENDINGS = 16


class NoResponse(Exception):
    """Process 1 has ended or does not answer. The agent may be the cause."""


@functools.cache
def script(name: str) -> str:
    lines = (Path(__file__).parents[1] / name).read_text().splitlines()
    return "\n".join(line for line in lines if not line.lstrip().startswith("#"))


def quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


class Supervisor:
    """Sends scripts to process 1, and separates its marked lines from the output of the agent's commands."""

    def __init__(self, channel: Channel) -> None:
        self.mark = secrets.token_hex(6)
        self.has_jobs = False  # As the session last saw it. Only a command can start one.
        self._channel = channel
        self._marker = b"\x1e" + self.mark.encode()
        self._held = [b"", b""]
        self._frames: deque[bytes] = deque()
        self._questions = 0
        self._reading = threading.Lock()
        self._reader: threading.Thread | None = None
        self._keep = 1 << 16
        self._captures = [Capture(self._keep), Capture(self._keep)]
        self.tell(f"mark={self.mark}\n{script('control/supervisor.bash')}")

    @property
    def closed(self) -> bool:
        return self._channel.closed

    def tell(self, text: str) -> None:
        """Have a script run, without waiting for it."""
        data = text.encode(errors="surrogateescape")
        self._channel.send(b"%d\n%s" % (len(data), data))

    def ask(self, text: str, timeout: float = ANSWER_SECONDS) -> bytes:
        """Run a script, and return the lines that it says. All output written before that has then arrived."""
        self._questions += 1
        self.tell(f"{text}\nend {self._questions}")
        end, ends_left = b"E%d" % self._questions, 2
        deadline = time.monotonic() + timeout
        answer = bytearray()
        endings: list[bytes] = []  # A command may end meanwhile.
        while ends_left:
            frame = self.frame(deadline)
            if frame is None or time.monotonic() > deadline + timeout:  # Forged lines may never stop coming.
                raise NoResponse(f"no answer within {timeout:g} s")
            if frame == end:
                ends_left -= 1
            elif frame.startswith((b"L", b"B")) and len(answer) < _MAX_ANSWER:
                answer += frame[1:] + b"\n" if frame.startswith(b"L") else unquote_to_bytes(frame[1:])
            elif frame.startswith((b"D", b"X")) and len(endings) < _MAX_ENDINGS:
                endings.append(frame)
        if endings:
            with self._reading:
                self._frames.extendleft(reversed(endings))
        return bytes(answer)

    def frame(self, deadline: float) -> bytes | None:
        """The next marked line, or None at the deadline."""
        with self._reading:
            while not self._frames:
                left = deadline - time.monotonic()
                try:
                    self._receive(left)
                except EOFError:
                    raise NoResponse(self._captures[STDERR].output().text()[-300:].strip() or "it ended") from None
                if left <= 0 and not self._frames:
                    return None
            return self._frames.popleft()

    def keep_reading(self) -> None:
        """Take in the jobs' output between commands too, or they would stop at a full pipe until the next one."""
        with self._reading:
            if self._reader is None:
                self._reader = threading.Thread(target=self._read_for_jobs, name="envdeploy-output", daemon=True)
                self._reader.start()

    def keep(self, size: int) -> None:
        """From now on, keep this many bytes at each end of each stream."""
        if size != self._keep:
            with self._reading:
                self._keep = size
                for capture in self._captures:
                    capture.keep = size

    def take_output(self) -> tuple[Output, Output]:
        """All that commands have written since the last call."""
        with self._reading:
            taken, self._captures = self._captures, [Capture(self._keep), Capture(self._keep)]
        return taken[STDOUT].output(), taken[STDERR].output()

    def close(self) -> None:
        self._channel.close()

    def _read_for_jobs(self) -> None:
        while True:
            self._channel.wait(0.2)
            with self._reading:
                try:
                    if not self.has_jobs or self.closed:
                        raise EOFError
                    if len(self._frames) < _MAX_UNREAD_FRAMES:  # A job may forge them.
                        self._receive(0)
                except EOFError:
                    self._reader = None
                    return
            time.sleep(0.001)  # A job that floods must not take this process's time.

    def _receive(self, timeout: float) -> None:
        for stream, data in self._channel.receive(timeout):
            self._sort(stream, data)

    def _sort(self, stream: int, data: bytes) -> None:
        data, capture, marker = self._held[stream] + data, self._captures[stream], self._marker
        done = 0
        while (start := data.find(marker, done)) >= 0:
            stop = data.find(b"\n", start, start + _MAX_FRAME)
            if stop >= 0:
                capture.add(data[done:start])
                self._frames.append(data[start + len(marker) : stop])
                done = stop + 1
            elif len(data) - start >= _MAX_FRAME:
                capture.add(data[done : start + 1])
                done = start + 1
            else:
                break
        else:
            # The data may stop in the middle of a marker.
            start = data.rfind(marker[:1], max(done, len(data) - len(marker)))
            if start < 0 or not marker.startswith(data[start:]):
                start = len(data)
        capture.add(data[done:start])
        self._held[stream] = data[start:]
