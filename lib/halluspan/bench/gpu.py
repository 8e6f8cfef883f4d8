"""Check a device against the CPU, and put the `paper` profile's load on it, with no download."""

import gc
import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from halluspan.backbone.device import describe, pick_device
from halluspan.bench import extraction, shapes
from halluspan.bench.timing import peak_megabytes
from halluspan.data.records import Record
from halluspan.datasets.sample import load_sample
from halluspan.detector import Detector
from halluspan.errors import HalluspanError
from halluspan.experiment.memo import commit
from halluspan.experiment.profile import Profile
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.probe.config import RunConfig
from halluspan.probe.decoding import Decoder
from halluspan.probe.trainer import Trainer

log = logging.getLogger(__name__)


def check(tiny: bool) -> dict[str, Any]:
    """`tiny` shrinks Llama's shapes, so that a CPU can go through the same steps."""
    device = pick_device()
    if device.type == "cpu" and not tiny:
        raise HalluspanError("There is no GPU to check. --tiny tries the same steps on the CPU.")
    report = {"setup": {"commit": commit(), "tiny": tiny} | describe(device), "parity": parity()}
    # The sample's evidence is a few sentences; search results are some thousands of characters.
    sample = load_sample()[:: 14 if tiny else 2]
    records = [
        replace(record, context="\n".join(other.context for other in sample[max(n - 9, 0) : n + 1]))
        for n, record in enumerate(sample)
    ]
    for name, shape in ({"tiny": shapes.TINY} if tiny else shapes.SHAPES).items():
        log.info("Measuring %s", name)
        report[name] = measure(shape, records, 1, 512 if tiny else shapes.LONG)
    return report


def parity() -> dict[str, float]:
    """Each family's features on the device, in fp32 and tuned, against fp32 on the CPU."""
    report = {}
    for family, shape in shapes.FAMILIES.items():
        with TemporaryDirectory() as folder:
            config = FeatureConfig(backbone=shapes.random_model(family, shape, Path(folder)))
            config = config.changed(hooks=(*config.hooks, "hook_match"))
            exact = _features(
                Extractor(config.changed(precision="fp32"), "cpu"), load_sample()[32:36]
            )
            for name, precision in (("fp32", "fp32"), ("tuned", "auto")):
                found = _features(
                    Extractor(config.changed(precision=precision)), load_sample()[32:36]
                )
                # A norm's scale hardly varies under random weights, so all values count together.
                report[f"{family}_{name}"] = error = float((found - exact).norm() / exact.norm())
                if not error < extraction.TOLERANCE[name] / 5:
                    raise HalluspanError(
                        f"{family} in {name} is {error:.3g} off the CPU's features."
                    )
    return report


def _features(extractor: Extractor, records: Sequence[Record]) -> torch.Tensor:
    return extraction.extracted(extractor, list(map(extractor.prepare, records))).float()


def measure(
    shape: dict[str, Any], records: Sequence[Record], repeats: int, long: int = shapes.LONG
) -> dict[str, Any]:
    """A random Llama beside TransformerLens, then through the steps of a run."""
    with TemporaryDirectory() as scratch:
        backbone = shapes.random_llama(shape, Path(scratch) / "model")
        report = extraction.measure(backbone, records, repeats, min(long, extraction.WINDOW))
        gc.collect()  # the baseline's model must not count below
        config = Profile.load("paper").configs()["paper-llama-3b"]
        config = config.changed(features={"backbone": backbone})
        return report | _run(config, records, long, Path(scratch) / "store")


def _run(config: RunConfig, records: Sequence[Record], long: int, store: Path) -> dict[str, Any]:
    trainer = Trainer(config, records)
    trainer.store.root, extractor = store, trainer.extractor
    trainer.store.fill(trainer.examples)
    started = time.perf_counter()
    probe = trainer.fit(Decoder())
    trained = config.training.epochs * sum(map(len, trainer.examples))
    seconds = time.perf_counter() - started
    with torch.no_grad():
        window = extraction.lengthened(trainer.examples[0].windows[0], long)
        above = peak_megabytes(partial(extractor.reader, [window], True), extractor.device)
    weights = sum(w.nbytes for w in extractor.reader.backend.model.parameters()) / 1e6
    on_cpu = _features(Extractor(config.features.changed(precision="fp32"), "cpu"), records[:1])
    Detector(probe).detect_batch(records)  # it refuses probabilities that are no numbers
    return {
        "difference_from_cpu": extraction.difference(_features(extractor, records[:1]), on_cpu),
        f"gb_with_weights_at_{long}_tokens": (weights + above) / 1e3,
        "head_training_tokens_per_second": trained / seconds,
    }
