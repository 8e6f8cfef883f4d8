"""Choose the inputs, and run the parts of the benchmark on them."""

import logging
import os
import random
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

from halluspan.backbone.device import describe, pick_device
from halluspan.bench import (
    detection,
    extraction,
    gpu,
    retrieval,
    serving,
    shapes,
    startup,
    training,
)
from halluspan.data.records import Record
from halluspan.datasets.contrast import load_contrast
from halluspan.datasets.ragtruth import load_ragtruth
from halluspan.datasets.registry import DATASETS, MUSHROOM, SAMPLE
from halluspan.detector import Detector
from halluspan.errors import HalluspanError
from halluspan.experiment.memo import commit
from halluspan.files import SHIPPED_DETECTOR
from halluspan.probe.saved import Probe

log = logging.getLogger(__name__)
DECODER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def run_suite(
    parts: Sequence[str], shape: str | None, count: int, repeats: int, baseline: str | None = None
) -> dict[str, Any]:
    """The parts, or all. On public training data if HALLUSPAN_DATA is set, else on bundled."""

    def drawn(pool: list[Record]) -> list[Record]:
        return random.Random(0).sample(pool, min(count, len(pool)))

    source = MUSHROOM if os.environ.get("HALLUSPAN_DATA") else SAMPLE
    records = drawn(DATASETS[source].load("train"))
    answers_from, pool = _answers()
    answers = drawn(pool)
    setup: dict[str, object] = {
        "inputs": source,
        "detection_inputs": answers_from,
        "records": len(records),
    }
    setup |= {"repeats": repeats, "commit": commit()}
    report: dict[str, Any] = {"setup": setup | describe(pick_device())}
    if shape:
        return report | {"extraction": gpu.measure(shapes.SHAPES[shape], records, repeats)}
    quarter = records[: len(records) // 4]
    measures: dict[str, Callable[[], Any]] = {
        # A decoder reads the whole evidence: about four times the tokens per record.
        "extraction": lambda: extraction.measure(DECODER, quarter, repeats),
        "detection": lambda: detection.measure(Detector.load(), answers, repeats),
        "training": lambda: training.measure(Probe.load(SHIPPED_DETECTOR), answers, repeats),
        "growth": lambda: detection.measure_growth(Detector.load(), quarter, repeats),
        "retrieval": retrieval.measure,
        "startup": lambda: startup.measure(repeats, baseline),
        "serving": lambda: serving.measure(SHIPPED_DETECTOR, answers, repeats),
    }
    for part in parts or [name for name in measures if name != "serving" or find_spec("fastapi")]:
        log.info("Measuring %s", part)
        report[part] = measures[part]()
    return report


def _answers() -> tuple[str, list[Record]]:
    """English answers over retrieved passages, which is what the peer is for."""
    if os.environ.get("HALLUSPAN_DATA"):
        try:
            return "ragtruth", [r for r in load_ragtruth("train") if r.extra["task"] == "qa"]
        except HalluspanError as error:
            log.warning("%s Using bundled answers.", error)
    chats = (record for record in load_contrast("train") if record.extra["genre"] == "chat")
    return "contrast", [record for record in chats if record.lang == "en"]
