"""Serial against concurrent retrieval, through ddgs and a loopback server with a fixed latency."""

import math
import threading
import time
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qs, quote

from halluspan.data.records import Record
from halluspan.errors import HalluspanError
from halluspan.evidence.duckduckgo import DuckDuckGo
from halluspan.evidence.retrieve import WORKERS, Retriever


def measure(records: int = 100, latency: float = 0.2) -> dict[str, float]:
    """Two searches per record, with an empty cache and no rate limit on either side."""
    batch = [
        Record(f"Tower {n} is {n + 50} metres tall.", f"How tall is tower {n}?", id=n, lang="en")
        for n in range(records)
    ]
    with _SlowServer(latency) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/"
            serial_seconds, serial = _timed(batch, url, workers=1)
            concurrent_seconds, concurrent = _timed(batch, url, WORKERS)
        finally:
            server.shutdown()
    if serial != concurrent or not all(serial):
        raise HalluspanError("serial and concurrent retrieval did not give the same contexts")
    return {
        "records": records,
        "workers": WORKERS,
        "latency_seconds": latency,
        "serial_seconds": serial_seconds,
        "concurrent_seconds": concurrent_seconds,
        "speedup": serial_seconds / concurrent_seconds,
    }


def _timed(batch: list[Record], url: str, workers: int) -> tuple[float, list[str]]:
    with TemporaryDirectory() as cache:
        source = DuckDuckGo(math.inf, url=url, cache=Path(cache))
        retriever = Retriever(source, workers=workers, planner="rules")
        start = time.perf_counter()
        contexts = [result.record.context for result in retriever.retrieve(batch)]
        return time.perf_counter() - start, contexts


class _SlowServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, latency: float) -> None:
        super().__init__(("127.0.0.1", 0), _Results)
        self.latency = latency


class _Results(BaseHTTPRequestHandler):
    server: _SlowServer

    def do_POST(self) -> None:
        form = self.rfile.read(int(self.headers["Content-Length"]))
        [query] = parse_qs(form.decode())["q"]
        page = (
            f'<html><div class="result__body"><h2>{escape(query)}</h2>'
            f'<a href="https://example.org/{quote(query)}">About {escape(query)}</a></div></html>'
        ).encode()
        time.sleep(self.server.latency)
        self.send_response(200)
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page)

    def log_message(self, format: str, *args: object) -> None:
        """Keep the access log off the terminal."""
