"""Released calls that the package no longer makes itself, through their released paths."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from halluspan import Detector, Record
from halluspan.datasets.sample import load_sample
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.report.build import Report

RELEASED = Path(__file__).parent / "fixtures" / "released"
RECORDS = load_sample("test")[:4]


@pytest.fixture(scope="module")
def extractor(encoder):
    return Extractor(FeatureConfig(backbone=encoder, hooks=["hook_match"], precision="fp32"))


@torch.no_grad()
def test_a_watcher_gets_each_windows_residual_from_which_its_matches_follow(extractor):
    from halluspan.features.matching import answer_cosines, match_features
    from halluspan.features.nearest import Resemblance
    from halluspan.probe.heads import derived_width

    example, seen = extractor.prepare(RECORDS[0]), {}
    [window], resemblance = example.windows, Resemblance(extractor.names)

    def watch(name, window, activation):
        seen[name] = torch.cat([activation, torch.ones_like(activation[:3])])  # as if padded
        resemblance.watch(name, window, activation)

    [found] = extractor.activations([example], watch=watch)
    matches = [match_features(residual, window) for residual in seen.values()]
    torch.testing.assert_close(torch.cat(matches, dim=1), found)
    cosines = answer_cosines(seen["blocks.2.hook_resid_post"], window)
    assert cosines[:, slice(*window.answer)].diagonal() == pytest.approx(1, abs=1e-5)
    nearest = example.sentences[0][cosines[:, slice(*window.evidence)].sum(0).argmax()]
    assert resemblance.place(example, 0, len(RECORDS[0].answer)) == example.passages.spans[nearest]
    assert derived_width(extractor.config, 3) == extractor.width == 24


@pytest.mark.parametrize("backbone", ["encoder", "deberta"])
@torch.no_grad()
def test_a_backend_of_ones_own_is_run_with_ids_and_a_mask(backbone, request):
    from halluspan.features.activations import Reader

    folder = request.getfixturevalue(backbone)
    extractor = Extractor(FeatureConfig(backbone=folder, hooks=["hook_match"], precision="fp32"))

    class Own:
        model, masks = extractor.reader.backend.model, []

        def run(self, ids, mask, names, listen):
            self.masks.append(mask)
            extractor.reader.backend.run(ids, mask, names, listen)

    windows = [extractor.prepare(record).windows[0] for record in RECORDS]
    found = Reader(Own(), extractor.names, extractor.device, padding=1)(windows)
    torch.testing.assert_close(found, extractor.reader(windows), atol=1e-4, rtol=1e-4)
    assert any(mask is not None for mask in Own.masks)


def test_predict_gives_the_labels_of_detection(tiny_detector):
    from halluspan.experiment.steps import predict

    detector = Detector.load(tiny_detector)
    labels, _ = predict(detector, RECORDS)
    assert [one.hard for one in labels] == [r.labels.hard for r in detector.detect_batch(RECORDS)]
    assert any(one.hard for one in labels)


def test_a_reply_cache_shares_its_files_with_the_services(tmp_path):
    from halluspan.evidence.cache import ReplyCache
    from halluspan.evidence.service import Service

    cache, query = ReplyCache("search", tmp_path), {"q": "Oslo"}
    cache.write(cache.path("server", query), query, ["kept"])
    assert Service("search", 1, cache=tmp_path).fetch("server", query, list) == ["kept"]
    assert cache.read(cache.path("server", query)) == ["kept"]
    assert cache.read(cache.path("another", query)) is None


def test_encodings_are_told_apart():
    from halluspan.data.encoding import code_page, unicode_encoding

    text = "Příliš žluťoučký kůň úpěl ďábelské ódy."
    for name in ("utf-8", "utf-16"):
        assert unicode_encoding(io.BytesIO(text.encode(name))) == name
    assert unicode_encoding(file := io.BytesIO(text.encode("cp1250"))) is None
    assert code_page(file) == ("cp1250", text)


def test_cells_are_written_as_released():
    from halluspan.report.table import cells, difference, interval, number, p_value

    row = {"lang": "de", "value": 0.0125, "low": -0.002, "high": 0.03, "p_holm": 0.0004}
    assert difference(row) == "+0.013 [−0.002, +0.030]*" and p_value(row) == "<0.001"
    assert [number(-1.26, 1), number(np.nan)] == ["−1.3", "–"]
    rows = pd.DataFrame([row | {"p_holm": 0.2}, {"lang": "fi", "value": 0.5}])
    found = cells(rows, interval, "lang").to_dict()
    assert found == {"de": "0.013 [−0.002, 0.030]", "fi": "0.500"}


def test_a_highlight_makes_a_page_and_the_best_team_is_named():
    from halluspan.report.highlight import Highlight

    from halluspan.report.published import best_team

    page = Highlight(Record("1 < 2")).page()
    assert page.startswith("<!doctype html>") and "1 &lt; 2" in page
    assert best_team().team.tolist() == ["UCSC"] * 14


def test_each_table_is_drawn_with_its_own_values():
    from halluspan.report.paper_tables import ours

    from halluspan.report import figures

    report = Report(RELEASED / "results")
    tables, rows = report.tables, ours(report.results.main).query("metric == 'iou'")
    trials = tables["ablations-head"].data.query("kind == 'score' and metric == 'iou'")
    gaps = replace(tables["table5"], data=rows.assign(system="Difference: a less b"))
    drawn = [
        (figures.standings(tables["summary"], ""), rows.query("lang == 'mean'")),
        (figures.languages(tables["table2"], ""), rows),
        (figures.sweep(tables["ablations-head"], ""), trials),
        (figures.sweep_languages(tables["ablations-head"], ""), trials),
        (figures.context_effect(gaps, ""), rows),
    ]
    for figure, expected in drawn:
        assert {x for line in figure.axes[0].lines for x in line.get_xdata()} >= set(expected.value)
    assert figures.context_effect(tables["table5"], "") is None
