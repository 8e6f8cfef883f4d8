"""A real `halluspan serve` process under eight clients, beside `Detector.stream`."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import urllib3

from halluspan.bench import timing
from halluspan.data.records import Record
from halluspan.detector import Detector
from halluspan.errors import HalluspanError
from halluspan.io.writers import record_row

CLIENTS = 8
TOLERANCE = 0.05
"""Of a score. Another batch means other padding, and so other rounding, most of all in bf16."""


@contextmanager
def served(detector_folder: str | Path) -> Iterator[str]:
    """The address of a server on a free port of loopback."""
    words = ["-m", "halluspan", "serve", "--port", "0", "--detector", str(detector_folder)]
    with subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE, text=True) as process:
        try:
            if not (said := process.stdout and process.stdout.readline()):
                raise HalluspanError("The server did not start.")
            yield said.split()[-1]
        finally:
            process.terminate()


def measure(detector_folder: str | Path, records: Sequence[Record], repeats: int) -> dict[str, Any]:
    detector, pool = Detector.load(detector_folder), urllib3.PoolManager(maxsize=CLIENTS)
    lines: dict[str, list[dict[str, Any]]] = {}
    latencies: list[float] = []

    def post(record: Record) -> dict[str, Any]:
        started = time.perf_counter()
        reply = pool.request("POST", f"{address}/v1/detect", body=json.dumps(record_row(record)))
        latencies.append(time.perf_counter() - started)
        if reply.status != 200:
            raise HalluspanError(f"The server refused {record.id!r}: {reply.data.decode()}")
        return reply.json()

    def detect(records: Sequence[Record]) -> None:
        lines["detect"] = [result.as_json() for result in detector.stream(records)]

    def serve(records: Sequence[Record]) -> None:
        lines["serve"] = list(clients.map(post, records))

    with served(detector_folder) as address, pool, ThreadPoolExecutor(CLIENTS) as clients:
        for warm_up in (detect, serve):
            warm_up(records[:CLIENTS])
        latencies.clear()
        seconds = timing.seconds({"detect": detect, "serve": serve}, records, repeats, len(records))
    pairs = list(zip(lines["detect"], lines["serve"], strict=True))
    if (difference := max(abs(a["score"] - b["score"]) for a, b in pairs)) > TOLERANCE:
        raise HalluspanError(f"A score differs by {difference:.3f} between serve and detect.")
    return {
        "records_per_second_detect": len(records) / seconds["detect"],
        "records_per_second_serve": len(records) / seconds["serve"],
        "share_of_detect_rate": seconds["detect"] / seconds["serve"],
        "latency_median_ms": 1000 * float(np.median(latencies)),
        "latency_p95_ms": 1000 * float(np.percentile(latencies, 95)),
        "largest_score_difference": difference,
        "share_with_same_spans": sum(a["hard_labels"] == b["hard_labels"] for a, b in pairs)
        / len(pairs),
    }
