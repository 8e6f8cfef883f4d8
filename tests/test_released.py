"""Programs and files from the first release. Its own code wrote these fixtures."""

import json
from pathlib import Path

import pytest
import typer

from halluspan import Detector
from halluspan.cli import app
from halluspan.datasets.sample import load_sample
from halluspan.probe.config import RunConfig
from halluspan.probe.recipes import BEST
from halluspan.report.build import Report

RELEASED = Path(__file__).parent / "fixtures" / "released"


def test_every_released_flag_is_still_there():
    commands = typer.main.get_command(app).commands
    for name, flags in json.loads((RELEASED / "flags.json").read_bytes()).items():
        assert set(flags) <= {flag for option in commands[name].params for flag in option.opts}


def test_the_released_detector_gives_its_released_results(tmp_path):
    detector = Detector.load("xlmr", precision="fp32")
    lines = (RELEASED / "xlmr.jsonl").read_text(encoding="utf-8").splitlines()
    results = detector.detect_batch(load_sample("test")[::3])
    for expected, result in zip(map(json.loads, lines), results, strict=True):
        found = result.as_json()
        assert found["hard_labels"] == expected["hard_labels"]
        assert found["score"] == pytest.approx(expected["score"], abs=2e-4)
        assert [s["evidence"] for s in found["spans"]] == [s["evidence"] for s in expected["spans"]]
    detector.save(tmp_path)
    assert Detector.load(tmp_path).probe.digest() == detector.probe.digest()


def test_a_released_run_and_sweep_open_whole():
    report = Report(RELEASED / "results")
    run, sweep = report.results.runs["best"], report.results.sweeps["head"]
    assert RunConfig.parse(run.config, "").changed(features={"revision": None}) == BEST
    assert [len(rows) for rows in (run.scores, *sweep.trials.values())] == [10, 5, 5]
    assert f"{run.scores.iou.mean():.3f}" in report.tables["summary"].markdown()
    assert {"curves", "calibration", "ablations-head"} <= set(report.figures)
