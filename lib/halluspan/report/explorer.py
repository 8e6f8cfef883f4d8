"""Gold beside predicted spans in a notebook: as text, as a picture with no text, and to explore."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
from IPython.display import HTML, display
from matplotlib.figure import Figure

from halluspan.data.records import Labels, Record, true_runs
from halluspan.highlight import marked_html
from halluspan.io.predictions import read_predictions
from halluspan.metrics import iou
from halluspan.report.outcomes import Run
from halluspan.text import printable

_CELL = 'style="width:50%;text-align:start;vertical-align:top"'
# A reopened notebook has lost its widgets. The picture then shows in place of Jupyter's error.
_STILL = """<style>
.jp-OutputArea:has(.explorer-live) .explorer-still,
.jp-OutputArea:has(.explorer-still):not(:has(.explorer-live)) .jupyter-widgets
{display:none}</style>
<img class="explorer-still" alt="The explorer" src="data:image/png;base64,%s">"""


def _overlap(record: Record, predicted: Labels) -> float:
    return iou(record.gold.mask(len(record.answer)), predicted.mask(len(record.answer)))


def side_by_side(record: Record, predicted: Labels) -> HTML:
    """This shows the record's text: keep it out of a notebook that is shared without the data."""
    sides = {"Gold": record.gold, f"Predicted (IoU {_overlap(record, predicted):.2f})": predicted}
    titles = "".join(f"<th {_CELL}>{title}</th>" for title in sides)
    answers = "".join(
        f"<td {_CELL}>{marked_html(record.answer, labels.hard, record.lang)}</td>"
        for labels in sides.values()
    )
    question = marked_html(f"{record.id}: {record.question}", [], record.lang)
    return HTML(f'{question}<table style="width:100%"><tr>{titles}</tr><tr>{answers}</tr></table>')


def strips(pairs: Sequence[tuple[Record, Labels]], title: str) -> Figure:
    """A row per answer: its stored probabilities, over bars for gold and predicted spans."""
    figure, axes = plt.subplots(figsize=(6.3, 1 + 0.5 * len(pairs)), layout="constrained")
    for row, (record, predicted) in enumerate(pairs):
        length = max(len(record.answer), 1)
        heights, edges = 0.5 * predicted.probabilities(length) - row, np.linspace(0, 1, length + 1)
        axes.stairs(heights, edges, baseline=-row, fill=True, color="#BBB", label="probability")
        sides = ("gold", record.gold, "gold", 0.16), ("predicted", predicted, "C0", 0.32)
        for name, labels, colour, drop in sides:
            bars = [(start / length, (end - start) / length) for start, end in labels.hard]
            axes.broken_barh(bars, (-row - drop, 0.12), color=colour, label=name)
    names = [f"{printable(str(r.id))[:24]}\nIoU {_overlap(r, p):.2f}" for r, p in pairs]
    axes.set_yticks(-np.arange(len(pairs)), names)
    axes.set(xlim=(0, 1), xlabel="Place in the answer", title=printable(title))
    figure.legend(handles=axes.get_legend_handles_labels()[0][:3], loc="outside right center")
    plt.close(figure)  # or a notebook would show it twice
    return figure


class Explorer:
    """Pick a run, a language and a record, and mark by the run's own rule or by a threshold.

    The threshold goes no lower than the run's floor, under which its probabilities are not stored.
    """

    def __init__(self, records: Sequence[Record], predictions: Mapping[Run, Path]) -> None:
        self._records = records
        self._stored = cache(lambda run: read_predictions(predictions[run], records))
        runs, languages = [(r.label, r) for r in predictions], sorted({r.lang for r in records})
        self.run = ipywidgets.Dropdown(options=runs, description="Run")
        self.language = ipywidgets.Dropdown(options=["all", *languages], description="Language")
        self.record = ipywidgets.Dropdown(description="Record")
        self.fitted = ipywidgets.Checkbox(True, description="The run's own rule")
        self.threshold = ipywidgets.FloatSlider(0.5, max=0.99, step=0.01, continuous_update=False)
        self.threshold.description = "Threshold"
        self.view = ipywidgets.HTML()
        self._list()
        for control in (self.run, self.language, self.fitted, self.threshold):
            control.observe(self._list, "value")
        self.record.observe(self._show, "value")

    def chosen(self, index: int | None = None) -> tuple[Record, Labels]:
        """The record that is shown, or another, with its spans as the controls have them."""
        index = self.record.value if index is None else index
        record, labels = self._records[index], self._stored(self.run.value)[index]
        if self.fitted.value:
            return record, labels
        marked = labels.probabilities(len(record.answer)) >= self.threshold.value
        return record, Labels(true_runs(marked), labels.soft)

    def _list(self, _: object = None) -> None:
        """Worst first. The record stays chosen if it is still among them."""
        self.threshold.min = max(math.ceil(round(self.run.value.floor * 100, 6)), 1) / 100
        self.threshold.layout.visibility = "hidden" if self.fitted.value else "visible"
        wanted = (n for n, r in enumerate(self._records) if self.language.value in ("all", r.lang))
        scores, before = {n: _overlap(*self.chosen(n)) for n in wanted}, self.record.value
        order = sorted(scores, key=scores.__getitem__)
        self.record.options = [(f"{self._records[n].id} (IoU {scores[n]:.2f})", n) for n in order]
        self.record.value = before if before in scores else order[0]
        self._show()

    def _show(self, _: object = None) -> None:
        if self.record.value is not None:
            record, labels = self.chosen()
            evidence = marked_html(record.context[:20_000], [], record.lang)
            folded = f"<details><summary>Evidence</summary>{evidence}</details>"
            self.view.value = f"{side_by_side(record, labels).data}{folded}"

    def _ipython_display_(self) -> None:
        rows = ([self.run, self.language, self.record], [self.fitted, self.threshold])
        live = ipywidgets.VBox([*map(ipywidgets.HBox, rows), self.view]).add_class("explorer-live")
        title = f"{self.run.value.label}. Run this cell to explore"
        strips([self.chosen()], title).savefig(picture := io.BytesIO(), format="png")
        display(live._repr_mimebundle_() | {"text/plain": ""}, raw=True)
        display(HTML(_STILL % base64.b64encode(picture.getvalue()).decode()))
