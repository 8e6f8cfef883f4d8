import re
import shutil
import subprocess
import sys
from itertools import product

import pandas as pd
import pytest

from halluspan.errors import InputError
from halluspan.report.build import Report, write_all
from halluspan.report.choice import TableChoice
from halluspan.report.outcomes import SAMPLE_NOTE, Results
from halluspan.report.plots import samples_per_language

from . import made_up

ACL = r"""\documentclass[11pt,twocolumn]{article}
\usepackage[a4paper,margin=2.5cm,columnsep=0.6cm]{geometry}
\usepackage{times,booktabs}\usepackage[T1]{fontenc}
\begin{document}"""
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
    linked = re.findall(r"\]\((.*?)\)", (results / "tables/index.md").read_text())
    assert all((results / "tables" / link).exists() for link in linked)
    for shape, number, kind in product(("", "paper/"), "12345", ("md", "csv", "tex")):
        assert f"{shape}table{number}.{kind}" in linked
    assert (results / "tables/mine.md").exists()
    assert not (results / "tables/table2-gone.md").exists()


def test_everything_from_the_sample_says_so(built):
    report, _ = built
    for name, table in report.tables.items():
        widths_or_empty = name.endswith("table3") or name == "robustness" or table.data.empty
        assert widths_or_empty or SAMPLE_NOTE in table.markdown(), name
    for name, figure in report.figures.items():
        assert SAMPLE_NOTE in figure.get_supxlabel().replace("-\n", "-").replace("\n", " "), name
        assert SAMPLE_NOTE in (report.folder / f"figures/{name}.caption.txt").read_text(), name


def test_a_pdf_does_not_depend_on_the_title_and_note_that_its_png_shows(tmp_path):
    counts = pd.DataFrame({"lang": ["en"], "train": [2], "test": [3]})
    first, second = (
        [path.read_bytes() for path in samples_per_language(counts, note).write(tmp_path, "f")]
        for note in ("Note A.", "Note B.")
    )
    assert [a == b for a, b in zip(first, second, strict=True)] == [False, True, False]
    assert second[2] == b"Samples per language. Note B.\n"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_fits_acls_page_unscaled(tmp_path):
    results = made_up.demo(tmp_path, "benchmark", made_up.TEST_SIZES)
    for n in range(6):
        folder = made_up.run(results, f"r{n}", made_up.scores(0.5, seed=n))
        made_up.amend(folder, title=f"[{n}] A LONG TITLE & 50% of_it <b> ~ ±")
    TableChoice(table2=("r0", "r1"), table4=tuple(f"r{n}" for n in range(6))).save(results)
    tables = Report(results).tables
    body = "".join(table.latex() + r"\clearpage" for table in tables.values())
    assert not re.search("resizebox|scalebox|adjustbox", body)
    assert all(r"\begin{table}" in tables[f"paper/table{n}"].latex() for n in "15")
    (tmp_path / "all.tex").write_text(ACL + body + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and not re.search("Overfull|too large", done.stdout), done.stdout


@pytest.mark.parametrize("kept", ["dataset.csv", "sweeps", "runs/baseline-mark-none"])
@pytest.mark.parametrize("source", ["sample", "files"])
def test_any_subset_gives_every_table(built, tmp_path, kept, source):
    (tmp_path / "some/runs/unfinished").mkdir(parents=True)
    (made_up.demo(tmp_path / "all", source) / kept).rename(tmp_path / "some" / kept)
    report = Report(tmp_path / "some")
    assert {name for name in built[0].tables if "-" not in name} <= set(report.tables)
    for table in report.tables.values():
        assert "not run" not in table.markdown() + table.csv() + table.latex()
    assert report.tables["paper/table5"].shown.empty
    assert report.figures


@pytest.mark.parametrize("languages", [["und"], ["nl", "und", "xx"]])
def test_other_data_gives_everything_but_mu_shrooms_figures(built, tmp_path, languages):
    made_up.demo(tmp_path, "files", languages)
    for folder in tmp_path.glob("*/*"):
        made_up.amend(folder, format_version=2, data={"note": "Labelled by a model."})
    report = Report(tmp_path)
    assert report.tables.keys() == built[0].tables.keys()
    assert report.figures.keys() == built[0].figures.keys()
    texts = [table.markdown() + table.csv() + table.latex() for table in report.tables.values()]
    texts += [figure.caption for figure in report.figures.values()]
    assert not re.search("(?i)published|mu-shroom|leaderboard|llm-written|team", "".join(texts))
    printed = report.tables["paper/table2"]
    assert list(printed.shown) == ["Language", "IoU", "Spearman"]
    expected = ["Dutch", "Unspecified", "xx", "Mean"] if languages[1:] else ["Unspecified"]
    assert printed.shown.Language.tolist() == expected
    assert printed.notes == ["Labelled by a model."]


@pytest.mark.parametrize(
    ("configs", "axis", "label", "places"),
    [
        ([{"features": {"layers": [n]}} for n in (9, 1)], None, "Block", [1, 9]),
        (
            [{"training": {"share": n}} for n in (1, 0.5)],
            None,
            "Share of the training set",
            [0.5, 1],
        ),
        ([{}, {}], {"label": "Window", "values": {"a": 512, "b": 64}}, "Window", [64, 512]),
    ],
)
def test_a_sweep_along_an_axis_is_a_curve(tmp_path, configs, axis, label, places):
    trials = {t: made_up.scores(level, {"en": 3}, noise=0) for t, level in [("a", 0.6), ("b", 0.2)]}
    changes = {trial: {"config": config} for trial, config in zip(trials, configs, strict=True)}
    made_up.amend(made_up.sweep(tmp_path, "s", trials), trials=changes, axis=axis)
    [axes] = Report(tmp_path).figures["ablations-s"].axes
    assert axes.get_xlabel() == label
    assert axes.lines[0].get_xdata().tolist() == places
    assert axes.lines[0].get_ydata().tolist() == pytest.approx([0.2, 0.6])


def test_an_axis_that_lacks_a_trial_is_refused(tmp_path):
    folder = made_up.sweep(tmp_path, "s", {"a": made_up.scores(0.5, {"en": 3})})
    made_up.amend(folder, axis={"label": "Window", "values": {"b": 1}})
    with pytest.raises(InputError, match=r"manifest\.json: axis needs .* every trial"):
        write_all(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"), [("{", "not valid JSON"), ('{"table3": []}', "table3: unknown parameter")]
)
def test_a_damaged_choice_of_runs_is_named(tmp_path, text, message):
    (made_up.demo(tmp_path) / "tables.json").write_text(text)
    with pytest.raises(InputError, match=rf"tables\.json: {message}"):
        write_all(tmp_path)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("manifest.json", '{"format_version": 3}', "format 3.*reads up to 2. Upgrade"),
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
