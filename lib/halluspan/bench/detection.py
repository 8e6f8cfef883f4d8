"""`detect` beside its peer, its backbone in transformers and the matrix rate; and its growth."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, cycle, islice
from typing import Any

import numpy as np
import psutil
import torch

from halluspan.backbone.loading import load_model
from halluspan.bench import timing
from halluspan.data.records import Record
from halluspan.datasets.sample import load_sample
from halluspan.detector import Detector
from halluspan.result import Result

PEER_TOKENIZER = "openai-community/gpt2"
"""Like the peer's own, a byte-level BPE of 50,000 English pieces."""


def _detect(detector: Detector, records: Iterable[Record]) -> None:
    deque(detector.stream(records), maxlen=0)


def _whole_text(record: Record) -> str:
    return f"{record.context}\n{record.question}\n{record.answer}"


@torch.no_grad()
def _one_at_a_time(model: Any, inputs: Callable[[Record], Any], records: Iterable[Record]) -> None:
    for ids in chain.from_iterable(map(inputs, records)):
        model(torch.tensor([ids], device=model.device))


def measure(
    detector: Detector,
    records: Sequence[Record],
    repeats: int,
    tokenizer: Any = None,
    **peer_shape: Any,
) -> dict[str, Any]:
    """The peer is LettuceDetect's base model with random weights. It reads a whole text at once."""
    import transformers
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    extractor, device, count = detector.extractor, detector.extractor.device, len(records)
    folder = extractor.checkpoint.folder
    found: list[Result] = []
    tokenizer = tokenizer or Tokenizer.from_file(hf_hub_download(PEER_TOKENIZER, "tokenizer.json"))
    windows = {id(r): [window.ids for window in extractor.prepare(r).windows] for r in records}

    def peer_ids(record: Record) -> list[list[int]]:
        return [tokenizer.encode(_whole_text(record)).ids]

    def peer(dtype: torch.dtype) -> timing.Work:
        config = transformers.ModernBertConfig(**peer_shape)
        model = transformers.AutoModelForTokenClassification.from_config(config, dtype=dtype)
        return partial(_one_at_a_time, model.eval().to(device), peer_ids)

    def backbone(dtype: torch.dtype) -> timing.Work:
        model = load_model(folder, dtype).to(device)
        return partial(_one_at_a_time, model, lambda record: windows[id(record)])

    def pipeline(dtype: torch.dtype, batch_size: int = 1) -> timing.Work:
        """Its classifier is untrained, and it cuts each text at the model's limit."""
        run = transformers.pipeline("token-classification", str(folder), device=device, dtype=dtype)
        return lambda some: run(list(map(_whole_text, some)), batch_size=batch_size)

    work: dict[str, timing.Work] = {"ours": partial(_detect, detector)}
    report: dict[str, Any] = {"precision": extractor.precision}
    for make in (peer, backbone, pipeline):
        name = make.__name__
        report[f"precision_{name}"], work[name] = timing.in_faster_floats(make, records[:1])
    _detect(detector, records[:1])
    seconds, model = timing.seconds(work, records, repeats), extractor.reader.backend.model
    per_token = timing.operations_per_token(model, lambda: found.extend(detector.stream(records)))
    tokens = sum(len(ids) for record in records for ids in windows[id(record)])
    # On two records only: bf16 is very slow on a processor that has to emulate it.
    batched = {"ours": work["ours"], "pipeline": pipeline(torch.bfloat16, 2)}
    few = timing.seconds(batched, records[:2])
    exact = Detector(detector.probe, precision="fp32").stream(records)
    errors = [a.probabilities - b.probabilities for a, b in zip(found, exact, strict=True)]
    short = next(record for record in load_sample() if record.lang == "en")
    peak = timing.matrix_rate(extractor.precision, device)
    return report | {
        "speedup_over_peer": seconds["peer"] / seconds["ours"],
        "speedup_over_backbone": seconds["backbone"] / seconds["ours"],
        "speedup": seconds["pipeline"] / seconds["ours"],
        "speedup_over_batched_bf16": few["pipeline"] / few["ours"],
        "mean_difference_from_fp32": float(np.abs(np.concatenate(errors)).mean()),
        "tokens_per_record": tokens / count,
        "tokens_per_record_peer": sum(len(peer_ids(record)[0]) for record in records) / count,
        "records_per_second": count / seconds["ours"],
        **{f"records_per_second_{n}": count / seconds[n] for n in work if n != "ours"},
        "matmul_peak_gops": peak / 1e9,
        "share_of_matmul_peak": per_token * tokens / seconds["ours"] / peak,
        "short_answer_ms": 1000 * timing.seconds({"": work["ours"]}, [short], 15)[""],
        **{
            f"peak_mb_{name}": timing.peak_megabytes(partial(run, records[:4]), device)
            for name, run in work.items()
        },
    }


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
    once = [None]  # the streams are timed whole
    usual = timing.seconds({"": lambda _: streamed(1)}, once, repeats)[""]
    larger: dict[str, timing.Work] = {
        "records": lambda _: streamed(10),
        "answer": lambda _: _detect(detector, tenfold("answer")),
        "context": lambda _: _detect(detector, tenfold("context")),
    }
    ratios = {f"time_ratio_{n}": taken / usual for n, taken in timing.seconds(larger, once).items()}
    return ratios | {"memory_ratio_records": resident[10] / resident[1]}
