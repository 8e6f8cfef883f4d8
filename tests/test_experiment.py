"""Profiles, runs and the notebooks, on the bundled sample with a tiny backbone."""

import gzip
import json
from dataclasses import replace

import nbformat
import pandas as pd
import pytest
import tiny
import yaml
from typer.testing import CliRunner

from halluspan import train_detector
from halluspan.cli import app
from halluspan.data.records import Labels
from halluspan.datasets.sample import BUNDLED, load_sample
from halluspan.detector import Detector
from halluspan.errors import HalluspanError, InputError
from halluspan.experiment import memo
from halluspan.experiment.inputs import extract_features, gather_context
from halluspan.experiment.notebooks import run_notebooks
from halluspan.experiment.profile import Profile
from halluspan.experiment.runs import execute_run
from halluspan.experiment.study import Study
from halluspan.features.store import FeatureStore
from halluspan.files import shipped
from halluspan.probe.trainer import Trainer
from halluspan.report.outcomes import SAMPLE_NOTE

NOTEBOOKS = sorted(shipped("notebooks").glob("*.ipynb"))


@pytest.fixture
def profile(encoder, tmp_path):
    def write(**changes):
        paper = {"features": {"backbone": encoder}, "training": {"epochs": 2}}
        best = {"like": "best", "changes": tiny.best_changes(encoder), "keep_predictions": True}
        trials = {f"block {n}": {"features": {"layers": [n]}} for n in (0, 2)}
        values = {
            "data": "sample",
            "evidence": "sample",
            "runs": {"paper-xlmr": {"changes": paper}, "best": best | {"checks": {"none": 2}}},
            "sweeps": {"layers": {"title": "Blocks", "like": "paper-xlmr", "trials": trials}},
        }
        (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(values | changes, sort_keys=False))
        return str(tmp_path / "tiny.yaml")

    return write


@pytest.fixture
def study(profile, tmp_path, monkeypatch):
    monkeypatch.setenv("HALLUSPAN_CACHE", str(tmp_path / "cache"))
    study = Study.open(profile(), tmp_path / "out")
    study.load_dataset()
    gather_context(study)
    return study


def test_every_notebook_executes_on_ones_own_files(profile, tmp_path):
    """`make run` does the same on the bundled sample. These files name no language and no id."""
    data = {split: str(tmp_path / f"{split}.csv") for split in ("train", "test")}
    for split, path in data.items():
        rows = [(r.question, r.answer, r.context, str(r.gold.hard)) for r in load_sample(split)]
        columns = ["question", "answer", "context", "hard_labels"]
        pd.DataFrame(rows, columns=columns).to_csv(path, index=False)
    own = profile(data=data, evidence="given", keep_notebooks=True)
    report = run_notebooks(own, tmp_path / "out").read_text(encoding="utf-8")
    assert len(NOTEBOOKS) == 8 and report.count("<img") >= 7
    for source in NOTEBOOKS:
        executed = nbformat.read(tmp_path / "out/results/notebooks" / source.name, 4)
        assert all(cell.execution_count for cell in executed.cells if cell.cell_type == "code")
        assert f'<section id="{source.stem}">' in report
    summary = (tmp_path / "out/results/tables/summary.md").read_text(encoding="utf-8")
    assert "paper-xlmr" in summary and "Published" not in summary and SAMPLE_NOTE not in summary


def test_a_notebook_without_its_input_names_the_one_that_makes_it(profile, tmp_path):
    with pytest.raises(HalluspanError, match=r"02_context stopped: .*Notebook 01_dataset makes it"):
        run_notebooks(profile(notebooks=["02_context"]), tmp_path / "out")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_source_notebooks_hold_no_outputs(path):
    assert not any(cell.get("outputs") for cell in nbformat.read(path, 4).cells)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"epochs": 3}, r"tiny\.yaml: epochs: unknown parameter"),
        ({"runs": {"a": {"changes": {"head": {"hiden": 3}}}}}, r"run a: head\.hiden: unknown"),
        ({"runs": {"a": {"like": "b"}}}, "`like: b` is none of paper, best"),
        ({"runs": {"../a": {}}}, "should match pattern"),
        ({"notebooks": ["08_more"]}, "08_more is none of 00_tour"),
    ],
)
def test_unknown_parameters_are_rejected(profile, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        run_notebooks(profile(**changes), tmp_path / "out")


def test_the_paper_profile_differs_from_smollm2_in_model_and_window_alone():
    small = Profile.load("cpu").configs()["paper-smollm2"]
    for name, config in Profile.load("paper").configs().items():
        own = {"backbone": config.features.backbone, "window": config.features.window}
        evidence = "none" if name.endswith("no-context") else "given"
        assert config == small.changed(features=own, evidence=evidence)


def test_the_ladder_climbs_from_the_paper_to_best():
    cpu = Profile.load("cpu")
    first, *_, last = cpu.trials("ladder").values()
    assert (first, last) == (
        cpu.configs()["paper-xlmr"],
        cpu.configs()["best"].changed(adapter=None),
    )


def test_a_run_resumes_and_test_labels_change_nothing_but_scores(study, monkeypatch):
    folder = execute_run(study, "best")
    manifest = json.loads((folder / "manifest.json").read_text())
    assert {"config", "commit", "model", "data", "versions", "hardware", "format_version"} < set(
        manifest
    )
    predictions = (folder / "predictions.jsonl.gz").read_bytes()
    assert len(gzip.decompress(predictions).splitlines()) == 42
    scores = pd.read_csv(folder / "scores.csv")

    study.save("context", "test", [replace(r, labels=Labels()) for r in study.records("test")])
    monkeypatch.setenv("HALLUSPAN_CACHE", str(study.out / "empty"))
    execute_run(study, "best")
    assert (folder / "predictions.jsonl.gz").read_bytes() == predictions
    assert not pd.read_csv(folder / "scores.csv").equals(scores)

    for slow in (Trainer.cross_validate, Trainer.fit):
        monkeypatch.setattr(Trainer, slow.__name__, None)
    monkeypatch.setattr(Detector, "predict", None)
    execute_run(study, "best")
    assert (folder / "predictions.jsonl.gz").read_bytes() == predictions


def test_a_run_goes_on_from_an_earlier_one_and_takes_partners(profile, encoder, tmp_path):
    folders, still = tmp_path / "out/detectors", {"learning_rate": 1e-12}
    runs = {
        "one": {"like": "best", "changes": tiny.best_changes(encoder)},
        "two": {"like": "one", "changes": {"start": "one", "seed": 1, "training": still}},
        "both": {"like": "one", "changes": {"seed": 1}, "partners": [str(folders / "one")]},
    }
    study = Study.open(profile(runs=runs, sweeps={}), tmp_path / "out", keep_finished=True)
    study.load_dataset()
    gather_context(study)
    assert list(extract_features(study).index) == ["one", "both"]
    assert all(study.keeps(execute_run(study, name)) for name in runs)
    one, two, both = (Detector.load(folders / name) for name in runs)
    first, kept, fresh = (detector.probe.head.wide.weight for detector in (one, two, both))
    assert kept.allclose(first) and not fresh.allclose(first, atol=1e-3)
    assert [partner.probe.digest() for partner in both.partners] == [one.probe.digest()]


def test_test_features_over_the_limit_are_streamed(study, tmp_path):
    cramped = replace(study, profile=study.profile.changed(store_limit_gb=1e-6))
    folder = execute_run(cramped, "paper-xlmr")
    extractor = Trainer(study.profile.configs()["paper-xlmr"], study.records("train")).extractor
    assert len(list(FeatureStore(extractor).root.glob("*/*"))) == 70
    assert len(pd.read_csv(folder / "scores.csv")) == 42


def test_a_step_is_recomputed_after_damage():
    assert [memo.remembered("key", lambda n=n: n)["value"] for n in (1, 2)] == [1, 1]
    path = memo.place("key").with_suffix(".json")
    path.write_text(path.read_text().replace('"value": 1', '"value": 7'))
    assert memo.remembered("key", lambda: 3)["value"] == 3


def test_equal_configs_share_their_finished_steps():
    profile = Profile.load("grounded")
    run, trial = profile.configs()["grounded"], profile.trials("adapters")["adapted"]
    assert run == trial
    assert memo.place(run.model_dump()) == memo.place(trial.model_dump())


def test_train_saves_a_detector_and_reports_scores(encoder, tmp_path):
    (tmp_path / "changes.yaml").write_text(yaml.safe_dump(tiny.best_changes(encoder)))
    arguments = [
        BUNDLED / "sample.jsonl",
        "-o",
        tmp_path / "mine",
        "--config",
        tmp_path / "changes.yaml",
    ]
    result = CliRunner().invoke(
        app, ["train", *map(str, arguments), "--json"], catch_exceptions=False
    )
    assert {row["n"] for row in json.loads(result.stdout)["languages"].values()} == {8}
    assert len(Detector.load(tmp_path / "mine").detect("Why?", "Because.").probabilities) == 8


def test_train_names_the_line_without_labels(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"answer": "a", "hard_labels": []}\n{"answer": "b"}\n')
    result = CliRunner().invoke(
        app, ["train", str(tmp_path / "a.jsonl"), "-o", str(tmp_path / "d")]
    )
    assert isinstance(result.exception, InputError) and "a.jsonl, line 2" in str(result.exception)
    assert not (tmp_path / "d").exists()


def test_train_refuses_records_whose_evidence_failed():
    rows = [{"id": "a", "answer": "Yes.", "hard_labels": [], "evidence_error": "timeout"}]
    with pytest.raises(InputError, match="id 'a', could not be retrieved"):
        train_detector(rows)
