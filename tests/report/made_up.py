"""Folders of results with invented scores, in the layout that runs and sweeps write."""

import json

import numpy as np
import pandas as pd

from halluspan.report.published import paper_table
from halluspan.settings import merged

TEST_SIZES = dict(zip(paper_table(1).lang, paper_table(1).test, strict=True))
HOOKS = [
    "hook_attn_out",
    "hook_resid_post",
    "ln1.hook_scale",
    "ln2.hook_scale",
    "ln_final.hook_scale",
]
PAPER = {
    "evidence": "given",
    "features": {"backbone": "FacebookAI/xlm-roberta-base", "hooks": HOOKS, "layers": None},
    "head": {"kind": "mlp"},
    "training": {"folds_by": "question", "share": 1.0},
    "adapter": None,
    "seed": 0,
}
BEST = merged(
    PAPER,
    {
        "features": {"hooks": ["hook_resid_post", "hook_match"], "layers": [5, 7, 9]},
        "head": {"kind": "sequence"},
    },
)
XLMR = {"name": "FacebookAI/xlm-roberta-base", "blocks": 12, "hidden": 768, "features": 18457}


def scores(level, sizes=TEST_SIZES, seed=0, noise=0.2):
    rows = [(f"tst-{lang}-{n}", lang) for lang, size in sizes.items() for n in range(size)]
    table = pd.DataFrame(rows, columns=["id", "lang"])
    jitter = np.random.default_rng(seed).uniform(-noise, noise, (2, len(table)))
    return table.assign(iou=level + jitter[0], spearman=level + jitter[1])


def write(folder, tables, source="benchmark", **facts):
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.round(6).to_csv(folder / f"{name}.csv", index=False)
    evidence = {"benchmark": "recorded", "sample": "sample"}.get(source, "given")
    data = {"source": source, "evidence": evidence}
    (folder / "manifest.json").write_text(json.dumps({"format_version": 1, "data": data} | facts))
    return folder


def run(results, name, scored, config=PAPER, source="benchmark", model=XLMR, **tables):
    facts = {"config": config, "model": model} if config else {}
    return write(results / "runs" / name, {"scores": scored, **tables}, source, **facts)


def amend(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(merged(json.loads(path.read_text()), changes)))
    return folder


def sweep(results, name, trials, cumulative=False, source="benchmark", folds_by="question"):
    table = pd.concat(scored.assign(trial=trial) for trial, scored in trials.items())
    config = merged(PAPER, {"training": {"folds_by": folds_by}})
    facts = {"title": f"The {name} sweep", "cumulative": cumulative}
    facts["trials"] = {trial: {"config": config} for trial in trials}
    return write(results / "sweeps" / name, {"scores": table}, source, **facts)


def demo(results, source="sample", languages=("de", "en")):
    """A little of everything, as the sample gives it: three answers a language."""
    sizes = dict.fromkeys(languages, 3)
    curves = pd.DataFrame({"fold": [0, 0, 1, 1], "epoch": [1, 2, 1, 2]}).assign(
        training_loss=[0.6, 0.4, 0.62, 0.43], held_out_loss=[0.6, 0.5, 0.65, 0.56]
    )
    bins = pd.DataFrame({"stage": ["raw", "raw", "calibrated", "calibrated"]}).assign(
        predicted=[0.1, 0.8, 0.1, 0.7], observed=[0.2, 0.6, 0.12, 0.68]
    )
    run(results, "best", scores(0.7, sizes), BEST, source, curves=curves, calibration=bins)
    run(results, "paper-xlmr", scores(0.5, sizes, 1), source=source)
    without = PAPER | {"evidence": "none"}
    run(results, "paper-xlmr-no-context", scores(0.4, sizes, 2), without, source)
    run(results, "baseline-mark-none", scores(0, sizes, noise=0), None, source)
    trials = {"by question": scores(0.5, sizes), "by language": scores(0.4, sizes, 1)}
    sweep(results, "transfer", trials, source=source, folds_by="language")
    counts = "".join(f"{lang},5,3\n" for lang in languages)
    (results / "dataset.csv").write_text(f"lang,train,test\n{counts}")
    return results
