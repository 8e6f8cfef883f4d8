"""The LLM step against `transformers serve`. It loads a model, so it runs only on request."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from halluspan.data.records import Record
from halluspan.evidence.llm import LlmPlanner

MODEL = os.environ.get("HALLUSPAN_TEST_SERVE")

pytestmark = pytest.mark.skipif(
    not MODEL, reason="set HALLUSPAN_TEST_SERVE to the name of a downloaded chat model"
)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def served(quick, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL]
    options = f"--host 127.0.0.1 --port {port} --device cpu --dtype float32".split()
    server = subprocess.Popen(command + options, env=os.environ | {"HF_HUB_OFFLINE": "1"})
    try:
        for _ in range(600):
            assert server.poll() is None, "transformers serve stopped"
            if listens(port):
                break
            time.sleep(0.5)
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
        yield
    finally:
        server.kill()
        server.wait()


def test_a_real_server_is_understood(served):
    planner = LlmPlanner(MODEL)
    plan = planner.plan(Record("Paris is in France.", "Where is Paris?"))
    assert "Paris" in plan.claims[0] and "Paris" in plan.queries[0]
    claims, queries = planner.used
    assert claims.prompt_tokens > 50 and queries.completion_tokens > 0
