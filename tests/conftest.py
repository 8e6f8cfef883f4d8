import os
from pathlib import Path

import pytest
from hypothesis import settings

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
