import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from halluspan.data.records import Labels, Record
from halluspan.datasets.mushroom import load_benchmark
from halluspan.files import shipped
from halluspan.io.readers import read_records
from halluspan.metrics import count_records, iou, pooled, score_records, spearman, summarise


def test_the_official_scorers_cases():
    lines = (Path(__file__).parent / "fixtures/scorer_cases.jsonl").read_text().splitlines()
    cases = [json.loads(line) for line in lines]
    gold, predicted = (
        list(read_records({"answer": "x" * case["text_length"], **case[side]} for case in cases))
        for side in ("gold", "predicted")
    )
    scores = score_records(gold, [record.gold for record in predicted])
    assert len(scores) == 120
    for metric in ("iou", "spearman"):
        assert list(scores[metric]) == pytest.approx([case[metric] for case in cases], abs=1e-9)


@pytest.mark.parametrize("marks", ["all", "none"])
def test_the_leaderboards_baselines(benchmark_data, marks):
    records = load_benchmark("test")
    spans = [[(0, len(record.answer))] if marks == "all" else [] for record in records]
    found = summarise(score_records(records, list(map(Labels.from_hard, spans))))["languages"]
    board = pd.read_csv(shipped("data/published") / "leaderboard.csv")
    rows = board[board.team == f"Baseline (mark {marks})"]
    assert set(rows.lang) == set(found)
    for row in rows.itertuples():
        assert found[row.lang]["iou"] == pytest.approx(row.iou, abs=1e-6)
        assert found[row.lang]["spearman"] == pytest.approx(row.spearman, abs=1e-6)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 50)), min_size=2))
def test_spearman_is_scipys(pairs):
    gold, predicted = np.array(pairs).T / 50
    assume(np.ptp(gold) and np.ptp(predicted))
    assert spearman(gold, predicted) == pytest.approx(spearmanr(gold, predicted)[0], abs=1e-12)


def test_constant_and_empty_sides():
    nearly = np.array([0.5, 0.5 + 1e-10])
    assert spearman(np.zeros(2), nearly) == 1
    assert spearman(np.array([0.0, 1.0]), nearly) == 0
    assert spearman(np.zeros(0), np.zeros(0)) == iou(np.zeros(0, bool), np.zeros(0, bool)) == 1


def test_each_language_weighs_the_same():
    scores = pd.DataFrame({"lang": ["en", "en", "fi"], "iou": [1, 1, 0], "spearman": [1, 0, 0]})
    summary = summarise(scores)
    assert summary["mean"] == {"iou": 0.5, "spearman": 0.25}
    assert summary["languages"]["en"] == {"iou": 1, "spearman": 0.5, "n": 2}


def test_pooled_figures_count_characters_and_answers_over_all_records():
    gold = [[(0, 4)], [(2, 4), (6, 8)], [], [], []]
    found = [[(2, 8)], [], [(0, 1)], [], []]
    records = [Record("a" * 10, labels=Labels.from_hard(spans)) for spans in gold]
    counts = count_records(records, list(map(Labels.from_hard, found)), [0.9, 0.2, 0.6, 0.2, 0.1])
    assert (counts.spans.tolist(), counts.touched.sum()) == ([1, 2, 0, 0, 0], 1)
    assert pooled(counts) == pytest.approx(
        {
            "span_precision": 2 / 7,
            "span_recall": 2 / 8,
            "span_f1": 4 / 15,
            "answer_f1": 0.5,
            "answer_auroc": 4.5 / 6,
            "false_alarms": 1 / 3,
        }
    )
    assert set(pooled(counts[3:]).values()) == {None, 0}
