"""Folders of results with invented scores, in the layout that runs and sweeps write."""

import json

import numpy as np
import pandas as pd

from halluspan.report import published
from halluspan.settings import merged

TEST_SIZES = published.read("paper_table1").test.to_dict()
MODELS = {
    "smollm2-360m": ("HuggingFaceTB/SmolLM2-360M-Instruct", 32, 960),
    "smollm2-1.7b": ("HuggingFaceTB/SmolLM2-1.7B-Instruct", 24, 2048),
    "llama-1b": ("meta-llama/Llama-3.2-1B-Instruct", 16, 2048),
    "llama-3b": ("meta-llama/Llama-3.2-3B-Instruct", 28, 3072),
}


def scores(level, sizes=TEST_SIZES, seed=0, noise=0.2):
    """`level` is one score, or one for each language."""
    rows = [(f"tst-{lang}-{n}", lang) for lang, size in sizes.items() for n in range(size)]
    table = pd.DataFrame(rows, columns=["id", "lang"])
    level = level if np.isscalar(level) else table.lang.map(level)
    jitter = np.random.default_rng(seed).uniform(-noise, noise, (2, len(table)))
    return table.assign(iou=level + jitter[0], spearman=level + jitter[1])


def counted(table, gold=10, predicted=10, characters=100):
    counts = {"gold": gold, "predicted": predicted, "characters": characters}
    return table.assign(**counts, shared=0, spans=1, touched=0, score=0.5)


def write(folder, tables, source="benchmark", **facts):
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.round(6).to_csv(folder / f"{name}.csv", index=False)
    evidence = {"benchmark": "recorded", "sample": "sample"}.get(source, "given")
    data = {"source": source, "evidence": evidence}
    (folder / "manifest.json").write_text(json.dumps({"format_version": 2, "data": data} | facts))
    return folder


def run(results, name, scored, source="benchmark", model="smollm2-360m", **tables):
    backbone, blocks, hidden = MODELS[model]
    widths = dict.fromkeys(["hook_attn_out", "hook_resid_post"], blocks * hidden)
    widths |= {"ln1.hook_scale": blocks, "ln2.hook_scale": blocks, "ln_final.hook_scale": 1}
    found = {"name": backbone, "blocks": blocks, "hidden": hidden, "precision": "int8"}
    found |= {"widths": widths, "features": sum(widths.values())}
    config = {"evidence": "none" if name.endswith("no-context") else "given"}
    tables = {"scores": scored, **tables}
    return write(results / "runs" / name, tables, source, config=config, model=found)


def paper_run(results, name, scored, **tables):
    """One of the profiles `replication` and `paper`, by its name less `paper-`."""
    model = name.removesuffix("-no-context")
    folder = run(results, f"paper-{name}", scored, model=model, **tables)
    return amend(folder, data={"evidence": "duckduckgo" if "llama" in name else "recorded-search"})


def amend(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(merged(json.loads(path.read_text()), changes)))
    return folder


def sweep(results, name, trials, source="benchmark", **facts):
    table = pd.concat(scored.assign(trial=trial) for trial, scored in trials.items())
    facts |= {"title": f"The {name} sweep", "trials": {trial: {} for trial in trials}}
    return write(results / "sweeps" / name, {"scores": table}, source, **facts)


def dataset(results, sizes=TEST_SIZES):
    results.mkdir(parents=True, exist_ok=True)
    rows = "".join(f"{lang},5,{size}\n" for lang, size in sizes.items())
    (results / "dataset.csv").write_text(f"lang,train,test\n{rows}")
    return results
