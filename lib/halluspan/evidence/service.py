"""Polite access to a web service: cache first, then a rate limit, back-off and Retry-After.

Pauses are shared by all threads, since a service limits the client and not one request. Only a
good reply is cached, so a rerun repeats exactly the requests that failed.
"""

import logging
import math
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextvars import ContextVar
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from halluspan.errors import InputError
from halluspan.evidence.cache import ReplyCache
from halluspan.evidence.source import RetrievalError

log = logging.getLogger(__name__)

ATTEMPTS = 4
FIRST_PAUSE = 2.0
LONGEST_PAUSE = 120.0
"""Seconds. While a service asks for a longer pause, its requests fail instead of waiting."""
FAILURES_IN_A_ROW = 5
"""After this many requests fail every attempt, the service counts as down."""
DOWN_FOR = 300.0

STOPPED: ContextVar[threading.Event] = ContextVar("STOPPED")
"""Set by the owner of a worker thread, to end that thread's waiting when the run stops."""


class TransientError(RetrievalError):
    """A failure that may pass: a rate limit, a timeout, a garbled reply."""

    def __init__(self, cause: str, retry_after: str | None = None) -> None:
        super().__init__(cause)
        self.wait = seconds_to_wait(retry_after or "")


def seconds_to_wait(retry_after: str) -> float:
    """The value of a Retry-After header, which is seconds or a date; 0 if it is neither."""
    try:
        seconds = float(retry_after)
    except ValueError:
        try:
            date = parsedate_to_datetime(retry_after)
        except ValueError:
            return 0.0
        seconds = (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return max(seconds, 0.0) if math.isfinite(seconds) else 0.0


def status_error(status: int, retry_after: str | None, detail: str = "") -> RetrievalError:
    cause = f"HTTP {status}" + (f" ({detail})" if detail else "")
    if status in (408, 409, 429) or status >= 500:
        return TransientError(cause, retry_after)
    return RetrievalError(cause)


class Service:
    """One web service, allowed `rate` requests a second and, if `serial`, one at a time."""

    def __init__(
        self, name: str, rate: float, *, serial: bool = False, cache: Path | None = None
    ) -> None:
        if not rate > 0:
            raise InputError(f"rate must be above 0 requests a second, not {rate}")
        self.name = name
        self._interval = 1 / rate
        self._cache = ReplyCache(name, cache)
        self._slots = threading.Semaphore(1 if serial else 2**30)
        self._state = threading.Lock()
        self._in_flight: WeakValueDictionary[Path, threading.Lock] = WeakValueDictionary()
        self._next_turn = self._closed_until = 0.0
        self._closed_because = ""
        self._failures = 0

    def fetch(self, server: str, query: dict[str, Any], request: Callable[[], Any]) -> Any:
        """The cached reply to `query`, or else the JSON value that `request` returns."""
        path = self._cache.path(server, query)
        with self._state:
            same_query = self._in_flight.setdefault(path, threading.Lock())
        with same_query:
            if (reply := self._cache.read(path)) is None:
                reply = self._persist(request)
                self._cache.write(path, query, reply)
        return reply

    def _persist(self, request: Callable[[], Any]) -> Any:
        retrying = Retrying(
            retry=retry_if_exception_type(TransientError),
            stop=stop_after_attempt(ATTEMPTS),
            wait=_back_off,
            sleep=_sleep,
            reraise=True,
        )
        try:
            reply = retrying(self._attempt, request)
        except TransientError as error:
            with self._state:
                self._failures += 1
                if self._failures >= FAILURES_IN_A_ROW:
                    self._close(DOWN_FOR, f"not asked, since it keeps failing: {error}")
            raise RetrievalError(f"{self.name}: {error}, after {ATTEMPTS} attempts") from None
        except RetrievalError as error:
            raise RetrievalError(f"{self.name}: {error}") from None
        self._failures = 0
        return reply

    def _attempt(self, request: Callable[[], Any]) -> Any:
        with self._slots:
            self._await_turn()
            try:
                return request()
            except TransientError as error:
                with self._state:
                    if error.wait > LONGEST_PAUSE:
                        self._close(error.wait, f"{error}, and asks to wait {error.wait:.0f} s")
                        raise RetrievalError(self._closed_because) from None
                    self._next_turn = max(self._next_turn, time.monotonic() + error.wait)
                if error.wait >= 5:
                    log.info("%s: %s. Waiting %.0f s as it asks.", self.name, error, error.wait)
                raise

    def _await_turn(self) -> None:
        wait = 0.0
        while True:
            _sleep(wait)
            with self._state:
                now = time.monotonic()
                if now < self._closed_until:
                    raise RetrievalError(self._closed_because)
                if (wait := self._next_turn - now) <= 0:
                    self._next_turn = now + self._interval
                    return

    def _close(self, seconds: float, because: str) -> None:
        self._closed_until = max(self._closed_until, time.monotonic() + seconds)
        self._closed_because = because


def _back_off(state: RetryCallState) -> float:
    """Doubling pauses, with jitter so that threads which failed together retry apart."""
    return FIRST_PAUSE * 2 ** (state.attempt_number - 1) * random.uniform(0.5, 1)


def _sleep(seconds: float) -> None:
    if STOPPED.get(threading.Event()).wait(seconds):
        raise CancelledError
