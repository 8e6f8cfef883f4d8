import pytest

from halluspan.evidence import duckduckgo, llm, service, wikipedia

from .servers import KEY, Server, answer_chat, answer_search, answer_wiki


@pytest.fixture
def quick(monkeypatch, tmp_path):
    """An empty cache, and no waiting."""
    monkeypatch.setenv("HALLUSPAN_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("DDGS_PROXY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(service, "FIRST_PAUSE", 0.001)
    for module in (llm, duckduckgo, wikipedia):
        monkeypatch.setattr(module, "RATE", float("inf"))
    return tmp_path / "cache"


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
