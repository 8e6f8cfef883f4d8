import pytest

from halluspan.errors import InputError
from halluspan.report import names, paper
from halluspan.report.choice import TableChoice
from halluspan.report.outcomes import Results
from halluspan.settings import merged

from .made_up import BEST, PAPER, XLMR, amend, run, scores

FEW = {"de": 4, "eu": 4}
SMOL = merged(PAPER, {"features": {"backbone": "HuggingFaceTB/SmolLM2-135M-Instruct"}})


def printed(results, number):
    return paper.tables(Results.load(results))[number - 1]


def level(de, eu):
    scored = scores(0.5, FEW, noise=0)
    return scored.assign(iou=scored.lang.map({"de": de, "eu": eu}))


@pytest.fixture
def results(tmp_path):
    wider = XLMR | {"blocks": 30, "hidden": 576, "features": 34621}
    run(tmp_path, "best", level(0.9, 0.3), BEST, model=XLMR | {"features": 2356})
    run(tmp_path, "xlmr", level(0.6, 0.4))
    run(tmp_path, "smol", level(0.5, 0.7), SMOL, model=wider)
    run(tmp_path, "smol-blind", level(0.1, 0.2), SMOL | {"evidence": "none"}, model=wider)
    return tmp_path


def test_table4_has_the_papers_shape_and_its_winners_in_bold(results):
    table = printed(results, 4)
    assert table.csv().splitlines() == [
        "Language,XLM-R base: IoU,XLM-R base: Spearman,SmolLM2-135M: IoU,SmolLM2-135M: Spearman",
        "Basque,0.4,0.5,0.7,0.5",
        "German,0.6,0.5,0.5,0.5",
        "Mean,0.5,0.5,0.6,0.5",
    ]
    assert "|German|**0.600**|**0.500**|0.500|**0.500**|" in table.markdown().replace(" ", "")
    assert r"Basque & 0.400 & \textbf{0.500} & \textbf{0.700} & \textbf{0.500} \\" in table.latex()
    assert r"& \multicolumn{2}{c}{XLM-R base} & \multicolumn{2}{c}{SmolLM2-135M}" in table.latex()
    [note] = table.notes
    assert "LLM-written" in note


def test_table5_finds_a_twin_by_its_config(results):
    table = printed(results, 5)
    assert "SmolLM2-135M, paper's recipe" in table.title
    mean = table.data.iloc[-1]
    assert mean[["With evidence: IoU", "No evidence: IoU"]].tolist() == pytest.approx([0.6, 0.15])


def test_the_tables_take_any_runs_that_are_named(results):
    amend(results / "runs/best", title="mDeBERTa")
    choice = TableChoice(table2=("smol", "best"), table4=("best", "gone", "xlmr"), table5=("xlmr",))
    choice.save(results)
    assert Results.load(results).main.name == "smol"
    two = printed(results, 2).data
    assert two.IoU.tolist() == pytest.approx([0.7, 0.9, 0.8])
    assert two.System.tolist()[:2] == ["SmolLM2-135M, paper's recipe", "mDeBERTa"]
    assert list(printed(results, 4).data)[1::2] == ["mDeBERTa: IoU", "Paper's recipe: IoU"]
    assert printed(results, 5).data.iloc[:, 1].tolist() == pytest.approx([0.4, 0.6, 0.5])


def test_runs_on_different_data_get_no_winner(results):
    amend(results / "runs/smol", data={"source": "ragtruth"})
    assert "SmolLM2" not in printed(results, 4).markdown()
    TableChoice(table4=("best", "smol")).save(results)
    with pytest.raises(InputError, match="different data: benchmark and ragtruth"):
        printed(results, 4)


def test_table2_ranks_a_run_on_the_whole_benchmark(tmp_path):
    run(tmp_path, "best", scores(0.65, noise=0))
    table = printed(tmp_path, 2)
    rows = table.markdown().replace(" ", "")
    assert "|Catalan|0.650|0.650|7of22|UCSC|**0.721**|0.052|" in rows
    assert "|French|**0.650**|0.650|1of31|Deloitte|0.647|0.002|" in rows
    assert "|Mean|**0.650**|0.650|–|–|0.649|0.030|" in rows


@pytest.mark.parametrize(("source", "step"), [("sample", 1), ("files", 1), ("benchmark", 2)])
def test_table2_sets_no_other_answers_against_the_teams(tmp_path, source, step):
    run(tmp_path, "best", scores(0.8)[::step], source=source)
    assert list(printed(tmp_path, 2).data) == ["Language", "IoU", "Spearman"]


def test_table3_takes_a_manifests_widths_whatever_its_hooks(tmp_path):
    widths = {"hook_new_kind": 7, "hook_resid_post": 2304, "ln1.hook_scale": 3, "overlap": 28}
    config = merged(BEST, {"features": {"hooks": ["hook_new_kind"], "new_key": 1}})
    model = XLMR | {"widths": widths, "features": 2342}
    run(tmp_path, "best", scores(0.5, FEW), config, model=model)
    assert dict(printed(tmp_path, 3).data.to_numpy()) == {
        "Residual stream": 2304,
        "Norm scales": 3,
        "Word overlap": 28,
        "New kind": 7,
        "Total": 2342,
    }


def test_runs_that_their_configs_do_not_tell_apart_keep_their_folders_names(tmp_path):
    for name in "ab":
        run(tmp_path, name, scores(0.5, FEW), BEST | {"adapter": {"rank": 8}, "seed": 2})
    found = names.contrasted(list(Results.load(tmp_path).runs.values()))
    assert found == [f"XLM-R base, adapters, seed 2 ({name})" for name in "ab"]
