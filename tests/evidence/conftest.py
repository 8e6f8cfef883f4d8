import logging
from types import SimpleNamespace

import pytest

from halluspan.evidence import duckduckgo, llm, service, wikipedia

from .servers import KEY, Server, answer_chat, answer_search, answer_wiki


@pytest.fixture
def quick(monkeypatch, tmp_path):
    """An empty cache, and no waiting."""
    monkeypatch.setenv("HALLUSPAN_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("DDGS_PROXY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HALLUSPAN_CONTACT", raising=False)
    monkeypatch.setattr(service, "FIRST_PAUSE", 0.001)
    for module in (llm, duckduckgo, wikipedia):
        monkeypatch.setattr(module, "RATE", float("inf"))
    monkeypatch.setattr(wikipedia, "ANONYMOUS_RATE", float("inf"))
    return tmp_path / "cache"


@pytest.fixture
def impatient(monkeypatch):
    """No block is waited out."""
    monkeypatch.setattr(service, "LONGEST_BLOCK", 0)


@pytest.fixture
def clock(monkeypatch):
    """Time that only moves when a service sleeps. For one thread."""
    clock = SimpleNamespace(now=0.0)

    def sleep(seconds):
        clock.now += seconds

    monkeypatch.setattr(service, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(service, "_sleep", sleep)
    return clock


@pytest.fixture
def notices(caplog, monkeypatch):
    """Gives the warnings so far."""
    monkeypatch.setattr(logging.getLogger("halluspan"), "propagate", True)
    return lambda: [r.getMessage() for r in caplog.records if r.levelno >= logging.WARNING]


@pytest.fixture
def chat(quick, monkeypatch):
    with Server(answer_chat) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield server


@pytest.fixture
def ddg(quick, monkeypatch):
    with Server(answer_search) as server:
        monkeypatch.setattr(duckduckgo.Duckduckgo, "search_url", server.url)
        yield server


@pytest.fixture
def wiki(quick, monkeypatch):
    with Server(answer_wiki) as server:
        monkeypatch.setattr(wikipedia, "URL", server.url + "/{lang}/api.php")
        yield server
