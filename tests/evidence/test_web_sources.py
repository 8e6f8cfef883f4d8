import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from halluspan.data.records import LANGUAGES, Record
from halluspan.evidence import duckduckgo, service, wikipedia
from halluspan.evidence.duckduckgo import DuckDuckGo
from halluspan.evidence.retrieve import Retriever
from halluspan.evidence.source import Hit, RetrievalError
from halluspan.evidence.wikipedia import Wikipedia

from .servers import DROP, HANG, Reply, Server, answer_search, answer_wiki, results_page


def test_duckduckgo_gives_titles_snippets_and_urls_without_adverts_or_repeats(ddg):
    page = ("برج", "ساخته <b>می\u200cشود</b> &lt; 5", "https://example.org/a")
    advert = ("Buy", "Now", "https://duckduckgo.com/y.js?ad=1")
    others = [("B", "b", "https://example.org/b"), ("C", "c", "https://example.org/c")]
    ddg.always(results_page(advert, page, page, *others))
    assert DuckDuckGo().search("برج", "fa", 2) == [
        Hit("برج", "ساخته می\u200cشود < 5", "https://example.org/a"),
        Hit(*others[0]),
    ]


def test_duckduckgo_is_asked_in_the_region_of_the_language(ddg):
    source = DuckDuckGo()
    for lang in (*LANGUAGES, "und", "zh-Hans"):
        source.search(lang, lang, 3)
    assert " ".join(request.data["l"] for request in ddg.requests) == (
        "xa-ar ct-ca cz-cs de-de us-en es-es wt-wt wt-wt fi-fi fr-fr wt-wt it-it se-sv cn-zh "
        "wt-wt cn-zh"
    )


def test_a_query_cannot_redirect_to_another_site(ddg):
    DuckDuckGo().search("\\tower !w height", "en", 3)
    assert ddg.requests[0].data["q"] == "tower w height"


def test_a_truly_empty_result_is_cached_with_its_query_source_and_time(ddg, quick):
    ddg.always(results_page())
    assert DuckDuckGo().search("zzz", "de", 3) == DuckDuckGo().search("zzz", "de", 3) == []
    assert len(ddg.requests) == 1
    [entry] = [json.loads(path.read_text()) for path in quick.rglob("*.json")]
    assert entry["query"] == {"query": "zzz", "region": "de-de"}
    assert (entry["format"], entry["source"], entry["time"][-6:]) == (1, "duckduckgo", "+00:00")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(202, "<div>Are you human?</div>"), "HTTP 202 .rate limit"),
        (Reply(403), "HTTP 403"),
        (Reply(429), "HTTP 429"),
        (Reply(503, "", {"Retry-After": "900"}), "HTTP 503, for longer than"),
        (Reply(500), "HTTP 500"),
        (Reply(400), "HTTP 400"),
        (
            Reply(200, '<div class="anomaly-modal__body">Are you human?</div>'),
            "results, for longer",
        ),
        (Reply(200, ""), "not a page of"),
        (DROP, "no usable reply"),
        (HANG, "no usable reply"),
    ],
)
def test_a_duckduckgo_failure_is_never_nothing_found(
    ddg, quick, impatient, monkeypatch, reply, cause
):
    ddg.always(reply)
    monkeypatch.setattr(duckduckgo, "TIMEOUT", 0.05 if reply == HANG else 30)
    with pytest.raises(RetrievalError, match=f"duckduckgo: .*{cause}"):
        DuckDuckGo().search("tower", "en", 3)
    assert not list(quick.rglob("*.json"))


def test_a_passing_rate_limit_is_retried(ddg):
    ddg.script.extend([Reply(202), Reply(503)])
    assert DuckDuckGo().search("tower", "en", 3)[0].text == "On tower"


@pytest.mark.parametrize("refusal", [Reply(202), Reply(403), Reply(200, '<div id="anomaly">')])
def test_a_block_fails_no_record_of_a_file(ddg, notices, monkeypatch, refusal):
    monkeypatch.setattr(service, "LONGEST_PAUSE", 0.002)
    monkeypatch.setattr(service, "SLOWEST", 0.001)
    ddg.answer = lambda r: refusal if 3 < len(ddg.requests) < 60 else answer_search(r)
    results = list(Retriever("duckduckgo").retrieve(Record(f"Fact {n}") for n in range(40)))
    assert [result.hits[0].text for result in results] == [f"On Fact {n}" for n in range(40)]
    assert "Waiting up to 90 minutes" in notices()[0]


def test_wikipedia_finds_the_sentence_at_the_end_of_an_article(wiki, monkeypatch):
    monkeypatch.setenv("HALLUSPAN_CONTACT", "ops@example.org")
    [hit] = Wikipedia().search('What is the "height" -of Vell?', "sv", 3)
    lines = hit.text.splitlines()
    assert (lines[0], lines[-1]) == ("The Vell Tower stands in Norvik.", "Its height is 84 metres.")
    assert len(lines) <= wikipedia.SENTENCES
    assert (hit.title, hit.url) == ("Vell Tower", f"{wiki.url}/wiki/Vell_Tower")
    search, extract = wiki.requests
    assert (search.path, search.data["srsearch"]) == ("/sv/api.php", "what is the height of vell")
    assert search.data["maxlag"] == extract.data["maxlag"] == "5"
    assert extract.data["explaintext"] == "1" and "exintro" not in extract.data
    assert search.headers["User-Agent"].endswith(" (ops@example.org)")

    Wikipedia().search("roses", "sv", 3)
    assert len(wiki.requests) == 3, "an article is fetched once"


def test_wikipedia_reads_one_page_per_request(wiki):
    wiki.script.extend(
        Reply(200, {"query": body})
        for body in (
            {"search": [{"title": "A"}, {"title": "B?"}, {"title": "Gone"}]},
            {"pages": [{"title": "A", "extract": "First."}]},
            {"pages": [{"title": "B?", "extract": "Second."}]},
            {"pages": [{"title": "Gone", "missing": True}]},
        )
    )
    hits = Wikipedia().search("tower", "und", 3)
    assert [hit.text for hit in hits] == ["First.", "Second."]
    assert hits[1].url.endswith("/wiki/B%3F")
    assert [request.data["titles"] for request in wiki.requests[1:]] == ["A", "B?", "Gone"]
    assert {request.path for request in wiki.requests} == {"/en/api.php"}


@pytest.mark.parametrize(("contact", "allowed"), [("", 10), ("ops@example.org", 200)])
def test_wikipedias_default_rate_is_what_it_allows(
    clock, notices, monkeypatch, tmp_path, contact, allowed
):
    monkeypatch.setenv("HALLUSPAN_CONTACT", contact)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HALLUSPAN_CACHE", str(tmp_path))
    with Server(lambda _: Reply(200, {"query": {"search": []}})) as server:
        monkeypatch.setattr(wikipedia, "URL", server.url)
        source = Wikipedia()
        for number in range(11):
            source.search(str(number), "en", 1)
    assert 0.85 * allowed < 10 / clock.now * 60 < allowed
    assert ["HALLUSPAN_CONTACT" in notice for notice in notices()] == ([] if contact else [True])


@pytest.mark.parametrize(
    ("query", "lang", "words", "variant"),
    [
        ("埃菲尔铁塔建于1889年吗？", "zh", "埃菲尔铁塔 建于 1889 年 吗", "zh-cn"),
        ("艾菲爾鐵塔的高度是多少", "zh", "艾菲爾鐵塔 的 高度 是 多少", "zh-tw"),
        ("Gödel的出生地", "zh", "gödel 的 出生地", "zh-cn"),
        ("台北的人口", "zh-TW", "台北 的 人口", "zh-tw"),
    ],
)
def test_chinese_is_asked_for_in_words_and_in_its_own_script(wiki, query, lang, words, variant):
    wiki.script.append(Reply(200, {"query": {"search": []}}))
    Wikipedia().search(query, lang, 1)
    every, some, extract = (request.data for request in wiki.requests)
    assert (every["srsearch"], some["srsearch"]) == (words, words.replace(" ", " OR "))
    assert extract["variant"] == variant


@pytest.mark.parametrize("query", ["tower " * 40 + "height " * 40, "塔" * 500])
def test_wikipedia_is_never_sent_over_300_characters(wiki, query):
    wiki.always(Reply(200, {"query": {"search": []}}))
    assert Wikipedia().search(query, "zh", 3) == []
    assert 290 < max(len(request.data["srsearch"]) for request in wiki.requests) <= 300


def test_wikipedia_tries_any_word_when_no_page_has_them_all(wiki):
    wiki.script.append(Reply(200, {"query": {"search": []}}))
    assert Wikipedia().search("Vell Blorp", "en", 3)[0].title == "Vell Tower"
    assert wiki.requests[1].data["srsearch"] == "vell OR blorp"


def test_wikipedia_gets_one_request_at_a_time(wiki):
    inside, crowds = [], []

    def answer(request):
        inside.append(request)
        wiki.closing.wait(0.01)
        crowds.append(len(inside))
        inside.pop()
        return answer_wiki(request)

    wiki.answer, source = answer, Wikipedia()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: source.search(f"bed {n}", "en", 1), range(6)))
    assert crowds == [1] * 7


LAG = {"error": {"code": "maxlag", "info": "Waiting for a replica"}}


@pytest.mark.parametrize(
    ("reply", "cause", "retried"),
    [
        (Reply(200, LAG), "maxlag", True),
        (Reply(200, LAG, {"Retry-After": "500"}), "maxlag.*for longer than", False),
        (Reply(429, "", {"Retry-After": "500"}), "HALLUSPAN_CONTACT.*for longer than", False),
        (Reply(403), "HALLUSPAN_CONTACT", False),
        (Reply(200, {"error": {"code": "request_too_long"}}), "request_too_long", False),
        (Reply(503), "HTTP 503", True),
        (Reply(200, "<html>Sign in</html>"), "JSONDecodeError", True),
        (Reply(200, {"batchcomplete": True}), "not a MediaWiki result", True),
        (Reply(200, '{"query"', {"Content-Length": 99}), "no usable reply", True),
        (DROP, "ConnectionError", True),
        (HANG, "Timeout", True),
    ],
)
def test_a_wikipedia_failure_is_never_nothing_found(
    wiki, quick, impatient, monkeypatch, reply, cause, retried
):
    wiki.always(reply)
    monkeypatch.setattr(wikipedia, "TIMEOUT", 0.05 if reply == HANG else 30)
    with pytest.raises(RetrievalError, match=f"wikipedia: .*{cause}"):
        Wikipedia().search("tower", "en", 3)
    assert reply == HANG or len(wiki.requests) == (service.ATTEMPTS if retried else 1)
    assert not list(quick.rglob("*.json"))


@pytest.mark.parametrize("lang", ["Klingon", "en/x", "e n"])
def test_only_a_language_code_becomes_part_of_the_address(wiki, lang):
    with pytest.raises(RetrievalError, match="not a language code"):
        Wikipedia().search("tower", lang, 3)
    assert not wiki.requests
