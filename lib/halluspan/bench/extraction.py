"""The paper's features: our hooks beside TransformerLens's `run_with_cache`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import torch

from halluspan.backbone.lens import LensBackend
from halluspan.bench import timing
from halluspan.data.records import Record
from halluspan.errors import HalluspanError
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.features.windows import Example, Window

WINDOW = 2048
"""As in the `paper` profile: the whole evidence fits."""
TOLERANCE = {"fp32": 0.01, "tuned": 0.3}
"""Root mean square difference from TransformerLens, in each feature's standard deviations."""


@torch.no_grad()
def measure(
    backbone: str, records: Sequence[Record], repeats: int, long: int = WINDOW
) -> dict[str, Any]:
    config = FeatureConfig(backbone=backbone, window=WINDOW)
    ours = {"fp32": Extractor(config.changed(precision="fp32")), "tuned": Extractor(config)}
    tuned = ours["tuned"]
    examples, device = list(map(tuned.prepare, records)), tuned.device
    baseline = cache(partial(_with_cache, tuned))
    reference = baseline(torch.float32)(examples)
    precision, fastest = timing.in_faster_floats(baseline, examples[:1])
    baseline.cache_clear()
    readers: dict[str, Any] = {"transformer_lens": fastest}
    readers |= {name: partial(extracted, extractor) for name, extractor in ours.items()}
    report: dict[str, Any] = {
        "tuned_precision": tuned.precision,
        "precision_transformer_lens": precision,
        "features": reference.shape[1],
    }
    for name, tolerance in TOLERANCE.items():
        report[f"difference_{name}"] = difference(readers[name](examples), reference)
        if not report[f"difference_{name}"] < tolerance:
            raise HalluspanError(f"The {name} features disagree with TransformerLens: {report}")

    windows = [window for example in examples for window in example.windows]
    report["tokens"] = tokens = sum(len(window.ids) for window in windows)
    seconds = timing.seconds(readers, examples, repeats)
    longest = [replace(examples[0], windows=(lengthened(windows[0], long),))]
    for name, read in readers.items():
        report[f"tokens_per_second_{name}"] = tokens / seconds[name]
        report[f"peak_mb_{name}"] = timing.peak_megabytes(partial(read, longest), device)
    for name in ours:
        report[f"speedup_{name}"] = seconds["transformer_lens"] / seconds[name]
        report[f"memory_ratio_{name}"] = (
            report[f"peak_mb_{name}"] / report["peak_mb_transformer_lens"]
        )
    return report | {"peak_measured_at_tokens": long}


def _with_cache(like: Extractor, dtype: torch.dtype) -> Callable[[Sequence[Example]], torch.Tensor]:
    """It cannot leave out the logits, but it can be kept to one token's."""
    bridge = LensBackend(like.checkpoint.folder, dtype, like.device).model
    options = {"names_filter": like.names, "return_type": None, "logits_to_keep": 1}

    def read(window: Window) -> torch.Tensor:
        _, found = bridge.run_with_cache(torch.tensor([window.ids], device=like.device), **options)
        return torch.cat([found[name][0, slice(*window.answer)] for name in like.names], 1).cpu()

    return lambda some: torch.cat([read(window) for one in some for window in one.windows])


@torch.no_grad()
def extracted(extractor: Extractor, examples: Sequence[Example]) -> torch.Tensor:
    """In the groups that the store and the detector form."""
    groups = (extractor.activations(group, to_host=True) for group in extractor.groups(examples))
    return torch.cat([matrix for group in groups for matrix in group])


def difference(found: torch.Tensor, reference: torch.Tensor) -> float:
    return float(((found - reference) / (reference.std(0) + 1e-6)).square().mean().sqrt())


def lengthened(window: Window, tokens: int) -> Window:
    """The window with its own tokens repeated in front, up to `tokens`."""
    added = max(tokens - len(window.ids), 0)
    start, end = window.answer
    ids = (window.ids * (added // len(window.ids) + 1))[:added] + window.ids
    return replace(window, ids=ids, answer=(start + added, end + added))
