"""Profiles, runs and sweeps, on the bundled sample with a tiny backbone."""

import gzip
import json
from dataclasses import replace

import pandas as pd
import pytest
import tiny
import yaml
from cells import prepared, run_cells
from typer.testing import CliRunner

from halluspan import train_detector
from halluspan.cli import app
from halluspan.data.records import Labels
from halluspan.datasets.sample import BUNDLED
from halluspan.detector import Detector
from halluspan.errors import InputError
from halluspan.experiment import memo
from halluspan.experiment.profile import Profile
from halluspan.experiment.runs import execute_run
from halluspan.experiment.study import Study
from halluspan.features.store import FeatureStore
from halluspan.files import shipped
from halluspan.probe.config import RunConfig
from halluspan.probe.trainer import Trainer


@pytest.fixture
def study(profile, tmp_path, monkeypatch):
    monkeypatch.setenv("HALLUSPAN_CACHE", str(tmp_path / "cache"))
    return prepared(profile(), tmp_path / "out")


@pytest.mark.parametrize("name", ["paper", "replication"])
def test_the_papers_runs_differ_from_its_recipe_in_model_and_evidence_alone(name):
    configs = Profile.load(name).configs()
    assert len(configs) == 4
    for run, config in configs.items():
        own = {"backbone": config.features.backbone, "window": 2048}
        evidence = "none" if run.endswith("no-context") else "given"
        assert config == RunConfig().changed(features=own, evidence=evidence)


@pytest.mark.parametrize("name", ["replication", "cpu", "grounded"])
def test_a_profile_would_keep_the_committed_results(name):
    study = replace(Study.open(name, keep_finished=True), results=shipped("results"))
    folders = [study.results / "runs" / run for run in study.profile.runs]
    folders += [study.results / "sweeps" / sweep for sweep in study.profile.sweeps]
    assert [folder.name for folder in folders if study.makes(folder) and folder.exists()] == []


def test_the_ladder_climbs_from_the_paper_to_xlmr():
    cpu = Profile.load("cpu")
    first, *_, last = cpu.trials("ladder").values()
    assert (first, last) == (cpu.config("paper-xlmr"), cpu.config("xlmr").changed(adapter=None))


def test_a_run_resumes_and_test_labels_change_nothing_but_scores(study, monkeypatch):
    folder = execute_run(study, "best")
    manifest = json.loads((folder / "manifest.json").read_text())
    assert {"config", "commit", "model", "versions", "hardware", "format_version"} < set(manifest)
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
    changes = tiny.best_changes(encoder)
    changes["training"]["epochs"] = 1
    runs = {
        "one": {"like": "best", "changes": changes},
        "two": {"like": "one", "changes": {"start": "one", "seed": 1, "training": still}},
        "both": {"like": "one", "changes": {"seed": 1}, "partners": [str(folders / "one")]},
    }
    own = profile(runs=runs, sweeps={})
    study = replace(prepared(own, tmp_path / "out"), keep_finished=True)
    stored = run_cells("03_activations", "work", profile=own, out=study.out)["costs"]
    assert list(stored) == ["one", "both"]
    assert not any(study.makes(execute_run(study, name)) for name in runs)
    one, two, both = (Detector.load(folders / name) for name in runs)
    first, kept, fresh = (detector.probe.head.wide.weight for detector in (one, two, both))
    assert kept.allclose(first) and not fresh.allclose(first, atol=1e-3)
    assert [partner.probe.digest() for partner in both.partners] == [one.probe.digest()]

    changed = study.profile.changed(runs={"both": {"changes": {"seed": 2}}})
    remade = [replace(study, profile=changed).makes(study.results / "runs" / n) for n in runs]
    assert remade == [False, False, True]


def test_test_features_over_the_limit_are_streamed(study):
    cramped = replace(study, profile=study.profile.changed(store_limit_gb=1e-6))
    folder = execute_run(cramped, "paper-xlmr")
    extractor = Trainer(study.profile.config("paper-xlmr"), study.records("train")).extractor
    assert len(list(FeatureStore(extractor).root.glob("*/*"))) == 70
    assert len(pd.read_csv(folder / "scores.csv")) == 42


def test_a_step_is_recomputed_after_damage():
    assert [memo.remembered("key", lambda n=n: n)["value"] for n in (1, 2)] == [1, 1]
    path = memo.place("key").with_suffix(".json")
    path.write_text(path.read_text().replace('"value": 1', '"value": 7'))
    assert memo.remembered("key", lambda: 3)["value"] == 3


def test_equal_configs_share_their_finished_steps():
    trials = Profile.load("grounded").trials("ragtruth-size")
    spelled_out = trials["none"].changed(training={"mix": {"ragtruth-all": {"share": 1}}})
    assert memo.place(trials["none"].model_dump()) != memo.place(trials["all"].model_dump())
    assert memo.place(spelled_out.model_dump()) == memo.place(trials["all"].model_dump())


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
    with pytest.raises(InputError, match=r"id 'a', have no context \(timeout\)"):
        train_detector(rows)
