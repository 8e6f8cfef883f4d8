"""Mark the hallucinated characters of an LLM's answer.

from halluspan import Detector

Detector.load().detect(question, answer, context=passage).spans
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from halluspan.errors import HalluspanError, InputError

if TYPE_CHECKING:
    from halluspan.data.records import Record
    from halluspan.detector import Detector
    from halluspan.evidence.retrieve import Retriever
    from halluspan.experiment.custom import train_detector
    from halluspan.experiment.export import export_features
    from halluspan.experiment.refit import calibrate_detector
    from halluspan.io.readers import read_records
    from halluspan.result import Result, Span

__all__ = [
    "Detector",
    "HalluspanError",
    "InputError",
    "Record",
    "Result",
    "Retriever",
    "Span",
    "calibrate_detector",
    "export_features",
    "read_records",
    "train_detector",
]

# Imported on first use: torch alone takes seconds.
_HOMES = {
    "Detector": "detector",
    "Record": "data.records",
    "Result": "result",
    "Retriever": "evidence.retrieve",
    "Span": "result",
    "calibrate_detector": "experiment.refit",
    "export_features": "experiment.export",
    "read_records": "io.readers",
    "train_detector": "experiment.custom",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
