"""The notebooks on tiny backbones. `make run` executes them all in kernels, on a real one."""

import json
from unittest.mock import patch

import nbformat
import pandas as pd
import pytest
from cells import prepared, run_cells

from halluspan.backbone import anatomy
from halluspan.datasets.registry import DATASETS
from halluspan.datasets.sample import load_sample
from halluspan.errors import HalluspanError, InputError
from halluspan.evidence.folder import Folder
from halluspan.evidence.source import RetrievalError
from halluspan.experiment.notebooks import run_profile
from halluspan.experiment.runs import execute_run
from halluspan.experiment.study import Study
from halluspan.features import kinds
from halluspan.files import shipped
from halluspan.probe import heads

NOTEBOOKS = sorted(shipped("notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_source_notebooks_hold_no_outputs(path):
    assert not any(cell.get("outputs") for cell in nbformat.read(path, 4).cells)


def test_the_tour_gives_the_packages_features(decoder):
    names = run_cells("00_tour", times=2, backbone=decoder)
    assert names["ours"].allclose(names["features"], atol=1e-3)
    assert "Utzon" in names["context"]


def test_the_tour_takes_a_long_chinese_answer(decoder):
    answer = "悉尼歌剧院于1983年落成。" * 30 + "<b>"
    record = {"question": "悉尼歌剧院何时落成？", "answer": answer, "gold": [(6, 10)]}
    names = run_cells("00_tour", backbone=decoder, **record)
    assert len(names["chances"]) == len(answer) and names["chances"].min() > 0
    assert "<b>" not in "".join(names["pieces"])


def test_the_steps_take_ones_own_files_and_every_cell_runs_twice(profile, tmp_path):
    """These files name no language and no id."""
    data = {split: str(tmp_path / f"{split}.csv") for split in ("train", "test")}
    for split, path in data.items():
        rows = [(r.question, r.answer, r.context, str(r.gold.hard)) for r in load_sample(split)]
        columns = ["question", "answer", "context", "hard_labels"]
        pd.DataFrame(rows[::2], columns=columns).to_csv(path, index=False)
    parameters = {"profile": profile(data=data), "out": tmp_path}
    for path in NOTEBOOKS[1:7]:
        shown = run_cells(path.stem, times=2, **parameters)["shown_values"]
        assert not any(value.empty for value in shown if isinstance(value, pd.DataFrame)), path
    assert {path.parent.name for path in tmp_path.glob("results/*/*/manifest.json")} == {
        *("paper-xlmr", "best", "layers"),
        *("baseline-mark-all", "baseline-mark-none", "baseline-absent-words"),
    }

    kept = run_cells("03_activations", "work", keep_finished=True, **parameters)["costs"]
    assert [cost[-1] for cost in kept.values()] == ["from its manifest"] * 2


def test_the_extensions_are_trained(decoder):
    before = list(anatomy.ANATOMIES)
    try:
        with patch.dict(DATASETS), patch.dict(kinds.KINDS), patch.dict(heads.KINDS):
            names = run_cells("08_extending", times=2, backbone=decoder)
            assert len(anatomy.ANATOMIES) == len(before) + 1
            assert isinstance(names["detector"].probe.head.members[0], names["Neighbours"])
            assert "blocks.0.size" in names["detector"].extractor.widths
    finally:
        anatomy.ANATOMIES[:] = before


def test_a_notebook_names_all_that_must_run_before_it(profile, tmp_path):
    with pytest.raises(HalluspanError, match="Run 01_dataset, then 02_context first"):
        run_cells("04_classifier", profile=profile(), out=tmp_path)
    run_cells("01_dataset", "work", profile=profile(), out=tmp_path)
    with pytest.raises(HalluspanError, match="Run 02_context, then 04_classifier first"):
        Study.open(profile(), tmp_path).require("04_classifier")


def test_searches_that_always_fail_stop_a_profile_unless_it_counts_them(profile, tmp_path):
    lost, search = load_sample("test")[0], Folder.search

    def failing(self, query, lang, limit):
        if lost.question in query:
            raise RetrievalError("refused")
        return search(self, query, lang, limit)

    with patch.object(Folder, "search", failing):
        with pytest.raises(HalluspanError, match=f"id {lost.id}: refused.*`allow_failed: 1`"):
            prepared(profile(evidence="sample"), tmp_path)
        study = prepared(profile(evidence="sample", allow_failed=1), tmp_path)
    assert [r.id for r in study.records("test") if not r.context] == [lost.id]
    data = json.loads((execute_run(study, "paper-xlmr") / "manifest.json").read_text())["data"]
    assert (data["queries"], data["failed_searches"]) == ("rules", {"train": 0, "test": 1})


def test_only_makes_one_run_and_the_tables_and_its_notices_reach_the_log(profile, tmp_path, capfd):
    tables = run_profile(profile(), tmp_path, only=["paper-xlmr"])
    assert [path.name for path in tmp_path.glob("results/[rs]*/*")] == ["paper-xlmr"]
    assert any("paper-xlmr" in path.read_text("utf-8") for path in tables.rglob("*.md"))
    assert not (tmp_path / "notebooks/03_activations.ipynb").exists()
    assert "Run paper-xlmr" in capfd.readouterr().err


def test_a_report_has_its_contents_and_kept_notebooks_name_no_folder(
    profile, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    profile(notebooks=["01_dataset"], keep_notebooks=True, runs={}, sweeps={})
    report = run_profile("tiny.yaml").read_text(encoding="utf-8")
    assert '<a href="#01_dataset">01 · The dataset</a>' in report and "<img" in report
    kept = (tmp_path / "out/tiny/results/notebooks/01_dataset.ipynb").read_text(encoding="utf-8")
    assert "image/png" in kept and tmp_path.name not in kept


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        ({"epochs": 3}, {}, r"tiny\.yaml: epochs: unknown parameter"),
        ({"runs": {"../a": {}}}, {}, "should match pattern"),
        ({"tables": {"table2": ["a"]}}, {}, "tables: a is no run of this profile"),
        ({"notebooks": ["08_more"]}, {}, "08_more is none of 00_tour"),
        ({}, {"only": ["layer"]}, "layer is none of paper-xlmr, best, layers"),
    ],
)
def test_unknown_names_are_refused(profile, tmp_path, keys, options, message):
    with pytest.raises(InputError, match=message):
        run_profile(profile(**keys), tmp_path, **options)
