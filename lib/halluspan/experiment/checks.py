"""Score a finished detector again: on other datasets, with other evidence, or in fp32."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd

from halluspan.data.records import Record
from halluspan.datasets.registry import DATASETS
from halluspan.datasets.wrong_spans import wrong_spans
from halluspan.detector import Detector
from halluspan.errors import InputError
from halluspan.experiment.steps import detect_all, explain_all
from halluspan.metrics import count_records
from halluspan.probe.augment import with_evidence
from halluspan.probe.config import Variant
from halluspan.probe.training_set import group_of
from halluspan.result import Result

THRESHOLDS = np.arange(0.05, 0.96, 0.05).round(2)
VARIANTS = (*get_args(Variant), "fp32")


def parse_check(check: str) -> tuple[str, str]:
    """Its dataset, which is empty for the run's own test split, and its variant."""
    name, _, variant = ("", "", check) if check in VARIANTS else check.partition(":")
    if check not in VARIANTS and (name not in DATASETS or variant not in ("", *VARIANTS)):
        raise InputError(f"checks: {check} is none of {', '.join([*VARIANTS, *DATASETS])}.")
    return name, variant


def run_checks(
    detector: Detector,
    checks: Mapping[str, int],
    test: Sequence[Record] = (),
    store_limit: float = 0,
) -> dict[str, list[Result]]:
    """The results of each check, as a profile names them. Some need the run's own `test` split."""
    found = {}
    for check, every in checks.items():
        name, variant = parse_check(check)
        evidence: Any = "given" if variant in ("", "fp32") else variant
        records = with_evidence(DATASETS[name].load("test") if name else test, evidence)
        if name:  # a case's renderings stay together
            groups = set(list(dict.fromkeys(map(group_of, records)))[::every])
            records = [record for record in records if group_of(record) in groups]
        else:
            records = records[::every]
        own = Detector(detector.probe, precision="fp32") if variant == "fp32" else detector
        if detector.probe.reasons and not variant:
            found[check] = explain_all(own, records)
        else:
            found[check] = detect_all(own, records, store_limit)[0]
    return found


def reasons(result: Result) -> dict[str, int]:
    """Of the wrong spans that were found: those whose kind, and those whose evidence, the labels
    give, and how many of each are right. The marked span that covers the most of one is judged."""
    counts = dict.fromkeys(("kinds", "right_kinds", "pointers", "right_pointers"), 0)
    for gold in wrong_spans(result.record):
        shared = {
            min(s.end, gold.end) - max(s.start, gold.start): s for s in result.spans if s.kind
        }
        if gold.kind and max(shared, default=0) > 0:
            span = shared[max(shared)]
            counts["kinds"] += 1
            counts["right_kinds"] += span.kind == gold.kind
            counts["pointers"] += bool(gold.evidence)
            counts["right_pointers"] += gold.rests_on(
                (span.evidence_start or 0, span.evidence_end or 0)
            )
    return counts


def counted(results: Sequence[Result]) -> pd.DataFrame:
    """A row of scores and counts per answer."""
    records, labels = [r.record for r in results], [r.labels for r in results]
    counts = count_records(records, labels, [r.score for r in results])
    return counts.assign(characters=[len(record.answer) for record in records])


def check_tables(found: Mapping[str, Sequence[Result]]) -> dict[str, pd.DataFrame]:
    """`checks`, a row per answer, and `thresholds`, the characters that each one would mark."""
    answers, thresholds = [], []
    for check, results in found.items():
        rows = counted(results)
        kinds = [result.record.extra.get("kind", "") for result in results]
        flags = {"clean": rows.gold == 0, "marked": rows.predicted > 0}
        why = pd.DataFrame(map(reasons, results))
        answers.append(rows.assign(check=check, kind=kinds, **flags).join(why))
        gold = np.concatenate([r.record.gold.mask(len(r.probabilities)) for r in results])
        marked = np.concatenate([r.probabilities for r in results]) >= THRESHOLDS[:, None]
        counts = {"gold": gold.sum(), "predicted": marked.sum(1), "shared": (marked & gold).sum(1)}
        thresholds.append(pd.DataFrame({"check": check, "threshold": THRESHOLDS, **counts}))
    return {"checks": pd.concat(answers), "thresholds": pd.concat(thresholds)}
