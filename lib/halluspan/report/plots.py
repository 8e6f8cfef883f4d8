"""The look of every figure."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes


def use_style() -> None:
    plt.style.use(Path(__file__).with_name("style.mplstyle"))


def dots(axes: Axes, rows: pd.DataFrame, label: str | None = None) -> None:
    """A line for each row, from the top: its `value` as a dot, in its interval `low` to `high`."""
    names = list(map(str, rows.index))
    [points] = axes.plot(rows.value, names, "o", label=label)
    axes.hlines(names, rows.low, rows.high, points.get_color(), lw=1.2)
    axes.set_ylim(len(rows) - 0.5, -0.5)
