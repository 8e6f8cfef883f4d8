"""The baselines, which are cells of notebook 04."""

from dataclasses import replace

import pytest
from cells import prepared, run_cells

from halluspan.data.records import Labels, Record
from halluspan.datasets.sample import load_sample
from halluspan.report.outcomes import Results


def generated(answer, tokens, logits):
    return Record(answer, extra={"model_output_tokens": tokens, "model_output_logits": logits})


def executed(folder, **splits):
    (profile := folder / "plain.yaml").write_text("{data: sample, runs: {}}")
    study = prepared(str(profile), folder)
    for split, records in splits.items():
        study.save("context", split, records)
    return run_cells("04_classifier", "work", "baselines", profile=str(profile), out=folder)


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    return executed(tmp_path_factory.mktemp("baselines"))


def test_absent_words_join_over_spaces_only(cells):
    record = Record("Café by Ada King in 1999, Kent", "Which cafe?", "Built by Bo in 1998.")
    marked = [record.answer[start:end] for start, end in cells["absent_words"](record).hard]
    assert marked == ["Ada King", "1999", "Kent"]


@pytest.mark.parametrize(
    ("tokens", "logits"),
    [
        (["<bos>", "▁ab", "▁é", "</s>"], [900, 9, 1, -900]),
        (["ab", "ĠÃ©"], [9, 1]),
        (["ab", "▁", "<0xC3>", "<0xA9>"], [9, 5, 1, 1]),
        (["ab", " é"], [9, 1]),
    ],
)
def test_logits_align_in_every_spelling_of_tokens(cells, tokens, logits):
    found = cells["doubt"](generated("ab é", tokens, logits))
    assert found == pytest.approx([0.269, 0.269, 0.731, 0.731], abs=1e-3)


@pytest.mark.parametrize(
    ("tokens", "logits"), [(["ab"], [1, 2]), (["ax"], [1]), (None, None), (["ab"], [None])]
)
def test_logits_that_do_not_align_are_left_out(cells, tokens, logits):
    assert cells["doubt"](generated("ab", tokens, logits)) is None


def test_the_sample_has_every_baseline_but_the_logits(cells):
    test, runs = load_sample("test"), Results.load(cells["study"].results).runs
    assert list(runs) == ["baseline-absent-words", "baseline-mark-all", "baseline-mark-none"]
    assert runs["baseline-mark-none"].scores.iou.tolist() == [not r.gold.hard for r in test]


def test_the_logits_threshold_comes_from_training_and_coverage_is_stated(tmp_path):
    record = generated("abcd", list("abcd"), [1, 2, 3, 4])
    train = [replace(record, id="t", labels=Labels.from_hard([(0, 1)]))]
    wider = replace(record, id="a", labels=Labels.from_hard([(0, 2)]))
    executed(tmp_path, train=train, test=[wider, replace(wider, id="b", extra={})])
    run = Results.load(tmp_path / "results").runs["baseline-logits"]
    assert run.scores.iou.tolist() == [0.5]
    assert "1 of 2 test answers" in run.manifest["description"]
