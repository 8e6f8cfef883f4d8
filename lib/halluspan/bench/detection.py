"""`detect` beside its peer, its backbone in transformers and the matrix rate; and its growth."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from typing import Any

import numpy as np
import psutil
import torch

from halluspan.backbone.int8 import Int8Matrix, quantise
from halluspan.backbone.loading import load_model
from halluspan.bench.timing import medians, peak_megabytes
from halluspan.data.records import Record
from halluspan.datasets.sample import load_sample
from halluspan.detector import Detector

BF16_RECORDS = 2
"""Few, because bf16 is very slow on a processor that has to emulate it."""
PEER_TOKENIZER = "openai-community/gpt2"
"""Like the peer's own, a byte-level BPE of 50,000 English pieces."""


def _detect(detector: Detector, records: Iterable[Record]) -> None:
    deque(detector.stream(records), maxlen=0)


def _whole_text(record: Record) -> str:
    return f"{record.context}\n{record.question}\n{record.answer}"


class Peer:
    """LettuceDetect's base model with random weights: in fp32, one whole text at a time."""

    def __init__(self, device: torch.device, tokenizer: Any = None, **shape: Any) -> None:
        import transformers
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        self.tokenizer = tokenizer or Tokenizer.from_file(
            hf_hub_download(PEER_TOKENIZER, "tokenizer.json")
        )
        config = transformers.ModernBertConfig(**shape)
        self.model = transformers.ModernBertForTokenClassification(config).eval().to(device)

    def ids(self, record: Record) -> list[int]:
        return self.tokenizer.encode(_whole_text(record)).ids

    def __call__(self, records: Iterable[Record]) -> None:
        _one_at_a_time(self.model, map(self.ids, records))


@torch.no_grad()
def _one_at_a_time(model: Any, inputs: Iterable[Sequence[int]]) -> None:
    for ids in inputs:
        model(torch.tensor([ids], device=model.device))


def measure(
    detector: Detector, records: Sequence[Record], repeats: int, peer: Peer | None = None
) -> dict[str, Any]:
    from transformers import pipeline

    extractor, device = detector.extractor, detector.extractor.device
    fast, exact = (
        np.concatenate([result.probabilities for result in one.stream(records)])
        for one in (detector, Detector(detector.probe, precision="fp32"))
    )
    peer, backbone = peer or Peer(device), load_model(extractor.checkpoint.folder).to(device)
    windows = [window.ids for record in records for window in extractor.prepare(record).windows]
    # The pipeline's classifier is untrained, and it cuts each text at the model's limit.
    load = partial(
        pipeline, "token-classification", str(extractor.checkpoint.folder), device=device
    )
    plain = load(dtype=torch.float32)
    batched = load(dtype=torch.bfloat16, batch_size=BF16_RECORDS)
    texts = list(map(_whole_text, records))
    plain(texts[0]), batched("Warm up."), peer(records[:1]), _one_at_a_time(backbone, windows[:1])
    work: dict[str, Callable[[], object]] = {
        "ours": partial(_detect, detector, records),
        "peer": partial(peer, records),
        "backbone": partial(_one_at_a_time, backbone, windows),
        "pipeline": partial(plain, texts),
    }
    seconds = medians(work, repeats)
    few = {
        "pipeline": partial(batched, texts[:BF16_RECORDS]),
        "ours": partial(_detect, detector, records[:BF16_RECORDS]),
    }
    few_seconds = medians(few, 1)

    short = next(record for record in load_sample() if record.lang == "en")
    one = medians({"": lambda: detector.detect(short.question, short.answer, short.context)}, 15)
    tokens = sum(map(len, windows))
    rate, peak = 2 * _weights(detector) * tokens / seconds["ours"], _matrix_rate(detector)
    return {
        "precision": extractor.precision,
        "mean_difference_from_fp32": float(np.abs(fast - exact).mean()),
        "tokens_per_record": tokens / len(records),
        "tokens_per_record_peer": sum(len(peer.ids(record)) for record in records) / len(records),
        "records_per_second": len(records) / seconds["ours"],
        **{f"records_per_second_{n}": len(records) / seconds[n] for n in work if n != "ours"},
        "speedup_over_peer": seconds["peer"] / seconds["ours"],
        "speedup_over_backbone": seconds["backbone"] / seconds["ours"],
        "speedup": seconds["pipeline"] / seconds["ours"],
        "speedup_over_batched_bf16": few_seconds["pipeline"] / few_seconds["ours"],
        "matmul_peak_gops": peak / 1e9,
        "share_of_matmul_peak": rate / peak,
        "short_answer_ms": 1000 * one[""],
        **{f"peak_mb_{name}": peak_megabytes(run, device) for name, run in work.items()},
    }


def _weights(detector: Detector) -> int:
    """The weights that each token is multiplied by. Attention and the head count as overhead."""
    modules: Any = detector.extractor.reader.backend.model.modules()
    return sum(m.in_features * m.out_features for m in modules if hasattr(m, "in_features"))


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
