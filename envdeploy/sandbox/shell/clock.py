"""How long a command would have taken with the machine to itself. Every time limit is held to this clock."""

import os
import re
import secrets
import time

from envdeploy.sandbox.control.supervisor import ANSWER_SECONDS

_TICKS_A_SECOND = 100
_SLOWEST_RATE = 1 / 500
_DISK_RATE = 1 / 8  # Nothing tells whose work a disk is busy with. Not 0, since a device can hang for good.
_LONGEST_GAP = 2  # Samples that lie further apart show that the machine, its engine or this process stood still.


class Clock:
    """Runs like any other while the sandbox sleeps or has no rival. While it competes, only its CPU time counts.

    Process 1 takes the samples, with `say_load`. `cpus` is the sandbox's cap on cores.
    """

    def __init__(self, cpus: float | None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._cores = min(cpus or cores, cores)
        self._started = self._sampled = self._asked = time.monotonic()
        self._counted, self._rate = 0.0, 1.0
        self._ticks: int | None = None
        self._token = b""

    @property
    def seconds(self) -> float:
        since = time.monotonic() - self._sampled
        return self._counted + (since if self._is_silent() else min(since, _LONGEST_GAP) * self._rate)

    @property
    def wall_seconds(self) -> float:
        return time.monotonic() - self._started

    def is_past(self, limit: float) -> bool:
        """Only a sample can say so, or a long silence."""
        return self._counted >= limit or (self._is_silent() and self.seconds >= limit)

    def question(self) -> str:
        """A script for process 1. It is empty while the last one is unanswered."""
        if self._token:
            return ""
        self._token, self._asked = b"T" + secrets.token_hex(4).encode(), time.monotonic()
        return f"say_load {self._token.decode()}"

    def hear(self, frame: bytes) -> None:
        """Take in a marked line, if it is the answer."""
        if not self._token or not (found := re.fullmatch(self._token + rb" (\d{1,15})" * 4, frame)):
            return
        ready, everywhere, ticks, blocked = map(int, found.groups())
        now, rivals = time.monotonic(), everywhere - ready - 1
        passed = max(now - self._sampled, 1e-6)
        used = 0 if self._ticks is None else (ticks - self._ticks) / _TICKS_A_SECOND
        worked = min(used / min(ready or 1, self._cores), passed)
        floor = _DISK_RATE if blocked and not ready else 1
        if ready and rivals > 0:  # The floor ends a command that hides its CPU time, as one can by ignoring SIGCHLD.
            floor = max(1 / (4 * (rivals + 1)), _SLOWEST_RATE)
        self._rate = max(worked / passed, floor)
        self._counted += max(worked, floor * min(passed, _LONGEST_GAP))
        self._sampled, self._ticks, self._token = now, ticks, b""

    def _is_silent(self) -> bool:
        """A command can keep process 1 from answering, and then time counts in full."""
        return bool(self._token) and time.monotonic() - self._asked > ANSWER_SECONDS
