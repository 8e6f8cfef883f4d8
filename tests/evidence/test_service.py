"""Pauses are checked on a clock that only moves when the service sleeps."""

import json
import math
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from halluspan.evidence import service
from halluspan.evidence.service import Service, TransientError
from halluspan.evidence.source import RetrievalError


@pytest.fixture
def clock(clock):
    """Requests raise `faults` in turn, and then `lasting` until the time `until`."""
    clock.asked, clock.faults, clock.until = [], [], 0
    clock.lasting = TransientError("HTTP 202", block=True)

    def request():
        clock.asked.append(clock.now)
        if clock.faults:
            raise clock.faults.pop(0)
        if clock.now < clock.until:
            raise clock.lasting
        return ["reply"]

    clock.fetch = lambda service, query: service.fetch("server", {"query": query}, request)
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


def test_one_bad_request_fails_alone(clock, tmp_path):
    web = Service("web", math.inf, cache=tmp_path)
    clock.faults = [TransientError("garbled")] * 4
    with pytest.raises(RetrievalError, match="web: garbled, after 4 attempts"):
        clock.fetch(web, "a")
    assert clock.fetch(web, "b") == ["reply"] and clock.asked[-1] == clock.asked[-2]


def test_retry_after_is_waited_for(clock, tmp_path):
    clock.faults = [TransientError("busy", "30"), TransientError("busy", "900")]
    assert clock.fetch(Service("web", math.inf, cache=tmp_path), "a") == ["reply"]
    assert clock.asked == pytest.approx([0, 30, 930])


def test_a_block_of_an_hour_is_waited_out_with_few_requests_and_one_notice(
    clock, tmp_path, notices
):
    clock.until = 3600
    assert clock.fetch(Service("web", 1, cache=tmp_path), "a") == ["reply"]
    assert 3600 <= clock.now <= 3600 + service.LONGEST_PAUSE and len(clock.asked) < 25
    assert notices() == [
        "web: HTTP 202. Waiting up to 90 minutes for it to pass, then asking every 2.0 s."
    ]


def test_each_block_halves_the_rate_which_then_recovers_slowly(clock, tmp_path, monkeypatch):
    monkeypatch.setattr(service, "cached", lambda *given: given[-1]())
    web = Service("web", 1, cache=tmp_path)

    def interval(requests):
        for _ in range(requests):
            clock.fetch(web, "a")
        return clock.asked[-1] - clock.asked[-2]

    for expected in (2, 4, 8, 16, 30, 30):
        clock.until = clock.now + 100
        assert interval(3) == pytest.approx(expected, rel=0.02)
    assert interval(700) == pytest.approx(15, rel=0.02)
    assert interval(3000) == pytest.approx(1)


def test_a_block_past_the_limit_fails_requests_without_more_waiting(clock, tmp_path):
    web = Service("web", 1, cache=tmp_path)
    clock.fetch(web, "cached")
    clock.until = 10_000
    for query in range(100):
        with pytest.raises(RetrievalError, match="HTTP 202, for longer than the 90 minutes"):
            clock.fetch(web, query)
    assert 80 * 60 < clock.now <= 90 * 60 and len(clock.asked) < 30
    assert clock.fetch(web, "cached") == ["reply"]
    clock.now = 10_000
    assert clock.fetch(web, 0) == clock.fetch(web, 1) == ["reply"]


def test_a_retry_after_past_the_limit_fails_requests_until_it_has_passed(clock, tmp_path):
    web = Service("web", math.inf, cache=tmp_path)
    clock.faults = [TransientError("busy", "7200")]
    for query in "ab":
        with pytest.raises(RetrievalError, match="busy, for longer than"):
            clock.fetch(web, query)
    clock.now += 7200
    clock.fetch(web, "a")
    assert clock.asked == [0, 7200]


def test_a_service_that_never_answered_is_not_waited_for(clock, tmp_path):
    web = Service("web", math.inf, cache=tmp_path)
    clock.until, clock.lasting = 100, TransientError("no connection")
    for query in range(100):
        with pytest.raises(RetrievalError, match="no connection"):
            clock.fetch(web, query)
    assert len(clock.asked) == service.OUTAGE and clock.now < 60
    clock.now += service.LONGEST_PAUSE
    assert clock.fetch(web, 0) == ["reply"]


def test_an_outage_in_the_middle_of_a_run_is_waited_out(clock, tmp_path):
    web = Service("web", math.inf, cache=tmp_path)
    clock.fetch(web, "first")
    clock.until, clock.lasting = 1800, TransientError("no connection")
    for query in "ab":
        with pytest.raises(RetrievalError, match="after 4 attempts"):
            clock.fetch(web, query)
    assert clock.fetch(web, "c") == ["reply"] and clock.now >= 1800


def test_retry_after_is_seconds_or_a_date():
    soon = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert 3000 < TransientError("", soon).wait <= 3600
    values = ["7", "20.5", "-3", "nan", "soon", "", None, "Wed, 21 Oct 2015 07:28:00 GMT"]
    assert [TransientError("", value).wait for value in values] == [7, 21, 0, 0, 0, 0, 0, 0]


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
