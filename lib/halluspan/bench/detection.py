"""`detect` beside the transformers pipeline and the machine's matrix rate, and its growth."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from typing import Any

import numpy as np
import psutil
import torch

from halluspan.backbone.int8 import Int8Matrix, quantise
from halluspan.bench.timing import medians, peak_megabytes
from halluspan.data.records import Record
from halluspan.datasets.sample import load_sample
from halluspan.detector import Detector

BF16_RECORDS = 4
"""Few, because bf16 is very slow on a processor that has to emulate it."""


def _detect(detector: Detector, records: Iterable[Record]) -> None:
    deque(detector.stream(records), maxlen=0)


def measure(detector: Detector, records: Sequence[Record], repeats: int) -> dict[str, Any]:
    from transformers import pipeline

    extractor = detector.extractor
    exact = Detector(detector.probe, precision="fp32")
    fast, slow = (
        np.concatenate([r.probabilities for r in d.stream(records)]) for d in (detector, exact)
    )
    del exact

    # The pipeline's classifier is untrained, and it cuts each text at the model's limit.
    load = partial(pipeline, "token-classification", str(extractor.checkpoint.folder))
    plain = load(device=extractor.device)
    batched = load(device=extractor.device, dtype=torch.bfloat16, batch_size=BF16_RECORDS)
    texts = [f"{r.context}\n{r.question}\n{r.answer}" for r in records]
    plain(texts[0]), batched("Warm up.")
    work = {"pipeline": partial(plain, texts), "ours": partial(_detect, detector, records)}
    seconds = medians(work, repeats)
    few = {
        "pipeline": partial(batched, texts[:BF16_RECORDS]),
        "ours": partial(_detect, detector, records[:BF16_RECORDS]),
    }
    few_seconds = medians(few, 1)

    short = next(record for record in load_sample() if record.lang == "en")
    one = medians({"": lambda: detector.detect(short.question, short.answer, short.context)}, 15)
    tokens = sum(len(window.ids) for r in records for window in extractor.prepare(r).windows)
    rate, peak = 2 * _weights(detector) * tokens / seconds["ours"], _matrix_rate(detector)
    return {
        "precision": extractor.precision,
        "mean_difference_from_fp32": float(np.abs(fast - slow).mean()),
        "records_per_second": len(records) / seconds["ours"],
        "records_per_second_pipeline": len(records) / seconds["pipeline"],
        "speedup": seconds["pipeline"] / seconds["ours"],
        "speedup_over_batched_bf16": few_seconds["pipeline"] / few_seconds["ours"],
        "matmul_peak_gops": peak / 1e9,
        "share_of_matmul_peak": rate / peak,
        "short_answer_ms": 1000 * one[""],
        **{f"peak_mb_{name}": peak_megabytes(run, extractor.device) for name, run in work.items()},
    }


def _weights(detector: Detector) -> int:
    """The weights that each token is multiplied by. Attention and the head count as overhead."""
    modules: Any = detector.extractor.reader.backend.model.modules()
    return sum(m.weight.numel() for m in modules if "Linear" in type(m).__name__)


@torch.no_grad()
def _matrix_rate(detector: Detector) -> float:
    """Operations a second of one bare matrix product, in the detector's own precision."""
    extractor, size = detector.extractor, 1536
    dtype = torch.bfloat16 if extractor.precision == "bf16" else torch.float32
    matrix = torch.randn(size, size, dtype=dtype, device=extractor.device)
    product = partial(torch.nn.functional.linear, matrix, matrix)
    if extractor.precision == "int8":
        product = partial(Int8Matrix(matrix).times, quantise(matrix))
    return 2 * size**3 / medians({"": product}, 15)[""]


def measure_growth(detector: Detector, records: Sequence[Record], repeats: int) -> dict[str, Any]:
    """Ten times the records, the answer or the context, as a ratio to the usual."""
    process, resident = psutil.Process(), {}

    def streamed(times: int) -> None:
        results = detector.stream(islice(cycle(records), times * len(records)))
        resident[times] = max(process.memory_info().rss for _ in results)

    def tenfold(field: str) -> list[Record]:
        texts = [getattr(record, field) for record in records]
        joined = ("\n".join(islice(cycle(texts), i, i + 10)) for i in range(len(texts)))
        return [replace(r, **{field: text}) for r, text in zip(records, joined, strict=True)]  # type: ignore[arg-type]

    streamed(1)
    usual = medians({"": partial(streamed, 1)}, repeats)[""]
    larger = {
        "records": partial(streamed, 10),
        "answer": partial(_detect, detector, tenfold("answer")),
        "context": partial(_detect, detector, tenfold("context")),
    }
    report = {f"time_ratio_{name}": seconds / usual for name, seconds in medians(larger, 1).items()}
    return report | {"memory_ratio_records": resident[10] / resident[1]}
