"""Training a detector's adapters and head: its pace, and its share of the matrix rate."""

import random
from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from typing import Any

from halluspan.bench import timing
from halluspan.data.records import Record
from halluspan.features.windows import Example
from halluspan.probe.adapting import Adapting
from halluspan.probe.config import AdapterConfig, TrainingConfig
from halluspan.probe.loop import train
from halluspan.probe.saved import Probe
from halluspan.probe.training_set import TrainingSet


def measure(probe: Probe, records: Sequence[Record], repeats: int) -> dict[str, Any]:
    """Each turn is an epoch of the package's own loop over a few records. Nothing is kept."""
    lora, config = probe.config.adapter or AdapterConfig(), TrainingConfig(epochs=1)
    features = probe.config.features
    adapting, alone = Adapting(features, lora), Adapting(features, lora.changed(workers=1))
    live = adapting.extractor
    head = deepcopy(probe.head).to(live.device)
    examples = list(filter(len, map(live.prepare, records)))

    def epoch(some: Sequence[Example], source: Adapting = adapting) -> None:
        data, rng = TrainingSet([{"given": example} for example in some], []), random.Random(0)
        list(train(head, data, source, config, rng))

    tokens = sum(len(window.ids) for example in examples for window in example.windows)
    per_token = timing.operations_per_token(alone.model, partial(epoch, examples[:1], alone))
    rate = tokens / timing.seconds({"": epoch}, examples, repeats)[""]
    peak = timing.matrix_rate(live.precision, live.device)
    return {
        "precision": live.precision,
        "tokens": tokens,
        "tokens_per_second": rate,
        "matmul_peak_gops": peak / 1e9,
        "share_of_matmul_peak": rate * per_token / peak,
    }
