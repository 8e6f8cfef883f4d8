"""The committed tables, executed notebooks and docs say what the committed results say."""

import json
import re
import shutil
from pathlib import Path

import pytest

from .cells import tables_of

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "results"
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), ROOT / "lib/halluspan/shipped/README.md"]
EMPTY_TABLE = re.compile(r"<tbody>\s*</tbody>|Empty DataFrame|-\|\n(?!\|)")


def rows(text):
    """Those of Markdown tables, whatever their padding."""
    return {" ".join(row.split()) for row in re.findall(r"(?m)^\|.*[^-:| \n].*$", text)}


def test_the_committed_tables_equal_a_rebuild(tmp_path):
    def files(folder):
        paths = [path for path in folder.rglob("*.*") if path.name != "index.md"]
        return {(path.relative_to(folder), path.read_bytes()) for path in paths}

    ignored = shutil.ignore_patterns("tables", "figures", "notebooks", "*.gz")
    tables_of(results := shutil.copytree(RESULTS, tmp_path / "results", ignore=ignored))
    differing = {path for path, _ in files(results / "tables") ^ files(RESULTS / "tables")}
    assert not differing, "Run `make tables`."


def test_the_index_lists_every_table_and_figure_and_they_are_few():
    index = RESULTS / "tables/index.md"
    links = re.findall(r"\]\((.*?)\)", index.read_text("utf-8"))
    files = {*RESULTS.glob("tables/**/*.*"), *RESULTS.glob("figures/*")}
    assert {(index.parent / link).resolve() for link in [*links, index]} == files
    assert len(files) <= 80


def test_rows_that_a_page_quotes_are_those_of_their_table():
    """A page quotes between <!-- table: paper/claims --> and <!-- /table -->."""
    for page in PAGES:
        quotes = re.findall(
            r"(?s)<!-- table: (\S+) -->(.*?)<!-- /table -->", page.read_text("utf-8")
        )
        for name, quoted in quotes:
            table = (RESULTS / f"tables/{name}.md").read_text("utf-8")
            assert rows(quoted) and rows(quoted) <= rows(table), f"{page}: {name}"


@pytest.mark.parametrize("source", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda p: p.stem)
def test_an_executed_notebook_ran_to_its_end_with_no_error_and_no_empty_table(source):
    path = RESULTS / "notebooks" / source.name
    cells = [cell for cell in json.loads(path.read_bytes())["cells"] if "outputs" in cell]
    outputs = [output for cell in cells for output in cell["outputs"]]
    assert outputs and all(cell["execution_count"] for cell in cells)
    assert path.stat().st_size < 1e6
    for output in outputs:
        assert output["output_type"] != "error"
        shown = output.get("data") or {"text/plain": output["text"]}
        assert not any("widget" in kind for kind in shown)
        texts = ("".join(text) for kind, text in shown.items() if kind.startswith("text/"))
        assert not any(map(EMPTY_TABLE.search, texts))
