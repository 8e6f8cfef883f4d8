import pytest

from halluspan.errors import InputError
from halluspan.report.outcomes import Results, Run

from .made_up import amend, counted, run, scores

SIZES = {"de": 4, "en": 2}


@pytest.mark.parametrize(
    ("level", "label"), [(0.3, "a (no better than marking everything)"), (0.31, "a")]
)
def test_a_run_is_held_against_marking_everything_by_its_counts_or_the_baseline(
    tmp_path, level, label
):
    scored = scores(level, SIZES, noise=0)
    assert Run.find(run(tmp_path, "a", counted(scored, gold=30))).label == label
    baseline = run(tmp_path, "baseline-mark-all", scores(0.3, SIZES, noise=0))
    assert Run.find(run(tmp_path, "a", scored)).label == label
    assert Run.find(baseline).label == "baseline-mark-all"
    amend(baseline, data={"hashes": {"test": "another"}})
    assert Run.find(tmp_path / "runs/a").label == "a"


def test_a_renamed_run_is_still_found_by_the_name_in_its_manifest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    amend(run(tmp_path / "results", "xlmr", scores(0.5, SIZES)), name="best")
    assert Run.find("best").label == "xlmr"


def test_runs_on_different_data_are_not_set_side_by_side(tmp_path):
    run(tmp_path, "a", scores(0.5, SIZES))
    run(tmp_path, "b", scores(0.5, SIZES), "files")
    with pytest.raises(InputError, match="different data: benchmark and files"):
        Results.load(tmp_path).named(["a", "b"])


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("manifest.json", '{"format_version": 3}', "format 3.*reads up to 2. Upgrade"),
        ("manifest.json", '{"format_version": 1}', "has no data.source"),
        ("manifest.json", "[]", "no format_version"),
        ("manifest.json", "{", "manifest.json: not valid JSON"),
        ("scores.csv", "", "scores.csv: not valid CSV"),
        ("scores.csv", "id,lang,iou\n", "scores.csv, line 1: no column spearman"),
        ("scores.csv", "id,lang,iou,spearman\na,en,1,1\nb,en,,1\n", "line 3: iou is not a number"),
        ("scores.csv", "id,lang,iou,spearman\na,en,1,1\na,en,1,1\n", "line 3: the id a is rep"),
        ("../../tables.json", "{", r"tables\.json: not valid JSON"),
        ("../../tables.json", '{"table3": []}', r"tables\.json: table3: unknown parameter"),
    ],
)
def test_damaged_results_are_named(tmp_path, file, text, message):
    (run(tmp_path, "a", scores(0.5, SIZES)) / file).write_text(text)
    with pytest.raises(InputError, match=message):
        Results.load(tmp_path)


def test_a_folder_without_results_is_refused(tmp_path):
    with pytest.raises(InputError, match="no results here"):
        Results.load(tmp_path / "absent")
