"""The detector over HTTP.

uvicorn has a thread to itself, so refusals and health checks never wait for the model. Requests
are sorted by size into lanes, each with a thread, and a lane gives way to those for smaller ones.
In a lane, requests take turns record by record, and a batch is whatever is waiting: a lone
request waits for no timer.
"""

import asyncio
import json
import logging
import re
import signal
import socket
import sys
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from functools import partial
from queue import Empty, PriorityQueue
from typing import Any, NamedTuple

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from starlette.requests import ClientDisconnect
from uvicorn.protocols.http.h11_impl import H11Protocol

from halluspan.api import DETECT, EXAMPLE
from halluspan.batch.job import Job
from halluspan.batch.journal import Line
from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.highlight import Highlight
from halluspan.io.columns import Columns
from halluspan.io.json_rows import DECODER, json_fault
from halluspan.io.readers import read_records
from halluspan.io.table_writers import json_text
from halluspan.page import TEMPLATES
from halluspan.result import Result
from halluspan.text import printable

log = logging.getLogger(__name__)

BATCH_RECORDS = 16
LANES = (1_000, 8_000)
"""The largest `_size` of a request in each lane but the last."""
UPLOAD_SECONDS = 30  # for a request's headers, and again for its body
_RETRY = {"Retry-After": "2"}
_QUERIES = {"": False, "guess=false": False, "guess=true": True}
_FLAG_ADVICE = re.compile(r"\. [^.'\"]* --[a-z][^'\"]*$")

Check = Callable[[list[Record]], Iterable[Result]]


class Limits(NamedTuple):
    body: int
    records: int
    characters: int  # of the answers, which mostly decide the model's time
    queue: int


class _Task(NamedTuple):
    turn: int
    arrival: int  # no two tasks have both in common, so records are never compared
    record: Record
    line: Future[Line]


def _size(records: Iterable[Record]) -> int:
    """The work, in characters of answer. Other text is only searched; a record needs a window."""
    return sum(100 + len(r.answer) + (len(r.question) + len(r.context)) // 50 for r in records)


class Lane:
    """Records on their way from the requests' thread to the model."""

    def __init__(self, ahead: Sequence["Lane"] = ()) -> None:
        self._tasks: PriorityQueue[_Task] = PriorityQueue()
        self._turn = self._arrivals = 0
        self._ahead, self._idle = list(ahead), threading.Event()
        self._idle.set()

    def add(self, records: list[Record]) -> list[Future[Line]]:
        """Cancelling a record's future stops the work on it."""
        self._arrivals += 1
        futures: list[Future[Line]] = [Future() for _ in records]
        for turn, (record, line) in enumerate(zip(records, futures, strict=True), self._turn + 1):
            self._tasks.put(_Task(turn, self._arrivals, record, line))
        return futures

    def work(self, check: Check) -> None:
        """Do one batch, or return after a moment with none."""
        batch: list[_Task] = []
        with suppress(Empty):
            while len(batch) < BATCH_RECORDS and _size(task.record for task in batch) < LANES[-1]:
                if not (task := self._tasks.get(block=not batch, timeout=0.1)).line.cancelled():
                    batch.append(task)
                    self._turn = task.turn
        self._idle.clear()
        self._finish(batch, check)
        self._idle.set()

    def _finish(self, batch: list[_Task], check: Check) -> None:
        from halluspan.features.activations import BEFORE_BATCH

        if not (batch := [task for task in batch if not task.line.cancelled()]):
            return
        BEFORE_BATCH.set(partial(self._give_way, batch))
        try:
            lines = [result.as_json() for result in check([task.record for task in batch])]
        except CancelledError:
            self._finish(batch, check)
        except Exception as error:
            if len(batch) > 1:  # only alone does the record at fault show
                for task in batch:
                    self._finish([task], check)
                return
            cause = printable(f"the detector failed on the id {batch[0].record.id!r}: {error!r}")
            log.error("Error: %s", cause)
            with suppress(InvalidStateError):
                batch[0].line.set_exception(HTTPException(500, cause))
        else:
            for task, line in zip(batch, lines, strict=True):
                with suppress(InvalidStateError):  # it was cancelled since
                    task.line.set_result(line)

    def _give_way(self, batch: list[_Task]) -> None:
        """Wait for one batch of each lane ahead and no more, so that this one never starves.

        Then, if most of this batch is no longer wanted, it is cheaper to begin the rest again.
        """
        for lane in self._ahead:
            lane._idle.wait()
        gone = _size(task.record for task in batch if task.line.cancelled())
        if 2 * gone >= _size(task.record for task in batch):
            raise CancelledError


class _Connection(H11Protocol):
    """Closed if its next request does not begin in time: uvicorn would wait for ever."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.loop.call_later(UPLOAD_SECONDS, self._close_unless_past, None)

    def on_response_complete(self) -> None:
        self.loop.call_later(UPLOAD_SECONDS, self._close_unless_past, self.cycle)
        super().on_response_complete()

    def _close_unless_past(self, request: object) -> None:
        if self.cycle is request:
            self.transport.close()


class Server:
    def __init__(self, job: Job, limits: Limits, columns: Mapping[str, Any]) -> None:
        self._job, self._limits, self._columns = job, limits, Columns(columns).chosen
        self._loaded, self._unanswered = False, 0
        self._lanes = [Lane()]
        for _ in LANES:
            self._lanes.append(Lane(ahead=self._lanes))
        self.app = FastAPI(title="halluspan", version="1", docs_url=None, redoc_url=None)
        self.app.post("/v1/detect", **DETECT)(self.detect)
        self.app.get("/healthz")(self.health)
        self.app.post("/card", include_in_schema=False)(self.card)
        for path in ("/", "/docs"):
            self.app.get(path, include_in_schema=False)(self.page)
        self._api = self.app.openapi()

    def run(self, listener: socket.socket) -> None:
        """Serve until SIGTERM or Ctrl-C, and then finish the requests that have arrived."""
        http = uvicorn.Server(uvicorn.Config(self.app, http=_Connection, log_level="warning"))
        thread = threading.Thread(target=http.run, args=([listener],), daemon=True)
        thread.start()
        from halluspan.detector import Detector  # torch takes seconds, in which /healthz answers

        detector = Detector.load(self._job.folder, precision=self._job.precision)
        check = partial(detector.stream, threshold=self._job.threshold, guess=True)
        [example] = check(list(read_records([EXAMPLE])))
        reply = self._api["paths"]["/v1/detect"]["post"]["responses"]["200"]
        reply["content"]["application/json"]["example"] = example.as_json()

        def stop(*_: object) -> None:
            http.should_exit = True
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # the next Ctrl-C ends it at once

        def work(lane: Lane) -> None:
            while thread.is_alive():
                lane.work(check)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
        # After each of torch's operations, a lane waits this long for one that is running Python.
        sys.setswitchinterval(1e-4)
        for lane in self._lanes[1:]:
            threading.Thread(target=work, args=(lane,)).start()
        self._loaded = True
        host, port, *_ = listener.getsockname()
        print(f"Serving at http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
        work(self._lanes[0])

    async def page(self, request: Request) -> Response:
        shown = {"address": request.base_url, "detector": self._job.folder.resolve().name}
        page = TEMPLATES.get_template("server.html").render(
            shown, api=self._api, limits=self._limits, columns=self._columns, dumps=json.dumps
        )
        return Response(page, media_type="text/html")

    async def health(self) -> dict[str, str]:
        """200 once the model is loaded, and 503 until then."""
        if not self._loaded:
            raise HTTPException(503, "the model is loading", _RETRY)
        return {"status": "ok"}

    async def detect(self, request: Request) -> Response:
        """Takes a Record and gives its Result, or a list and gives a list in the same order."""
        if (guess := _QUERIES.get(request.url.query.lower())) is None:
            raise HTTPException(400, "the only option of a request is ?guess=true")
        given = await self._body(request)
        rows = given if isinstance(given, list) else [given]
        records = await asyncio.to_thread(self._records, rows, self._columns)
        lines = await self._lines(records, request, guess)
        reply = json_text(lines if isinstance(given, list) else lines[0])
        return Response(reply, media_type="application/json")

    async def card(self, request: Request) -> dict[str, str]:
        """The verdict on the page's form, drawn as on the review page."""
        [record] = await asyncio.to_thread(self._records, [await self._body(request)], {})
        [line] = await self._lines([record], request, guess=False)
        return {"html": Highlight.of(record, line).html()}

    async def _lines(self, records: list[Record], request: Request, guess: bool) -> list[Line]:
        if self._unanswered >= self._limits.queue:
            raise HTTPException(503, f"the queue is full: {self._unanswered} records wait", _RETRY)
        unchecked = [None if guess else self._job.unchecked(record) for record in records]
        usable = [record for record, line in zip(records, unchecked, strict=True) if not line]
        futures = self._lanes[bisect_left(LANES, _size(usable))].add(usable)
        gone = asyncio.ensure_future(request.receive())  # only a disconnection follows the body
        gone.add_done_callback(lambda _: [future.cancel() for future in futures])
        self._unanswered += len(usable)
        try:
            checked = map(asyncio.wrap_future, futures)
            return [line or await next(checked) for line in unchecked]
        except asyncio.CancelledError:
            raise HTTPException(408, "the client has gone") from None
        finally:
            self._unanswered -= len(usable)
            gone.cancel()  # after a failure, this drops the request's other records

    async def _body(self, request: Request) -> Any:
        body, most = bytearray(), self._limits.body
        _limit(int(request.headers.get("content-length", 0)), most, "bytes")
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    _limit(len(body), most, "bytes")
        except (TimeoutError, ClientDisconnect):
            cause = f"the body did not arrive in {UPLOAD_SECONDS} s"
            raise HTTPException(408, cause, {"Connection": "close"}) from None
        return await asyncio.to_thread(_decoded, bytes(body))

    def _records(self, rows: list[Any], columns: Mapping[str, Any]) -> list[Record]:
        _limit(len(rows), self._limits.records, "records")
        for number, row in enumerate(rows, 1):
            if not isinstance(row, dict):  # the reader would take a string for a file's name
                raise HTTPException(422, f"record {number}: a record must be an object with keys")
        try:
            records = list(read_records(rows, columns=columns))
        except InputError as error:
            raise HTTPException(422, printable(_FLAG_ADVICE.sub("", str(error)))) from None
        size = sum(len(record.answer) for record in records)
        _limit(size, self._limits.characters, "characters of answers")
        return records


def _decoded(body: bytes) -> Any:
    try:
        return DECODER.decode(body.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise HTTPException(400, f"the body is not UTF-8: see byte {error.start}") from None
    except (ValueError, RecursionError) as error:
        place = f"line {line}: " if (line := getattr(error, "lineno", None)) else ""
        raise HTTPException(400, place + json_fault(error)) from None


def _limit(size: int, most: int, unit: str) -> None:
    if size > most:
        raise HTTPException(413, f"the request has more than {most:,} {unit}")
