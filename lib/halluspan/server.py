"""The detector over HTTP.

The model has the calling thread to itself and uvicorn runs in another, so that refusals and
health checks never wait for it. Requests take turns record by record, and a batch is whatever
is waiting: a long list delays nobody for long, and a lone request waits for no timer.
"""

import asyncio
import logging
import signal
import socket
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, PriorityQueue
from typing import Any, NamedTuple

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from starlette.requests import ClientDisconnect

from halluspan.batch.job import Job, as_given, failed_line
from halluspan.batch.journal import Line
from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.io.columns import Columns
from halluspan.io.json_rows import DECODER, json_fault
from halluspan.io.readers import read_records
from halluspan.io.table_writers import json_text
from halluspan.result import Result
from halluspan.text import printable

log = logging.getLogger(__name__)

BATCH_RECORDS = 16
UPLOAD_SECONDS = 30  # or a client that stalls would keep the server from ever stopping
_RETRY = {"Retry-After": "2"}
_ONE = {"question": "When did it open?", "answer": "In 1942.", "context": "It opened in 1937."}
_OTHER = {"id": "b", "lang": "de", "answer": "Er ist 40 km lang.", "context": ["Länge: 4 km"]}
_EXAMPLES = {"One record": {"value": _ONE}, "A list": {"value": [_ONE, _OTHER]}}
_BODY = {"schema": {"type": ["object", "array"]}, "examples": _EXAMPLES}

Check = Callable[[list[Record]], Iterable[Result]]


class Limits(NamedTuple):
    body: int
    records: int
    characters: int  # of the answers, which mostly decide the model's time
    queue: int


@dataclass(order=True)
class _Task:
    turn: int
    arrival: int
    record: Record = field(compare=False)
    line: Future[Line] = field(compare=False, default_factory=Future)


class Backlog:
    """Records on their way from the requests' thread to the model's."""

    def __init__(self) -> None:
        self._tasks: PriorityQueue[_Task] = PriorityQueue()
        self._turn = self._arrivals = 0

    def add(self, records: list[Record]) -> list[Future[Line]]:
        """A record whose future is cancelled is never checked."""
        self._arrivals += 1
        tasks = [_Task(turn, self._arrivals, r) for turn, r in enumerate(records, self._turn + 1)]
        for task in tasks:
            if (given := as_given(task.record)).error:
                task.line.set_result(failed_line(given))
            else:
                self._tasks.put(task)
        return [task.line for task in tasks]

    def work(self, check: Check) -> None:
        """Do one batch, or return after a moment with none."""
        batch: list[_Task] = []
        with suppress(Empty):
            while len(batch) < BATCH_RECORDS:
                task = self._tasks.get(block=not batch, timeout=0.1)
                if task.line.set_running_or_notify_cancel():
                    batch.append(task)
                    self._turn = task.turn
        if batch:
            _finish(batch, check)


def _finish(batch: list[_Task], check: Check) -> None:
    try:
        lines = [result.as_json() for result in check([task.record for task in batch])]
    except Exception as error:
        if len(batch) > 1:  # only alone does the record at fault show
            for task in batch:
                _finish([task], check)
        else:
            cause = printable(f"the detector failed on the id {batch[0].record.id!r}: {error!r}")
            log.error("Error: %s", cause)
            batch[0].line.set_exception(HTTPException(500, cause))
    else:
        for task, line in zip(batch, lines, strict=True):
            task.line.set_result(line)


class Server:
    def __init__(self, limits: Limits, columns: Mapping[str, str]) -> None:
        self._limits, self._columns, self._backlog = limits, Columns(columns).chosen, Backlog()
        self._loaded, self._unanswered = False, 0
        self.app = FastAPI(title="halluspan", version="1", redoc_url=None)
        body = {"requestBody": {"required": True, "content": {"application/json": _BODY}}}
        self.app.post("/v1/detect", openapi_extra=body)(self.detect)
        self.app.get("/healthz")(self.health)

    def run(self, listener: socket.socket, job: Job) -> None:
        """Serve until SIGTERM or Ctrl-C, and then finish the requests that have arrived."""
        http = uvicorn.Server(uvicorn.Config(self.app, log_level="warning"))
        thread = threading.Thread(target=http.run, args=([listener],), daemon=True)
        thread.start()
        from halluspan.detector import Detector  # torch takes seconds, in which /healthz answers

        detector = Detector.load(job.folder, precision=job.precision)

        def stop(*_: object) -> None:
            http.should_exit = True
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # the next Ctrl-C ends it at once

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
        self._loaded = True
        host, port, *_ = listener.getsockname()
        print(f"Serving at http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
        while thread.is_alive():
            self._backlog.work(lambda records: detector.stream(records, threshold=job.threshold))

    async def health(self) -> dict[str, str]:
        """200 once the model is loaded, and 503 until then."""
        if not self._loaded:
            raise HTTPException(503, "the model is loading", _RETRY)
        return {"status": "ok"}

    async def detect(self, request: Request) -> Response:
        """Takes a record or a list of them, and gives what `halluspan detect` writes for each."""
        if request.query_params:
            raise HTTPException(400, "a request takes no options: they are the server's flags")
        given = await asyncio.to_thread(_decoded, await self._body(request))
        rows = given if isinstance(given, list) else [given]
        records = await asyncio.to_thread(self._records, rows)
        if self._unanswered >= self._limits.queue:
            raise HTTPException(503, f"the queue is full: {self._unanswered} records wait", _RETRY)
        lines = await self._lines(records, request)
        reply = json_text(lines if isinstance(given, list) else lines[0])
        return Response(reply, media_type="application/json")

    async def _lines(self, records: list[Record], request: Request) -> list[Line]:
        futures = self._backlog.add(records)

        async def collected() -> list[Line]:
            return [await asyncio.wrap_future(future) for future in futures]

        lines = asyncio.create_task(collected())
        gone = asyncio.ensure_future(request.receive())  # only a disconnection follows the body
        self._unanswered += len(records)
        await asyncio.wait([lines, gone], return_when=asyncio.FIRST_COMPLETED)
        self._unanswered -= len(records)
        unneeded: list[Any] = [*futures, lines, gone]
        for future in unneeded:
            future.cancel()
        if not lines.done():
            raise HTTPException(408, "the client has gone")
        return lines.result()

    async def _body(self, request: Request) -> bytes:
        body, most = bytearray(), self._limits.body
        _limit(int(request.headers.get("content-length", 0)), most, "bytes", "--max-body")
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    _limit(len(body), most, "bytes", "--max-body")
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, f"the body did not arrive in {UPLOAD_SECONDS} s") from None
        return bytes(body)

    def _records(self, rows: list[Any]) -> list[Record]:
        _limit(len(rows), self._limits.records, "records", "--max-records")
        for number, row in enumerate(rows, 1):
            if not isinstance(row, dict):  # the reader would take a string for a file's name
                raise HTTPException(422, f"record {number}: a record must be an object with keys")
        try:
            records = list(read_records(rows, columns=self._columns))
        except InputError as error:
            raise HTTPException(422, printable(str(error))) from None
        size = sum(len(record.answer) for record in records)
        _limit(size, self._limits.characters, "characters of answers", "--max-characters")
        return records


def _decoded(body: bytes) -> Any:
    try:
        return DECODER.decode(body.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise HTTPException(400, f"the body is not UTF-8: see byte {error.start}") from None
    except (ValueError, RecursionError) as error:
        place = f"line {line}: " if (line := getattr(error, "lineno", None)) else ""
        raise HTTPException(400, place + json_fault(error)) from None


def _limit(size: int, most: int, unit: str, flag: str) -> None:
    if size > most:
        raise HTTPException(413, f"the request has more than {most:,} {unit} ({flag})")
