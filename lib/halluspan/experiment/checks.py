"""Score a finished detector again: on other datasets, with other evidence, or in fp32."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from halluspan.data.records import Record
from halluspan.datasets.registry import DATASETS
from halluspan.detector import Detector
from halluspan.experiment.steps import detect_all
from halluspan.files import SHIPPED_DETECTOR
from halluspan.metrics import count_records
from halluspan.probe.augment import with_evidence
from halluspan.probe.training_set import group_of
from halluspan.report.outcomes import Results
from halluspan.report.reading import is_dataset
from halluspan.result import Result

BARS = np.arange(0.05, 0.96, 0.05).round(2)
QUICK_CHECKS = {"contrast": 20, "contrast:none": 20, "short": 3}


def run_checks(
    detector: Detector,
    checks: Mapping[str, int],
    test: Sequence[Record] = (),
    store_limit: float = 0,
) -> dict[str, list[Result]]:
    """The results of each check, as a profile names them. Some need the run's own `test` split."""
    found = {}
    for check, every in checks.items():
        name, _, variant = check.partition(":") if is_dataset(check) else ("", "", check)
        evidence: Any = "given" if variant in ("", "fp32") else variant
        records = with_evidence(DATASETS[name].load("test") if name else test, evidence)
        if name:  # a case's renderings stay together
            groups = set(list(dict.fromkeys(map(group_of, records)))[::every])
            records = [record for record in records if group_of(record) in groups]
        else:
            records = records[::every]
        own = Detector(detector.probe, precision="fp32") if variant == "fp32" else detector
        found[check] = detect_all(own, records, store_limit)[0]
    return found


def counted(results: Sequence[Result]) -> pd.DataFrame:
    """A row of scores and counts per answer."""
    records, labels = [r.record for r in results], [r.labels for r in results]
    return count_records(records, labels, [r.score for r in results])


def check_tables(found: Mapping[str, Sequence[Result]]) -> dict[str, pd.DataFrame]:
    """`checks`, a row per answer, and `thresholds`, the characters that each bar would mark."""
    answers, bars = [], []
    for check, results in found.items():
        rows = counted(results)
        kinds = [result.record.extra.get("kind", "") for result in results]
        flags = {"clean": rows.gold == 0, "marked": rows.predicted > 0}
        answers.append(rows.assign(check=check, kind=kinds, **flags))
        gold = np.concatenate([r.record.gold.mask(len(r.probabilities)) for r in results])
        marked = np.concatenate([r.probabilities for r in results]) >= BARS[:, None]
        counts = {"gold": gold.sum(), "predicted": marked.sum(1), "shared": (marked & gold).sum(1)}
        bars.append(pd.DataFrame({"check": check, "threshold": BARS, **counts}))
    return {"checks": pd.concat(answers), "thresholds": pd.concat(bars)}


def reading_checks(results_dir: Path) -> dict[str, dict[str, pd.DataFrame]]:
    """`check_tables` for each run that has the contrast cases among its checks.

    With no such run, the default detector is scored now, on some of the bundled cases.
    """
    found = {}
    runs = Results.load(results_dir).runs.values()
    for run in sorted(runs, key=lambda run: run.name != SHIPPED_DETECTOR.name):
        checks, bars = run.table("checks"), run.table("thresholds")
        if bars is not None and checks is not None and (checks.check == "contrast").any():
            found[run.name] = {"checks": checks, "thresholds": bars}
    return found or {SHIPPED_DETECTOR.name: check_tables(run_checks(Detector.load(), QUICK_CHECKS))}
