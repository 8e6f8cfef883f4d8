"""Search in the Wikipedia of a record's language, through the MediaWiki API.

A hit holds the article's first sentence and the sentences closest to the query, from anywhere in
the article. Requests go one at a time, as the API's etiquette asks.
"""

import json
import os
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from http.client import HTTPException
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode, urljoin
from urllib.request import Request, urlopen

import regex

from halluspan.data.records import NO_LANGUAGE
from halluspan.evidence.service import Service, TransientError, status_error
from halluspan.evidence.source import Hit, RetrievalError, primary_language, shortened
from halluspan.features.passages import Passages

URL = "https://{lang}.wikipedia.org/w/api.php"
RATE = 3.0
TIMEOUT = 30
LONGEST_QUERY = 300
SENTENCES = 6

_PASSING_ERRORS = re.compile("maxlag|ratelimited|readonly|too-busy|backend-error|internal_api")
# Quotes, colons, stars and leading minus signs are search operators, so only words are sent.
_WORD = regex.compile(r"[\p{L}\p{N}](?:[\p{L}\p{M}\p{N}\u200c]|[-.,'’](?=[\p{L}\p{N}]))*")
_HEADING = re.compile(r"^=+ .* =+$", re.MULTILINE)


class Wikipedia:
    def __init__(
        self, rate: float | None = None, *, url: str | None = None, cache: Path | None = None
    ) -> None:
        self._url = url or URL
        self._service = Service(
            "wikipedia", RATE if rate is None else rate, serial=True, cache=cache
        )
        contact = quote(os.environ.get("HALLUSPAN_CONTACT", "").strip(), safe=" @:/+?=&#;")
        self._agent = f"halluspan/{version('halluspan')}" + (f" ({contact})" if contact else "")

    def search(self, query: str, lang: str, limit: int) -> list[Hit]:
        code = "en" if lang in ("", NO_LANGUAGE) else primary_language(lang)
        if not re.fullmatch("[a-z]{2,3}", code):
            raise RetrievalError(f"wikipedia: {lang!r} is not a language code such as 'en'")
        api = self._url.replace("{lang}", code)
        words = [word.lower() for word in _WORD.findall(query)]
        if not words:
            return []
        # A search needs every word to match, and one invented name would leave it empty.
        titles = self._titles(api, " ".join(words), limit) or self._titles(
            api, " OR ".join(dict.fromkeys(words)), limit
        )
        hits = []
        for title in titles:
            if text := _closest_sentences(self._article(api, title), query):
                hits.append(Hit(title, text, urljoin(api, "/wiki/" + _path(title))))
        return hits

    def _titles(self, api: str, query: str, limit: int) -> list[str]:
        text = shortened(query, LONGEST_QUERY).removesuffix(" OR")
        titles: list[str] = []
        for part in self._parts(api, list="search", srsearch=text, srlimit=limit, srprop=""):
            titles += [page["title"] for page in part["search"]]
            if len(titles) >= limit:
                break
        return titles[:limit]

    def _article(self, api: str, title: str) -> str:
        parts = self._parts(api, prop="extracts", explaintext=1, redirects=1, titles=title)
        return "".join(page.get("extract", "") for part in parts for page in part["pages"])

    def _parts(self, api: str, **asked: object) -> Iterator[dict[str, Any]]:
        """The `query` object of each reply, following `continue`."""
        followed: list[dict[str, Any]] = [{}]
        while True:
            query = asked | followed[-1]
            reply = self._service.fetch(api, query, partial(self._request, api, query))
            yield reply["query"]
            if reply.get("continue", {}) in followed:
                return
            followed.append(reply["continue"])

    def _request(self, api: str, query: dict[str, Any]) -> dict[str, Any]:
        fixed = {"action": "query", "format": "json", "formatversion": 2, "maxlag": 5}
        request = Request(f"{api}?{urlencode(fixed | query)}", headers={"User-Agent": self._agent})
        try:
            with urlopen(request, timeout=TIMEOUT) as response:
                reply, retry_after = json.load(response), response.headers["Retry-After"]
        except HTTPError as error:
            with error:
                hint = "set HALLUSPAN_CONTACT to your e-mail address" * (error.code in (403, 429))
                raise status_error(error.code, error.headers["Retry-After"], hint) from None
        except TimeoutError:
            raise TransientError(f"no reply within {TIMEOUT} s") from None
        except (OSError, HTTPException) as error:
            raise TransientError(f"no connection ({getattr(error, 'reason', error)})") from None
        except ValueError:
            raise TransientError("the reply is not JSON") from None
        match reply:
            case {"error": {"code": str(code)} as fault}:
                cause = f"{code} ({fault.get('info', 'no detail')})"
                if _PASSING_ERRORS.search(code):
                    raise TransientError(cause, retry_after)
                raise RetrievalError(cause)
            case {"query": {"search": list()}} if "list" in query:
                return reply
            case {"warnings": {"main": {"warnings": str(warning)}}} if "extracts" in warning:
                raise RetrievalError(f"this wiki does not serve plain text ({warning})")
            case {"query": {"pages": list()}} if "prop" in query:
                return reply
        raise TransientError("the reply is not a MediaWiki result")


def _path(title: str) -> str:
    return re.sub(r"[%?#]", lambda match: quote(match[0]), title.replace(" ", "_"))


@lru_cache(maxsize=32)
def _passages(article: str) -> Passages:
    return Passages(_HEADING.sub("", article))


def _closest_sentences(article: str, query: str) -> str:
    passages = _passages(article)
    if not passages:
        return ""
    chosen = {0, *passages.ranking(query, "")[: SENTENCES - 1]}
    return "\n".join(passages.originals[number] for number in sorted(chosen))
