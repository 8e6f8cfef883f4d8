"""Whatever a researcher changes at a seam, the caches never answer with the old values."""

import importlib
import os
import subprocess
import sys
from dataclasses import replace
from functools import partial

import pytest

from halluspan import Detector, Record
from halluspan.backbone import anatomy
from halluspan.datasets.registry import DATASETS, Dataset
from halluspan.datasets.sample import load_sample
from halluspan.experiment.steps import Fitting, predict_all
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.features.kinds import KINDS, Kind
from halluspan.features.store import FeatureStore
from halluspan.probe.recipes import PAPER

RECORDS = load_sample("train")[:12]
BODY = "def mine(seen):\n    return seen.values[slice(*seen.window.answer), :1] * 0 + VALUE\n"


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


@pytest.mark.parametrize("way", ["as it is", "in a partial", "from a cell", "typed in a cell"])
def test_an_edited_function_is_never_read_from_the_store(encoder, tmp_path, monkeypatch, way):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for value in (1, 2):
        (tmp_path / "my_kind.py").write_text(f"VALUE = {value}\n{BODY}")
        module = importlib.reload(importlib.import_module("my_kind"))
        cell = {"VALUE": value, "my_kind": module, "__name__": "__main__"}
        exec(f"{BODY}def calling(seen): return my_kind.mine(seen)", cell)
        function = {
            "as it is": module.mine,
            "in a partial": partial(module.mine),
            "from a cell": cell["calling"],
            "typed in a cell": cell["mine"],
        }[way]
        monkeypatch.setitem(KINDS, "mine", Kind(1, function, "hook_resid_post"))
        extractor = Extractor(FeatureConfig(backbone=encoder, hooks=["mine"], layers=[0]))
        stored = FeatureStore(extractor, tmp_path).read(extractor.prepare(Record("In 1942.")))
        assert stored.unique().tolist() == [value]


def test_old_code_that_still_runs_leaves_nothing_for_the_new(tmp_path):
    """A file is edited under a running kernel. Later processes share their hash, but not its."""
    (path := tmp_path / "my_kind.py").write_text(f"VALUE = 1\n{BODY}")
    os.utime(path, (0, 0))

    def hashed(first="pass"):
        start = "import my_kind; from halluspan.files import code_digest"
        program = f"{start}; {first}; print(code_digest(my_kind.mine))"
        return subprocess.check_output([sys.executable, "-B", "-c", program], cwd=tmp_path)

    before = hashed()
    during = hashed("import time; time.sleep(0.05); open('my_kind.py', 'a').write('VALUE = 2')")
    after = hashed()
    assert len({before, during, after}) == 3 and hashed() == after
