"""Search in the Wikipedia of a record's language, through the MediaWiki API.

A hit holds the article's first sentence and the sentences closest to the query, from anywhere in
the article. Requests go one at a time, as the API's etiquette asks.
"""

import logging
import os
from functools import lru_cache
from importlib.metadata import version
from typing import Any
from urllib.parse import quote, urljoin

import regex
import requests
import rjieba

from halluspan.data.languages import language_code
from halluspan.data.records import NO_LANGUAGE
from halluspan.evidence.service import Service, TransientError, status_error
from halluspan.evidence.source import Hit, RetrievalError, shortened
from halluspan.features.passages import Passages

log = logging.getLogger(__name__)

URL = "https://{lang}.wikipedia.org/w/api.php"
RATE, ANONYMOUS_RATE = 3.0, 0.16  # Wikimedia allows 200 a minute, or 10 without a contact
TIMEOUT = 30
LONGEST_QUERY = 300
SENTENCES = 6

_ADVICE = "set HALLUSPAN_CONTACT to your e-mail address"
_PASSING_ERRORS = regex.compile("maxlag|ratelimited|readonly|too-busy|backend-error|internal_api")
# Quotes, colons, stars and leading minus signs are search operators, so only words are sent.
_WORD = regex.compile(r"[\p{L}\p{N}](?:[\p{L}\p{M}\p{N}\u200c]|[-.,'’](?=[\p{L}\p{N}]))*")
_HAN = regex.compile(r"\p{Han}+")
_HEADING = regex.compile(r"^=+ .* =+$", regex.MULTILINE)


class Wikipedia:
    def __init__(self, rate: float | None = None) -> None:
        contact = quote(os.environ.get("HALLUSPAN_CONTACT", "").strip(), safe=" @:/+?=&#;")
        if not (rate or contact):
            log.warning("Wikipedia allows 10 requests a minute. For 200, %s.", _ADVICE)
        rate = rate or (RATE if contact else ANONYMOUS_RATE)
        self._service = Service("wikipedia", rate, serial=True)
        self._agent = f"halluspan/{version('halluspan')}" + (f" ({contact})" if contact else "")

    def search(self, query: str, lang: str, limit: int) -> list[Hit]:
        code = "en" if lang in ("", NO_LANGUAGE) else language_code(lang)
        if not regex.fullmatch("[a-z]{2,3}", code):
            raise RetrievalError(f"wikipedia: {lang!r} is not a language code such as 'en'")
        api, spaced, script = URL.replace("{lang}", code), query, {}
        if code == "zh":  # unsegmented, a whole clause would have to match as one word
            spaced = _HAN.sub(lambda run: f" {' '.join(rjieba.cut(run[0]))} ", query)
            script = {"variant": _chinese_variant(query, lang)}
        if not (words := [word.lower() for word in _WORD.findall(spaced)]):
            return []
        # A search needs every word to match, and one invented name would leave it empty.
        for wanted in (" ".join(words), " OR ".join(dict.fromkeys(words))):
            wanted = shortened(wanted, LONGEST_QUERY).removesuffix(" OR")
            found = self._ask(api, list="search", srsearch=wanted, srlimit=limit, srprop="")
            if titles := [page["title"] for page in found["search"][:limit]]:
                break
        hits = []
        for title in titles:
            article = {"prop": "extracts", "explaintext": 1, "redirects": 1, "titles": title}
            pages = self._ask(api, **article, **script)["pages"]
            if passages := _passages("".join(page.get("extract", "") for page in pages)):
                chosen = sorted({0, *passages.ranking(query, "")[: SENTENCES - 1]})
                text = "\n".join(passages.originals[number] for number in chosen)
                path = regex.sub("[%?#]", lambda sign: quote(sign[0]), title.replace(" ", "_"))
                hits.append(Hit(title, text, urljoin(api, f"/wiki/{path}")))
        return hits

    def _ask(self, api: str, **query: object) -> dict[str, Any]:
        return self._service.fetch(api, query, lambda: self._request(api, query))["query"]

    def _request(self, api: str, query: dict[str, Any]) -> dict[str, Any]:
        fixed: dict[str, Any] = {
            "action": "query",
            "format": "json",
            "formatversion": 2,
            "maxlag": 5,
        }
        agent = {"User-Agent": self._agent}
        try:
            got = requests.get(api, fixed | query, headers=agent, timeout=TIMEOUT)
            status, retry_after = got.status_code, got.headers.get("Retry-After")
            if not got.ok:
                raise status_error(status, retry_after, _ADVICE if status in (403, 429) else "")
            reply = got.json()
        except requests.RequestException as error:
            raise TransientError(f"no usable reply ({type(error).__name__})") from None
        match reply:
            case {"error": {"code": str(code)} as fault}:
                cause = f"{code} ({fault.get('info', 'no detail')})"
                if _PASSING_ERRORS.search(code):
                    raise TransientError(cause, retry_after, block=code == "ratelimited")
                raise RetrievalError(cause)
            case {"warnings": {"main": {"warnings": str(warning)}}} if "extracts" in warning:
                raise RetrievalError(f"this wiki does not serve plain text ({warning})")
            case {"query": dict(parts)} if ("search" if "list" in query else "pages") in parts:
                return reply
        raise TransientError("the reply is not a MediaWiki result")


def _chinese_variant(query: str, lang: str) -> str:
    """The query's script, told by which code page has more of it; if neither, that of `lang`."""
    han = "".join(_HAN.findall(query))
    lead = len(han.encode("big5", "ignore")) - len(han.encode("gb2312", "ignore"))
    traditional = lead > 0 if lead else regex.search("(?i)hant|tw|hk|mo", lang)
    return "zh-tw" if traditional else "zh-cn"


@lru_cache(maxsize=32)
def _passages(article: str) -> Passages:
    return Passages(_HEADING.sub("", article))
