"""Loopback stand-ins for OpenAI, DuckDuckGo and MediaWiki, which the real clients talk to."""

import json
import threading
from collections import deque
from contextlib import suppress
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, urlsplit

KEY = "sk-test-0123456789abcdef"
HANG, DROP = "hang", "drop"


class Reply(NamedTuple):
    status: int
    body: object = ""
    headers: dict | None = None


class Request(NamedTuple):
    path: str
    data: dict
    headers: object


class Server(ThreadingHTTPServer):
    """Gives the replies in `script` first, and then whatever `answer` makes of a request."""

    request_queue_size = 64

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer, self.script, self.requests = answer, deque(), []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def always(self, reply):
        self.answer = lambda request: reply


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        address = urlsplit(self.path)
        data = json.loads(raw) if raw.startswith("{") else dict(parse_qsl(raw or address.query))
        request = Request(address.path, data, self.headers)
        self.server.requests.append(request)
        reply = self.server.script.popleft() if self.server.script else self.server.answer(request)
        if reply == HANG:
            self.server.closing.wait()
        if reply in (HANG, DROP):
            return
        is_text = isinstance(reply.body, str)
        body = (reply.body if is_text else json.dumps(reply.body)).encode()
        kind = "text/html; charset=utf-8" if is_text else "application/json"
        headers = {"Content-Type": kind, "Content-Length": len(body)} | (reply.headers or {})
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def completion(content, finish_reason="stop", **message):
    choice = {"finish_reason": finish_reason, "message": {"content": content, **message}}
    return Reply(200, {"choices": [choice], "usage": {"prompt_tokens": 30, "completion_tokens": 7}})


def answer_chat(request):
    data = json.loads(request.data["messages"][1]["content"])
    if "answer" in data:
        return completion("\n".join(f"- {part}" for part in data["answer"].split(" and ")))
    return completion("\n".join(f"1. check {claim}" for claim in data["claims"]))


def results_page(*results):
    blocks = "".join(
        f'<div class="links_main result__body"><h2><a href="{url}">{escape(title)}</a></h2>'
        f'<a class="result__snippet" href="{url}">{snippet}</a></div>'
        for title, snippet, url in results
    )
    empty = (
        '<div class="result result--no-result"><div class="links_main result__body">'
        '<span class="no-results">No results.</span></div></div>'
    )
    return Reply(200, f'<html><body><div id="links">{blocks or empty}</div></body></html>')


def answer_search(request):
    query = request.data["q"]
    return results_page(("Page", f"On {escape(query)}", f"https://example.org/{quote(query)}"))


ARTICLE = (
    "The Vell Tower stands in Norvik.\n\n== Garden ==\n"
    + " ".join(f"Bed {n} holds roses." for n in range(100, 160))
    + "\nIts height is 84 metres."
)


def answer_wiki(request):
    if "srsearch" in request.data:
        return Reply(200, {"query": {"search": [{"title": "Vell Tower"}]}})
    return Reply(200, {"query": {"pages": [{"title": "Vell Tower", "extract": ARTICLE}]}})
