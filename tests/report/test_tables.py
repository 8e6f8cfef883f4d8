import pandas as pd
import pytest

from halluspan.report import published
from halluspan.report.ablations import ablations
from halluspan.report.appendix import table1, table2, table3, table4, table5
from halluspan.report.outcomes import SAMPLE_NOTE, Results
from halluspan.report.published import CAVEAT
from halluspan.report.reading import sweep_sets
from halluspan.report.robustness import robustness
from halluspan.report.summaries import baselines, headline, seeds, summary
from halluspan.report.table import Table
from halluspan.settings import merged

from .made_up import BEST, PAPER, XLMR, run, scores, sweep

FEW = {"de": 8, "en": 8}


def test_table1_sets_our_counts_beside_the_papers(tmp_path):
    counts = published.paper_table(1)
    counts.assign(train=counts.train.clip(upper=50)).to_csv(tmp_path / "dataset.csv", index=False)
    run(tmp_path, "best", scores(0.5, FEW))
    shown = table1(Results.load(tmp_path)).shown.set_index("Language")
    assert shown.loc["total"].tolist() == [499, 1902, 507, 1902]


def test_the_papers_own_scores_take_their_places_on_the_leaderboard(tmp_path):
    team = published.leaderboard().query("team == 'Deloitte'").set_index("lang")
    scored = scores(0)
    run(tmp_path, "best", scored.assign(iou=scored.lang.map(team.iou)))
    results = Results.load(tmp_path)
    ranks = published.ranks(results.main).query("metric == 'iou'").set_index("lang")["rank"]
    assert ranks.to_dict() == team["rank"].to_dict()
    table = table2(results.main)
    french = table.shown.set_index(["Metric", "Language"]).loc["IoU", "fr"]
    assert french[["Ours: best, rank", "Ours: best, entries"]].tolist() == [1, 30]
    assert CAVEAT in table.markdown() and CAVEAT in table.latex()
    assert summary(results).shown["IoU, first in"][0] == 1


@pytest.mark.parametrize(("source", "step"), [("sample", 1), ("benchmark", 2)])
def test_neither_the_sample_nor_part_of_the_test_set_gets_a_rank(tmp_path, source, step):
    run(tmp_path, "best", scores(0.8)[::step], source=source)
    results = Results.load(tmp_path)
    table = table2(results.main)
    assert table.data.query("source == 'ours'")["rank"].isna().all()
    assert (SAMPLE_NOTE in table.notes) == (source == "sample")
    assert pd.isna(summary(results).shown["IoU, first in"][0])


def test_table3_derives_the_published_widths(tmp_path):
    model = {"name": "/models/SmolLM2", "blocks": 30, "hidden": 576, "features": 34621}
    run(tmp_path, "paper-smollm2", scores(0.5, FEW), model=model)
    run(tmp_path, "best", scores(0.5, FEW), BEST, model=model | {"features": 1777})
    data = table3(Results.load(tmp_path)).data
    assert data.query("source == 'published'").total.tolist() == [65569, 172089]
    parts = data[["attention", "residual", "scales", "other"]][:2].to_numpy().tolist()
    assert parts == [[0, 1728, 0, 49], [17280, 17280, 61, 0]]
    assert data.backbone[0] == "SmolLM2"


def test_only_what_was_run_has_a_column(tmp_path):
    def llama(name, level, width, **changes):
        config = merged(PAPER, {"features": {"backbone": name[:8]}, **changes})
        run(tmp_path, name, scores(level, FEW, noise=0), config, model=XLMR | {"features": width})

    llama("llama-3b", 0.6, 30000)
    for table in (table4, table5):
        assert [c for c in table(Results.load(tmp_path)).shown if "Ours" in c] == ["Ours: llama-3b"]
    llama("llama-1b", 0.5, 20000)
    llama("llama-3b-blind", 0.4, 30000, evidence="none")
    results = Results.load(tmp_path)
    four, five = (
        table(results).shown.set_index(["Metric", "Language"]).loc["IoU", "mean"]
        for table in (table4, table5)
    )
    assert four["Difference: llama-1b less llama-3b"] == "−0.100 [−0.100, −0.100]*"
    assert five["Difference: llama-3b less llama-3b-blind"].startswith("+0.200")
    assert five["Published: Llama 3B, no search"] == "0.517"


def test_the_headline_says_for_how_many_seeds_its_first_places_hold(tmp_path):
    for seed, losing in enumerate([["ar"], ["ar", "de", "en"], []]):
        scored = scores(0.99, noise=0)
        scored.loc[scored.lang.isin(losing), "iou"] = 0
        run(tmp_path, "best" + "-seed" * seed, scored, BEST | {"seed": seed})
    text = headline(tmp_path)
    assert '"first in 13" holds for 2 of them (13, 11, 14)' in text
    assert '"first in 14" holds for 3 of them (14, 14, 14)' in text


def test_two_rounds_of_training_count_as_one_recipe_in_each_seed(tmp_path):
    for name, changes in {
        "first": {},
        "second": {"start": "first"},
        "first-again": {"seed": 1, "retain": 0},  # a default that the older manifest leaves out
        "second-again": {"seed": 1, "start": "first-again"},
        "other": {"seed": 2, "evidence": "english"},
        "after-other": {"seed": 2, "start": "other"},
    }.items():
        run(tmp_path, name, scores(0.5, FEW), BEST | changes)
    groups = [[one.name for one in group] for group in Results.load(tmp_path).seed_groups()]
    assert groups == [
        ["after-other"],
        ["first", "first-again"],
        ["other"],
        ["second", "second-again"],
    ]
    assert "Ours: first" not in headline(tmp_path) and "(first)" not in headline(tmp_path)
    assert "go on from the same" not in headline(tmp_path)


def test_seeds_that_share_their_start_say_so(tmp_path):
    run(tmp_path, "first", scores(0.5, FEW), BEST)
    for seed, name in enumerate(["second", "second-seed1"]):
        run(tmp_path, name, scores(0.5, FEW), BEST | {"start": "first", "seed": seed})
    warning = "The seeds of second all go on from the same first,"
    assert warning in headline(tmp_path)
    assert warning in seeds(Results.load(tmp_path)).markdown()


def test_seeds_are_pooled(tmp_path):
    for seed, name in enumerate(["best", "best-seed1", "best-seed2"]):
        run(tmp_path, name, scores(0.5 + seed / 10, FEW, noise=0), BEST | {"seed": seed})
    run(tmp_path, "paper-xlmr", scores(0.4, FEW, noise=0))
    run(tmp_path, "paper-xlmr-no-context", scores(0.4, FEW), PAPER | {"evidence": "none"})
    shown = seeds(Results.load(tmp_path)).shown
    assert shown.IoU.tolist()[:2] == ["0.600 ± 0.100", "0.400"]
    assert shown["IoU, seeds"].tolist()[:2] == [3, 1]
    text = headline(tmp_path)
    assert "0.600 ± 0.100" in text and CAVEAT in text
    assert "seed1" not in text and "no-context" not in text
    assert all(figure in text for figure in ("0.562", "0.551", "0.629", "0.624", "0.649", "0.661"))


def test_a_partial_baseline_is_compared_on_its_own_answers(tmp_path):
    scored = scores(0.6, FEW)
    run(tmp_path, "best", scored)
    run(tmp_path, "baseline-logits", scored.assign(iou=scored.iou - 0.25)[::2], None)
    row = baselines(Results.load(tmp_path)).shown.iloc[-1]
    assert row.System == "Difference: best less baseline-logits"
    assert (row["IoU, answers"], row.IoU[:6]) == (8, "+0.250")


@pytest.mark.parametrize(("cumulative", "last"), [(True, "+0.200"), (False, "+0.300")])
def test_sweeps_keep_their_order_and_their_odd_names(tmp_path, cumulative, last):
    levels = {"None": 0.3, "007": 0.4, "0.50": 0.6}
    trials = {name: scores(level, FEW, noise=0) for name, level in levels.items()}
    sweep(tmp_path, "ladder", trials, cumulative)
    sweep(tmp_path, "single", {"only": scores(0.5, FEW)}, folds_by="language")
    overview, ladder, single, languages = ablations(Results.load(tmp_path))
    assert ladder.shown.Trial.tolist() == list(levels)
    assert ladder.shown["difference: IoU"][2].startswith(last)
    assert overview.shown["Highest: trial"].tolist() == ["0.50", "only"]
    assert len(single.shown) == 1
    assert languages.shown.Language.tolist() == ["de", "en", "mean"] * 2


def test_a_sweep_of_several_sets_shows_the_one_with_given_evidence(tmp_path):
    sets = {"ragtruth": 0.9, "given": 0.3}
    scored = pd.concat(scores(level, FEW, noise=0).assign(set=name) for name, level in sets.items())
    sweep(tmp_path, "s", {"only": scored})
    means = ablations(Results.load(tmp_path))[1].data
    assert (means.value.tolist(), means.n.tolist()) == (pytest.approx([0.3, 0.3]), [16, 16])


@pytest.mark.parametrize(
    ("sets", "shown"),
    [
        (["brief"], [("brief", "Span F1", 0.5), ("brief", "Answer AUROC", 0.75)]),
        (["brief", "swaps"], [("brief", "Answer AUROC", 0.75), ("swaps", "Answer AUROC", 0.75)]),
    ],
)
def test_a_sweep_on_many_datasets_has_one_column_for_each(tmp_path, sets, shown):
    counts = {"gold": [4, 4, 0, 0], "predicted": [4, 0, 4, 0], "shared": [4, 0, 0, 0]}
    counts |= {"spans": [1, 1, 0, 0], "touched": [1, 0, 0, 0], "score": [0.9, 0.4, 0.6, 0.1]}
    answers = scores(0.5, {"en": 4}).assign(**counts)
    sweep(tmp_path, "s", {"only": pd.concat(answers.assign(set=name) for name in ["given", *sets])})
    rows = sweep_sets(Results.load(tmp_path).sweeps["s"]).data
    assert list(zip(rows["set"], rows.metric, rows.value, strict=True)) == shown


def test_robustness_compares_on_the_same_ids(tmp_path):
    given = scores(0, {"en": 8}).assign(iou=[0.8, 0.2] * 4, clean=[True] * 2 + [False] * 6)
    pairs = scores(0, {"en": 8}).assign(iou=[1, 0.5] * 4, clean=[True, False] * 4)
    checks = pd.concat(
        [
            given.assign(check="given", marked=[False] + [True] * 7),
            given[::2].assign(check="none", iou=0.7, marked=True),
            given.assign(check="of a later kind", marked=True, span_f1=0.5),
            pairs.assign(check="pairs", marked=[True, True] + [False, True] * 3),
        ]
    )
    run(tmp_path, "best", given, checks=checks)
    table = robustness(Results.load(tmp_path))
    assert table.data.n.tolist() == [8, 4, 2, 4, 4, 4]
    assert table.data.value.tolist() == pytest.approx([0.5, 0.7, 0.5, 0.25, 1, 0.5])
    assert table.data.loc[1, ["reference", "difference"]].tolist() == pytest.approx([0.8, -0.1])


def test_poor_evidence_is_also_set_against_none(tmp_path):
    given = scores(0, {"en": 8}).assign(iou=0.8, clean=False, marked=True)
    none = given.assign(check="none", iou=[0.6, 0.2] * 4)
    unrelated = given[::2].assign(check="unrelated", iou=0.5)
    run(tmp_path, "best", given, checks=pd.concat([given.assign(check="given"), none, unrelated]))
    rows = robustness(Results.load(tmp_path)).data.query("check == 'unrelated'")
    assert dict(zip(rows.against, rows.difference, strict=True)) == pytest.approx(
        {"given": -0.3, "none": -0.1}
    )


def test_names_cannot_break_markdown_or_latex():
    shown = pd.DataFrame({"a_b": ["[5] x|y & 50% <b>\n#"]})
    table = Table("t", "T", shown, shown)
    assert r"[5] x\|y & 50% \<b> #" in table.markdown()
    assert r"{[}5] x|y \& 50\% \ensuremath{<}b\ensuremath{>} \# \\" in table.latex()
    assert "\\toprule\na\\_b \\\\" in table.latex()
