"""The import paths of earlier releases, and where their names live now."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_IO = "columns json_rows labels limits predictions readers rows table_rows table_writers values"

MOVED = {
    **{f"data.{name}": f"io.{name}" for name in [*_IO.split(), "writers"]},
    "bench.shapes": "bench.gpu",
    "cluster": "batch.cluster batch.ray_session",
    "data.benchmark": "datasets.mushroom",
    "data.download": "datasets.download",
    "data.encoding": "retired.storage",
    "data.escapes": "io.safe_cells",
    "data.sample": "datasets.sample",
    "data.sources": "io.opening",
    "evidence.cache": "retired.storage",
    "evidence.passages": "features.passages",
    "evidence.text": "text",
    "experiment.profile": "experiment.profile",
    "experiment.steps": "retired.model",
    "features.activations": "features.activations",
    "features.backends": "backbone.hooks backbone.anatomy backbone.loading backbone.lens",
    "features.checkpoint": "retired.model backbone.checkpoint",
    "features.hardware": "backbone.device",
    "features.int8": "backbone.int8",
    "features.matching": "retired.model",
    "job": "batch.job",
    "journal": "batch.journal",
    "probe.decoding": "probe.calibration",
    "probe.fitting": "probe.trainer probe.calibration",
    "probe.heads": "retired.model",
    "probe.training": "probe.loop probe.training_set probe.heads",
    "report.escape": "text",
    "report.figures": "retired.figures",
    "report.highlight": "retired.tables highlight page",
    "report.paper_tables": "report.appendix report.compare report.wide retired.tables",
    "report.result": "result",
    "report.results": "report.outcomes",
    "report.side_by_side": "report.explorer",
    "report.table": "retired.tables",
}
"""An old module, and the modules that hold its names; the first that has a name gives it."""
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


class _OldPaths(SourceFileLoader):
    """Imports a module of the table, empty if its file is gone, and gives it that `__getattr__`."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package != "halluspan" or old not in MOVED:
            return None
        spec = PathFinder.find_spec(name, path) or ModuleSpec(name, None)
        spec.loader = cls(name, spec.origin or "")
        return spec

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)
        vars(module)["__getattr__"] = forwarded(module.__name__)


sys.meta_path.insert(0, _OldPaths)
