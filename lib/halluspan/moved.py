"""The import paths of earlier releases, and where their names live now."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_IO = "columns json_rows labels limits predictions readers rows table_rows table_writers values"

MOVED = {
    **{f"data.{name}": f"io.{name}" for name in [*_IO.split(), "writers"]},
    "cluster": "batch.cluster batch.ray_session",
    "data.benchmark": "datasets.mushroom",
    "data.download": "datasets.download",
    "data.escapes": "io.safe_cells",
    "data.sample": "datasets.sample",
    "data.sources": "io.opening",
    "evidence.passages": "features.passages",
    "evidence.text": "text",
    "experiment.profile": "experiment.profile",
    "features.activations": "features.activations",
    "features.backends": "backbone.hooks backbone.anatomy backbone.loading backbone.lens",
    "features.checkpoint": "backbone.checkpoint",
    "features.hardware": "backbone.device",
    "features.int8": "backbone.int8",
    "job": "batch.job",
    "journal": "batch.journal",
    "probe.decoding": "probe.calibration",
    "probe.fitting": "probe.trainer probe.calibration",
    "probe.training": "probe.loop probe.training_set probe.heads",
    "report.escape": "text",
    "report.figures": "report.plots",
    "report.highlight": "highlight page",
    "report.paper_tables": "report.appendix report.compare report.wide",
    "report.result": "result",
    "report.results": "report.outcomes",
    "report.side_by_side": "report.explorer",
}
"""An old module, and the modules that hold its names."""
RENAMED = {
    "data.readers.Reader": "RecordReader",
    "data.sources.Source": "InputFile",
    "experiment.profile.Run": "RunPlan",
    "experiment.profile.Sweep": "SweepPlan",
    "features.activations.Reader": "ActivationReader",
}


def forwarded(module: str) -> Callable[[str], Any]:
    """A module's `__getattr__`, which finds the names that have left it."""
    old = module.removeprefix("halluspan.")

    def find(name: str) -> Any:
        new = RENAMED.get(f"{old}.{name}", name)
        for home in () if name.startswith("__") else MOVED[old].split():
            if new in (names := vars(import_module(f"halluspan.{home}"))):
                return names[new]
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find


class _OldPaths:
    """Last in `sys.meta_path`, so it is asked only about modules that no longer exist."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        return ModuleSpec(name, self) if package == "halluspan" and old in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's own empty module will do."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = forwarded(module.__name__)


sys.meta_path.append(_OldPaths())
