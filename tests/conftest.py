import os
from pathlib import Path

import pytest
import tiny
import yaml
from hypothesis import settings

from halluspan.datasets.sample import load_sample
from halluspan.probe.recipes import BEST, GROUNDED

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

BENCHMARK = os.environ.get("HALLUSPAN_DATA")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test sees the user's caches, dataset or keys."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HALLUSPAN_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("HALLUSPAN_DEVICE", "cpu")
        for name in ("HALLUSPAN_DATA", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture
def benchmark_data(monkeypatch):
    """The real benchmark, for the tests that check against it."""
    if not BENCHMARK:
        pytest.skip("set HALLUSPAN_DATA to check against the real benchmark")
    monkeypatch.setenv("HALLUSPAN_DATA", BENCHMARK)
    return Path(BENCHMARK)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The folder of a tiny random XLM-R."""
    return tiny.encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def decoder(tmp_path_factory):
    """The folder of a tiny random Llama."""
    return tiny.decoder(tmp_path_factory.mktemp("decoder"))


@pytest.fixture
def profile(encoder, tmp_path):
    """Writes a profile of two runs and a sweep on the tiny encoder, with any other keys."""

    def write(**keys):
        brief = {"epochs": 1, "folds": 2}
        paper = {"features": {"backbone": encoder, "precision": "fp32"}, "training": brief}
        best = {"like": "best", "changes": tiny.best_changes(encoder), "keep_predictions": True}
        best["changes"]["training"] |= brief
        trials = {f"block {n}": {"features": {"layers": [n]}} for n in (0, 2)}
        values = {
            "data": "sample",
            "runs": {"paper-xlmr": {"changes": paper}, "best": best | {"checks": {"none": 2}}},
            "sweeps": {"layers": {"title": "Blocks", "like": "paper-xlmr", "trials": trials}},
        }
        (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(values | keys, sort_keys=False))
        return str(tmp_path / "tiny.yaml")

    return write


@pytest.fixture(scope="session")
def tiny_detector(encoder, tmp_path_factory):
    """The folder of a detector on the tiny encoder, trained on the bundled sample."""
    from halluspan.experiment.steps import Fitting

    folder = tmp_path_factory.mktemp("detector")
    probe, _ = Fitting(BEST.changed(**tiny.best_changes(encoder)), load_sample("train")).probe()
    probe.save(folder)
    return folder


@pytest.fixture(scope="session")
def deberta(encoder, tmp_path_factory):
    """The folder of a tiny random DeBERTa-v3."""
    return tiny.family("deberta-v2", encoder, tmp_path_factory.mktemp("deberta"))


@pytest.fixture(scope="session")
def tiny_grounded(deberta, tmp_path_factory):
    """The folder of a detector with the recipe `grounded`, on the tiny DeBERTa."""
    from halluspan.experiment.steps import Fitting

    folder = tmp_path_factory.mktemp("grounded")
    config = GROUNDED.changed(**tiny.grounded_changes(deberta))
    Fitting(config, load_sample("train")).probe()[0].save(folder)
    return folder
