"""Choose the inputs, and run the parts of the benchmark on them."""

import logging
import os
import random
from collections.abc import Sequence
from typing import Any

from halluspan.backbone.device import describe, pick_device
from halluspan.bench import detection, extraction, retrieval, shapes
from halluspan.datasets.mushroom import load_benchmark
from halluspan.datasets.sample import load_sample
from halluspan.detector import Detector
from halluspan.experiment.memo import commit

log = logging.getLogger(__name__)
DECODER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def run_suite(parts: Sequence[str], shape: str | None, count: int, repeats: int) -> dict[str, Any]:
    """On benchmark records if HALLUSPAN_DATA is set, else on the bundled sample."""
    source = "benchmark" if os.environ.get("HALLUSPAN_DATA") else "sample"
    pool = load_benchmark("train") if source == "benchmark" else load_sample()
    records = random.Random(0).sample(pool, min(count, len(pool)))
    setup = {"inputs": source, "records": len(records), "repeats": repeats, "commit": commit()}
    report: dict[str, Any] = {"setup": setup | describe(pick_device())}
    if shape:
        return report | {"extraction": shapes.measure(shapes.SHAPES[shape], records, repeats)}
    measures = {
        # A decoder reads the whole evidence: about four times the tokens per record.
        "extraction": lambda: extraction.measure(DECODER, records[: len(records) // 4], repeats),
        "detection": lambda: detection.measure(Detector.load(), records, repeats),
        "growth": lambda: detection.measure_growth(Detector.load(), records, repeats),
        "retrieval": retrieval.measure,
    }
    for part in parts:
        log.info("Measuring %s", part)
        report[part] = measures[part]()
    return report
