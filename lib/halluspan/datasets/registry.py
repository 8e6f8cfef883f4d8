"""The registry of labelled datasets. Add an entry, and a profile or a recipe can name it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from halluspan.data.records import Record, Split
from halluspan.datasets.contrast import load_contrast
from halluspan.datasets.corrected import load_corrected
from halluspan.datasets.mushroom import data_hashes, load_benchmark
from halluspan.datasets.ragtruth import load_ragtruth
from halluspan.datasets.sample import load_pairs, load_sample, load_written, sample_hashes
from halluspan.datasets.vitaminc import load_vitaminc
from halluspan.errors import InputError

MUSHROOM, SAMPLE = "benchmark", "sample"
_MODEL_MADE = "model-written and model-labelled"


@dataclass(frozen=True)
class Dataset:
    load: Callable[[Split], list[Record]]
    """The labelled records of `train` or `test`, with their evidence. A split may be empty."""
    title: str = ""
    note: str = ""
    """What a reader must know about any figure from it."""
    shareable: bool = False
    """Its text may appear in a notebook that is kept with the results."""
    hashes: Callable[[], dict[str, str]] | None = None
    """For a manifest; by default, those of its records."""


def _bundled(load: Callable[[Split], list[Record]], title: str) -> Dataset:
    return Dataset(load, title, f"The {title.lower()} are {_MODEL_MADE}.", shareable=True)


DATASETS = {
    MUSHROOM: Dataset(load_benchmark, "Mu-SHROOM", hashes=data_hashes),
    SAMPLE: Dataset(
        load_sample,
        "The bundled sample",
        f"Our figures here come from the bundled sample, which is small, {_MODEL_MADE}. They are "
        "not benchmark results, and do not compare with published ones.",
        shareable=True,
        hashes=sample_hashes,
    ),
    "ragtruth": Dataset(load_ragtruth, "RAGTruth, question answering"),
    "ragtruth-data2txt": Dataset(partial(load_ragtruth, task="data2txt"), "RAGTruth, data to text"),
    "vitaminc": Dataset(load_vitaminc, "VitaminC", "VitaminC's spans come from a word diff."),
    "corrected": Dataset(
        load_corrected, "Corrected twins", f"The corrections to Mu-SHROOM are {_MODEL_MADE}."
    ),
    "contrast": _bundled(load_contrast, "Contrast cases"),
    "brief": _bundled(partial(load_contrast, name="brief"), "Brief contrast cases"),
    "tables": _bundled(partial(load_contrast, name="tables"), "Contrast cases over tables"),
    "swaps": _bundled(partial(load_contrast, name="swaps"), "Cases with swapped roles"),
    "additions": _bundled(partial(load_contrast, name="additions"), "Cases with added claims"),
    "pairs": _bundled(lambda s: load_pairs("training" if s == "train" else "heldout"), "Pairs"),
    "short": _bundled(partial(load_written, "short", "test"), "Short cases"),
    "chat": _bundled(partial(load_written, "chat", "test"), "Chat cases"),
    "code": _bundled(partial(load_written, "code", "train"), "Answers about code"),
    "transcripts": _bundled(partial(load_written, "transcripts", "train"), "Answers about talks"),
}


def dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise InputError(f"No dataset is named {name!r}. Choose from {', '.join(DATASETS)}.")
    return DATASETS[name]
