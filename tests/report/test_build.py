import shutil
import subprocess
import sys

import pytest

from halluspan.errors import InputError
from halluspan.report.build import Report, write_all
from halluspan.report.outcomes import SAMPLE_NOTE, Results

from . import made_up

COMMAND = """
import sys
from halluspan.cli import main
try:
    main()
finally:
    assert "torch" not in sys.modules
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    report = Report(made_up.demo(tmp_path_factory.mktemp("results")))
    return report, report.write()


def test_the_command_writes_the_same_bytes_without_torch(built, tmp_path):
    report, written = built
    results = made_up.demo(tmp_path / "results")
    (results / "tables").mkdir()
    for name in ("table2-gone.md", "mine.md"):
        (results / "tables" / name).touch()
    subprocess.run([sys.executable, "-c", COMMAND, "tables"], cwd=tmp_path, check=True)
    for path in written:
        assert (results / path.relative_to(report.folder)).read_bytes() == path.read_bytes(), path
    assert {f"table{n}.{kind}" for n in "12345" for kind in ("md", "csv", "tex")} <= {
        path.name for path in written
    }
    assert (results / "tables/mine.md").exists()
    assert not (results / "tables/table2-gone.md").exists()


def test_everything_from_the_sample_says_so(built):
    report, _ = built
    for name, table in report.tables.items():
        assert name in ("table3", "robustness") or SAMPLE_NOTE in table.notes, name
    for name, figure in report.figures.items():
        assert SAMPLE_NOTE in figure.get_supxlabel().replace("-\n", "-").replace("\n", " "), name


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(built, tmp_path):
    body = "".join(table.latex() + r"\clearpage" for table in built[0].tables.values())
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "all.tex").write_text(start + body + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("kept", ["dataset.csv", "sweeps", "runs/baseline-mark-none"])
def test_any_subset_gives_every_table(tmp_path, kept):
    source, target = made_up.demo(tmp_path / "all") / kept, tmp_path / "some" / kept
    (tmp_path / "some/runs/unfinished").mkdir(parents=True)
    source.rename(target)
    report = Report(tmp_path / "some")
    assert all(t.markdown() and t.csv() and t.latex() for t in report.tables.values())
    assert "not run" in report.tables["table4"].markdown()
    assert SAMPLE_NOTE in report.tables["table1"].notes or kept != "dataset.csv"
    assert "summary" in report.figures


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("manifest.json", '{"format_version": 2}', "format 2.*reads up to 1. Upgrade"),
        ("manifest.json", '{"format_version": 1}', "has no data.source"),
        ("manifest.json", "[]", "no format_version"),
        ("manifest.json", "{", "manifest.json: not valid JSON"),
        ("scores.csv", "", "scores.csv: not valid CSV"),
        ("scores.csv", "id,lang,iou\n", "scores.csv, line 1: no column spearman"),
        ("scores.csv", "id,lang,iou,spearman\na,en,1,1\nb,en,,1\n", "line 3: iou is not a number"),
        (
            "scores.csv",
            "id,lang,iou,spearman\na,en,1,1\na,en,1,1\n",
            "line 3: the id a is repeated",
        ),
    ],
)
def test_damaged_results_are_named_and_nothing_is_written(tmp_path, file, text, message):
    (made_up.run(tmp_path, "best", made_up.scores(0.5, {"en": 2})) / file).write_text(text)
    with pytest.raises(InputError, match=message):
        write_all(tmp_path)
    assert not (tmp_path / "tables").exists()


def test_a_folder_without_results_is_refused(tmp_path):
    with pytest.raises(InputError, match="no results here"):
        Results.load(tmp_path / "absent")
