from dataclasses import replace

import pytest
import torch

from halluspan.datasets.sample import load_sample
from halluspan.errors import HalluspanError
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.features.store import FeatureStore

RECORDS = load_sample()[32:36]


@pytest.fixture
def opened(encoder, tmp_path):
    def open_store(records=RECORDS, **changes):
        extractor = Extractor(FeatureConfig(backbone=encoder, precision="fp32").changed(**changes))
        return FeatureStore(extractor, tmp_path), [extractor.prepare(r) for r in records]

    return open_store


def test_stored_features_are_the_extracted_ones_and_need_no_model(opened):
    store, examples = opened()
    assert store.bytes_needed(examples) == sum(map(len, examples)) * 199 * 2
    store.fill(examples)
    expected = store.extractor.activations(examples)[0]
    again, examples = opened()
    again.fill(examples)
    torch.testing.assert_close(again.read(examples[0]).float(), expected, rtol=0.01, atol=1e-4)
    assert again.extractor._reader is None


def test_a_changed_setting_or_text_never_reads_stale_features(opened, decoder):
    store, examples = opened()
    store.fill(examples)
    others = [opened(prompt="plain"), opened(precision="bf16"), opened(backbone=decoder)]
    others += [opened(hooks=["hook_match"])]
    for field in ("question", "answer", "context"):
        others.append(opened([replace(r, **{field: getattr(r, field) + " No."}) for r in RECORDS]))
    assert [len(store.missing(examples)) for store, examples in others] == [4] * 7


def test_runs_that_read_the_same_pass_share_it(opened):
    store, examples = opened()
    store.fill(examples)
    subset, some = opened(hooks=["hook_resid_post"], layers=[1])
    assert not subset.missing(some)
    assert torch.equal(subset.read(some[0]), store.read(examples[0])[:, 128:160])
    further, some = opened(hooks=["hook_match"])
    further.fill(some)
    assert not opened()[0].missing(examples)


def test_a_killed_run_resumes(opened, monkeypatch, tmp_path):
    store, examples = opened()
    write = type(tmp_path).write_bytes

    def dies_on_the_third(path, data):
        if len(store.seconds) == 2:
            write(path, data[:100])
            raise KeyboardInterrupt
        write(path, data)

    monkeypatch.setattr(type(tmp_path), "write_bytes", dies_on_the_third)
    with pytest.raises(KeyboardInterrupt):
        store.fill(examples)
    assert opened()[0].missing(examples) == examples[2:]
    assert len(list(tmp_path.glob("*/*"))) == 2


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-9] + bytes(9)]
)
def test_a_damaged_entry_is_rebuilt(opened, damage):
    store, [example, *_] = opened()
    expected, path = store.read(example), store.path(example)
    path.write_bytes(damage(path.read_bytes()))
    assert torch.equal(opened()[0].read(example), expected)
    assert not opened()[0].missing([example])


def test_too_little_disk_is_reported_first(opened, monkeypatch, tmp_path):
    store, examples = opened()
    monkeypatch.setattr(store, "free_bytes", lambda: 10)
    with pytest.raises(HalluspanError, match=r"need .* GB.*HALLUSPAN_CACHE"):
        store.fill(examples)
    assert not list(tmp_path.iterdir())
