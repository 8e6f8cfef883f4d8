import errno
import io
import json
import logging
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from halluspan import Detector
from halluspan.batch.job import Job
from halluspan.batch.journal import open_journal
from halluspan.cli import main
from halluspan.evidence.folder import Folder
from halluspan.evidence.source import RetrievalError

ROWS = [
    {"id": f"r{n}", "question": "When?", "answer": f"In 19{n}2.", "context": "In 1937.", "n": n}
    for n in range(6)
]
IDS = [row["id"] for row in ROWS]


def write(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def read(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def names():
    return sorted(path.name for path in Path().iterdir())


@pytest.fixture
def run(tiny_detector, tmp_path, monkeypatch, capsys):
    """Runs the command in a folder with `in.jsonl`, and gives its status and what it printed."""
    monkeypatch.chdir(tmp_path)
    write("in.jsonl", ROWS)
    log = logging.getLogger("halluspan")
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(log, name, getattr(log, name))

    def run(arguments, *more):
        words = ["halluspan", "detect", "--detector", str(tiny_detector), *arguments.split(), *more]
        monkeypatch.setattr(sys, "argv", words)
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def model(monkeypatch):
    """Watches the real detector: notes the ids it finishes, and calls `before` ahead of each."""
    stream = Detector.stream

    class Watched:
        seen = []

        @staticmethod
        def before(name):
            pass

        @classmethod
        def interrupt_at(cls, name):
            def before(now):
                if now == name:
                    cls.before = lambda _: None
                    raise KeyboardInterrupt

            cls.before = before

    def watched(self, records, **options):
        for record in records:
            Watched.before(record.id)
            Watched.seen.append(record.id)
            yield from stream(self, [record], **options)

    monkeypatch.setattr(Detector, "stream", watched)
    return Watched


@pytest.fixture
def documents(run):
    Path("docs").mkdir()
    Path("docs/a.txt").write_text("When? It was in 1899.")


def test_standard_output_has_the_lines_of_the_python_api(run, tiny_detector):
    status, out, said = run("in.jsonl --threshold 0.01")
    results = Detector.load(tiny_detector).detect_batch(ROWS, threshold=0.01)
    assert (status, said.splitlines()[-1]) == (0, "Checked 6 of 6 records.")
    assert [json.loads(line) for line in out.splitlines()] == [r.as_json() for r in results]
    assert run("in.jsonl --threshold 0.01 -o out.jsonl")[:2] == (0, "")
    assert Path("out.jsonl").read_text() == out
    assert names() == ["in.jsonl", "out.jsonl"]


def test_shards_keep_their_order_and_columns(run):
    Path("shards").mkdir()
    write("shards/0.jsonl", ROWS[:2])
    pd.DataFrame(ROWS[2:]).to_parquet("shards/1.parquet")
    assert run("shards -o new/out.csv --keep-columns --html page.html --threshold 1e-9")[0] == 0
    table = pd.read_csv("new/out.csv")
    assert (list(table["id"]), list(table["n"])) == (IDS, list(range(6)))
    assert list(table["hard_labels"]) == ["[[0, 8]]"] * 6
    page = Path("page.html").read_text(encoding="utf-8")
    assert page.count("2.</mark>") == 6 and "shards" in page


def test_one_answer_is_highlighted_or_written(run):
    one = ("-q", "When?", "-a", "In [b]1942.", "-c", "Otters swim.", "-c", "In 1937.")
    status, out, _ = run("--threshold 1e-9 --html page.html", *one)
    assert status == 0
    assert "Answer:   [[In [b]1942.]]" in out and "evidence: In 1937." in out
    assert "In [b]1942.</mark>" in Path("page.html").read_text(encoding="utf-8")
    assert json.loads(run("--threshold 1e-9 -o - --lang EN", *one)[1])["lang"] == "en"
    assert "No spans" in run("-a", "")[1]


def test_a_terminal_that_lacks_the_script_gets_escapes(run, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert run("-a 北")[0] == 0
    assert b"\\u5317" in sys.stdout.buffer.getvalue()


def test_an_interrupted_job_resumes_and_spares_the_old_output(run, model):
    command = "in.jsonl -o out.jsonl --html page.html --threshold 0.01"
    run(command)
    whole = [Path(name).read_bytes() for name in ("out.jsonl", "page.html")]
    for name in ("out.jsonl", "page.html"):
        Path(name).write_text("old")
    model.interrupt_at("r4")
    status, _, said = run(command)
    [journal] = Path().glob("out.jsonl.*.partial")
    assert status == 130 and f"4 finished records are kept in {journal}" in said
    assert Path("out.jsonl").read_text() == Path("page.html").read_text() == "old"

    lines = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(lines[0] + b"\0\xff\n" + lines[2] + lines[3][:-1])
    model.interrupt_at("r5")
    model.seen.clear()
    assert "Resuming after 2 of 6" in run(command)[2]
    assert run(command)[0] == 0
    assert model.seen == ["r1", "r3", "r4", "r5"]
    assert [Path(name).read_bytes() for name in ("out.jsonl", "page.html")] == whole
    assert names() == ["in.jsonl", "out.jsonl", "page.html"]


def test_lines_are_on_disk_as_they_are_finished(run, model):
    counts = []
    model.before = lambda _: counts.append(len(read(*Path().glob("*.partial"))))
    run("in.jsonl -o out.jsonl")
    assert counts == list(range(6))


@pytest.mark.parametrize("change", ["threshold", "precision", "input", "detector", "documents"])
def test_another_job_does_not_use_the_journal(run, model, documents, tiny_detector, change):
    command = "in.jsonl -o out.jsonl --evidence docs --detector mine"
    config = shutil.copytree(tiny_detector, Path("mine")) / "detector.json"
    model.interrupt_at("r3")
    run(command)
    if change == "input":
        write("in.jsonl", [*ROWS[:5], ROWS[5] | {"answer": "Never."}])
    elif change == "detector":
        saved = json.loads(config.read_text())
        saved["decoder"]["intercept"] += 1
        config.write_text(json.dumps(saved))
    elif change == "documents":
        Path("docs/b.txt").write_text("More.")
    else:
        command += {"threshold": " --threshold 0.3", "precision": " --precision fp32"}[change]
    status, _, said = run(command)
    assert status == 0 and "not used" in said
    assert model.seen == IDS[:3] + IDS


def test_two_jobs_cannot_write_one_output(run):
    Path("link.jsonl").symlink_to("out.jsonl")
    with open_journal(Path("out.jsonl"), "0" * 64):
        for name in ("out.jsonl", "link.jsonl"):
            status, _, said = run(f"in.jsonl -o {name}")
            assert status == 1 and "another job is writing" in said
    assert run("in.jsonl -o out.jsonl")[0] == 0


def test_a_full_disk_at_the_end_loses_no_work(run, model, monkeypatch):
    def full(rows, _):
        next(rows)
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("halluspan.cli.detect.write_rows", full)
        assert "the disk is full" in run("in.jsonl -o out.jsonl --html page.html")[2]
    assert len(names()) == 2
    assert run("in.jsonl -o out.jsonl")[0] == 0
    assert model.seen == IDS == [row["id"] for row in read("out.jsonl")]


def test_failed_evidence_is_marked_counted_and_retried(run, model, documents, monkeypatch):
    search = Folder.search

    def flaky(self, query, *rest):
        if any(year in query for year in ("1902", "1922", "1952")):
            raise RetrievalError("no reply")
        return search(self, query, *rest)

    command = "in.jsonl --evidence docs --threshold 1e-9 --html page.html"
    with monkeypatch.context() as patch:
        patch.setattr(Folder, "search", flaky)
        assert run("--evidence docs -a", "In 1902.")[:2] == (1, "")
        status, out, _ = run(command)
        assert status == 1
        status, _, said = run(command + " -o out.jsonl")
    rows = read("out.jsonl")
    assert status == 1 and "3 failed: no reply" in said and Path("out.jsonl").read_text() == out
    assert [row["id"] for row in rows] == IDS
    assert [row["id"] for row in rows if row["hard_labels"] is None] == ["r0", "r2", "r5"]
    assert Path("page.html").read_text(encoding="utf-8").count("Not checked: no reply") == 3

    model.seen.clear()
    assert run(command + " -o out.jsonl")[0] == 0
    assert model.seen == ["r0", "r2", "r5"]
    assert all("1899" in row["spans"][0]["evidence"] for row in read("out.jsonl"))


def test_a_failure_of_the_evidence_command_is_not_taken_for_no_evidence(run):
    failed = {"context": None, "evidence_error": "no reply"}
    write("in.jsonl", [ROWS[0] | failed, ROWS[1] | {"evidence_error": "mended by hand"}])
    status, out, said = run("in.jsonl")
    errors = [json.loads(line).get("evidence_error") for line in out.splitlines()]
    assert (status, errors) == (1, ["no reply", None]) and "1 of 2 records" in said
    assert run("in.jsonl --evidence none")[0] == 0


def test_a_record_with_no_evidence_is_not_checked_unless_a_guess_is_asked_for(run, tiny_grounded):
    blanks = ["", None, "{}", "-", "\u200b"]
    write(
        "in.jsonl", [ROWS[0], *(r | {"context": c} for r, c in zip(ROWS[1:], blanks, strict=True))]
    )
    status, _, said = run(f"in.jsonl -o out.jsonl --detector {tiny_grounded}")
    checked, *others = read("out.jsonl")
    assert status == 1 and "5 of 6 records" in said and "--evidence none" in said
    assert checked["score"] > 0 and names() == ["in.jsonl", "out.jsonl"]
    for row in others:
        assert [row[key] for key in ("hard_labels", "score", "flagged")] == [None] * 3
        assert "no context" in row["evidence_error"]
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(Detector, "load")
        assert run(f"-a Yes --detector {tiny_grounded}")[:2] == (1, "")
    assert run(f"in.jsonl -o out.jsonl --detector {tiny_grounded} --evidence none")[0] == 0
    assert [row["guessing"] for row in read("out.jsonl")] == [True] * 6


def test_a_search_with_no_hits_gives_no_verdict_and_never_finds_the_input(
    run, documents, tiny_grounded
):
    write("docs/in.jsonl", [ROWS[0], {"answer": "Otters swim.", "context": "Otters swim."}])
    command = f"docs/in.jsonl --evidence docs --threshold 1e-9 --detector {tiny_grounded}"
    assert run(f"{command} -o out.jsonl")[0] == 1
    found, missed = read("out.jsonl")
    assert (found["spans"][0]["source"], found["spans"][0]["kind"]) == ("a.txt", None)
    assert missed["flagged"] is None and "found nothing" in missed["evidence_error"]
    assert not list(Path().glob("*.partial"))


@pytest.mark.parametrize(
    ("name", "needs"), [("grounded", True), ("mushroom", False), ("xlmr", False)]
)
def test_only_the_default_detector_needs_evidence(name, needs):
    assert Job(Path(name)).needs_evidence is needs


def test_a_closed_pipe_stops_the_job_quietly(run, model, monkeypatch):
    class Closed(io.BytesIO):
        def write(self, _):
            raise BrokenPipeError(errno.EPIPE, "Broken pipe")

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", io.TextIOWrapper(Closed()))
        patch.setattr(sys, "stderr", sys.stderr)
        assert run("in.jsonl --html page.html")[2] == ""
    assert (model.seen, names()) == (["r0"], ["in.jsonl"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "either files"),
        ("in.jsonl -a x", "either files"),
        ("in.jsonl -q x", "--question goes with -a"),
        ("-a x --skip-bad", "--skip-bad goes with files"),
        ("-a x -c y --evidence none", "--evidence would replace"),
        ("in.jsonl --workers 2", "--workers needs --ray"),
        ("in.jsonl --threshold 0", "above 0"),
        ("in.jsonl --threshold nan", "above 0"),
        ("in.jsonl --detector docs", "no detector.json"),
        ("in.jsonl --evidence wikipdia -o out.jsonl", "not a source"),
        ("in.jsonl -o in.jsonl", "also an input"),
        ("in.jsonl --html ./in.jsonl", "also an input"),
        ("in.jsonl -o a.html --html a.html", "share one file"),
        ("in.jsonl -o a.xlsx", "a.xlsx: cannot write"),
        ("in.jsonl --html -", "needs the name of a file"),
        ("in.jsonl --evidence docs --html docs/a.html", "folder of documents"),
        ("in.jsonl in.jsonl -o out.jsonl", "in.jsonl, line 1: the id 'r0' repeats"),
    ],
)
def test_mistakes_are_named_before_the_model_loads(run, documents, monkeypatch, arguments, cause):
    monkeypatch.delattr(Detector, "load")
    status, out, said = run(arguments)
    assert (status, out) == (1, "") and cause in said
    assert (names(), read("in.jsonl")) == (["docs", "in.jsonl"], ROWS)


def test_the_detector_is_never_overwritten(run, tiny_detector):
    for file in tiny_detector.iterdir():
        assert "also an input" in run("in.jsonl -o", str(file))[2]


def test_a_missing_ray_extra_is_explained(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    status, _, said = run("in.jsonl --ray")
    assert status == 1 and 'pip install ".[ray]"' in said


def test_the_last_check_comes_before_torch_is_imported(run, tiny_detector):
    code = "import sys; sys.modules['torch'] = None; from halluspan.cli import main; main()"
    words = ["detect", "in.jsonl", "-o", "out.jsonl", "--evidence", "nowhere", "--detector"]
    ended = subprocess.run([sys.executable, "-c", code, *words, tiny_detector], capture_output=True)
    assert ended.stderr.startswith(b"Error: 'nowhere' is not a source")
