import pytest

from halluspan.data.records import Labels, Record
from halluspan.datasets.mushroom import load_benchmark
from halluspan.errors import InputError
from halluspan.report.analysis import (
    Analysis,
    coverage_by_type,
    errors_by,
    predictions_file,
    span_type,
)
from halluspan.report.explorer import side_by_side
from halluspan.report.stats import estimates

from . import made_up

PEOPLE = {"a": [[0, 4]], "b": [[0, 4]], "c": [[0, 2]]}
GOLD = Labels.from_hard([(0, 4)])
FOUND = Analysis(
    [
        Record("1999 <b> x", id="one", lang="en", labels=GOLD, extra={"annotations": PEOPLE}),
        Record("x" * 100, id=2, lang="en", labels=Labels()),
    ],
    [Labels.from_hard([(2, 8)]), Labels()],
)


def test_errors_split_into_missed_and_extra():
    answers = FOUND.answers()
    assert answers[["iou", "missed", "extra"]].to_numpy().tolist() == [[0.25, 0.25, 0.5], [1, 0, 0]]
    by_length = errors_by(answers, "length")
    assert by_length.length.tolist() == ["under 100", "100 to 249"]
    assert by_length.extra.tolist() == [0.5, 0]
    assert errors_by(answers, "model").empty
    assert errors_by(answers, "lang", at_least=3).empty


def test_spans_and_calibration():
    assert coverage_by_type(FOUND.spans()).loc["number", "found"] == 0.5
    top = FOUND.reliability().iloc[-1]
    assert (top.characters, top.observed) == (6, pytest.approx(1 / 3))


def test_span_types():
    texts = ["in 1999", "Ada of Kent", "red", "very red", "a b c d e 1", "…"]
    assert list(map(span_type, texts)) == [
        *("number", "name", "word", "phrase", "passage", "punctuation")
    ]


def test_an_annotator_is_never_part_of_their_own_reference():
    [row] = FOUND.agreement().to_dict("records")
    assert (row["annotator"], row["detector"]) == (0.5, pytest.approx(0.25 / 3))


def test_the_benchmarks_annotators_agree_as_known(benchmark_data):
    records = load_benchmark("test")
    agreement = Analysis(records, [Labels()] * len(records)).agreement()
    means = estimates(agreement, ["annotator", "detector"])
    means = means.pivot(index="lang", columns="metric", values="value")
    assert means.annotator["mean"] == pytest.approx(0.63, abs=0.01)


def test_any_record_shows_beside_its_prediction():
    html = side_by_side(*FOUND.find("one")).data
    assert html.count("<mark") == 2 and "<b>" not in html and "IoU 0.25" in html
    assert FOUND.find("2")[0].id == 2
    with pytest.raises(InputError, match="No record has the id 'three'"):
        FOUND.find("three")


def test_predictions_come_from_best_or_else_any_run(tmp_path):
    assert not predictions_file(tmp_path).exists()
    for name in ("a", "best"):
        folder = made_up.run(tmp_path, name, made_up.scores(0.5, {"en": 2}))
        (folder / "predictions.jsonl.gz").touch()
        assert predictions_file(tmp_path).parent == folder
