"""Checkpoints, features and predictions, in their released forms."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from halluspan.backbone import checkpoint
from halluspan.data.records import Labels, Record
from halluspan.detector import Detector
from halluspan.experiment.steps import detect_all
from halluspan.features.config import FeatureConfig
from halluspan.features.kinds import kind_of
from halluspan.features.matching import Seen, matches
from halluspan.features.windows import Window


@dataclass(frozen=True)
class Checkpoint(checkpoint.Checkpoint):
    """One whose sizes are given, and not read from its folder."""

    blocks: int = 0
    hidden: int = 0
    positions: int = 0


def answer_cosines(residual: torch.Tensor, window: Window) -> torch.Tensor:
    return Seen.of(window, residual).cosines


def match_features(residual: torch.Tensor, window: Window) -> torch.Tensor:
    return matches(Seen.of(window, residual))


def derived_width(features: FeatureConfig, blocks: int) -> int:
    """`Extractor.derived_width`, for the kinds whose width does not depend on the model."""
    kinds = map(kind_of, [*features.hook_names(blocks), *features.text_kinds()])
    return sum(kind.columns(None) for kind in kinds if kind)


def predict(
    detector: Detector, records: Sequence[Record], store_limit: float = 0
) -> tuple[list[Labels], float]:
    """Labels for the records, and the seconds they took."""
    results, seconds = detect_all(detector, records, store_limit)
    return [result.labels for result in results], seconds
