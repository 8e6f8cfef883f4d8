"""Notebook 05, on made-up results."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from halluspan.report import published
from halluspan.report.choice import TableChoice

from . import made_up
from .cells import execute, tables_of
from .made_up import amend, counted, paper_run, scores

PAPER = published.read("paper_table2").iou
FEW = {"de": 6, "en": 6}
COMMAND = """
import sys
from halluspan.cli import main
try:
    main()
finally:
    assert "torch" not in sys.modules
"""


def text(results, name, suffix="md"):
    return (results / "tables" / f"{name}.{suffix}").read_text(encoding="utf-8")


def claims_of(tables):
    return tables["paper/claims"].map(str).to_dict("index")


@pytest.fixture(scope="module")
def replicated(tmp_path_factory):
    """The larger model leads the paper by 0.02, but for French, where the smaller does."""
    results = made_up.dataset(tmp_path_factory.mktemp("results"))
    large = scores(PAPER + 0.02 - 0.2 * (PAPER.index == "fr"), noise=0)
    small = scores(PAPER - 0.1 + 0.12 * (PAPER.index == "fr"), noise=0)
    exact = large[::32].assign(iou=lambda rows: rows.iou + 0.03 * (rows.index % 128 == 0))
    checks = pd.concat([large.assign(check="given"), exact.assign(check="fp32")])
    folder = paper_run(results, "smollm2-1.7b", large, checks=checks)
    amend(folder, data={"failed_searches": {"train": 0, "test": 3}})
    paper_run(results, "smollm2-360m", small)
    paper_run(results, "smollm2-1.7b-no-context", large.assign(spearman=large.spearman - 0.05))
    paper_run(results, "smollm2-360m-no-context", small)
    made_up.run(results, "ours", scores(0.7))
    return results, tables_of(results)


def test_table_2_has_the_better_model_of_each_language_beside_the_paper(replicated):
    table = replicated[1]["paper/table2"]
    assert table.loc["Mean", "Published: IoU"] == pytest.approx(0.562, abs=5e-4)
    assert table.loc["Mean", "Ours: IoU"] == pytest.approx(0.582, abs=5e-4)
    assert table["Ours: Model"].value_counts().to_dict() == {"1.7b": 13, "360m": 1}
    assert table.loc["French", ["Published: Rank", "Ours: Rank"]].tolist() == ["1 of 33", "1 of 30"]
    for difference in ("SmolLM2-1.7B-Instruct in int8", "Google's", "counts 507", "baselines"):
        assert difference in text(replicated[0], "paper/table2")


def test_the_papers_own_scores_get_its_ranks_less_the_baselines(tmp_path):
    board = published.teams("iou").loc["Deloitte"]
    paper_run(tmp_path, "llama-3b", scores(board, noise=0))
    table = tables_of(tmp_path)["paper/table2"][:-1]
    ours, theirs = (table[f"{s}: Rank"].str.split(" of ") for s in ("Ours", "Published"))
    assert (theirs.str[1].astype(int) - ours.str[1].astype(int) == 3).all()
    assert ours[ours.str[0] != theirs.str[0]].str[0].to_dict() == {"Chinese": "12"}


def test_tables_1_and_3_count_records_and_features(replicated):
    tables = replicated[1]
    assert tables["paper/table1"].loc["Total"].tolist() == [70, 1902, 507, 1902]
    assert tables["paper/table3"].loc["Total"].tolist() == [65_569, 172_089, 61_505, 98_353]
    assert tables["paper/table3"].loc["Norm scales"].tolist() == [33, 57, 65, 49]


def test_tables_4_and_5_set_our_pairs_beside_the_papers(replicated):
    results, tables = replicated
    means = [tables[f"paper/table{n}"].loc["Mean"].tolist() for n in "45"]
    assert means[0][:4] == pytest.approx([0.548, 0.544, 0.543, 0.566], abs=5e-4)
    assert means[1] == pytest.approx([0.543, 0.566, 0.517, 0.548, *[0.568] * 3, 0.518], abs=6e-4)
    french = re.search(r"\| French.*", text(results, "paper/table4"))[0]
    assert re.findall(r"\*\*(.*?)\*\*", french) == ["0.65", "0.62", "0.667", "0.667"]
    assert "1.7b less 360m: IoU +0.097" in text(results, "paper/table4")
    assert "their search failed: 3 in the test split" in text(results, "paper/table5")


def test_each_claim_has_both_figures_and_a_verdict(replicated):
    claims = claims_of(replicated[1])
    assert [claim["Held"] for claim in claims.values()] == [
        *["yes"] * 6,
        *["no", "no", "yes", "yes"],  # search raises Spearman alone
        *["yes", "not tested"],
    ]
    assert claims["1. Mean IoU"]["Ours"] == "0.582 [0.582, 0.582]"
    larger = claims["2. Languages where the larger model is better, by IoU"]
    assert (larger["Published"], larger["Ours"]) == ("7", "13 [13, 13]")
    assert text(replicated[0], "paper/claims", "csv").startswith(
        'Claim,Published,Ours,"Ours, low","Ours, high",Held,Our runs\n1. Mean IoU,0.562,0.582,'
    )


def test_the_fp32_check_is_paired_with_the_same_answers(replicated):
    row = replicated[1]["precision"].loc["paper-smollm2-1.7b"]
    assert row[["Tuned", "Answers", "IoU: Same"]].tolist() == ["int8", 60, "75%"]
    assert row["Change: IoU"].value == pytest.approx(0.0075)
    assert row["IoU: fp32"] - row["IoU: Tuned"] == pytest.approx(0.0075)


def test_our_own_detectors_have_a_table_of_their_own(replicated):
    results, tables = replicated
    assert [name for name in tables["detectors"].index if "Published" not in name] == ["ours"]
    assert tables["detectors"].loc["ours", "IoU: First in"] == 10
    assert len(tables["paper/runs"]) == 4 and "ours" not in tables["paper/runs"].index
    assert "LLM-written" in text(results, "detectors")


@pytest.mark.parametrize(("shortfall", "held"), [(0.005, "unclear"), (0.03, "no")])
def test_one_run_gives_what_it_can_and_names_the_rest(tmp_path, shortfall, held):
    noise = scores(0, noise=0.4)
    noise = noise.iou - noise.groupby("lang").iou.transform("mean")
    level = scores(PAPER - shortfall, noise=0)
    paper_run(tmp_path, "smollm2-360m", level.assign(iou=level.iou + noise))
    claims = claims_of(tables_of(tmp_path))
    assert claims["1. Mean IoU"]["Held"] == held
    assert {claim["Held"] for name, claim in claims.items() if name[0] in "23"} == {"not run"}
    assert "Not finished: paper-smollm2-1.7b." in text(tmp_path, "paper/table4")


def test_other_pairs_fill_tables_4_and_5_and_llama_takes_the_stand_ins_place(tmp_path):
    def ours(number):
        return [name for name in tables[f"paper/table{number}"] if re.match("Ours.*IoU", name)]

    for name in ("smollm2-360m", "smollm2-360m-no-context", "smollm2-1.7b-no-context"):
        paper_run(tmp_path, name, scores(0.5))
    tables = tables_of(tmp_path)
    assert ours(4) == ["Ours, 360m-no-context: IoU", "Ours, 1.7b-no-context: IoU"]
    assert "ours without search" in text(tmp_path, "paper/table4")
    assert "Search: none" in text(tmp_path, "paper/table4")
    assert tables["paper/table3"].loc["Total"].tolist()[2:] == [61_505, 98_353]
    used = tables["paper/claims"]["Our runs"].dropna().unique().tolist()
    assert used == ["360m", "360m-no-context and 1.7b-no-context", "360m and 360m-no-context"]
    for name in ("table2", "table4", "table5", "claims"):
        assert "Not finished: paper-smollm2-1.7b" in text(tmp_path, f"paper/{name}")
    assert ours(5) == ["Ours, 360m: IoU", "Ours, 360m-no-context: IoU"]

    paper_run(tmp_path, "llama-1b", scores(0.5))
    amend(paper_run(tmp_path, "llama-3b", scores(0.5)), data={"queries": "gpt-4o-mini"})
    tables = tables_of(tmp_path)
    assert ours(4) == ["Ours, 1b: IoU", "Ours, 3b: IoU"]
    assert "with queries by gpt-4o-mini" in text(tmp_path, "paper/table2")
    assert not any("smol" in text(tmp_path, f"paper/table{n}").lower() for n in "2345")


def test_a_run_that_marks_nothing_is_labelled_everywhere_and_never_bold(tmp_path):
    gold = [0, 0, 0, 0, 9, 9] * 2
    nothing = counted(scores(0, FEW, noise=0), gold, predicted=0)
    nothing["iou"] = nothing["spearman"] = (nothing.gold == 0).astype(float)
    made_up.run(tmp_path, "silent", nothing, "files")
    made_up.run(tmp_path, "worse", counted(scores(0.4, FEW), gold), "files")
    TableChoice(table4=("silent", "worse")).save(tmp_path)
    variables = execute("05_tables", skip=(), results=tmp_path)
    shown = [text(tmp_path, name) for name in variables["tables"]]
    assert sum("silent" in table for table in shown) >= 6
    assert not re.search(r"silent(?! \(no better than marking nothing\))", "".join(shown))
    assert "0.667" in text(tmp_path, "paper/table4")
    assert "**0." not in text(tmp_path, "paper/table4")
    assert "textbf" not in text(tmp_path, "paper/table4", "tex")
    assert "marking nothing" in variables["figure"].legends[0].get_texts()[0].get_text()


@pytest.mark.parametrize("source", ["sample", "files"])
def test_other_data_stands_beside_nothing_published(tmp_path, source):
    sizes = {"und": 3, "nl": 3, "xx": 1}
    made_up.dataset(tmp_path, sizes)
    made_up.run(tmp_path, "a", counted(scores(0.5, sizes)), source)
    made_up.run(tmp_path, "b", counted(scores(0.6, sizes)), source)
    TableChoice(table4=("a", "b"), table5=("b", "a")).save(tmp_path)
    tables = tables_of(tmp_path)
    assert not re.search(
        "(?i)published|mu-shroom|llama", "".join(text(tmp_path, t) for t in tables)
    )
    assert tables["paper/table2"].index.tolist() == ["Dutch", "Unspecified", "xx", "Mean"]
    assert tables["pooled"].loc[(source, "a"), "Size"] == 7
    assert ("model-labelled" in text(tmp_path, "paper/table2")) == (source == "sample")


def test_a_sweep_that_shows_nothing_has_one_row(tmp_path):
    levels, sizes = {"low": 0.3, "high": 0.6, "same": 0.6}, {"en": 30}
    trials = {t: scores(level, sizes, n) for n, (t, level) in enumerate(levels.items())}
    axis = {"label": "Window", "values": {"low": 512, "high": 64, "same": 128}}
    made_up.sweep(tmp_path, "steps", trials, cumulative=True, axis=axis)
    made_up.sweep(tmp_path, "noise", {t: scores(0.5, sizes, n) for n, t in enumerate("abc")})
    variables = execute("05_tables", skip=(), results=tmp_path)
    table = variables["tables"]["ablations"]
    assert len(table.loc["noise"]) == 1 and list(table.loc["steps"].index) == list(levels)
    assert table.loc[("steps", "same"), "Change: IoU"].value == pytest.approx(0, abs=0.1)
    assert re.findall(r"\| (\w+) +\|[^|]*\| +\*\*", text(tmp_path, "ablations")) == ["high"]
    assert variables["axes"].lines[0].get_xdata().tolist() == [64, 128, 512]


@pytest.mark.parametrize("release", ["32d9214", "ddc4f81"])
def test_the_results_of_a_release_give_their_tables(tmp_path, release):
    stored = Path(__file__).parents[1] / "fixtures/released" / release / "results"
    tables = tables_of(results := shutil.copytree(stored, tmp_path / "results"))
    means = pd.concat([tables.get("paper/runs"), tables["detectors"]])["IoU: Mean"]
    runs = [pd.read_csv(path) for path in results.glob("runs/*/scores.csv")]
    expected = [rows.groupby("lang").iou.mean().mean() for rows in runs]
    assert sorted(mean.value for mean in means) == pytest.approx(sorted(expected))
    assert {"paper/table1", "paper/table2", "paper/table3", "ablations"} <= set(tables)


def test_the_command_needs_no_torch_and_removes_only_its_own_old_files(tmp_path):
    results = made_up.dataset(tmp_path / "results", FEW)
    made_up.run(results, "a", scores(0.5, FEW), "files")
    (results / "runs/unfinished").mkdir()
    (results / "tables").mkdir()
    for name in ("table2-gone.md", "mine.md"):
        (results / "tables" / name).touch()
    (results / "tables/index.md").write_text("- Gone: [md](table2-gone.md)\n")
    subprocess.run([sys.executable, "-c", COMMAND, "tables"], cwd=tmp_path, check=True)
    linked = re.findall(r"\]\((.*?)\)", text(results, "index"))
    assert {"paper/table2.tex", "detectors.csv", "../figures/languages.pdf"} <= set(linked)
    assert all((results / "tables" / link).exists() for link in linked)
    assert (results / "tables/mine.md").exists()
    assert not (results / "tables/table2-gone.md").exists()
