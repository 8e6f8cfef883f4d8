"""What the two releases stored still opens. Their own code wrote it.

See fixtures/released/write.py. Their evidence caches are read in evidence/test_retriever.py.
"""

import json
from pathlib import Path

import pandas as pd
import pytest
import torch
import typer
from safetensors.torch import load_file

from halluspan import Detector, export_features, read_records
from halluspan.cli import app
from halluspan.features.config import FeatureConfig
from halluspan.probe.config import RunConfig
from halluspan.report.compare import compare_runs
from halluspan.report.outcomes import Results

RELEASED = Path(__file__).parent / "fixtures" / "released"
RUNS = {"32d9214": {"best", "paper"}, "ddc4f81": {"best", "grounded", "kinds", "paper"}}
SPANS = [
    json.loads(line)
    for release in RUNS
    for line in (RELEASED / release / "spans.jsonl").read_bytes().splitlines()
]


@pytest.fixture(autouse=True)
def beside_the_backbones(monkeypatch):
    monkeypatch.chdir(RELEASED)


def stored(path):
    return json.loads(Path(path).read_bytes())


def test_every_documented_flag_is_still_there():
    commands = typer.main.get_command(app).commands
    for name, flags in stored("flags.json").items():
        assert set(flags) <= {flag for option in commands[name].params for flag in option.opts}


@pytest.mark.parametrize("name", dict.fromkeys(row["detector"] for row in SPANS))
def test_a_detector_gives_the_spans_that_its_release_gave(name, tmp_path):
    detector = Detector.load(name, precision="fp32")
    for row in (row for row in SPANS if row["detector"] == name):
        results = detector.detect_batch("records.jsonl", threshold=row["threshold"])
        assert [[[s.start, s.end] for s in r.spans] for r in results] == row["spans"]
        assert [r.score for r in results] == pytest.approx(row["scores"], abs=1e-4)
        cited = [
            [s.evidence and r.record.context.find(s.evidence) for s in r.spans] for r in results
        ]
        assert cited == row["evidence"]
    if Path(name).is_dir():  # a shipped one's backbone takes seconds to load again
        detector.save(tmp_path)
        assert Detector.load(tmp_path).probe.digest() == detector.probe.digest()


@pytest.mark.parametrize("release", RUNS)
def test_runs_and_sweeps_open_whole(release):
    results = Results.load(folder := Path(release, "results"))
    assert set(results.runs) == RUNS[release] and results.counts.test.sum() > 0
    for name, run in results.runs.items():
        for path in (folder / "runs" / name).glob("*.csv"):
            table = run.scores if path.stem == "scores" else run.table(path.stem)
            written = pd.read_csv(path).select_dtypes("number").dropna(axis=1)
            pd.testing.assert_frame_equal(table[written.columns], written)
        detector = stored(Path(release, "detectors", name, "detector.json"))
        assert RunConfig.parse(run.config, name) == RunConfig.parse(detector["config"], name)

    sweep, written = results.sweeps["head"], pd.read_csv(folder / "sweeps/head/scores.csv")
    given = written.query("set == 'given'") if "set" in written else written
    for trial, units in {"narrow": 2, "wide": 8}.items():
        assert list(sweep.trials[trial].iou) == list(given.iou[given.trial == trial])
        assert RunConfig.parse(sweep.manifest["trials"][trial]["config"], "").head.hidden == units


def test_runs_of_the_two_releases_can_be_compared():
    runs = ["32d9214/results/runs/paper", "ddc4f81/results/runs/best"]
    [found] = compare_runs(*runs).query("lang == 'mean' and metric == 'spearman'").itertuples()
    first, second = (pd.read_csv(f"{run}/scores.csv").spearman.mean() for run in runs)
    assert (found.n, found.a, found.b) == pytest.approx((12, first, second)) and first != second


def test_exported_features_are_made_again_from_their_own_config(tmp_path):
    old = Path("ddc4f81/features")
    config = FeatureConfig.parse(stored(old / "features.json")["features"], old)
    tokens = export_features(list(read_records("records.jsonl"))[:2], tmp_path, config)
    for key in ("format_version", "widths"):
        assert stored(tmp_path / "features.json")[key] == stored(old / "features.json")[key]
    pd.testing.assert_frame_equal(*(pd.read_parquet(f / "tokens.parquet") for f in (tmp_path, old)))
    [name] = set(tokens.file)
    torch.testing.assert_close(load_file(tmp_path / name), load_file(old / name), atol=1e-3, rtol=0)
