"""One lease as the cache process sees it: what it may reach, how much it may use, and what it must be told."""

import asyncio
import contextlib
import datetime
import json
import time
from collections.abc import Callable, Iterator
from typing import Any

from envdeploy.packages.refusals import Denied, Miss, Outage, OverBudget, Refusal
from envdeploy.packages.withholding import Withheld
from envdeploy.upstreams import parse_apt_sources

_MESSAGES_A_STEP = {"fault": 5, "miss": 50, "notice": 5}


class Pace:
    """Allows a burst, and then a steady rate."""

    def __init__(self, burst: int, per_second: float) -> None:
        self._burst, self._rate = burst, per_second
        self._credit, self._when = float(burst), time.monotonic()
        self.exceeded = False

    def spend(self, amount: int = 1) -> None:
        now = time.monotonic()
        self._credit = min(self._burst, self._credit + (now - self._when) * self._rate) - amount
        self._when = now

    async def wait(self, amount: int = 1) -> None:
        self.spend(amount)
        if self._credit < 0:
            self.exceeded = True
            await asyncio.sleep(-self._credit / self._rate)


class LeaseState:
    """The limits are far above what an install needs. They keep a flood from reaching other episodes or a registry."""

    def __init__(self, hello: dict[str, Any], budget: int, send: Callable[[bytes], None] = lambda _: None) -> None:
        self.as_of = datetime.date.fromisoformat(hello["as_of"]) if hello["as_of"] else None
        self.latest_on = self.as_of if hello.get("only_latest") else None
        self.allow_hosts: list[str] = hello["allow_hosts"]
        self.tunnel_hosts: list[str] = hello.get("tunnel_hosts", [])
        self.authority: str = hello.get("authority", "")
        self.apt_sources = parse_apt_sources(hello["apt_sources"])
        self.withheld = Withheld(hello["withheld"])
        self.compiler: list[str] = hello.get("compiler", [])
        self.wheels: dict[str, str] = {}  # By file name, the key in the store of each that it has asked for.
        self.requests = Pace(2000, 300)
        self.fetches = Pace(1500, 20)
        self.failures = Pace(150, 1)
        self.slots = asyncio.Semaphore(16)
        self.lookups = asyncio.Semaphore(8)
        self.programs = asyncio.Semaphore(4)
        self.turn = asyncio.Lock()
        self.seen: set[str] = set()
        self._budget = budget
        self._send = send
        self._told: dict[str, set[str]] = {}
        self._busy = 0
        self._announced = False

    def charge(self, size: int, what: str) -> None:
        """Count bytes that this lease adds to the cache."""
        if size > self._budget:
            raise OverBudget(f"{what} is too large: one episode may download no more than the package cache holds.")
        self._budget -= size

    def refused(self, refusal: Refusal) -> None:
        """Tell the lease's holder. This comes before the sandbox's answer, so the step cannot end first."""
        # An episode that flooded a registry may be why it now refuses everyone.
        if isinstance(refusal, Outage) and not (self.fetches.exceeded or self.failures.exceeded):
            self._tell("fault", refusal.detail)
        if isinstance(refusal, Miss):
            self._tell("miss", refusal.what)
        if isinstance(refusal, Miss | Denied):
            self._tell("notice", str(refusal))

    def notify(self, notice: str) -> None:
        """Have the agent told something about a request that is answered all the same."""
        self._tell("notice", notice)

    @contextlib.contextmanager
    def busy(self) -> Iterator[None]:
        """Around each request, so that the holder knows whether the cache's death could have mattered."""
        self._busy += 1
        self._announce()
        try:
            yield
        finally:
            self._busy -= 1

    def reported(self) -> None:
        """The holder has read its messages: a step has ended."""
        self._told.clear()
        self._announced = False
        if self._busy:
            self._announce()

    def _announce(self) -> None:
        if not self._announced:
            self._announced = True
            self._send(b'["used", ""]\n')

    def _tell(self, kind: str, text: str) -> None:
        told = self._told.setdefault(kind, set())
        if text not in told and len(told) < _MESSAGES_A_STEP[kind]:
            told.add(text)
            self._announce()
            self._send(json.dumps([kind, text[:400]]).encode() + b"\n")
