"""Whatever a researcher changes at a seam, the caches never answer with the old values."""

import importlib
import sys
from dataclasses import replace
from functools import partial

import pytest

from halluspan import Detector, Record, files
from halluspan.backbone import anatomy
from halluspan.datasets.registry import DATASETS, Dataset
from halluspan.datasets.sample import load_sample
from halluspan.experiment import memo
from halluspan.experiment.steps import Fitting, predict_all
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.features.kinds import KINDS, Kind
from halluspan.features.store import FeatureStore
from halluspan.probe import heads
from halluspan.probe.recipes import PAPER
from halluspan.probe.trainer import Trainer

RECORDS = load_sample("train")[:12]
BODY = """import my_helper
def mine(seen):
    return seen.values[slice(*seen.window.answer), :1] * 0 + my_helper.VALUE
"""


def column(seen, number=0):
    return seen.values[slice(*seen.window.answer), number, None]


def doubt(example):
    return [[example.record.extra["doubt"]]] * len(example)


def doubting(every):
    return [replace(r, extra={"doubt": n % every}) for n, r in enumerate(RECORDS)]


@pytest.fixture
def trained(encoder):
    def train(*hooks, records=RECORDS, **changes):
        features = {"backbone": encoder, "hooks": hooks, "layers": [1]}
        return Fitting(PAPER.changed(features=features, **changes), records).probe()[0]

    return train


@pytest.mark.parametrize("name", ["mine", "blocks.1.mine"])
def test_a_changed_kind_is_trained_again(trained, monkeypatch, name):
    first = Kind(1, column, "hook_resid_post")
    others = [
        replace(first, reads="hook_attn_out"),
        replace(first, function=partial(column, number=1)),
    ]
    weights = []
    for kind in [first, *others, first]:
        monkeypatch.setitem(KINDS, "mine", kind)
        weights.append(trained("hook_resid_post", name).digest())
    assert len(set(weights)) == 3 and weights[0] == weights[-1]


def test_a_corrected_anatomy_is_read_again(trained, monkeypatch):
    before = trained("hook_attn_out").digest()
    entries = [replace(entry, attention=entry.weights or "none") for entry in anatomy.ANATOMIES]
    monkeypatch.setattr(anatomy, "ANATOMIES", entries)
    assert trained("hook_attn_out").digest() != before


def test_a_column_that_only_a_new_kind_reads_counts(trained, monkeypatch):
    monkeypatch.setitem(KINDS, "doubt", Kind(1, doubt))
    train = partial(trained, "hook_resid_post", "doubt", records=doubting(2))
    assert train().digest() != train(records=doubting(3)).digest()

    detector = Detector(train())
    one, other = (predict_all(detector, doubting(every))[0][2] for every in (2, 3))
    assert one.tolist() != other.tolist()

    weights = set()
    for every in (2, 3):
        monkeypatch.setitem(DATASETS, "more", Dataset(lambda split, n=every: doubting(n)))
        weights.add(train(training={"mix": {"more": {}}}).digest())
    assert len(weights) == 2


@pytest.mark.parametrize("edited", ["my_kind", "my_helper"])
def test_an_edited_module_is_never_read_from_the_store(encoder, tmp_path, monkeypatch, edited):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name, text in {"my_helper": "VALUE = 0", "my_kind": BODY}.items():
        (tmp_path / f"{name}.py").write_text(f"{text}\n")
        monkeypatch.delitem(sys.modules, name, raising=False)
    for value in (1, 2):
        with (tmp_path / f"{edited}.py").open("a") as file:
            file.write(
                f"VALUE = {value}\n" if edited == "my_helper" else f"my_helper.VALUE = {value}\n"
            )
        importlib.reload(importlib.import_module(edited))
        function = importlib.import_module("my_kind").mine
        monkeypatch.setitem(KINDS, "mine", Kind(1, function, "hook_resid_post"))
        extractor = Extractor(FeatureConfig(backbone=encoder, hooks=["mine"], layers=[0]))
        store = FeatureStore(extractor, tmp_path / "store")
        assert store.read(extractor.prepare(Record("In 1942."))).unique().tolist() == [value]
    del store
    assert not list((tmp_path / "store").iterdir())


def test_a_changed_head_is_trained_again(trained, monkeypatch):
    class Mine(heads.PerToken):
        def forward(self, hidden, lengths):
            return super().forward(hidden, lengths) + shift

    monkeypatch.setitem(heads.KINDS, "mine", Mine)
    weights = set()
    for shift in (0, 1):  # noqa: B007
        weights.add(trained("hook_resid_post", head={"kind": "mine"}).digest())
    assert len(weights) == 2


def test_a_step_is_kept_until_the_packages_code_changes(trained, monkeypatch):
    def fit(*_, **__):
        raise AssertionError("trained again")

    before = trained("hook_resid_post").digest()
    monkeypatch.setattr(Trainer, "fit", fit)
    assert trained("hook_resid_post").digest() == before
    monkeypatch.setattr(memo, "code_digest", lambda: "edited")
    with pytest.raises(AssertionError, match="trained again"):
        trained("hook_resid_post")


def test_old_code_that_still_runs_leaves_nothing_for_the_new(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "PACKAGE", tmp_path)
    (tmp_path / "kind.py").write_text("VALUE = 1")
    running = files.code_key("*.py")
    before = running()
    assert files.code_key("*.py")() == before
    (tmp_path / "kind.py").write_text("VALUE = 2")
    assert len({before, running(), running(), files.code_key("*.py")()}) == 4
