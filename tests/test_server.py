"""A real server process on loopback. Files hold its model back, so no test depends on timing."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from unittest.mock import Mock

import pytest
from test_highlight import Parsed

from halluspan import Record
from halluspan.batch.job import Job
from halluspan.bench import serving
from halluspan.cli.serve import _listen, serve
from halluspan.datasets.sample import load_sample
from halluspan.errors import HalluspanError
from halluspan.features.activations import BEFORE_BATCH
from halluspan.io.readers import read_records
from halluspan.io.table_writers import json_text
from halluspan.server import BATCH_RECORDS, LANES, Lane

QUEUE = 8
FLAGS = "--threshold 0.01 --precision fp32 --max-body 30000 --max-records 6 --max-characters 500"
WATCHED = """
import json, pathlib, time
from halluspan import Detector, server
from halluspan.cli import main
from halluspan.features.activations import BEFORE_BATCH

def held(function):
    def waiting(*given, **options):
        while pathlib.Path("hold").exists():
            time.sleep(0.01)
        return function(*given, **options)
    return waiting

def stream(self, records, real=held(Detector.stream), **options):
    with open("batches", "a") as file:
        print(json.dumps([record.id for record in records]), file=file)
    if any(record.answer == "fail" for record in records):
        raise RuntimeError("broken")
    try:
        while records[0].id == "endless":
            BEFORE_BATCH.get()()
            time.sleep(0.01)
    except Exception:
        pathlib.Path("stopped").touch()
        raise
    return real(self, records, **options)

Detector.load, Detector.stream, server.UPLOAD_SECONDS = held(Detector.load), stream, 2
main()
"""


def until(condition):
    for _ in range(12_000):
        with suppress(ConnectionError):
            if found := condition():
                return found
        time.sleep(0.01)
    pytest.fail("it never happened")


def row(name, answer="In 1942."):
    return {"id": name, "question": "When?", "answer": answer, "context": "It opened in 1937."}


def encoded(body):
    return body if isinstance(body, bytes) else json.dumps(body).encode()


def roughly(lines):
    """Other neighbours in a batch may change a last digit."""
    return [
        (line["id"], line["hard_labels"], pytest.approx(line["score"], abs=2e-4)) for line in lines
    ]


def gist(lines):
    return [(line["id"], line["hard_labels"], line["score"]) for line in lines]


class Served:
    def __init__(self, folder, port, process):
        self.folder, self.port, self.process = folder, port, process

    def send(self, body=None, path="/v1/detect", **options):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        body = encoded(body) if isinstance(body, dict | list) else body
        connection.request("GET" if body is None else "POST", path, body, **options)
        return connection

    def ask(self, *given, **options):
        return reply(self.send(*given, **options))

    def batches(self):
        return [json.loads(line) for line in (self.folder / "batches").read_text().splitlines()]

    @contextmanager
    def busy(self):
        """The model is at work on one record until the block ends."""
        (self.folder / "hold").touch()
        (self.folder / "batches").write_text("")
        try:
            first = self.send(row("first"))
            until(self.batches)
            yield
        finally:
            (self.folder / "hold").unlink()
        assert reply(first).data["id"] == "first"

    def wait_until_full(self):
        until(lambda: self.ask([]).status == 503)


def reply(connection):
    response = connection.getresponse()
    response.data = json.loads(response.read())
    connection.close()
    return response


@pytest.fixture(scope="module")
def server(tiny_grounded, tmp_path_factory):
    """One for all tests, since importing torch takes seconds. The last test stops it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder := tmp_path_factory.mktemp("server")).joinpath("hold").touch()
    words = [sys.executable, "-c", WATCHED, "serve", "--detector", tiny_grounded, *FLAGS.split()]
    words += ["--port", str(port), "--max-queue", str(QUEUE)]
    with (
        (folder / "said").open("w") as said,
        subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, stderr=said) as process,
    ):
        try:
            server = Served(folder, port, process)
            server.health_while_loading = until(lambda: server.ask(path="/healthz")).status
            (folder / "hold").unlink()
            assert process.stdout.readline().split()[-1].decode() == f"http://127.0.0.1:{port}"
            yield server
        finally:
            process.kill()
    assert "Traceback" not in (folder / "said").read_text()


@pytest.fixture
def detect(tiny_grounded, tmp_path):
    """What `halluspan detect` writes for a file with this body."""

    def detect(body):
        (tmp_path / "in.json").write_bytes(encoded(body))
        job = Job(tiny_grounded, threshold=0.01, precision="fp32")
        done = job.run(read_records(tmp_path / "in.json"))
        return [json.loads(json_text(line)) for line in done]

    return detect


def test_a_record_or_a_list_gets_what_detect_writes(server, detect):
    body = r"""[
        {"model_input": "متى؟", "model_output_text": "في 1942.", "lang": "AR", "contexts": ["a b"]},
        {"Answer": 1.50, "id": 1, "context": "2.50", "question": NaN, "cost": Infinity},
        {"answer": "a \ud800 \u0000", "id": "\udfff", "context": "b \ud800"},
        {"messages": [{"role": "user", "content": "When?"}, {"role": "assistant", "content": "9"}]},
        {"answer": "", "context": "In 1937."},
        {"answer": "In 1942.", "evidence_error": "no reply"}
    ]""".encode("utf-8-sig")
    lines = server.ask(body).data
    assert gist(lines) == roughly(detect(body)) and lines[5] == detect(body)[5]
    assert [line["id"] for line in lines] == [2, 1, "\udfff", 4, 5, 6]
    assert lines[1]["spans"][0]["text"] == "1.50" and lines[5]["spans"] is None
    assert [server.ask(row("a")).data] == server.ask([row("a")]).data == detect(row("a"))
    assert server.ask([]).data == []


def test_a_request_names_no_file_model_or_source(server, tmp_path):
    (path := tmp_path / "rows.jsonl").write_text(json.dumps(row("private")))
    for body in (str(path), [str(path)], [row("a"), str(path)]):
        refused = server.ask(encoded(body))
        assert refused.status == 422 and "must be an object" in refused.data["detail"]
    named = dict.fromkeys(("detector", "model", "evidence", "threshold"), str(tmp_path))
    assert server.ask(row("a") | named).data == server.ask(row("a")).data
    assert server.ask(row("a"), "/v1/detect?detector=xlmr").status == 400


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "ends too early"),
        (b'{"answer": "a",\n oops}', 400, "line 2: broken JSON"),
        (b'{"answer": "caf\xe9"}', 400, "not UTF-8"),
        (b'{"answer": "a", "answer": "b"}', 400, "appears twice"),
        (b"[" * 20_000, 400, "nested"),
        (b'{"answer": "a", "x": %b}' % (b"[" * 60 + b"]" * 60), 422, "nested"),
        (b"1" * 5000, 400, "too many digits"),
        (b"null", 422, "must be an object"),
        ([row("a"), {"question": "When?"}], 422, "record 2: the answer is missing"),
        ({"\ud800": 1}, 422, "the answer is missing"),
        (b'{"answer": NaN}', 422, "the answer is null"),
        ({"Answer": "a", "ANSWER": "b"}, 422, "could be the answer"),
        ({"answer": ["a"]}, 422, "must be text"),
        ([row("a"), row("a")], 422, "the id 'a' repeats"),
        ([row(n) for n in range(7)], 413, "6 records"),
        ([row(n, "a" * 251) for n in range(2)], 413, "500 characters"),
        (b" " * 3_000_000, 413, "30,000 bytes"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_is_told_why_while_the_model_is_busy(server, body, status, cause):
    with server.busy():
        refused = server.ask(body)
        assert refused.status == status and cause in refused.data["detail"]
        assert "--" not in refused.data["detail"]
        assert server.ask(path="/healthz").status == 200


def test_a_body_is_refused_before_it_has_all_arrived(server):
    chunk = b"8000\r\n" + b" " * 0x8000 + b"\r\n"
    assert server.ask(chunk, headers={"Transfer-Encoding": "chunked"}).status == 413
    assert server.ask(b"[", headers={"Content-Length": "30001"}).status == 413
    assert server.ask(iter([b"[", b" " * 29_998, b"]"])).data == []


def test_a_connection_that_stalls_is_closed(server):
    """The server waits 2 s here. Without its own limit, each of these would stay open for ever."""
    post = b"POST /v1/detect HTTP/1.1\r\nHost: a\r\n"
    stalls = {
        b"": b"",
        post: b"",
        post + b"Content-Length: 2\r\n\r\n[": b"408",
        post + b"Content-Length: 2\r\n\r\n[]": b"200",
        post + b"Content-Length: 30001\r\n\r\n[": b"413",
    }
    connections = [socket.create_connection(("127.0.0.1", server.port), 120) for _ in stalls]
    with server.busy():  # a request that has arrived may wait for longer
        for connection, sent in zip(connections, stalls, strict=True):
            connection.sendall(sent)
        for connection, status in zip(connections, stalls.values(), strict=True):
            if status in (b"200", b"413"):
                connection.recv(1, socket.MSG_PEEK)
                connection.sendall(b"P")  # more of it ends uvicorn's own wait on an idle one
        for connection, status in zip(connections, stalls.values(), strict=True):
            with connection, connection.makefile("rb") as said:
                assert said.read()[9:12] == status


def test_a_record_with_no_evidence_is_checked_only_on_request(server):
    rows = [{"answer": "In 1942."}, row("b"), {"answer": "In 1942.", "context": "-"}]
    first, checked, last = server.ask(rows).data
    for line in (first, last):
        assert line["score"] is line["flagged"] is line["spans"] is line["hard_labels"] is None
        assert "no context" in line["evidence_error"] and "--" not in line["evidence_error"]
    assert checked == server.ask(row("b")).data and checked["flagged"]
    guessed = server.ask(rows, "/v1/detect?guess=True").data
    assert [(line["guessing"], line["flagged"]) for line in guessed] == [
        (guessing, True) for guessing in (True, False, True)
    ]


def test_a_long_record_keeps_no_short_one_waiting_and_stops_with_its_client(server):
    (server.folder / "batches").write_text("")
    long = server.send(row("endless", "a" * 500) | {"context": "word " * 5000})
    until(server.batches)
    assert server.ask(row("short")).data["id"] == "short"
    assert not (server.folder / "stopped").exists()
    long.close()
    until((server.folder / "stopped").exists)


def test_callers_share_a_batch_and_a_full_queue_says_when_to_retry(server, detect):
    rows = [row("same", f"It opened in 19{n}2." * n) for n in range(1, QUEUE)]
    with server.busy():
        callers = [server.send(one) for one in rows]
        server.wait_until_full()
        refused = server.ask(row("late"))
        assert (refused.status, refused.headers["Retry-After"]) == (503, "2")
        assert server.ask(b"{").status == 400
    alone = detect([one | {"id": n} for n, one in enumerate(rows)])
    lines = [reply(caller).data for caller in callers]
    assert gist(lines) == roughly(line | {"id": "same"} for line in alone)
    assert server.batches() == [["first"], ["same"] * len(rows)]
    assert server.ask(row("late")).status == 200


def test_many_callers_each_get_their_own(server, detect):
    rows = [row(n, f"In {n}, " * (n % 5 + 1)) for n in range(40)]
    with ThreadPoolExecutor(QUEUE) as callers:
        assert gist(one.data for one in callers.map(server.ask, rows)) == roughly(detect(rows))


def test_a_failing_record_fails_only_its_own_request(server):
    with server.busy():
        bad = server.send([row("a"), row("b", "fail"), row("c", "fail")])
        good = server.send([row(n) for n in range(4)])
        server.wait_until_full()
    failed = reply(bad)
    assert failed.status == 500 and "id 'b': RuntimeError('broken')" in failed.data["detail"]
    assert [line["id"] for line in reply(good).data] == [0, 1, 2, 3]


def test_a_client_that_has_gone_costs_no_work(server):
    with server.busy():
        leaving, staying = server.send([row(n) for n in range(6)]), server.send(row("stays"))
        server.wait_until_full()
        leaving.close()
        until(lambda: server.ask([]).status == 200)
    assert reply(staying).status == 200
    assert server.batches() == [["first"], ["stays"]]


def test_the_page_shows_the_fields_the_errors_and_a_real_reply_and_loads_nothing(server):
    api = server.ask(path="/openapi.json").data
    operation = api["paths"]["/v1/detect"]["post"]
    line = server.ask(operation["requestBody"]["content"]["application/json"]["example"]).data
    assert line == operation["responses"]["200"]["content"]["application/json"]["example"]
    result, span = (api["components"]["schemas"][name]["properties"] for name in ("Result", "Span"))
    assert set(result) == set(server.ask({"answer": "a"}).data) == {*line, "evidence_error"}
    assert set(span) == set(line["spans"][0]) >= {"kind", "evidence", "source"}
    for path in ("/", "/docs"):
        with closing(server.send(path=path)) as connection:
            page = Parsed(connection.getresponse().read().decode())
        assert json.dumps(line, indent=2) in page.nodes and "30,000 bytes" in page.text
        assert {"answer", "context", *result, *span, "413", "422", "503"} <= set(page.nodes)
        assert api["paths"]["/healthz"]["get"]["description"] in page.nodes
        links = {one.get("src") or one.get("href") for _, one in page.tags}
        assert links == {None, "data:,", "openapi.json"}


def test_the_form_gets_a_card_with_its_text_as_text_and_in_its_direction(server):
    answer = "<b>Windows</b> نظام تشغيل صدر عام 1995"
    card = Parsed(server.ask(row("a", answer), "/card").data["html"])
    assert answer in card.text and card.marks and "b" not in dict(card.tags)
    assert "rtl" in {one.get("dir") for _, one in card.tags}
    assert "Not checked: the record has no" in server.ask({"answer": "a"}, "/card").data["html"]
    assert server.ask(row("a", "a" * 501), "/card").status == 413


def test_a_long_list_takes_turns_with_later_requests():
    lane, seen = Lane(), []

    def check(records):
        seen.append([record.id for record in records])
        return [Mock() for _ in records]

    lane.add([Record("a", id=n) for n in range(3 * BATCH_RECORDS)])
    lane.work(check)
    lane.add([Record("a", id="x"), Record("a", id="y")])
    lane.work(check)
    assert seen[0] == list(range(BATCH_RECORDS))
    assert seen[1][:4] == [BATCH_RECORDS, "x", BATCH_RECORDS + 1, "y"]


def test_a_lane_pauses_for_the_one_ahead():
    long, order = Lane([short := Lane()]), []
    begun, pausing = threading.Event(), threading.Event()

    def check(records):
        if records[0].id == "long":
            short.add([Record("a", id="short")])
            pool.submit(short.work, check)
            begun.wait()
            pausing.set()
            BEFORE_BATCH.get()()
        else:
            begun.set()
            pausing.wait()
            time.sleep(0.01)  # lets a lane that did not pause run on
        order.append(records[0].id)
        return [Mock()]

    long.add([Record("a", id="long")])
    with ThreadPoolExecutor(2) as pool:
        pool.submit(long.work, check).result()
    assert order == ["short", "long"]


@pytest.mark.parametrize(("gone", "batches"), [(0, [[0, 1], [2]]), (1, [[0, 1], [0], [2]])])
def test_a_batch_is_begun_again_only_if_most_of_it_has_gone(gone, batches):
    lane, seen = Lane(), []

    def check(records):
        seen.append([record.id for record in records])
        futures[gone].cancel()
        BEFORE_BATCH.get()()
        return [Mock(as_json=lambda record=record: record.id) for record in records]

    futures = lane.add([Record("a" * size, id=n) for n, size in enumerate([1, LANES[-1], 1])])
    with ThreadPoolExecutor(1) as pool:
        for _ in range(2):
            pool.submit(lane.work, check).result()
    assert seen == batches
    assert [future.result(0) for future in futures if not future.cancelled()] == [1 - gone, 2]


def test_mistakes_are_named_before_the_model_loads(tiny_grounded, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for options, cause in [
            ({}, "already in use.*--port"),
            ({"threshold": 0}, "above 0"),
            ({"column": ["anser=reply"]}, "Unknown field"),
        ]:
            with pytest.raises(HalluspanError, match=cause):
                serve(port=taken.getsockname()[1], detector=tiny_grounded, **options)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(HalluspanError, match=r'pip install "\.\[serve\]"'):
        serve()


@pytest.mark.parametrize(("host", "notices"), [("0.0.0.0", 1), ("127.0.0.1", 0), ("::1", 0)])
def test_a_host_beyond_loopback_gets_a_notice(monkeypatch, caplog, host, notices):
    monkeypatch.setattr(socket, "create_server", lambda pair, **_: Mock(getsockname=lambda: pair))
    _listen(host, 8000)
    assert caplog.text.count("no authentication") == notices


def test_the_benchmark_compares_a_real_server_with_detect(tiny_grounded):
    report = serving.measure(tiny_grounded, load_sample()[30:40], repeats=1)
    rates = report["records_per_second_serve"] / report["records_per_second_detect"]
    assert report["share_of_detect_rate"] == pytest.approx(rates)
    assert report["latency_median_ms"] < report["latency_p95_ms"]
    assert report["share_with_same_spans"] == 1


def test_it_is_healthy_once_loaded_and_finishes_its_requests_on_sigterm(server):
    assert (server.health_while_loading, server.ask(path="/healthz").status) == (503, 200)

    def closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port))

    with server.busy():
        waiting = [server.send(row(n)) for n in range(1, QUEUE)]
        server.wait_until_full()
        server.process.send_signal(signal.SIGTERM)
        until(closed)
    assert [reply(caller).data["id"] for caller in waiting] == list(range(1, QUEUE))
    assert server.process.wait(120) == 0
