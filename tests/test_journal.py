import json

import pytest

from halluspan.batch.journal import open_journal

JOB = "0" * 64
LINE = {"id": "é\x1b\ud83d", "hard_labels": [(3, 7)], "score": 0.25, "n": {2: float("nan"), 10: 1}}
READ = json.loads(json.dumps(LINE).replace("NaN", "null"))


@pytest.fixture
def saved(tmp_path):
    with open_journal(tmp_path / "out.jsonl", JOB) as journal:
        for key in ("first", "second"):
            journal.add(key, LINE)
    return journal.path


def test_only_its_owner_reads_the_journal(saved):
    assert saved.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"0.25", b"0.75"),
        (b"[[3, 7]]", b"null"),
        (b"score", b"scorf"),
        (b"first", b"third"),
        (b"checksum", b"other"),
        (b"{", b'{"record": "first"}\n[1]\n7\n' + b"[" * 100_000),
    ],
    ids=lambda value: ascii(value)[:12],
)
def test_a_damaged_line_is_done_again(saved, old, new):
    saved.write_bytes(saved.read_bytes().replace(old, new, 1))
    with open_journal(saved.with_name("out.jsonl"), JOB) as journal:
        assert (len(journal), journal["second"]) == (1, READ)
        journal.add("first", LINE)
    with open_journal(saved.with_name("out.jsonl"), JOB) as journal:
        assert journal["first"] == journal["second"] == READ
