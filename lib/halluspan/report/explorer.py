"""Gold beside predicted spans in a notebook: as text, as a picture with no text, and to explore."""

from collections.abc import Mapping, Sequence
from functools import cache
from html import escape
from pathlib import Path

import ipywidgets
import numpy as np
from IPython.display import HTML, display

from halluspan.data.records import Labels, Record, true_runs
from halluspan.highlight import marked_html
from halluspan.metrics import iou
from halluspan.report.analysis import Analysis
from halluspan.report.plots import PALETTE, WIDTH, Plot, canvas
from halluspan.text import printable

_CELL = 'style="width:50%;text-align:start;vertical-align:top"'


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


def strips(pairs: Sequence[tuple[Record, Labels]], title: str) -> Plot:
    """A row per answer: its probabilities, over bars for the gold and the predicted spans."""
    with canvas(title, size=(WIDTH, 0.9 + 0.5 * len(pairs))) as (figure, [axes]):
        for row, (record, predicted) in enumerate(pairs):
            length = max(len(record.answer), 1)
            heights = -row + 0.5 * predicted.probabilities(length)
            edges = np.linspace(0, 1, length + 1)
            axes.stairs(heights, edges, baseline=-row, fill=True, color="#BBB", label="probability")
            sides = {"gold": record.gold, "predicted": predicted}
            for side, (name, labels) in enumerate(sides.items()):
                bars = [(start / length, (end - start) / length) for start, end in labels.hard]
                place = (-row - 0.16 * (side + 1), 0.12)
                axes.broken_barh(bars, place, color=PALETTE[side], label=name)
        names = [f"{printable(str(r.id))[:24]}\nIoU {_overlap(r, p):.2f}" for r, p in pairs]
        axes.set_yticks(-np.arange(len(pairs)), names)
        axes.set(xlim=(0, 1), xlabel="Place in the answer")
        axes.grid(False, axis="x")
        handles, keys = axes.get_legend_handles_labels()
        figure.legend(handles[:3], keys[:3], loc="outside right center")
    return figure


class Explorer:
    """Pick a run, a language and a record, and move the threshold.

    Where widgets cannot run, as in a saved notebook, it shows as a picture of its first record.
    """

    def __init__(self, records: Sequence[Record], predictions: Mapping[str, Path]) -> None:
        self._load = cache(lambda run: Analysis.load(records, predictions[run]))
        self.run = ipywidgets.Dropdown(options=list(predictions), description="Run")
        languages = sorted({record.lang for record in records})
        self.language = ipywidgets.Dropdown(options=["all", *languages], description="Language")
        self.record = ipywidgets.Dropdown(description="Record")
        self.fitted = ipywidgets.Checkbox(True, description="The run's own rule")
        self.threshold = ipywidgets.FloatSlider(0.5, min=0.01, max=1, step=0.01)
        self.threshold.description = "Threshold"
        self.view = ipywidgets.HTML()
        self.run.observe(self._list_records, "value")
        self.language.observe(self._list_records, "value")
        self.threshold.observe(lambda _: setattr(self.fitted, "value", False), "value")
        for control in (self.record, self.fitted, self.threshold):
            control.observe(self._show, "value")
        self._list_records()

    def chosen(self) -> tuple[Record, Labels]:
        record, labels = self._load(self.run.value).find(self.record.value)
        marked = labels.probabilities(len(record.answer)) >= self.threshold.value
        return record, labels if self.fitted.value else Labels(true_runs(marked), labels.soft)

    def _list_records(self, _: object = None) -> None:
        """Worst first. The record stays chosen if it is still among them."""
        analysis, before = self._load(self.run.value), self.record.value
        scores = {
            record.id: _overlap(record, labels)
            for record, labels in zip(analysis.records, analysis.predictions, strict=True)
            if self.language.value in ("all", record.lang)
        }
        order = sorted(scores, key=scores.__getitem__)
        self.record.options = [(f"{name} (IoU {scores[name]:.2f})", name) for name in order]
        self.record.value = before if before in scores else order[0]
        self._show()

    def _show(self, _: object = None) -> None:
        if self.record.value is not None:
            record, labels = self.chosen()
            evidence = marked_html(record.context[:20_000], [], record.lang)
            folded = f"<details><summary>Evidence</summary>{evidence}</details>"
            self.view.value = f"{side_by_side(record, labels).data}{folded}"

    def _ipython_display_(self) -> None:
        rows = ([self.run, self.language, self.record], [self.threshold, self.fitted])
        live = ipywidgets.VBox([*map(ipywidgets.HBox, rows), self.view])
        title = f"The explorer's first view: {self.run.value}. Run this cell to use it"
        picture = {"image/png": strips([self.chosen()], title)._repr_png_()}
        display(live._repr_mimebundle_() | picture | {"text/plain": escape(title)}, raw=True)
