"""The README and the committed tables say what the committed results say."""

import re
from pathlib import Path

from halluspan.files import SHIPPED_DETECTOR
from halluspan.report.build import Report
from halluspan.report.summaries import headline

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "results"


def test_the_readme_holds_the_headline_figures():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    held = readme.partition("<!-- headline -->")[2].partition("<!-- /headline -->")[0]
    expected = headline(RESULTS)
    assert held.strip() == expected.strip(), f"Put this between the README's markers:\n{expected}"


def test_the_committed_tables_equal_a_rebuild(tmp_path):
    rebuilt = [path for table in Report(RESULTS).tables.values() for path in table.write(tmp_path)]
    committed = {path.name: path.read_bytes() for path in (RESULTS / "tables").iterdir()}
    stale = [path.name for path in rebuilt if committed.pop(path.name, None) != path.read_bytes()]
    assert not [*stale, *committed], "Run `make tables`."


def test_the_model_card_quotes_only_scores_that_the_tables_hold():
    def scores(path):
        return set(re.findall(r"\b0\.\d{3}\b", path.read_text(encoding="utf-8")))

    quoted = scores(SHIPPED_DETECTOR / "README.md")
    assert quoted and not quoted.difference(*map(scores, (RESULTS / "tables").glob("*.md")))


def test_every_executed_notebook_is_kept_and_small():
    for source in (ROOT / "notebooks").glob("*.ipynb"):
        assert source.stat().st_size < (RESULTS / "notebooks" / source.name).stat().st_size < 1e6
