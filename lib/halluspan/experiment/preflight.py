"""Check a whole profile before any long work, and report all of its faults at once.

It downloads a model's config and tokenizer, but no weights.
"""

import logging
import shutil
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from halluspan.backbone.checkpoint import peek
from halluspan.backbone.device import describe, pick_device
from halluspan.datasets.registry import dataset
from halluspan.errors import HalluspanError, InputError
from halluspan.experiment.checks import parse_check
from halluspan.experiment.study import SPLITS, Study
from halluspan.features.store import STORED
from halluspan.features.tokens import load_tokens
from halluspan.features.validity import check_features
from halluspan.files import cache_dir, detector_folder
from halluspan.probe import heads
from halluspan.probe.config import RunConfig
from halluspan.probe.saved import Probe
from halluspan.probe.trainer import Trainer

log = logging.getLogger(__name__)
Job = tuple[RunConfig, str | None, int]
"""A config, the dataset that it trains on in place of the profile's, and which nth of that."""


def check_profile(study: Study) -> None:
    """Models, the GPU and the disk are checked only for what is still to be made."""
    profile, faults = study.profile, defaultdict[str, list[str]](list)
    jobs: list[Job] = []
    earlier: list[str] = []

    def tried(place: str, check: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return check(*arguments)
        except HalluspanError as error:
            faults[str(error)].append(place)

    def check_detector(name: str | None) -> None:
        if name and not any(name in (run, str(study.out / "detectors" / run)) for run in earlier):
            features = Probe.load(detector_folder(study.trained(name) or name)).config.features
            peek(features.backbone, features.revision)

    def check_job(config: RunConfig, data: str | None = None, every: int = 1) -> None:
        for name in filter(None, [data, *config.training.mix]):
            dataset(name)
        if config.head.kind not in heads.KINDS:
            raise InputError(f"head.kind: {config.head.kind} is none of {', '.join(heads.KINDS)}.")
        check_detector(config.start)
        check_features(config.features)
        jobs.append((config, data, every))

    for name, run in profile.runs.items():
        place = f"run {name}"
        config = None if run.detector else tried("config", profile.config, name)
        if (config or run.detector) and tried(place, study.makes, study.results / "runs" / name):
            if config:
                tried(place, check_job, config)
            for detector in (run.detector, *run.partners):
                tried(place, check_detector, detector)
            for check in run.checks:
                tried(place, parse_check, check)
            for data in run.score_on:
                tried(place, dataset, data)
            earlier.append(name)
    for name, sweep in profile.sweeps.items():
        place = f"sweep {name}"
        trials = tried("config", profile.trials, name)
        if trials and tried(place, study.makes, study.results / "sweeps" / name):
            for config in trials.values():
                tried(place, check_job, config, sweep.data, sweep.every)
    tried("evidence", study.retriever)
    if earlier or jobs:
        tried("device", _check_device, profile.needs_gpu)
    if tried("data", list, map(study.read, SPLITS)) and jobs:
        tried("disk", _check_disk, study, jobs)
    if faults:
        lines = (f"- {', '.join(dict.fromkeys(at))}: {fault}" for fault, at in faults.items())
        raise InputError("\n".join(["This profile cannot run:", *lines]))


def _check_device(needs_gpu: bool) -> None:
    if (device := pick_device()).type == "cpu" and needs_gpu:
        raise HalluspanError(
            "The profile is meant for a GPU, and torch has none that it can use here: see "
            "docs/gpu.md. To run it on the CPU all the same, set `needs_gpu: false`."
        )
    log.info("Device: %s", describe(device)["device"])


def _check_disk(study: Study, jobs: list[Job]) -> None:
    """Training features must all fit. Test features stream if they do not."""

    @cache
    def lengths(backbone: str, revision: str | None, data: str | None) -> list[int]:
        found = peek(backbone, revision)
        tokens = load_tokens(found.folder, found.revision)
        records = dataset(data).load("train") if data else study.read("train")
        return [len(tokens.ids(record.answer)) for record in records]

    sizes = defaultdict[object, float](float)
    for config, data, every in jobs:
        features, training = config.features, config.training
        model = features.backbone, features.revision
        own = lengths(*model, data)[::every]
        parts = {(data, config.evidence, kind): own for kind in training.chances}
        parts |= {(name, "given", "given"): lengths(*model, name) for name in training.mix}
        few = training.development and config.adapter and config.adapter.warm_up_examples
        share = min(few / sum(map(len, parts.values())), 1) if few else 1
        each = share * check_features(features) * STORED.itemsize
        # Configs that differ only in their hooks share their files, and the widest sets the size.
        reading = str(features.model_dump(exclude={"hooks", "layers", "overlap"})), config.start
        for part, tokens in parts.items():
            sizes[reading, part] = max(sizes[reading, part], each * sum(tokens))
    cache_dir().mkdir(parents=True, exist_ok=True)
    needed, free = sum(sizes.values()), shutil.disk_usage(cache_dir()).free
    if needed > free:  # an interrupted profile has stored a part of them
        stored = set()
        for config, data, every in jobs:
            with suppress(HalluspanError):
                records = dataset(data).load("train") if data else study.records("train")
                trainer = Trainer(config, records[::every], study.trained(config.start))
                stored |= set(map(trainer.store.path, trainer.stored_examples()))
        needed -= sum(path.stat().st_size for path in stored if path.exists())
    room = f"The training features need about {needed / 1e9:.1f} GB, and {free / 1e9:.1f} are free."
    if needed > free:
        raise HalluspanError(
            f"{room} Move the cache with HALLUSPAN_CACHE. Or make one run at a time with --only, "
            f"and empty {cache_dir() / 'features'} after each."
        )
    log.info(room)
