"""The README and the committed tables say what the committed results say."""

from pathlib import Path

from halluspan.report import reading
from halluspan.report.build import Report
from halluspan.report.compare import rivals
from halluspan.report.outcomes import Results
from halluspan.report.summaries import headline

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "results"


def assert_marked(file, marker, expected):
    """`file` holds `expected` between <!-- marker --> and <!-- /marker -->."""
    text = file.read_text(encoding="utf-8")
    held, closed, _ = text.partition(f"<!-- {marker} -->")[2].partition(f"<!-- /{marker} -->")
    advice = f"Put this between the `{marker}` markers of {file}:\n{expected}"
    assert closed and held.strip() == expected.strip(), advice


def test_the_readme_holds_the_headline_figures():
    assert_marked(ROOT / "README.md", "headline", headline(RESULTS))


def test_the_readme_and_the_model_card_hold_the_pooled_figures():
    checks = reading.checks_of(Results.load(RESULTS))
    assert_marked(ROOT / "README.md", "ragtruth", reading.ragtruth(checks).markdown(title=False))
    card = ROOT / "lib/halluspan/shipped/README.md"
    assert_marked(card, "pooled", reading.pooled_table(checks).markdown(title=False))


def test_the_papers_tables_compare_its_own_recipe_although_two_backbones_have_adapters():
    assert [run.name for run in rivals(Results.load(RESULTS))] == ["paper-xlmr", "paper-smollm2"]


def test_the_committed_tables_equal_a_rebuild(tmp_path):
    def files(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}

    report = Report(RESULTS)
    for table in report.tables.values():
        table.write(tmp_path)
    (tmp_path / "index.md").write_bytes(report.index().encode())
    differing = {path for path, _ in files(tmp_path).items() ^ files(RESULTS / "tables").items()}
    assert not differing, "Run `make tables`."


def test_every_executed_notebook_is_kept_and_small():
    for source in (ROOT / "notebooks").glob("*.ipynb"):
        assert source.stat().st_size < (RESULTS / "notebooks" / source.name).stat().st_size < 1e6
