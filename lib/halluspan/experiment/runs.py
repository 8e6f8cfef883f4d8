"""Carry out a run or a sweep, and write its folder of results."""

import gzip
import json
import logging
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import pandas as pd

from halluspan.backbone.device import describe, pick_device
from halluspan.datasets.registry import dataset
from halluspan.detector import Detector
from halluspan.experiment.checks import check_tables, counted, run_checks
from halluspan.experiment.memo import commit
from halluspan.experiment.partners import with_partners
from halluspan.experiment.steps import Fitting, detect_all, records_digest
from halluspan.experiment.study import Study
from halluspan.files import atomic, write_json, write_text
from halluspan.probe.augment import with_evidence
from halluspan.report.outcomes import RESULTS_FORMAT
from halluspan.result import Result

log = logging.getLogger(__name__)
_LIBRARIES = ("halluspan", "torch", "transformers", "tokenizers", "bm25s", "numpy")


def execute_run(study: Study, name: str) -> Path:
    """Train on the training split, then score the test split. Test labels only score."""
    run, folder = study.profile.runs[name], study.results / "runs" / name
    if not study.makes(folder):
        return folder
    log.info("Run %s", name)
    tables: dict[str, pd.DataFrame] = {}
    facts: dict[str, Any] = {"title": run.title}
    seconds, start = {}, None
    if run.detector:
        detector = Detector.load(run.detector)
    else:
        config = study.profile.config(name)
        start = study.trained(config.start) if config.start != name else None
        fitting = Fitting(config, study.records("train"), start)
        validation, (probe, training) = fitting.validation(), fitting.probe()
        detector = Detector(probe)
        for table in ("validation", "curves", "calibration"):
            tables[table] = pd.DataFrame(validation["value"][table])
        facts |= {"commit": training["commit"], "scored_at_commit": commit()}
        facts["also_trained_on"] = fitting.hashes
        seconds = {
            "training_features": training["value"],
            "validation": validation["seconds"],
            "training": training["seconds"],
        }
    if run.partners:
        detector = with_partners(detector, run.partners, run.score_on, start)
        facts["partners"] = [partner.probe.digest() for partner in detector.partners]
    if run.partners or not run.detector:
        detector.save(study.out / "detectors" / name)
    probe, limit = detector.probe, study.profile.store_limit_gb * 1e9
    test = with_evidence(study.records("test"), probe.config.evidence)
    results, seconds["test"] = detect_all(detector, test, limit)
    tables["scores"] = counted(results)
    if run.checks:
        tables |= check_tables({"given": results} | run_checks(detector, run.checks, test, limit))
    _write_predictions(study.predictions(name), results)
    return write_results(
        study,
        folder,
        tables,
        config=probe.config.model_dump(mode="json"),
        model=_model(detector),
        decoder=probe.decoder.model_dump(),
        weights_sha256=probe.digest(),
        duration_seconds={step: round(taken) for step, taken in seconds.items()},
        **facts,
    )


def execute_sweep(study: Study, name: str) -> Path:
    """Cross-validate each trial on the training split. The test split is not read."""
    sweep, folder = study.profile.sweeps[name], study.results / "sweeps" / name
    if not study.makes(folder):
        return folder
    records, data = study.records("train"), study.provenance()
    if sweep.data:
        records, note = dataset(sweep.data).load("train"), dataset(sweep.data).note
        hashes = {"train": records_digest(records)}
        data = {"source": sweep.data, "evidence": "given", "note": note, "hashes": hashes}
    scores, trials, seconds = [], {}, 0.0
    for trial, config in study.profile.trials(name).items():
        log.info("Sweep %s: %s", name, trial)
        fitting = Fitting(config, records[:: sweep.every], study.trained(config.start))
        step = fitting.validation()
        rows = pd.DataFrame(step["value"]["validation"]).rename(columns={"evidence": "set"})
        scores.append(rows[rows["set"].isin(["given", *config.training.mix])].assign(trial=trial))
        trials[trial] = {
            "config": config.model_dump(mode="json"),
            "commit": step["commit"],
            "also_trained_on": fitting.hashes,
        }
        seconds += step["seconds"]
    return write_results(
        study,
        folder,
        {"scores": pd.concat(scores).set_index("trial").reset_index()},
        title=sweep.title,
        cumulative=sweep.cumulative,
        axis=sweep.axis,
        data=data,
        trials=trials,
        duration_seconds={"validation": round(seconds)},
    )


def write_results(
    study: Study, folder: Path, tables: dict[str, pd.DataFrame], **facts: Any
) -> Path:
    """The tables, then the manifest: a folder counts as a result once it has one."""
    manifest = {
        "format_version": RESULTS_FORMAT,
        "name": folder.name,
        "commit": commit(),
        "data": study.provenance(),
        "versions": {"python": python_version()} | {name: version(name) for name in _LIBRARIES},
        "hardware": describe(pick_device()),
    }
    for earlier in [folder / "manifest.json", *folder.glob("*.csv")]:
        earlier.unlink(missing_ok=True)
    for name, table in tables.items():
        if not table.empty:
            text = table.round(6).to_csv(index=False, lineterminator="\n")
            write_text(folder / f"{name}.csv", text)
    write_json(folder / "manifest.json", manifest | facts)
    return folder


def _model(detector: Detector) -> dict[str, Any]:
    extractor, found = detector.extractor, detector.extractor.checkpoint
    widths: Counter[str] = Counter()
    for name, width in (extractor.widths | extractor.text_widths).items():
        widths[name.split(".", 2)[2] if name.startswith("blocks.") else name] += width
    return {
        "name": found.name,
        "revision": found.revision,
        "blocks": found.blocks,
        "hidden": found.hidden,
        "features": len(detector.probe.head.mean),
        "widths": widths,
        "precision": extractor.precision,
    }


def _write_predictions(path: Path, results: Sequence[Result]) -> None:
    """Submission lines: ids and offsets, but no text."""
    keys = ("id", "lang", "hard_labels", "soft_labels", "score")
    lines = (json.dumps({key: line[key] for key in keys}) for line in map(Result.as_json, results))
    with atomic(path) as scratch:
        scratch.write_bytes(gzip.compress("".join(f"{line}\n" for line in lines).encode(), mtime=0))
