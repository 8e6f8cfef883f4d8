"""Notebook 06 and the explorer."""

import json

import numpy as np
import pytest

from halluspan.data.records import Labels, Record
from halluspan.probe.decoding import Decoder
from halluspan.report.explorer import Explorer, side_by_side, strips
from halluspan.report.outcomes import Run

from . import made_up
from .cells import execute

PEOPLE = {"a": [[0, 4]], "b": [[0, 4]], "c": [[0, 2]]}
GOLD = Labels.from_hard([(0, 4)])
RECORDS = [
    Record("1999 <b> x", id="one", lang="en", labels=GOLD, extra={"annotations": PEOPLE}),
    Record("x" * 100, id=2, lang="de", labels=Labels()),
]
PREDICTIONS = [Labels.from_hard([(2, 8)]), Labels()]
DECODER = Decoder(floor=0.05, relative_floor=0.25)
CHANCES = [np.linspace(0.99, 0.01, len(record.answer)) for record in RECORDS]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = made_up.run(tmp_path_factory.mktemp("results"), "a", made_up.scores(0.5, {"en": 2}))
    return Run.find(made_up.amend(folder, decoder=DECODER.model_dump()))


@pytest.fixture(scope="module")
def found(run):
    return execute("06_analysis", ["load"], run=run, records=RECORDS, predictions=PREDICTIONS)


@pytest.fixture
def explorer(run, tmp_path):
    pairs = zip(RECORDS, map(DECODER.labels, CHANCES), strict=True)
    lines = [json.dumps({"id": record.id} | labels.as_json()) for record, labels in pairs]
    (tmp_path / "predictions.jsonl").write_text("\n".join(lines))
    return Explorer(RECORDS, {run: tmp_path / "predictions.jsonl"})


def test_errors_split_into_missed_and_extra(found):
    answers = found["answers"][["iou", "missed", "extra"]]
    assert answers.to_numpy().tolist() == [[0.25, 0.25, 0.5], [1, 0, 0]]
    assert found["by_length"].extra.to_dict() == {"under 100": 0.5, "100 to 249": 0}
    assert found["by_writer"] is None


def test_spans_have_types_and_coverage(found):
    assert found["coverage"].covered["number", "gold"] == 0.5
    texts = ["in 1999", "Ada of Kent", "red", "very red", "a b c d e 1", "…"]
    kinds = ["number", "name", "word", "phrase", "passage", "punctuation"]
    assert list(map(found["span_type"], texts)) == kinds


def test_calibration_leaves_out_what_the_floor_set_to_zero(found):
    assert found["reliability"].to_numpy().tolist() == [[1, pytest.approx(1 / 3)]]


def test_an_annotator_is_never_part_of_their_own_reference(found):
    [row] = found["agreement"].to_dict("records")
    assert (row["annotator"], row["run"]) == (0.5, pytest.approx(0.25 / 3))


def test_a_record_shows_as_text_or_as_a_picture_whose_gold_is_gold():
    html = side_by_side(RECORDS[0], PREDICTIONS[0]).data
    assert html.count("<mark") == 2 and "<b>" not in html and "IoU 0.25" in html
    [axes] = strips([(RECORDS[0], PREDICTIONS[0])], "a").axes
    [[red, green, blue, _]] = axes.collections[0].get_facecolor()
    assert axes.collections[0].get_label() == "gold" and red > green > 0.5 > blue


@pytest.mark.parametrize("asked", [0.01, 0.25, 0.6])
def test_the_explorer_marks_only_what_the_detector_would(explorer, asked):
    explorer.fitted.value, explorer.threshold.value = False, asked
    assert explorer.threshold.value == max(asked, 0.25)
    for n, chances in enumerate(CHANCES):
        assert explorer.chosen(n)[1].hard == DECODER.at(max(asked, 0.25)).labels(chances).hard


def test_the_list_and_the_slider_agree_with_the_view(explorer):
    explorer.record.value = 0
    assert explorer.threshold.layout.visibility == "hidden"
    assert explorer.record.label == "one (IoU 0.80)" and "IoU 0.80" in explorer.view.value
    explorer.fitted.value, explorer.threshold.value = False, 0.8
    assert explorer.threshold.layout.visibility == "visible"
    assert explorer.record.label == "one (IoU 0.50)" and "IoU 0.50" in explorer.view.value
    explorer.language.value = "de"
    assert explorer.record.options == (("2 (IoU 0.00)", 1),) and "xxx" in explorer.view.value
