"""Programs and files from the first release. Its own code wrote these fixtures."""

import importlib
import inspect
import json
import pkgutil
from pathlib import Path

import pandas as pd
import pytest
import typer

from halluspan import Detector, moved
from halluspan.cli import app
from halluspan.datasets.sample import load_sample
from halluspan.probe.config import RunConfig
from halluspan.probe.recipes import BEST
from halluspan.report.build import Report

RELEASED = Path(__file__).parent / "fixtures" / "released"


@pytest.mark.parametrize("line", (RELEASED / "imports.txt").read_text().splitlines())
def test_every_import_of_the_released_docs_and_notebooks_works(line):
    exec(line, names := {})
    assert names[line.split()[-1]] is not None


def test_every_released_function_class_and_method_takes_its_released_arguments():
    """A line holds a name and its arguments: `=` marks a default, and keywords follow `*`."""
    for line in (RELEASED / "signatures.txt").read_text().splitlines():
        name, *arguments = line.split()
        found = pkgutil.resolve_name(f"halluspan.{name}")
        if not arguments:
            continue
        parameters = [p for p in inspect.signature(found).parameters.values() if p.name != "self"]
        in_order = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
        released = [argument.rstrip("=") for argument in arguments]
        positional = released[: released.index("*")] if "*" in released else released
        assert in_order[: len(positional)] == positional, name
        assert set(released) - {"*"} <= {p.name for p in parameters}, name
        needed = [p for p in parameters if p.default is p.empty and "VAR" not in p.kind.name]
        assert {p.name for p in needed} <= set(arguments), name


@pytest.mark.parametrize("old", moved.MOVED)
def test_an_old_path_gives_the_same_objects_as_the_new_one(old):
    module = importlib.import_module(f"halluspan.{old}")
    home = importlib.import_module(f"halluspan.{moved.MOVED[old].split()[0]}")
    own = {n: v for n, v in vars(home).items() if getattr(v, "__module__", "") == home.__name__}
    assert own and all(getattr(module, name) is value for name, value in own.items())
    assert not hasattr(module, "never_existed")


@pytest.mark.parametrize(("old", "new"), moved.RENAMED.items())
def test_a_renamed_class_keeps_its_old_name(old, new):
    module, _, name = old.rpartition(".")
    assert getattr(importlib.import_module(f"halluspan.{module}"), name).__name__ == new


def test_every_released_flag_is_still_there():
    commands = typer.main.get_command(app).commands
    for name, flags in json.loads((RELEASED / "flags.json").read_bytes()).items():
        assert set(flags) <= {flag for option in commands[name].params for flag in option.opts}


def test_every_table_keeps_its_released_csv_columns():
    """The committed tables equal a rebuild, so they stand for what the code writes."""
    tables = Path(__file__).parents[1] / "results" / "tables"
    for name, columns in map(str.split, (RELEASED / "columns.txt").read_text().splitlines()):
        assert set(columns.split(",")) <= set(pd.read_csv(tables / f"{name}.csv")), name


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
