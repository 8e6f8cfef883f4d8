"""Plots that the notebooks teach with."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from halluspan.report.plots import MARKERS, WIDTH, Plot, canvas, legend_above


def character_probabilities(answer: str, probabilities: np.ndarray) -> Plot:
    """For a short answer in Latin, Greek or Cyrillic script: the default font has no others."""
    with canvas("Probability of each character", size=(7, 2)) as (figure, [axes]):
        axes.bar(range(len(answer)), probabilities, width=0.9)
        axes.set_xticks(range(len(answer)), list(answer), family="monospace")
        axes.set(ylim=(0, 1), ylabel="probability")
        axes.tick_params(axis="x", length=0)
        axes.grid(False, axis="x")
    return figure


def bars(table: pd.DataFrame, title: str, unit: str) -> Plot:
    """A group of bars per row, and a colour per column."""
    with canvas(title) as (figure, [axes]):
        axes.grouped_bar(table)
        axes.set(ylabel=unit)
        legend_above(axes)
    return figure


def by_block(table: pd.DataFrame, title: str, unit: str) -> Plot:
    """A line per column, on a logarithmic axis."""
    with canvas(title) as (figure, [axes]):
        for column, marker in zip(table, MARKERS, strict=False):
            axes.plot(table[column], marker=marker, label=column)
        axes.set(xlabel="block", ylabel=unit, yscale="log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
        legend_above(axes)
    return figure


def separation(blocks: Mapping[int, np.ndarray], wrong: np.ndarray, fitted: np.ndarray) -> Plot:
    """Each block's tokens on the line between the two kinds' means, against their main spread.

    The `fitted` tokens give the line, and the others are drawn.
    """
    title, kinds = "Faithful and hallucinated tokens", {"faithful": False, "hallucinated": True}
    with canvas(title, size=(WIDTH + 1, 2.4), panels=len(blocks)) as (figure, panels):
        for axes, (block, rows) in zip(panels, blocks.items(), strict=True):
            rows = scale(rows.astype(float))
            line = rows[fitted & wrong].mean(0) - rows[fitted & ~wrong].mean(0)
            rest = rows - np.outer(rows @ line, line) / (line @ line)
            x = scale(rows[~fitted] @ line)
            y = scale(PCA(1, random_state=0).fit_transform(rest[~fitted]))
            for (label, kind), marker in zip(kinds.items(), MARKERS, strict=False):
                own = wrong[~fitted] == kind
                axes.plot(x[own], y[own], marker, ms=2, alpha=0.6, label=label)
            axes.set_title(f"Block {block}\nAUROC {roc_auc_score(wrong[~fitted], x):.2f}")
            axes.set(xticks=[], yticks=[])
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def precision_against_recall(curves: Mapping[str, pd.DataFrame]) -> Plot:
    """From the rows of thresholds.csv, a curve for each name. The dot is the threshold 0.5."""
    with canvas("Precision against recall, by character", size=(WIDTH, 3.2)) as (figure, [axes]):
        # One marker fewer than colours, so that a colour comes round with another marker.
        for (name, rows), marker in zip(curves.items(), cycle(MARKERS[:-1])):
            rows = rows[rows.predicted > 0]
            recall, precision = rows.shared / rows.gold, rows.shared / rows.predicted
            axes.plot(recall, precision, marker=marker, markevery=rows.threshold == 0.5, label=name)
        axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
        figure.legend(loc="outside right center")
    return figure


def distributions(groups: Mapping[str, pd.Series], title: str, unit: str) -> Plot:
    """A row of dots per group, with a box for its quartiles."""
    groups = {name: values for name, values in groups.items() if len(values)}
    with canvas(title, size=(WIDTH, 1 + 0.45 * len(groups))) as (figure, [axes]):
        for row, values in enumerate(groups.values(), 1):
            jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(values))
            axes.plot(values, row + jitter, "o", ms=2, alpha=0.35)
        boxes: Any = {
            "orientation": "horizontal",
            "showfliers": False,
            "medianprops": {"color": "k"},
        }
        axes.boxplot(list(groups.values()), tick_labels=list(groups), widths=0.6, **boxes)
        axes.set(xlabel=unit, xlim=(-0.02, 1.02))
        axes.invert_yaxis()
    return figure
