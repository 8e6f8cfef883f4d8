"""Carry out a run or a sweep, and write its folder of results."""

import gzip
import hashlib
import json
import logging
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import pandas as pd

from halluspan.backbone.device import describe, pick_device
from halluspan.data.records import Labels, Record
from halluspan.datasets.sample import load_pairs
from halluspan.detector import Detector
from halluspan.experiment.memo import commit
from halluspan.experiment.steps import Fitting, predict
from halluspan.experiment.study import Study
from halluspan.files import atomic, write_json, write_text
from halluspan.metrics import score_records
from halluspan.probe.augment import with_evidence
from halluspan.probe.saved import Probe
from halluspan.report.outcomes import RESULTS_FORMAT

log = logging.getLogger(__name__)
_LIBRARIES = ("halluspan", "torch", "transformers", "tokenizers", "peft", "bm25s", "numpy")


def execute_run(study: Study, name: str) -> Path:
    """Train on the training split, then score the test split. Test labels only score."""
    run, config = study.profile.runs[name], study.profile.configs()[name]
    log.info("Run %s", name)
    fitting = Fitting(config, study.records("train"))
    validation, (probe, training) = fitting.validation(), fitting.probe()
    detector = Detector(probe)
    test = with_evidence(study.records("test"), config.evidence)
    labels, seconds = predict(detector, test, study.profile.store_limit_gb * 1e9)

    tables = {
        t: pd.DataFrame(validation["value"][t]) for t in ("validation", "curves", "calibration")
    }
    tables["scores"] = score_records(test, labels)
    if run.checks:
        checks = [_outcomes("given", test, labels)]
        checks += [_check(probe, check, every, test) for check, every in run.checks.items()]
        tables["checks"] = pd.concat(checks)
    found = detector.extractor.checkpoint
    folder = study.results / "runs" / name
    if run.keep_predictions:
        _write_predictions(folder / "predictions.jsonl.gz", test, labels)
    return write_results(
        study,
        folder,
        tables,
        config=probe.config.model_dump(mode="json"),
        commit=training["commit"],
        model={
            "name": found.name,
            "revision": found.revision,
            "blocks": found.blocks,
            "hidden": found.hidden,
            "features": len(probe.head.mean),
            "precision": detector.extractor.precision,
        },
        decoder=probe.decoder.model_dump(),
        weights_sha256=hashlib.sha256(probe.weights()).hexdigest(),
        duration_seconds={
            "training_features": round(training["value"]),
            "validation": round(validation["seconds"]),
            "training": round(training["seconds"]),
            "test": round(seconds),
        },
    )


def execute_sweep(study: Study, name: str) -> Path:
    """Cross-validate each trial on the training split. The test split is not read."""
    records, trials = study.records("train"), study.profile.trials(name)
    steps = {}
    for trial, config in trials.items():
        log.info("Sweep %s: %s", name, trial)
        steps[trial] = Fitting(config, records).validation()
    scores = [pd.DataFrame(s["value"]["validation"]).assign(trial=t) for t, s in steps.items()]
    given = pd.concat(scores).query("evidence == 'given'")
    sweep = study.profile.sweeps[name]
    return write_results(
        study,
        study.results / "sweeps" / name,
        {"scores": given[["trial", "id", "lang", "iou", "spearman"]]},
        title=sweep.title,
        cumulative=sweep.cumulative,
        trials={
            trial: {"config": config.model_dump(mode="json"), "commit": steps[trial]["commit"]}
            for trial, config in trials.items()
        },
        duration_seconds={"validation": round(sum(step["seconds"] for step in steps.values()))},
    )


def write_results(
    study: Study, folder: Path, tables: dict[str, pd.DataFrame], **facts: Any
) -> Path:
    """The tables, then the manifest: a folder counts as a result once it has one."""
    for name, table in tables.items():
        write_text(folder / f"{name}.csv", table.round(6).to_csv(index=False, lineterminator="\n"))
    manifest = {
        "format_version": RESULTS_FORMAT,
        "name": folder.name,
        "commit": commit(),
        "data": study.provenance(),
        "versions": {"python": python_version()} | {name: version(name) for name in _LIBRARIES},
        "hardware": describe(pick_device()),
    }
    write_json(folder / "manifest.json", manifest | facts)
    return folder


def _check(probe: Probe, check: Any, every: int, test: list[Record]) -> pd.DataFrame:
    if check == "pairs":
        records = load_pairs("heldout")
    else:
        records = test if check == "fp32" else with_evidence(test, check)
    detector = Detector(probe, precision="fp32" if check == "fp32" else None)
    return _outcomes(check, records[::every], predict(detector, records[::every])[0])


def _outcomes(check: str, records: Sequence[Record], labels: Sequence[Labels]) -> pd.DataFrame:
    return score_records(records, labels).assign(
        check=check,
        clean=[not record.gold.hard for record in records],
        marked=[bool(predicted.hard) for predicted in labels],
    )


def _write_predictions(path: Path, records: Sequence[Record], labels: Sequence[Labels]) -> None:
    lines = (
        json.dumps({"id": record.id, "lang": record.lang, **predicted.as_json()}) + "\n"
        for record, predicted in zip(records, labels, strict=True)
    )
    with atomic(path) as scratch:
        scratch.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))
