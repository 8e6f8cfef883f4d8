import io
import json
import tarfile
import threading
from dataclasses import replace
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from halluspan.data.records import LANGUAGES, Record
from halluspan.datasets import download
from halluspan.datasets.mushroom import (
    data_hashes,
    load_benchmark,
    recorded_evidence,
    recorded_search,
)
from halluspan.errors import HalluspanError, InputError
from halluspan.evidence.retrieve import Retriever

SPLIT = "mu-shroom/splits/val/v2/made-up.jsonl"
SEARCH = "ncl-uor/Modified-RefChecker/data/val/context/exknowledge_m1/mushroom.en-val.v2.jsonl"
FOLDERS = [f"en-val{kind}.v2_perplexity-sonar-pro" for kind in ("", "-translated-English")]
ROW = {"id": "val-en-1", "lang": "EN", "answer": " Oslo</s>", "hard_labels": [[1, 5]]}
LINE = json.dumps(ROW | {"model_output_tokens": "['Os', 'lo']"}).encode()
SEARCHES = [
    ROW | {"context_googlecse": "Bergen - a port || Rain | Bergen", "context": "It is not Oslo"},
    {"id": "val-en-3", "context_googlecse": "Fail to retrirve related results."},
]
HITS = "\n".join(map(json.dumps, SEARCHES)).encode()


def archive(text=b"Bergen"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        names = [f"data/context/{folder}/val-en-1.context.txt" for folder in FOLDERS]
        for name in [*names, "README.md"]:
            member = tarfile.TarInfo(f"repository-commit/{name}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))
    return packed.getvalue()


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A made-up release on a loopback server, pinned in place of the real one."""
    files = {f"/{SPLIT}": LINE, f"/{SEARCH}": HITS, "/archive": archive()}
    site = SimpleNamespace(files=files, asked=[], cut=None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            body = site.files.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:20] if self.path == site.cut else body)

        def log_message(self, *_):
            pass

    (tmp_path / "val-en-1.context.txt").write_text("Bergen")
    pinned = {
        "repositories": {name: name for name in download.PINNED["repositories"]},
        "files": {SPLIT: sha256(LINE).hexdigest(), SEARCH: sha256(HITS).hexdigest()},
        "evidence": dict.fromkeys(FOLDERS, download.folder_digest(tmp_path)),
    }
    site.server, site.root = HTTPServer(("127.0.0.1", 0), Handler), tmp_path / "cache/data"
    url = f"http://127.0.0.1:{site.server.server_port}"
    monkeypatch.setattr(download, "PINNED", pinned)
    monkeypatch.setattr(download, "RAW_URL", url)
    monkeypatch.setattr(download, "EVIDENCE_URL", f"{url}/archive")
    monkeypatch.setattr(download, "CHECKOUT", tmp_path)
    monkeypatch.setenv("HALLUSPAN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=site.server.serve_forever, args=[0.01], daemon=True).start()
    yield site
    site.server.shutdown()
    site.server.server_close()


def load_afresh():
    download._fetch_evidence.cache_clear()
    [record] = load_benchmark("train")
    return record


def test_downloads_once(site):
    record = load_afresh()
    assert (record.answer, record.lang, record.context) == (" Oslo</s>", "en", "Bergen")
    assert record.extra == {"model_output_tokens": ["Os", "lo"], "context_english": "Bergen"}
    assert load_afresh() == record
    assert site.asked == [f"/{SPLIT}", "/archive"]
    assert not list(site.root.rglob("README.md"))


def test_a_checkout_downloads_into_its_data_folder(site, tmp_path):
    (tmp_path / "lib/halluspan").mkdir(parents=True)
    load_afresh()
    assert (tmp_path / "data" / SPLIT).read_bytes() == LINE


@pytest.mark.parametrize("path", [f"/{SPLIT}", "/archive"])
@pytest.mark.parametrize("fault", ["altered", "short", "dropped", "missing", "page"])
def test_a_bad_download_is_never_used(site, path, fault):
    good = site.files[path]
    altered = archive(b"Tromso") if path == "/archive" else LINE.replace(b"Oslo", b"Rome")
    bad = {"altered": altered, "short": good[:60], "missing": b"", "page": b"<html>Log in"}
    site.files[path], site.cut = bad.get(fault, good), path if fault == "dropped" else None
    with pytest.raises(HalluspanError, match="set HALLUSPAN_DATA"):
        load_afresh()
    kept = {file.name for file in site.root.rglob("*") if file.is_file()} - {".download.lock"}
    assert kept == ({"made-up.jsonl"} if path == "/archive" else set())
    site.files[path], site.cut = good, None
    assert load_afresh().context == "Bergen"


def test_damage_on_disk_is_repaired(site):
    record = load_afresh()
    for file in [*site.root.rglob("*.jsonl"), *site.root.rglob("*.txt")]:
        file.write_text("damaged")
    assert load_afresh() == record


def test_no_data_and_no_network(site):
    site.server.shutdown()
    site.server.server_close()
    with pytest.raises(HalluspanError, match=r"connection failed.*HALLUSPAN_DATA"):
        load_afresh()


def test_a_local_copy_is_not_downloaded_but_changes_show(site, monkeypatch, caplog):
    load_afresh()
    before, site.asked = data_hashes(), []
    monkeypatch.setenv("HALLUSPAN_DATA", str(site.root))
    (site.root / "mu-shroom/splits/val/v2/other-release.jsonl").write_bytes(LINE)
    (site.root / SPLIT).write_bytes(LINE.replace(b"Oslo", b"Rome"))
    assert load_afresh().answer == " Rome</s>"
    assert "differs from the pinned release" in caplog.text
    assert {key for key, value in data_hashes().items() if value != before[key]} == {"train"}
    assert not site.asked
    (site.root / SPLIT).unlink()
    with pytest.raises(HalluspanError, match=r"made-up\.jsonl is missing"):
        load_afresh()


def test_the_wrong_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HALLUSPAN_DATA", str(tmp_path))
    with pytest.raises(HalluspanError, match=r"is missing\. Copy it from github\.com/Helsinki-NLP"):
        load_benchmark("test")


@pytest.mark.parametrize("name", [7, "mine-1", "val-en-2"])
def test_an_id_without_recorded_evidence(site, name):
    with pytest.raises(HalluspanError, match=f"No recorded evidence for id {name!r}"):
        recorded_evidence(Record("Oslo", id=name))


def test_a_recorded_search_is_downloaded_once_and_gives_its_hits_alone(site):
    records = [Record("Oslo", context="old", id=f"val-en-{number}") for number in (1, 3, 2)]
    hits, nothing, unknown = Retriever("recorded-search").retrieve(records)
    assert hits.record == replace(records[0], context="Bergen - a port\nRain | Bergen")
    assert not hits.error and (nothing.record.context, nothing.error) == ("", None)
    assert "No recorded search for id 'val-en-2'" in unknown.error
    assert site.asked == [f"/{SEARCH}"] and (site.root / SEARCH).read_bytes() == HITS


def test_an_altered_search_is_not_downloaded_and_a_local_one_gets_one_notice(
    site, monkeypatch, caplog, tmp_path
):
    record, altered = Record("Oslo", id="val-en-1"), HITS.replace(b"port", b"fort")
    site.files[f"/{SEARCH}"] = altered
    with pytest.raises(HalluspanError, match="does not match its hash"):
        recorded_search(record)
    assert not (site.root / SEARCH).exists()
    (tmp_path / SEARCH).parent.mkdir(parents=True)
    (tmp_path / SEARCH).write_bytes(altered)
    monkeypatch.setenv("HALLUSPAN_DATA", str(tmp_path))
    assert all("a fort" in recorded_search(record) for _ in range(2))
    assert caplog.text.count("differs from the pinned release") == 1


@pytest.mark.parametrize("name", [7, "mine-1", "val-xx-1", "../val-en-1"])
def test_an_id_without_a_recorded_search_downloads_nothing(site, name):
    with pytest.raises(InputError, match=f"for id {name!r}"):
        recorded_search(Record("Oslo", id=name))
    assert not site.asked


def test_the_real_benchmark(benchmark_data, caplog):
    train, test, unlabelled = map(load_benchmark, ("train", "test", "unlabelled"))
    assert (len(train), len(test), len(unlabelled)) == (499, 1902, 1501)
    assert {record.lang for record in test} == set(LANGUAGES)
    assert len({record.id for record in train + test + unlabelled}) == 3902
    assert all(r.context and r.extra["context_english"] and r.labels for r in train + test)
    assert all(isinstance(r.extra["model_output_logits"], list) for r in test)
    assert sum(not recorded_search(record) for record in train + test) == 579
    assert not caplog.text
    for name, expected in download.PINNED["evidence"].items():
        assert download.folder_digest(benchmark_data / download.CONTEXTS / name) == expected
