"""The paper's features: our hooks beside TransformerLens's `run_with_cache`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from halluspan.bench.timing import medians, peak_megabytes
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
    lens = Extractor(config.changed(backend="transformer_lens", precision="fp32"))
    ours = {"fp32": Extractor(config.changed(precision="fp32")), "tuned": Extractor(config)}
    examples = list(map(lens.prepare, records))
    bridge: Any = lens.reader.backend.model

    def with_cache(some: Sequence[Example]) -> torch.Tensor:
        """It cannot leave out the logits, but it can be kept to one token's."""
        found = []
        for window in (window for example in some for window in example.windows):
            ids = torch.tensor([window.ids], device=lens.device)
            options = {"names_filter": lens.names, "return_type": None, "logits_to_keep": 1}
            _, cache = bridge.run_with_cache(ids, **options)
            parts = [cache[name][0, slice(*window.answer)] for name in lens.names]
            found.append(torch.cat(parts, dim=1).cpu())
        return torch.cat(found)

    readers: dict[str, Any] = {"transformer_lens": with_cache}
    readers |= {name: partial(extracted, extractor) for name, extractor in ours.items()}
    reference = with_cache(examples)
    report: dict[str, Any] = {
        "tuned_precision": ours["tuned"].precision,
        "features": reference.shape[1],
    }
    for name, tolerance in TOLERANCE.items():
        report[f"difference_{name}"] = difference(readers[name](examples), reference)
        if not report[f"difference_{name}"] < tolerance:
            raise HalluspanError(f"The {name} features disagree with TransformerLens: {report}")

    windows = [window for example in examples for window in example.windows]
    report["tokens"] = tokens = sum(len(window.ids) for window in windows)
    seconds = medians({name: partial(read, examples) for name, read in readers.items()}, repeats)
    longest = [replace(examples[0], windows=(lengthened(windows[0], long),))]
    for name, read in readers.items():
        report[f"tokens_per_second_{name}"] = tokens / seconds[name]
        report[f"peak_mb_{name}"] = peak_megabytes(partial(read, longest), lens.device)
    for name in ours:
        report[f"speedup_{name}"] = seconds["transformer_lens"] / seconds[name]
        report[f"memory_ratio_{name}"] = (
            report[f"peak_mb_{name}"] / report["peak_mb_transformer_lens"]
        )
    return report | {"peak_measured_at_tokens": long}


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
