import io
import json
import logging
import subprocess
import sys

import pytest

from halluspan.batch.job import Job
from halluspan.cli import main
from halluspan.evidence.config import SearchConfig
from halluspan.io.readers import read_records

from .servers import HANG, KEY, Reply, answer_search


@pytest.fixture
def run(quick, tmp_path, monkeypatch, capsys):
    """Runs the command in a folder with `in.jsonl`, and gives its status and what it printed."""
    monkeypatch.chdir(tmp_path)
    rows = [{"id": n, "lang": "EN", "answer": f"Fact {n}", "note": "mine"} for n in (1, 2, 3)]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    log = logging.getLogger("halluspan")
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(log, name, getattr(log, name))

    def run(arguments, command="evidence"):
        monkeypatch.setattr(sys, "argv", ["halluspan", command, *arguments.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


def test_a_folder_fills_in_the_context_and_other_columns_stay(run, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "a.jsonl").write_text('{"text": "Number 2 is even."}')
    status, out, said = run("in.jsonl --source docs")
    rows = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert [row["context"] for row in rows] == ["", "Number 2 is even.", ""]
    assert (rows[1]["note"], rows[1]["evidence_queries"]) == ("mine", ["Fact 2"])
    assert "No LLM is asked" in said and "Evidence for 1 of 3 records, nothing found for 2" in said


@pytest.mark.parametrize("given", ["kb/chats.csv", "kb", "-"])
def test_an_input_in_the_folder_is_not_its_own_evidence(run, tmp_path, monkeypatch, given):
    chats = b"question,reply\nWhen did the Tarn bridge open?,The Tarn bridge opened in 1942.\n"
    (tmp_path / "kb").mkdir()
    (tmp_path / "kb/chats.csv").write_bytes(chats)
    (tmp_path / "kb/bridge.txt").write_text("The Tarn bridge opened in 1937.")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(chats)))
    row = json.loads(run(f"{given} --column answer=reply --source kb")[1])
    assert row["context"] == "bridge\nThe Tarn bridge opened in 1937."
    assert row["evidence_sources"] == ["bridge.txt"]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.parquet"])
def test_a_spans_source_survives_the_file_between_two_commands(run, tmp_path, tiny_detector, name):
    (tmp_path / "docs").mkdir()
    for n in (1, 2, 3):
        (tmp_path / f"docs/{'abc'[n - 1]}.txt").write_text(f"Number {n}.")
    assert run(f"in.jsonl --source docs -o {name}")[0] == 0
    out = run(f"{name} --detector {tiny_detector} --threshold 1e-9", "detect")[1]
    sources = [json.loads(line)["spans"][0]["source"] for line in out.splitlines()]
    assert sources == ["a.txt", "b.txt", "c.txt"]


@pytest.mark.parametrize("again", ["in.jsonl", "out.jsonl"])
def test_failed_records_are_marked_counted_and_retried(run, chat, ddg, tmp_path, again):
    ddg.answer = lambda r: Reply(503) if "2" in r.data["q"] else answer_search(r)
    status, _, said = run("in.jsonl --source duckduckgo -o out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert status == 1
    assert "1 of 3 records have a cause" in said and "180 prompt and 42 completion tokens" in said
    assert [row["context"] is None for row in rows] == [False, True, False]
    assert rows[1]["evidence_error"] == "duckduckgo: HTTP 503, after 4 attempts"

    ddg.answer, ddg.requests, chat.requests = answer_search, [], []
    assert run(f"{again} --source duckduckgo -o again.csv")[0] == 0
    assert (len(ddg.requests), len(chat.requests)) == (1, 0)
    retried = list(read_records(tmp_path / "again.csv"))[1]
    assert "On check Fact 2" in retried.context and not retried.extra["evidence_error"]
    assert not [p for p in tmp_path.rglob("*.*") if KEY in p.read_text()]


def test_a_wrong_key_stops_the_command_and_leaves_the_output_alone(run, chat, wiki, tmp_path):
    (tmp_path / "out.jsonl").write_text("earlier")
    chat.always(Reply(401, {"error": {"message": f"Incorrect API key: {KEY}"}}))
    status, _, said = run("in.jsonl --source wikipedia -o out.jsonl")
    assert (status, (tmp_path / "out.jsonl").read_text()) == (1, "earlier")
    assert "Incorrect API key: [key]. Check OPENAI_API_KEY" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--source none -o in.jsonl", "also an input"),
        ("--source . -o out.jsonl", "in the folder of documents"),
        ("--source bing", "'bing' is not a source"),
        ("--source duckduckgo --rate 0", "rate: Input should be greater than 0"),
    ],
)
def test_a_bad_option_stops_before_any_request(run, ddg, arguments, message):
    status, _, said = run(f"in.jsonl {arguments}")
    assert (status, ddg.requests) == (1, [])
    assert message in said


def test_a_killed_run_loses_no_reply(run, ddg):
    script = (
        "from ddgs.engines.duckduckgo import Duckduckgo; from halluspan.cli import main; "
        f"Duckduckgo.search_url = {ddg.url!r}; main()"
    )
    arguments = "in.jsonl --source duckduckgo --workers 1 --rate inf -o out.jsonl"

    def answer(request):
        if request.data["q"] != "Fact 3":
            return answer_search(request)
        child.kill()
        return HANG

    ddg.answer = answer
    child = subprocess.Popen([sys.executable, "-c", script, "evidence", *arguments.split()])
    assert child.wait(120) < 0
    ddg.answer, ddg.requests = answer_search, []
    assert run(arguments)[0] == 0
    assert [request.data["q"] for request in ddg.requests] == ["Fact 3"]


def test_detect_names_the_planner_model_and_results(run, chat, wiki, tiny_detector):
    detect = f"in.jsonl --detector {tiny_detector} --evidence wikipedia --rate inf"
    assert run(f"{detect} --planner rules", "detect")[0] == 0
    assert (chat.requests, wiki.requests[0].data["srlimit"]) == ([], "3")
    assert run(f"{detect} --model mine --results 5", "detect")[0] == 0
    assert {request.data["model"] for request in chat.requests} == {"mine"}
    assert wiki.requests[-1].data["srlimit"] == "5"


@pytest.mark.parametrize("option", ["--planner auto", "--model mine", "--rate 2", "--results 3"])
def test_detect_refuses_a_search_option_without_evidence(run, option):
    status, _, said = run(f"in.jsonl {option}", "detect")
    assert (status, said) == (1, f"Error: {option.split()[0]} needs --evidence.\n")


def test_a_job_resumes_at_another_rate_but_not_with_other_queries():
    def digest(**options):
        return Job(evidence="wikipedia", search=SearchConfig(**options)).digest("input")

    assert digest() == digest(rate=2) == digest(results=3)
    assert len({digest(), digest(planner="llm"), digest(model="mine"), digest(results=1)}) == 4


def test_a_search_config_survives_json():
    config = SearchConfig(rate=float("inf"))
    assert SearchConfig.parse(json.loads(config.model_dump_json()), "saved") == config


def test_no_heavy_library_is_imported_without_a_search():
    heavy = {"requests", "openai", "ddgs", "pypdfium2", "mammoth", "turbohtml", "rjieba", "bm25s"}
    script = "import sys, halluspan.cli, halluspan.batch.job; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "halluspan.evidence.retrieve" in loaded.split()
    assert heavy.isdisjoint(loaded.split())
