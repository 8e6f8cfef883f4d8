import itertools
import json
import shutil
import threading
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from halluspan.bench.retrieval import measure
from halluspan.data.records import Record
from halluspan.errors import HalluspanError, InputError
from halluspan.evidence import duckduckgo, llm, wikipedia
from halluspan.evidence.retrieve import LOOK_AHEAD, Retriever
from halluspan.evidence.service import Service
from halluspan.evidence.source import Hit, RetrievalError, with_hits
from halluspan.result import source_at

from .servers import KEY, Reply, answer_search


class Mine:
    def __init__(self, before=lambda query: None):
        self.before = before

    def search(self, query, lang, limit):
        self.before(query)
        return [Hit("", f"About {query}", "")]


def numbered(count):
    return [Record(f"Fact {n}", id=n) for n in range(count)]


def test_a_context_has_no_repeats_and_no_file_paths():
    hits = [
        Hit("A", "One.\nTwo.", "https://example.org/a"),
        Hit("B", "Three.", "notes/b-12.txt"),
        Hit("A", "Two.\nFour.", "https://example.org/a"),
        Hit("A", "One.", "https://example.org/mirror"),
    ]
    record = with_hits(Record("A."), hits)
    assert record.context == "A\nOne.\nTwo.\nFour.\nhttps://example.org/a\n\nB\nThree."
    sources = [source_at(record, record.context.index(word)) for word in ("Four", "B", "Three")]
    assert sources == ["https://example.org/a", "notes/b-12.txt", "notes/b-12.txt"]
    assert source_at(replace(record, context=f"Added.\n\n{record.context}"), 0) is None


def test_rows_stay_under_their_own_header_in_a_context():
    texts = ["# Vell\n| a | b |\n| 1 | 2 |", "# Orm\n| a | b |\n| 1 | 2 |", "| c | d |\n| 1 | 2 |"]
    context = with_hits(Record("A."), [Hit("T", t, "t.html") for t in [*texts, texts[0]]]).context
    assert context.split("\n\n") == [f"T\n{text}" for text in texts]


def test_records_are_fetched_together_and_come_back_in_order():
    together, last_done = threading.Barrier(4, timeout=30), threading.Event()

    def before(query):
        together.wait()
        if query == "Fact 3":
            last_done.set()
        assert last_done.wait(30)

    results = Retriever(Mine(before), workers=4).retrieve(numbered(4))
    assert [result.record.context for result in results] == [f"About Fact {n}" for n in range(4)]


def test_an_endless_input_is_read_only_a_little_ahead():
    counter = itertools.count()
    results = Retriever(Mine(), workers=2).retrieve(Record(f"Fact {n}") for n in counter)
    assert next(results).queries == ("Fact 0",)
    results.close()
    assert next(counter) <= 2 * LOOK_AHEAD


@pytest.mark.parametrize("error", [RetrievalError("down"), TimeoutError(), ConnectionError("x")])
def test_a_failure_of_your_own_source_fails_one_record(error):
    def before(query):
        if query == "Fact 1":
            raise error

    results = Retriever(Mine(before)).retrieve(numbered(3))
    assert [bool(result.error) for result in results] == [False, True, False]


def test_a_rerun_asks_only_for_what_failed(ddg):
    records = [Record(f"Fact {n}", "Shared question?", id=n) for n in range(6)]
    ddg.answer = lambda r: Reply(500) if r.data["q"] == "Fact 2" else answer_search(r)
    first = list(Retriever("duckduckgo").retrieve(records))
    assert [result.record.id for result in first if result.error] == [2]
    assert first[2].record.context == "", "partial evidence must not pass for complete"
    assert [request.data["q"] for request in ddg.requests].count("Shared question?") == 1

    ddg.answer, ddg.requests = answer_search, []
    second = list(Retriever("duckduckgo").retrieve(records))
    assert [request.data["q"] for request in ddg.requests] == ["Fact 2"]
    assert "On Fact 2" in second[2].record.context
    assert second[:2] + second[3:] == first[:2] + first[3:]


def test_a_fatal_error_ends_the_pause_of_an_earlier_record(chat, ddg):
    searching = threading.Event()

    def busy(request):
        searching.set()
        return Reply(429, "", {"Retry-After": "100"})

    def answer(request, working=chat.answer):
        if "Fact 1" in request.data["messages"][1]["content"] and searching.wait(30):
            return Reply(401, {"error": {"message": "revoked"}})
        return working(request)

    ddg.answer, chat.answer = busy, answer
    with pytest.raises(HalluspanError, match="revoked"):
        list(Retriever("duckduckgo").retrieve(numbered(2)))
    assert len(ddg.requests) == 1


def test_the_cache_is_closed_to_other_users(ddg, tmp_path):
    duckduckgo.DuckDuckGo(cache=tmp_path / "own").search("secret", "en", 1)
    modes = {path.stat().st_mode & 0o777 for path in (tmp_path / "own").rglob("*")}
    assert modes == {0o600, 0o700}


def test_none_empties_the_context():
    [result] = Retriever("none").retrieve([Record("A.", context="Old.")])
    assert (result.record, result.error) == (Record("A."), None)


def test_recorded_evidence_is_found_by_id(benchmark_data):
    found, missing = Retriever("recorded").retrieve([Record("A.", id=i) for i in ("tst-en-1", "x")])
    assert len(found.record.context) > 100
    assert "No recorded evidence for id 'x'" in missing.error


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("google", {}, "'google' is not a source"),
        ("", {}, "'' is not a source"),
        (__file__, {}, "is not a source"),
        ("none", {"workers": 0}, "workers must be at least 1"),
        ("none", {"results": 0}, "results: .* greater than 0"),
        ("none", {"rate": float("nan")}, "rate: .* greater than 0"),
        ("none", {"planner": "gpt"}, "planner: .*'auto', 'llm' or 'rules'"),
    ],
)
def test_bad_options_are_named(source, options, message):
    with pytest.raises(InputError, match=message):
        Retriever(source, **options)


def test_the_benchmark_searches_twice_with_empty_caches_of_its_own(quick, monkeypatch):
    fetch, caches = Service.fetch, []

    def watched(self, *arguments):
        caches.append(self._cache)
        return fetch(self, *arguments)

    monkeypatch.setattr(Service, "fetch", watched)
    assert measure(records=3, latency=0)["records"] == 3
    assert list(Counter(caches).values()) == [6, 6] and not quick.exists()


def test_a_cache_that_cannot_be_written_gives_one_notice(chat, ddg, quick, tmp_path, notices):
    quick.write_text("a file, so nobody can make a folder in it")
    (folder := tmp_path / "documents").mkdir()
    (folder / "a.txt").write_text("Fact 1 holds.")
    searched = list(Retriever("duckduckgo").retrieve(numbered(9)))
    [local] = Retriever(folder).retrieve(numbered(1))
    assert [result.hits[0].text for result in searched] == [f"On check Fact {n}" for n in range(9)]
    assert local.record.context == "a\nFact 1 holds."
    [notice] = notices()
    assert notice.startswith(f"{quick}: the cache cannot be written")


@pytest.mark.parametrize("release", ["32d9214", "ddc4f81"])
def test_the_released_cache_is_read_with_no_request(quick, monkeypatch, release):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/released" / release / "cache", quick)
    run = json.loads((quick / "run.json").read_bytes())
    monkeypatch.delattr(Service, "_persist")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    record = Record(**run["record"])
    if release == "32d9214":  # it also holds replies under the default address
        assert llm.LlmPlanner().plan(record) == (tuple(run["claims"]), tuple(run["queries"]))

    monkeypatch.setenv("OPENAI_BASE_URL", run["servers"]["llm"])
    monkeypatch.setattr(duckduckgo.Duckduckgo, "search_url", run["servers"]["duckduckgo"])
    monkeypatch.setattr(wikipedia, "URL", run["servers"]["wikipedia"])
    for source in ("duckduckgo", "wikipedia"):
        [result] = Retriever(source).retrieve([record])
        assert (result.record.context, list(result.queries)) == (run[source], run["queries"])
