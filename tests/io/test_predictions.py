import pytest

from halluspan.data.records import Labels, Record
from halluspan.errors import InputError
from halluspan.io.predictions import Prediction, read_scored_predictions
from halluspan.io.writers import write_rows

GOLD = [Record("abcd", id=number) for number in (1, 2, 3, 4)]


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet"])
def test_scores_are_optional(tmp_path, kind):
    rows = [
        {"id": 4, "hard_labels": [], "score": None},
        {"id": 3, "hard_labels": []},
        {"id": 2, "hard_labels": [], "score": 0},
        {"id": 1, "hard_labels": [[0, 2]], "score": -2.5e-7},
    ]
    write_rows(rows, tmp_path / f"p.{kind}")
    assert read_scored_predictions(tmp_path / f"p.{kind}", GOLD) == [
        Prediction(Labels.from_hard([(0, 2)]), -2.5e-7),
        Prediction(Labels(), 0.0),
        Prediction(Labels(), None),
        Prediction(Labels(), None),
    ]


@pytest.mark.parametrize("score", ['"high"', "NaN", "-Infinity", "1e999", "true", "[1]", '"0,5"'])
def test_a_score_is_a_finite_number(tmp_path, score):
    (tmp_path / "p.jsonl").write_text(f'\n{{"id": 1, "hard_labels": [], "score": {score}}}')
    with pytest.raises(InputError, match=r"p\.jsonl, line 2: the score must be a finite number"):
        read_scored_predictions(tmp_path / "p.jsonl", GOLD[:1])


def test_a_record_that_was_not_checked_names_the_cause(tmp_path):
    write_rows([{"id": 1, "hard_labels": None, "evidence_error": "no context"}], tmp_path / "p.csv")
    with pytest.raises(InputError, match="line 2: it was not checked: no context"):
        read_scored_predictions(tmp_path / "p.csv", GOLD[:1])
