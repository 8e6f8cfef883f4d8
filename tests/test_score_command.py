import json
import os
import subprocess
import sys

import pytest

from halluspan.cli.inputs import open_inputs
from halluspan.cli.score import score
from halluspan.errors import InputError
from halluspan.io.writers import write_rows

GOLD = [
    {"id": 1, "lang": "EN", "answer": "abcd", "hard_labels": [[0, 2]]},
    {"id": 2, "lang": "fi", "answer": "abcd", "hard_labels": []},
]
PREDICTED = [{"id": 2, "hard_labels": []}, {"id": 1, "hard_labels": [[0, 4]]}]


@pytest.fixture
def gold(tmp_path):
    write_rows(GOLD, tmp_path / "gold/all.jsonl")
    return tmp_path / "gold/all.jsonl"


@pytest.mark.parametrize("kind", ["jsonl.gz", "csv", "parquet"])
def test_scores(gold, tmp_path, capsys, kind):
    write_rows(PREDICTED, tmp_path / f"predicted/all.{kind}")
    score(gold.parent, tmp_path / "predicted", as_json=True)
    assert json.loads(capsys.readouterr().out) == {
        "mean": {"iou": 0.75, "spearman": 0.5},
        "languages": {
            "en": {"iou": 0.5, "spearman": 0.0, "n": 1},
            "fi": {"iou": 1.0, "spearman": 1.0, "n": 1},
        },
        "pooled": {
            "span_precision": 0.5,
            "span_recall": 1.0,
            "span_f1": 2 / 3,
            "answer_f1": 1.0,
            "answer_auroc": None,
            "false_alarms": 0.0,
        },
    }


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"id": 9, "hard_labels": []}, "1 missing: 1; 1 extra: 9"),
        ({"id": "2", "hard_labels": []}, r"1 repeated: 2 \(.*line 2\)"),
        ({"id": 1, "hard_labels": [[0, 5]]}, r"p\.jsonl, line 2: .*outside the answer"),
        ({"id": 1}, "line 2: it has neither"),
        ({"hard_labels": []}, "line 2: the prediction has no id"),
    ],
)
def test_bad_predictions(gold, tmp_path, row, message):
    write_rows([PREDICTED[0], row], tmp_path / "p.jsonl")
    with pytest.raises(InputError, match=message):
        score(gold, tmp_path / "p.jsonl")


def test_the_command_reads_a_pipe_and_imports_no_torch(gold):
    def run(text):
        command = [sys.executable, "-X", "importtime", "-m", "halluspan", "score", gold, "-"]
        return subprocess.run(command, input=text, capture_output=True, text=True)

    done = run(json.dumps(PREDICTED))
    assert done.stdout.split()[-4:] == ["mean", "2", "0.7500", "0.5000"]
    assert " torch\n" not in done.stderr
    failed = run('{"id": 1,')
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "Error: standard input, line 1: broken JSON" in failed.stderr
    assert "Traceback" not in failed.stderr


def test_inputs_are_checked_first_and_can_be_read_again(caplog):
    reading, writing = os.pipe()
    os.write(writing, b"reply,lang\na,pt\nbad\nb,pt\n")
    os.close(writing)
    with open_inputs([f"/dev/fd/{reading}"], ["answer=reply"], skip_bad=True) as inputs:
        assert "line 3: the row has 1 cell" in caplog.text
        assert len(inputs) == 2
        for _ in range(2):
            assert [(record.id, record.answer) for record in inputs] == [(1, "a"), (3, "b")]
    os.close(reading)
    assert caplog.text.count("'pt'") == caplog.text.count("line 3") == 1


def test_the_digest_follows_content(gold, tmp_path):
    def digest(rows):
        write_rows(rows, tmp_path / "other.jsonl.gz")
        with open_inputs([tmp_path / "other.jsonl.gz"]) as inputs:
            return inputs.digest

    with open_inputs([gold]) as inputs:
        assert digest(GOLD) == inputs.digest != digest([GOLD[0], GOLD[1] | {"note": 1}])
        write_rows(GOLD[:1], gold)
        with pytest.raises(InputError, match="changed while"):
            list(inputs)


def test_no_records_and_bad_options(gold):
    write_rows([], gold)
    for column, message in [(None, "no records"), (["reply"], "FIELD=NAME")]:
        with pytest.raises(InputError, match=message), open_inputs([gold], column):
            pass
