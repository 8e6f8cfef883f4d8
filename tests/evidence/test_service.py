"""Pauses are checked on a clock that only moves when the service sleeps."""

import json
import math
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest

from halluspan.errors import InputError
from halluspan.evidence import service
from halluspan.evidence.service import Service, TransientError, seconds_to_wait
from halluspan.evidence.source import RetrievalError


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, asked=[], faults=[])

    def sleep(seconds):
        clock.now += seconds

    def request():
        clock.asked.append(clock.now)
        if clock.faults:
            raise clock.faults.pop(0)
        return ["reply"]

    clock.fetch = lambda service, query: service.fetch("server", {"query": query}, request)
    monkeypatch.setattr(service, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(service, "_sleep", sleep)
    return clock


def test_the_rate_spaces_requests_but_not_cached_replies(clock, tmp_path):
    web = Service("web", 2, cache=tmp_path)
    for query in "abaac":
        clock.fetch(web, query)
    assert clock.asked == [0, 0.5, 1]


def test_pauses_double(clock, tmp_path):
    clock.faults = [TransientError("busy")] * 3
    assert clock.fetch(Service("web", math.inf, cache=tmp_path), "a") == ["reply"]
    a, b, c, d = clock.asked
    assert 1 <= b - a <= 2 <= c - b <= 4 <= d - c <= 8


def test_retry_after_holds_back_the_retry_and_other_requests(clock, tmp_path):
    web = Service("web", math.inf, cache=tmp_path)
    clock.faults = [TransientError("busy", "30")] * 4
    with pytest.raises(RetrievalError, match="web: busy, after 4 attempts"):
        clock.fetch(web, "a")
    clock.fetch(web, "b")
    assert clock.asked == pytest.approx([0, 30, 60, 90, 120])


def test_a_very_long_retry_after_fails_requests_until_it_has_passed(clock, tmp_path):
    web = Service("web", math.inf, cache=tmp_path)
    clock.fetch(web, "cached")
    clock.faults = [TransientError("busy", "3600")]
    for query in "ab":
        with pytest.raises(RetrievalError, match="asks to wait 3600 s"):
            clock.fetch(web, query)
    assert clock.fetch(web, "cached") == ["reply"]
    clock.now += 3600
    clock.fetch(web, "a")
    assert clock.asked == [0, 0, 3600]


def test_a_service_that_is_down_is_left_alone_for_a_while(clock, tmp_path):
    web = Service("web", math.inf, cache=tmp_path)
    clock.faults = [TransientError("no connection")] * 20
    for query in range(100):
        with pytest.raises(RetrievalError, match="no connection"):
            clock.fetch(web, query)
    assert len(clock.asked) == 20
    clock.now += service.DOWN_FOR
    assert clock.fetch(web, 0) == ["reply"]


def test_retry_after_is_seconds_or_a_date():
    soon = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert 3000 < seconds_to_wait(soon) <= 3600
    values = ["7", "0.5", "-3", "nan", "soon", "", "Wed, 21 Oct 2015 07:28:00 GMT"]
    assert [seconds_to_wait(value) for value in values] == [7, 0.5, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:40],
        lambda text: "[]",
        lambda text: json.dumps(json.loads(text) | {"reply": ["changed"]}),
        lambda text: json.dumps(json.loads(text) | {"format": 99}),
    ],
)
def test_a_damaged_entry_is_fetched_again(clock, tmp_path, damage):
    web = Service("web", math.inf, cache=tmp_path)
    clock.fetch(web, "a")
    [entry] = tmp_path.rglob("*.json")
    entry.write_text(damage(entry.read_text()))
    assert clock.fetch(web, "a") == clock.fetch(web, "a") == ["reply"]
    assert len(clock.asked) == 2


@pytest.mark.parametrize("rate", [0, -1, math.nan])
def test_a_rate_must_be_positive(rate):
    with pytest.raises(InputError, match="rate must be above 0"):
        Service("web", rate)
