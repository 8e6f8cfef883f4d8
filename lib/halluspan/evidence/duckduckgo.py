"""Web search through the DuckDuckGo engine of ddgs.

The engine is called directly. `DDGS().text(backend="duckduckgo")` runs the same class, but reports
a rate limit as "No results found." and falls back to other engines if this one is ever disabled.
"""

import os
import re
import threading
from pathlib import Path
from typing import Any, ClassVar

from ddgs.engines.duckduckgo import Duckduckgo
from ddgs.exceptions import DDGSException
from ddgs.results import TextResult

from halluspan.data.languages import language_code
from halluspan.evidence.service import Service, TransientError, status_error
from halluspan.evidence.source import Hit, shortened

REGIONS = {
    "ar": "xa-ar", "ca": "ct-ca", "cs": "cz-cs", "de": "de-de", "en": "us-en", "es": "es-es",
    "fi": "fi-fi", "fr": "fr-fr", "it": "it-it", "sv": "se-sv", "zh": "cn-zh",
}  # fmt: skip
NO_REGION = "wt-wt"
RATE = 1.0
TIMEOUT = 15
LONGEST_QUERY = 400

# "!w" and a leading backslash would redirect the query to another site.
_REDIRECTS = re.compile(r"[!\\]")


class _VerbatimResult(TextResult):
    # The default clean-up deletes the zero-width non-joiner, which Persian spelling needs.
    _normalizers: ClassVar[dict[str, Any]] = {}


class _Engine(Duckduckgo):
    """The ddgs engine, made to tell a refusal from an empty result."""

    @property
    def result_type(self) -> type[TextResult]:
        return _VerbatimResult

    def request(self, *args: Any, **kwargs: Any) -> str:
        # ddgs's own wrapper of the reply hides the headers, and Retry-After with them.
        reply = self.http_client.request(*args, **kwargs)._resp
        retry_after = reply.headers.get("retry-after")
        if reply.status_code in (202, 403, 418):
            raise TransientError(f"HTTP {reply.status_code} (rate limit)", retry_after, block=True)
        if reply.status_code != 200:
            raise status_error(reply.status_code, retry_after)
        return reply.text.strip() or "<html></html>"  # ddgs takes an empty page for no results

    def extract_results(self, html_text: str) -> list[TextResult]:
        results = super().extract_results(html_text)
        found = [result for result in results if result.href and result.title]
        if not found and "no-result" not in html_text:
            captcha = "anomaly" in html_text
            raise TransientError("the reply is not a page of results", block=captcha)
        return found


class DuckDuckGo:
    def __init__(
        self, rate: float | None = None, *, url: str | None = None, cache: Path | None = None
    ) -> None:
        self._url = url or Duckduckgo.search_url
        self._service = Service("duckduckgo", rate or RATE, cache=cache)
        self._thread = threading.local()

    def search(self, query: str, lang: str, limit: int) -> list[Hit]:
        text = shortened(" ".join(_REDIRECTS.sub(" ", query).split()), LONGEST_QUERY)
        if not text:
            return []
        asked = {"query": text, "region": REGIONS.get(language_code(lang), NO_REGION)}
        rows = self._service.fetch(self._url, asked, lambda: self._request(**asked))
        return list(dict.fromkeys(Hit(**row) for row in rows))[:limit]

    def _request(self, query: str, region: str) -> list[dict[str, str]]:
        if not hasattr(self._thread, "engine"):
            self._thread.engine = _Engine(os.environ.get("DDGS_PROXY"), TIMEOUT)
            self._thread.engine.search_url = self._url
        try:
            results = self._thread.engine.search(query, region=region)
        except DDGSException as error:
            # The full message can quote a proxy's address with its password.
            raise TransientError(f"no usable reply ({type(error.__cause__).__name__})") from None
        return [Hit(result.title, result.body, result.href)._asdict() for result in results]
