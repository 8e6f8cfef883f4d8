"""Plots that the first notebooks teach with."""

import numpy as np
import pandas as pd

from halluspan.report.plots import MARKERS, Plot, canvas, legend_above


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
        axes.yaxis.set_major_formatter("{x:g}")
        legend_above(axes)
    return figure
