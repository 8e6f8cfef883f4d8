"""Polite access to a web service: cache first, then a rate limit, retries, and waiting out blocks.

Pauses are shared by all threads, since a service limits the client and not one request. Only a
good reply is cached, so a rerun repeats exactly the requests that failed.
"""

import logging
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import urllib3

from halluspan.evidence.cache import cached
from halluspan.evidence.source import RetrievalError
from halluspan.files import cache_dir, digest

log = logging.getLogger(__name__)

ATTEMPTS = 4
OUTAGE = 3 * ATTEMPTS  # failed attempts in a row, which no single bad request can reach
FIRST_PAUSE = 2.0
LONGEST_PAUSE = 300.0
LONGEST_BLOCK = 90 * 60.0  # DuckDuckGo's are reported to last up to an hour
SLOWEST = 30.0  # seconds between requests
RECOVERY = 0.999  # of the time between requests, at each good reply after a block

STOPPED: ContextVar[Future[None]] = ContextVar("STOPPED")
"""What stopped a worker thread's run. It is raised in place of any further waiting."""


class TransientError(RetrievalError):
    """A failure that may pass. It is a `block` if the service wants fewer requests."""

    def __init__(self, cause: str, retry_after: str | None = None, block: bool = False) -> None:
        super().__init__(cause)
        self.wait = 0.0
        whole, point, _ = (retry_after or "").partition(".")  # urllib3 refuses a fraction
        with suppress(urllib3.exceptions.InvalidHeader):
            self.wait = urllib3.Retry().parse_retry_after(whole) + bool(point)
        self.block = block or self.wait > 0


def status_error(status: int, retry_after: str | None, detail: str = "") -> RetrievalError:
    cause = f"HTTP {status}" + (f" ({detail})" if detail else "")
    if status in (408, 409, 429) or status >= 500:
        return TransientError(cause, retry_after, block=status == 429)
    return RetrievalError(cause)


class Service:
    """One web service, allowed `rate` requests a second and, if `serial`, one at a time."""

    def __init__(
        self, name: str, rate: float, *, serial: bool = False, cache: Path | None = None
    ) -> None:
        self.name, self._cache = name, cache or cache_dir()
        self._interval = self._shortest_interval = 1 / rate
        self._slots = threading.Semaphore(1 if serial else 2**30)
        self._state = threading.Lock()
        self._in_flight: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._next_turn, self._failures, self._has_answered = 0.0, 0, False
        self._blocked_since: float | None = None
        self._given_up = ""

    def fetch(self, server: str, query: dict[str, Any], request: Callable[[], Any]) -> Any:
        """The cached reply to `query`, or else the JSON value that `request` returns."""
        with self._state:
            same_query = self._in_flight.setdefault(digest(server, query), threading.Lock())
        try:
            with same_query:
                return cached(self._cache, self.name, server, query, lambda: self._persist(request))
        except RetrievalError as error:
            tries = f", after {ATTEMPTS} attempts" if isinstance(error, TransientError) else ""
            raise RetrievalError(f"{self.name}: {error}{tries}") from None

    def _persist(self, request: Callable[[], Any]) -> Any:
        for attempt in range(ATTEMPTS - 1):
            with suppress(TransientError):
                return self._attempt(request)
            _sleep(FIRST_PAUSE / 2 * (2**attempt + random.random()))  # threads retry apart
        return self._attempt(request)

    def _attempt(self, request: Callable[[], Any]) -> Any:
        while True:
            with self._slots:
                sent = self._await_turn()
                try:
                    reply = request()
                except TransientError as error:
                    with self._state:
                        self._note_failure(error)
                    continue
            with self._state:
                if sent >= (self._blocked_since or 0):  # an earlier request proves nothing
                    self._failures, self._has_answered = 0, True
                    self._blocked_since, self._given_up = None, ""
                    self._interval = max(RECOVERY * self._interval, self._shortest_interval)
            return reply

    def _note_failure(self, error: TransientError) -> None:
        """Put off the next request. Raises, unless a known block is being waited out."""
        now, since = time.monotonic(), self._blocked_since
        self._failures += 1
        if not error.block and self._failures < OUTAGE:
            raise error
        waited = 0.0 if since is None else now - since
        pause = max(error.wait, FIRST_PAUSE, min(waited, LONGEST_PAUSE))  # so pauses double
        if not (error.block or self._has_answered):
            self._given_up, pause = f"not asked, since it keeps failing: {error}", LONGEST_PAUSE
        elif waited + pause > LONGEST_BLOCK:
            self._given_up = f"{error}, for longer than the {LONGEST_BLOCK / 60:g} minutes allowed"
        self._next_turn = max(self._next_turn, now + pause)
        if self._given_up:
            raise RetrievalError(self._given_up)
        if since is None:
            self._blocked_since = now
            self._interval = max(self._interval, min(2 * self._interval or 0.1, SLOWEST))
            notice = "%s: %s. Waiting up to %g minutes for it to pass, then asking every %.1f s."
            log.warning(notice, self.name, error, LONGEST_BLOCK / 60, self._interval)
            if self._failures < OUTAGE:
                raise error  # the attempt counts, or one refused query could start blocks for ever

    def _await_turn(self) -> float:
        wait = 0.0
        while True:
            _sleep(wait)
            with self._state:
                now = time.monotonic()
                if (wait := self._next_turn - now) <= 0:
                    self._next_turn = now + self._interval
                    return now
                if self._given_up:
                    raise RetrievalError(self._given_up)


def _sleep(seconds: float) -> None:
    with suppress(TimeoutError):
        STOPPED.get(Future()).result(seconds)
