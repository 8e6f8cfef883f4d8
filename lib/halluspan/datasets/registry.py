"""The registry of labelled datasets. Add an entry, and a profile or a recipe can name it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from halluspan.data.records import Record, Split
from halluspan.datasets.contrast import load_contrast
from halluspan.datasets.mushroom import data_hashes, load_benchmark
from halluspan.datasets.ragtruth import load_ragtruth
from halluspan.datasets.sample import BUNDLED, load_pairs, load_sample
from halluspan.errors import InputError
from halluspan.files import file_digest, shipped
from halluspan.io.readers import read_records

MUSHROOM, SAMPLE = "benchmark", "sample"
_WRITTEN = "The project's own cases are model-written and model-labelled."
Loader = Callable[[Split], list[Record]]


@dataclass(frozen=True)
class Dataset:
    load: Loader
    """The labelled records of `train` or `test`, with their evidence. A split may be empty."""
    title: str = ""
    note: str = ""
    """What a reader must know about any figure from it."""
    shareable: bool = False
    """Its text may appear in a notebook that is kept with the results."""
    hashes: Callable[[], dict[str, str]] | None = None
    """For a manifest; by default, those of its records."""


def _file(path: Path, only: Split) -> Loader:
    return lambda split: list(read_records(path, labelled=True)) if split == only else []


def _script(name: str) -> Loader:
    """The `load` of a file in `data/scripts`. It runs each time, so no copy can be out of date."""

    def load(split: Split) -> list[Record]:
        module = ModuleType(name)
        module.__file__ = str(shipped("data/scripts") / f"{name}.py")
        SourceFileLoader(name, module.__file__).exec_module(module)
        return module.load(split)

    return load


_own = partial(Dataset, note=_WRITTEN, shareable=True)

DATASETS = {
    MUSHROOM: Dataset(load_benchmark, "Mu-SHROOM", hashes=data_hashes),
    SAMPLE: _own(
        load_sample,
        "The bundled sample",
        note="Our figures here come from the bundled sample, which is small, model-written and "
        "model-labelled. They are not benchmark results, and do not compare with published ones.",
        hashes=lambda: {SAMPLE: file_digest(BUNDLED / "sample.jsonl")},
    ),
    "ragtruth": Dataset(load_ragtruth, "RAGTruth, question answering"),
    "ragtruth-data2txt": Dataset(partial(load_ragtruth, task="data2txt"), "RAGTruth, data to text"),
    "vitaminc": Dataset(_script("vitaminc"), "VitaminC", "VitaminC's spans come from a word diff."),
    "ragtruth-all": Dataset(_script("ragtruth_all"), "RAGTruth, every training answer"),
    "summedits": Dataset(_script("summedits"), "SummEdits", "Its spans come from a word diff."),
    "quintd": Dataset(_script("quintd"), "QUINTD", "QUINTD's spans were labelled by GPT-4."),
    "corrected": Dataset(_script("corrected"), "Corrected twins", _WRITTEN),
    "contrast": _own(load_contrast, "Contrast cases"),
    "brief": _own(partial(load_contrast, name="brief"), "Brief contrast cases"),
    "tables": _own(partial(load_contrast, name="tables"), "Contrast cases over tables"),
    "swaps": _own(partial(load_contrast, name="swaps"), "Cases with swapped roles"),
    "additions": _own(partial(load_contrast, name="additions"), "Cases with added claims"),
    "everyday": _own(partial(load_contrast, name="everyday"), "An assistant's everyday answers"),
    "joined": _own(_script("joined"), "Cases joined into long answers"),
    "traded": _own(_script("traded"), "Cases with two values traded"),
    "roles": _own(_script("roles"), "Roles, speakers and replaced values"),
    "tool-calls": _own(_script("tool_calls"), "Reports of tool calls"),
    "json-records": _own(_script("json_records"), "Descriptions of JSON records"),
    "arithmetic": _own(_script("arithmetic"), "Sums, differences and times"),
    "pairs": _own(lambda split: load_pairs("training" if split == "train" else "heldout"), "Pairs"),
    "short": _own(_file(BUNDLED / "short.jsonl", "test"), "Short cases"),
    "chat": _own(_file(BUNDLED / "chat.jsonl", "test"), "Chat cases"),
    "code": _own(_file(BUNDLED / "code.jsonl", "train"), "Answers about code"),
    "transcripts": _own(_file(BUNDLED / "transcripts.jsonl", "train"), "Answers about talks"),
}


def dataset(name: str) -> Dataset:
    """A registered dataset, or a JSON Lines file of labelled answers to train on."""
    if name.endswith(".jsonl"):
        return Dataset(_file(Path(name).expanduser(), "train"), name)
    if name not in DATASETS:
        raise InputError(f"No dataset is named {name!r}. Choose from {', '.join(DATASETS)}.")
    return DATASETS[name]
