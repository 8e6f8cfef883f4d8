import json

import pytest
from scipy import stats
from typer.testing import CliRunner

from halluspan.cli import app
from halluspan.errors import InputError
from halluspan.report.compare import compare_runs

from .made_up import amend, run, scores, sweep

FIRST, SECOND = scores(0.6, {"en": 20}), scores(0.5, {"en": 20}, 1)


@pytest.fixture(autouse=True)
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(tmp_path / "results", "one", FIRST.assign(span_f1=0.3))
    run(tmp_path / "results", "two", SECOND[:4:-1])
    return tmp_path / "results"


def command(*arguments):
    return CliRunner().invoke(app, ["compare", *arguments], catch_exceptions=False).stdout


def test_runs_are_paired_by_id_and_scored_on_what_they_share(results):
    found = compare_runs("one", results / "runs/two").set_index(["lang", "metric"])
    a, b = FIRST.iou[5:], SECOND.iou[5:]
    row = found.loc["mean", "iou"]
    expected = [a.mean(), b.mean(), (a - b).mean(), 15, stats.ttest_rel(a, b).pvalue]
    assert row[["a", "b", "difference", "n", "p"]].tolist() == pytest.approx(expected, abs=1e-5)
    assert row.low < row.difference < row.high


def test_the_command_prints_a_table_or_json():
    row = compare_runs("one", "two").query("lang == 'mean'").iloc[0].drop(["lang", "metric"])
    shown = f"IoU mean 15 {row.a:.3f} {row.b:.3f} {row.difference:+.3f} ["
    assert shown in " ".join(command("one", "two").split())
    printed = json.loads(command("one", "results/runs/two/", "--json"))
    assert printed["mean"]["iou"] == row.to_dict()
    assert list(printed["languages"]) == ["en"] and "LLM-written" in printed["notes"][0]


def test_one_answer_has_no_interval_and_its_language_stays_text(results):
    run(results, "odd", scores(0.5, {"\x1b[2J": 1}))
    assert json.loads(command("odd", "odd", "--json"))["mean"]["iou"]["low"] is None
    assert r"\x1b[2J" in command("odd", "odd")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"source": "ragtruth"}, "different data: benchmark and ragtruth"),
        ({"hashes": {"test": "y"}}, "different data: their manifests' hashes differ"),
    ],
)
def test_the_same_ids_of_other_data_are_refused(results, data, message):
    amend(results / "runs/one", data={"hashes": {"train": "a", "test": "x"}})
    amend(results / "runs/two", data={"hashes": {"train": "b", "test": "x"}})
    assert set(compare_runs("one", "two").n) == {15}
    amend(results / "runs/two", data=data)
    with pytest.raises(InputError, match=message):
        compare_runs("one", "two")


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("german", "share no answers"),
        ("three", r"No run three: .* \(german, one, two\)"),
        ("results/sweeps/s", "is a sweep, not a run"),
    ],
)
def test_what_cannot_be_compared_is_named(results, other, message):
    run(results, "german", scores(0.5, {"de": 3}))
    sweep(results, "s", {"a": FIRST, "b": SECOND})
    with pytest.raises(InputError, match=message):
        compare_runs("one", other)
